//! Fixed point in single words, for inner loops: cosine and sine with a proved error.

use std::ops::Mul;

const ONE: i64 = 1 << Phasor::SCALE;

/// ⌊2^62·π/2⌋.
const HALF_PI: i64 = 0x6487_ed51_10b4_611a;

/// A point near the unit circle, times 2^62.
///
/// Errors are distances in the plane, in units of 2^-62. Measured so, they add up along a chain
/// of products, where boxes would grow exponentially.
#[derive(Clone, Copy, Debug)]
pub struct Phasor {
    pub cos: i64,
    pub sin: i64,
}

/// The product rounded down. Both factors are below 2^62.5 in size, so it fits.
#[inline(always)]
fn times(a: i64, b: i64) -> i64 {
    (i128::from(a).wrapping_mul(i128::from(b)) >> Phasor::SCALE) as i64
}

/// The sum of the products, as far as the shorter list goes. The caller must know that it fits.
#[inline(always)]
pub(crate) fn dot(left: &[i64], right: &[i64]) -> i128 {
    let products = left.iter().zip(right).map(|(&a, &b)| i128::from(a).wrapping_mul(b.into()));
    products.fold(0, i128::wrapping_add)
}

impl Phasor {
    pub const SCALE: u32 = 62;

    /// The most by which [`Phasor::of_turns`] is off.
    pub const ERROR: u64 = 8;

    /// What a product adds to the errors of its factors, while those are below 2^30.
    pub const PRODUCT_ERROR: u64 = 2;

    /// The point at an angle of `turns`/2^128 of a full turn, which may itself be off by 2^-72
    /// of a turn.
    pub fn of_turns(turns: u128) -> Self {
        // Cutting to one word moves the angle by under 1.6 units, and scaling by under 1.5.
        let turns = (turns >> 64) as u64;
        let quarters = turns.wrapping_add(1 << 61) >> 62;
        let x = times(turns.wrapping_sub(quarters << 62) as i64, HALF_PI);
        // Here x² < 0.62. A step of Horner's rule with divisor d turns an error e into at most
        // (2 + 0.62·e)/d + 1, so both results are within 2.5 units and the point within 3.6.
        // The terms left out are below x^22/22! < 2^-70.
        let square = times(x, x);
        let (mut cos, mut sinc) = (ONE, ONE);
        for k in [20, 18, 16, 14, 12, 10, 8, 6, 4, 2] {
            cos = ONE - times(square, cos) / (k * (k - 1));
            sinc = ONE - times(square, sinc) / (k * (k + 1));
        }
        let sin = times(x, sinc);
        match quarters {
            0 => Phasor { cos, sin },
            1 => Phasor { cos: -sin, sin: cos },
            2 => Phasor { cos: -cos, sin: -sin },
            _ => Phasor { cos: sin, sin: -cos },
        }
    }
}

impl Mul for Phasor {
    type Output = Phasor;

    /// Adds the angles. Rounding moves the point by under √2, and the errors' product by 1/4.
    #[inline(always)]
    fn mul(self, other: Phasor) -> Phasor {
        // Both points are near the unit circle, so each sum is below 2^125.
        let wide = |a: i64, b: i64| i128::from(a).wrapping_mul(i128::from(b));
        let cos = wide(self.cos, other.cos).wrapping_sub(wide(self.sin, other.sin));
        let sin = wide(self.cos, other.sin).wrapping_add(wide(self.sin, other.cos));
        Phasor { cos: (cos >> Self::SCALE) as i64, sin: (sin >> Self::SCALE) as i64 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numbers::{RBig, UBig};
    use crate::real::Enclosure;

    fn assert_near(point: Phasor, turns: u128, error: u64) {
        let angle = Enclosure::around(&turns.into(), &UBig::ZERO, -127, 160) * Enclosure::pi(160);
        let whole = |value: i64| Enclosure::from_integer(value, 160);
        let across = angle.cos() * whole(ONE) - whole(point.cos);
        let up = angle.sin() * whole(ONE) - whole(point.sin);
        assert!((across.square() + up.square()).upper() <= RBig::from(error * error), "{turns}");
    }

    #[test]
    fn the_constant_is_half_pi() {
        assert_eq!(Enclosure::pi(100).fixed(61), (HALF_PI.into(), (HALF_PI + 1).into()));
    }

    #[test]
    fn errors_are_within_their_bounds() {
        let edges = (0..8_u128).flat_map(|eighth| [eighth << 125, (eighth << 125).wrapping_sub(1)]);
        let spread =
            (1..2000).map(|k| 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835_u128.wrapping_mul(k));
        for turns in edges.chain(spread) {
            let step = Phasor::of_turns(turns);
            assert_near(step, turns, Phasor::ERROR);
            let last = (1..50).fold(step, |point, _| point * step);
            assert_near(last, turns.wrapping_mul(50), 50 * (Phasor::ERROR + Phasor::PRODUCT_ERROR));
        }
    }
}
