//! Rigorous real arithmetic.

mod constants;

pub use constants::pi_bounds;
