//! Exact numbers: as certificates write them, as integers over one denominator, and in Q(√r).

mod clear;
mod integer;
mod literal;
mod number;
mod quadratic;
mod text;

pub use clear::{Cleared, clear_denominators};
pub(crate) use clear::{clear_coefficients, clear_within, common_denominator, size_bits};
pub use dashu_int::{IBig, UBig};
pub use dashu_ratio::RBig;
pub(crate) use integer::{Index, Integer};
pub(crate) use literal::exponent_size;
pub use number::Number;
pub(crate) use number::{FLOAT_POWERS_OF_TEN, Part, PartVisitor, power_of_ten};
pub use quadratic::{Quadratic, QuadraticRing};
pub use text::{Rounding, abridged, exact_text, rounded_text, significant_text};
