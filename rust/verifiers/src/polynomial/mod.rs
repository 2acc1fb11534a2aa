//! Exact polynomial arithmetic.

pub mod positivity;
pub mod product;
