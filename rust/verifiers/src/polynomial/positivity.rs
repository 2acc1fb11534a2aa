//! Polynomial positivity.
