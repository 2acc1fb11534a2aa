//! Intervals whose ends are rounded outwards, and their arithmetic.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use super::dyadic::Dyadic;
use crate::numbers::Rounding::{Down, Up};
use crate::numbers::{IBig, Number, RBig, UBig, power_of_ten};

/// Powers and exponentials are refused beyond about 2^(2^`RANGE_BITS`), so that no short formula
/// has a value too long to write out.
pub(super) const RANGE_BITS: i64 = 20;

/// A closed interval, with ends of a stated number of significant bits.
///
/// The result of an operation holds its value at every choice of points from the operands, and
/// has the larger of their precisions. An operation that is undefined at some point gives `None`.
/// For `+`, `−`, `×`, `/` and `sqrt` the result is the narrowest possible.
#[derive(Clone, Debug)]
pub struct Enclosure {
    pub(super) lower: Dyadic,
    pub(super) upper: Dyadic,
    pub(super) bits: usize,
}

impl Enclosure {
    /// The least precision. A request for less gets this much.
    pub const LEAST_BITS: usize = 2;

    pub(super) fn outward(lower: Dyadic, upper: Dyadic, bits: usize) -> Self {
        let bits = bits.max(Self::LEAST_BITS);
        Enclosure { lower: lower.rounded(bits, Down), upper: upper.rounded(bits, Up), bits }
    }

    pub fn from_integer(value: impl Into<IBig>, bits: usize) -> Self {
        let value = Dyadic::new(value, 0);
        Enclosure::outward(value.clone(), value, bits)
    }

    pub fn from_rational(value: &RBig, bits: usize) -> Self {
        Enclosure::from_fraction(value.numerator().clone(), value.denominator().clone(), bits)
    }

    pub fn from_number(value: &Number, bits: usize) -> Self {
        let (numerator, exponent, denominator) = value.parts();
        let power = power_of_ten(exponent.unsigned_abs() as usize);
        match denominator {
            Some(divisor) => Self::from_fraction(numerator.into_owned(), divisor.clone(), bits),
            None if exponent < 0 => Self::from_fraction(numerator.into_owned(), power, bits),
            None => Self::from_integer(&*numerator * power, bits),
        }
    }

    fn from_fraction(numerator: IBig, denominator: UBig, bits: usize) -> Self {
        let (numerator, denominator) = (Dyadic::new(numerator, 0), Dyadic::new(denominator, 0));
        let bits = bits.max(Self::LEAST_BITS);
        let end = |rounding| numerator.quotient(&denominator, bits, rounding);
        Enclosure { lower: end(Down), upper: end(Up), bits }
    }

    /// The numbers within `error` of `middle`, both in units of 2^`exponent`.
    pub fn around(middle: &IBig, error: &UBig, exponent: i64, bits: usize) -> Self {
        let (lower, upper) = (middle - error, middle + error);
        Enclosure::outward(Dyadic::new(lower, exponent), Dyadic::new(upper, exponent), bits)
    }

    pub fn bits(&self) -> usize {
        self.bits
    }

    pub fn with_bits(&self, bits: usize) -> Self {
        Enclosure::outward(self.lower.clone(), self.upper.clone(), bits)
    }

    pub fn lower(&self) -> RBig {
        self.lower.to_rational()
    }

    pub fn upper(&self) -> RBig {
        self.upper.to_rational()
    }

    /// The ends × 2^`scale`, rounded outwards to integers.
    pub fn fixed(&self, scale: i64) -> (IBig, IBig) {
        (self.lower.fixed(scale, Down), self.upper.fixed(scale, Up))
    }

    /// How every point compares with zero, if all compare alike.
    pub fn sign(&self) -> Option<Ordering> {
        Some(self.lower.sign()).filter(|&sign| sign == self.upper.sign())
    }

    /// The least t with |x| < 2^t at every point, or `None` for exactly zero.
    pub fn magnitude(&self) -> Option<i64> {
        [&self.lower, &self.upper]
            .into_iter()
            .filter(|end| end.sign().is_ne())
            .map(Dyadic::top)
            .max()
    }

    /// The least enclosure that holds both.
    pub fn hull(&self, other: &Self) -> Self {
        let (lower, upper) = ((&self.lower).min(&other.lower), (&self.upper).max(&other.upper));
        Enclosure::outward(lower.clone(), upper.clone(), self.bits.max(other.bits))
    }

