//! Binary fractions with directed rounding: the ends of an enclosure.

use std::cmp::Ordering;
use std::ops::Neg;

use dashu_int::ops::{BitTest, DivRemEuclid, SquareRootRem, UnsignedAbs};

use crate::numbers::{IBig, RBig, Rounding, UBig};

/// `mantissa` × 2^`exponent`. One value has many forms; comparisons are by value.
#[derive(Clone, Debug)]
pub(super) struct Dyadic {
    pub mantissa: IBig,
    pub exponent: i64,
}

/// The number of bits in the absolute value.
pub(super) fn length(value: &IBig) -> i64 {
    let words = value.as_sign_words().1;
    let width = i64::from(dashu_int::Word::BITS);
    words.last().map_or(0, |top| words.len() as i64 * width - i64::from(top.leading_zeros()))
}

impl Dyadic {
    pub fn new(mantissa: impl Into<IBig>, exponent: i64) -> Self {
        let mantissa = mantissa.into();
        Dyadic { exponent: if mantissa.is_zero() { 0 } else { exponent }, mantissa }
    }

    pub fn sign(&self) -> Ordering {
        self.mantissa.cmp(&IBig::ZERO)
    }

    /// Unless the value is zero, the t with 2^(t−1) ≤ |value| < 2^t.
    pub fn top(&self) -> i64 {
        self.exponent + length(&self.mantissa)
    }

    /// The value × 2^`scale`, rounded to an integer.
    pub fn fixed(&self, scale: i64, rounding: Rounding) -> IBig {
        let shift = self.exponent + scale;
        if shift >= 0 {
            return &self.mantissa << shift as usize;
        }
        let dropped = shift.unsigned_abs().min(length(&self.mantissa) as u64) as usize;
        let inexact = self.mantissa.trailing_zeros().is_some_and(|zeros| zeros < dropped);
        let size = (&self.mantissa).unsigned_abs() >> dropped;
        let away = inexact && (rounding == Rounding::Up) == self.sign().is_gt();
        IBig::from_parts(self.mantissa.sign(), if away { size + 1_u8 } else { size })
    }

    /// The nearest value of `bits` significant bits in the given direction.
    pub fn rounded(self, bits: usize, rounding: Rounding) -> Self {
        let exponent = self.top() - bits as i64;
        if exponent <= self.exponent {
            return self;
        }
        Dyadic::new(self.fixed(-exponent, rounding), exponent)
    }

    pub fn sum(&self, other: &Self, bits: usize, rounding: Rounding) -> Self {
        if self.mantissa.is_zero() || other.mantissa.is_zero() {
            let nonzero = if self.mantissa.is_zero() { other } else { self };
            return nonzero.clone().rounded(bits, rounding);
        }
        let (large, small) = if self.top() >= other.top() { (self, other) } else { (other, self) };
        // `large` and the possible results are multiples of 2^grid. All terms of one sign that
        // are smaller than that round alike, so a vast gap needs no vast shift.
        let grid = large.exponent.min(large.top() - bits as i64 - 2);
        let stand_in = Dyadic::new(small.mantissa.signum(), grid - 1);
        let small = if small.top() < grid { &stand_in } else { small };
        let exponent = large.exponent.min(small.exponent);
        let total = large.fixed(-exponent, rounding) + small.fixed(-exponent, rounding);
        Dyadic::new(total, exponent).rounded(bits, rounding)
    }

    /// The exact product.
    pub fn product(&self, other: &Self) -> Self {
        Dyadic::new(&self.mantissa * &other.mantissa, self.exponent + other.exponent)
    }

    /// The divisor must be positive.
    pub fn quotient(&self, divisor: &Self, bits: usize, rounding: Rounding) -> Self {
        let shift = (bits as i64 + length(&divisor.mantissa) - length(&self.mantissa)).max(0);
        let (floor, rest) = (&self.mantissa << shift as usize).div_rem_euclid(&divisor.mantissa);
        let step = rounding == Rounding::Up && !rest.is_zero();
        Dyadic::new(floor + u8::from(step), self.exponent - shift - divisor.exponent)
            .rounded(bits, rounding)
    }

    /// The square root of the absolute value.
    pub fn root(&self, bits: usize, rounding: Rounding) -> Self {
        let size = (&self.mantissa).unsigned_abs();
        let shift = (2 * bits).saturating_sub(size.bit_len()) as i64;
        let shift = shift + (self.exponent - shift).rem_euclid(2);
        let (floor, rest) = (size << shift as usize).sqrt_rem();
        let step = rounding == Rounding::Up && !rest.is_zero();
        Dyadic::new(floor + u8::from(step), (self.exponent - shift) / 2).rounded(bits, rounding)
    }

    pub fn to_rational(&self) -> RBig {
        let places = (-self.exponent).max(0);
        RBig::from_parts(self.fixed(places, Rounding::Down), UBig::ONE << places as usize)
    }
}

impl Neg for &Dyadic {
    type Output = Dyadic;

    fn neg(self) -> Dyadic {
        Dyadic { mantissa: -&self.mantissa, exponent: self.exponent }
    }
}

impl Ord for Dyadic {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_size = || match self.sign() {
            Ordering::Less => other.top().cmp(&self.top()),
            _ => self.top().cmp(&other.top()),
        };
        self.sign().cmp(&other.sign()).then_with(by_size).then_with(|| {
            let scale = -self.exponent.min(other.exponent);
            self.fixed(scale, Rounding::Down).cmp(&other.fixed(scale, Rounding::Down))
        })
    }
}

impl PartialOrd for Dyadic {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Dyadic {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Dyadic {}
