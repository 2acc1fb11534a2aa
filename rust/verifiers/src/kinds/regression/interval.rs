//! Intervals of floats: the quick first attempt. What they cannot do gives `None`, and is then
//! done with an [`Enclosure`].
//!
//! IEEE 754 rounds +, −, ×, ÷ and √ to the nearest float, so the true result lies between that
//! float's two neighbours. The other functions are series in those operations.

use std::cmp::Ordering;
use std::f64::consts::{FRAC_PI_2, LN_2};

use crate::numbers::{FLOAT_POWERS_OF_TEN, IBig, Number, RBig};
use crate::real::Enclosure;

/// Integers up to this size are floats.
const EXACT: u64 = 1 << 53;
const ONE: Interval = Interval::point(1.0);

/// Both ends are finite.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    lower: f64,
    upper: f64,
}

/// 2^`exponent`, if it is well inside the normal range.
fn power_of_two(exponent: i64) -> Option<f64> {
    (-1000..=1000).contains(&exponent).then(|| f64::from_bits(((exponent + 1023) as u64) << 52))
}

impl Interval {
    const fn point(value: f64) -> Self {
        Interval { lower: value, upper: value }
    }

    /// From two ends that have each been rounded to the nearest float.
    #[inline]
    fn widened(lower: f64, upper: f64) -> Option<Self> {
        let (lower, upper) = (lower.next_down(), upper.next_up());
        (lower.is_finite() && upper.is_finite()).then_some(Interval { lower, upper })
    }

    pub fn from_integer(value: i64) -> Option<Self> {
        let near = value as f64;
        if value.unsigned_abs() <= EXACT {
            Some(Self::point(near))
        } else {
            Self::widened(near, near)
        }
    }

    pub fn from_number(number: &Number) -> Option<Self> {
        let Number::Decimal { digits, exponent } = *number else { return None };
        let (mut value, mut places) = (Self::from_integer(digits)?, exponent.unsigned_abs());
        while (1..=300).contains(&places) && digits != 0 {
            let power = Self::point(FLOAT_POWERS_OF_TEN[places.min(22) as usize]);
            value = if exponent < 0 { value.over(power)? } else { value.times(power)? };
            places -= places.min(22);
        }
        (places == 0 || digits == 0).then_some(value)
    }

    pub fn from_enclosure(enclosure: &Enclosure) -> Option<Self> {
        // Both ends are then integers of at most 2^52, in units that are a power of two.
        let scale = 52 - enclosure.magnitude().unwrap_or(0);
        let (unit, (lower, upper)) = (power_of_two(-scale)?, enclosure.fixed(scale));
        let end =
            |units: IBig| Some(i64::try_from(units).ok()? as f64 * unit).filter(|x| x.is_finite());
        Some(Interval { lower: end(lower)?, upper: end(upper)? })
    }

    pub fn to_enclosure(self, bits: usize) -> Enclosure {
        let end = |x| Enclosure::from_rational(&RBig::try_from(x).expect("it is finite"), bits);
        end(self.lower).hull(&end(self.upper))
    }

    pub fn as_integer(self) -> Option<i32> {
        let whole = self.lower as i32;
        (self.lower == self.upper && f64::from(whole) == self.lower).then_some(whole)
    }

    pub fn sign(self) -> Option<Ordering> {
        self.lower.partial_cmp(&0.0).filter(|&sign| Some(sign) == self.upper.partial_cmp(&0.0))
    }

    fn size(self) -> f64 {
        self.upper.max(-self.lower)
    }

    pub fn negated(self) -> Self {
        Interval { lower: -self.upper, upper: -self.lower }
    }

    pub fn abs(self) -> Self {
        Interval { lower: self.lower.max(-self.upper).max(0.0), upper: self.size() }
    }

    #[inline]
    pub fn plus(self, other: Self) -> Option<Self> {
        Self::widened(self.lower + other.lower, self.upper + other.upper)
    }

    #[inline]
    pub fn minus(self, other: Self) -> Option<Self> {
        self.plus(other.negated())
    }