    pub fn abs(&self) -> Self {
        let lower = self.lower.clone().max(-&self.upper).max(Dyadic::new(0, 0));
        Enclosure { lower, upper: self.upper.clone().max(-&self.lower), bits: self.bits }
    }

    /// Narrower than `x * x`, whose factors vary independently.
    pub fn square(&self) -> Self {
        let Enclosure { lower, upper, bits } = self.abs();
        Enclosure::outward(lower.product(&lower), upper.product(&upper), bits)
    }

    /// `None` if the divisor holds zero.
    pub fn checked_div(&self, divisor: &Self) -> Option<Self> {
        match divisor.sign()? {
            Ordering::Equal => None,
            Ordering::Less => (-self).checked_div(&-divisor),
            Ordering::Greater => {
                let bits = self.bits.max(divisor.bits);
                let by = |larger: bool| if larger { &divisor.upper } else { &divisor.lower };
                let lower = self.lower.quotient(by(self.lower.sign().is_gt()), bits, Down);
                let upper = self.upper.quotient(by(self.upper.sign().is_lt()), bits, Up);
                Some(Enclosure { lower, upper, bits })
            }
        }
    }

    /// `None` if some point is negative.
    pub fn sqrt(&self) -> Option<Self> {
        let bits = self.bits;
        let root = || Enclosure {
            lower: self.lower.root(bits, Down),
            upper: self.upper.root(bits, Up),
            bits,
        };
        self.lower.sign().is_ge().then(root)
    }

    /// An integer power, with 0⁰ = 1. `None` for a negative power of an enclosure that holds
    /// zero, and if an end would lie beyond about 2^(±2^20).
    pub fn powi(&self, exponent: i64) -> Option<Self> {
        let count = exponent.unsigned_abs();
        let length = u64::BITS - count.leading_zeros();
        let working = self.bits + length as usize + 4;
        let one = Enclosure::from_integer(1, working);
        let at = |end: &Dyadic| {
            let base = Enclosure::outward(end.clone(), end.clone(), working);
            (0..length).rev().try_fold(one.clone(), |power, place| {
                let power = power.square();
                let power = if count >> place & 1 == 1 { power * &base } else { power };
                (power.magnitude().unwrap_or(0).abs() <= 1 << RANGE_BITS).then_some(power)
            })
        };
        // Odd powers increase, and even ones increase with the absolute value.
        let base = if count % 2 == 1 { self.clone() } else { self.abs() };
        let power = at(&base.lower)?.hull(&at(&base.upper)?);
        Some(if exponent < 0 { one.checked_div(&power)? } else { power }.with_bits(self.bits))
    }

    fn sum(&self, other: &Self) -> Self {
        let bits = self.bits.max(other.bits);
        let lower = self.lower.sum(&other.lower, bits, Down);
        Enclosure { lower, upper: self.upper.sum(&other.upper, bits, Up), bits }
    }

    fn difference(&self, other: &Self) -> Self {
        self.sum(&-other)
    }

    fn product(&self, other: &Self) -> Self {
        let bits = self.bits.max(other.bits);
        let ([a, b], [c, d]) = ([&self.lower, &self.upper], [&other.lower, &other.upper]);
        if a.sign().is_ge() && c.sign().is_ge() {
            return Enclosure::outward(a.product(c), b.product(d), bits);
        }
        let mut corners = [a.product(c), a.product(d), b.product(c), b.product(d)];
        corners.sort_unstable();
        let [lower, _, _, upper] = corners;
        Enclosure::outward(lower, upper, bits)
    }
}

impl Neg for &Enclosure {
    type Output = Enclosure;

    fn neg(self) -> Enclosure {
        Enclosure { lower: -&self.upper, upper: -&self.lower, bits: self.bits }
    }
}

impl Neg for Enclosure {
    type Output = Enclosure;

    fn neg(self) -> Enclosure {
        -&self
    }
}

/// Implements an operator for every mix of values and references.
macro_rules! operator {
    ($trait:ident, $name:ident, $method:ident) => {
        operator!($trait, $name, $method, Enclosure);
        operator!($trait, $name, $method, &Enclosure);
    };
    ($trait:ident, $name:ident, $method:ident, $left:ty) => {
        impl<Right: std::borrow::Borrow<Enclosure>> $trait<Right> for $left {
            type Output = Enclosure;

            fn $name(self, other: Right) -> Enclosure {
                Enclosure::$method(&self, other.borrow())
            }
        }
    };
}

operator!(Add, add, sum);
operator!(Sub, sub, difference);
operator!(Mul, mul, product);
