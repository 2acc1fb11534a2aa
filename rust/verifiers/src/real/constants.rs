//! π, from the series for the arctangent.

use crate::numbers::{IBig, RBig, UBig};

/// 2^scale·arctan(1/k) for k ≥ 2, and a bound on the error.
fn inverse_arctan(k: u32, scale: usize) -> (IBig, usize) {
    let mut power = (UBig::ONE << scale) / k;
    let (mut sum, mut terms) = (IBig::ZERO, 0_usize);
    // Nested floors equal one floor, so each term is short by under 1. The tail is under 1.
    while !power.is_zero() {
        let term = IBig::from(&power / (2 * terms + 1));
        sum += if terms % 2 == 1 { -term } else { term };
        power /= k * k;
        terms += 1;
    }
    (sum, terms + 1)
}

/// Rationals with lower < π < upper and upper − lower ≤ 2^-bits.
pub fn pi_bounds(bits: usize) -> (RBig, RBig) {
    let guard = 12 + (bits + 1).ilog2() as usize;
    let (fifth, fifth_error) = inverse_arctan(5, bits + guard);
    let (small, small_error) = inverse_arctan(239, bits + guard);
    let (middle, error) = (16 * fifth - 4 * small, 16 * fifth_error + 4 * small_error);
    let bound = |units: IBig| RBig::from_parts(units, UBig::ONE << (bits + 2));
    (bound((&middle - error) >> (guard - 2)), bound(((&middle + error) >> (guard - 2)) + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pi_lies_between_its_bounds() {
        let digits: IBig = "314159265358979323846264338327950288419716939937510".parse().unwrap();
        let decimal = |digits| RBig::from_parts(digits, UBig::from(10_u8).pow(50));
        for bits in 0..140 {
            let (lower, upper) = pi_bounds(bits);
            assert!(lower < decimal(digits.clone()) && decimal(&digits + 1) < upper, "{bits}");
            assert!(upper - lower <= RBig::from_parts(IBig::ONE, UBig::ONE << bits));
        }
    }
}