    /// The operation must be monotone in each operand, and give no NaN.
    #[inline]
    fn corners(self, other: Self, operation: impl Fn(f64, f64) -> f64) -> Option<Self> {
        let (a, b) = (operation(self.lower, other.lower), operation(self.lower, other.upper));
        let (c, d) = (operation(self.upper, other.lower), operation(self.upper, other.upper));
        Self::widened(a.min(b).min(c.min(d)), a.max(b).max(c.max(d)))
    }

    #[inline]
    pub fn times(self, other: Self) -> Option<Self> {
        self.corners(other, |a, b| a * b)
    }

    #[inline]
    pub fn over(self, divisor: Self) -> Option<Self> {
        (divisor.lower > 0.0 || divisor.upper < 0.0).then(|| self.corners(divisor, |a, b| a / b))?
    }

    pub fn square(self) -> Option<Self> {
        let square = self.abs().times(self.abs())?;
        Some(Interval { lower: square.lower.max(0.0), ..square })
    }

    pub fn sqrt(self) -> Option<Self> {
        (self.lower > 0.0).then(|| Self::widened(self.lower.sqrt(), self.upper.sqrt()))?
    }

    pub fn power(self, count: u32) -> Option<Self> {
        match count {
            0 => Some(ONE),
            1 => Some(self),
            _ if count.is_multiple_of(2) => self.power(count / 2)?.square(),
            _ => self.power(count - 1)?.times(self),
        }
    }

    /// A count k, and x − k·c if that is at most `most` in size. `step` is the float nearest c.
    fn reduced(self, step: f64, most: f64) -> Option<(i64, Self)> {
        let count = (self.lower / step + 0.5_f64.copysign(self.lower)) as i32;
        let multiple = Self::point(count.into()).times(Self::widened(step, step)?)?;
        let rest = if count == 0 { self } else { self.minus(multiple)? };
        (rest.size() <= most).then_some((count.into(), rest))
    }

    /// 1 + x/d(1)·(1 + x/d(2)·(… t)), where the tail t is known only to lie in [0, 2].
    fn nested(self, terms: u32, divisor: impl Fn(f64) -> f64) -> Option<Self> {
        (1..=terms).rev().try_fold(Interval { lower: 0.0, upper: 2.0 }, |tail, k| {
            ONE.plus(self.over(Self::point(divisor(k.into())))?.times(tail)?)
        })
    }

    /// With |r| ≤ 0.4, each tail of the series is within Σ 0.4^j < 1 of 1.
    pub fn exp(self) -> Option<Self> {
        let (doublings, rest) = self.reduced(LN_2, 0.4)?;
        rest.nested(14, |k| k)?.times(Self::point(power_of_two(doublings)?))
    }

    /// sin(x + quarters·π/2). With |r| ≤ 0.8, the tails alternate and shrink, so lie in [0, 1].
    pub fn sine(self, quarters: i64) -> Option<Self> {
        let (count, rest) = self.reduced(FRAC_PI_2, 0.8)?;
        let (quadrant, step) = ((count + quarters).rem_euclid(4), rest.square()?.negated());
        let value = match quadrant % 2 {
            0 => rest.times(step.nested(9, |k| 2.0 * k * (2.0 * k + 1.0))?)?,
            _ => step.nested(9, |k| 2.0 * k * (2.0 * k - 1.0))?,
        };
        Some(if quadrant < 2 { value } else { value.negated() })
    }

    /// With x = 2^e·t and z = (t − 1)/(t + 1), ln x = e·ln 2 + 2z·Σ z^2j/(2j + 1). With
    /// |z| ≤ 0.2, each tail of that sum after the first term lies in [0, 1].
    pub fn ln(self) -> Option<Self> {
        let doublings = ((self.size() * std::f64::consts::SQRT_2).to_bits() >> 52) as i64 - 1023;
        let t = self.times(Self::point(power_of_two(-doublings)?))?;
        let z = t.minus(ONE)?.over(t.plus(ONE)?).filter(|z| z.size() <= 0.2 && t.lower > 0.0)?;
        let square = z.square()?;
        let sum = (0..12).rev().try_fold(Interval { lower: 0.0, upper: 1.0 }, |tail, j| {
            ONE.over(Self::point(f64::from(2 * j + 1)))?.plus(square.times(tail)?)
        })?;
        let whole = Self::from_integer(doublings)?.times(Self::widened(LN_2, LN_2)?)?;
        whole.plus(z.plus(z)?.times(sum)?)
    }
}
