//! Exact polynomial products.
