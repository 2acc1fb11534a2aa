//! A real number: exact while it is a short rational, and otherwise enclosed.
//!
//! Exact values decide what no enclosure can, such as whether x − 0.1 is zero.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use dashu_int::ops::{BitTest, SquareRootRem, UnsignedAbs};

use super::interval::Interval;
use crate::numbers::{IBig, Number, RBig, UBig, size_bits};
use crate::real::Enclosure;

/// No value may pass 2^this, so that no short formula is costly.
const RANGE_BITS: i64 = 4096;
const TOO_LARGE: Fault = Fault::Doubt("a value beyond 2^4096, the limit");

#[derive(Clone, Copy)]
pub(super) enum Fault {
    /// Proved: the operand is outside the domain.
    Undefined(&'static str),
    /// Neither that nor its opposite is proved.
    Doubt(&'static str),
}

impl Fault {
    pub fn about(self, what: &'static str) -> Fault {
        match self {
            Fault::Undefined(_) => Fault::Undefined(what),
            Fault::Doubt(_) => Fault::Doubt(what),
        }
    }
}

pub(super) type Outcome = Result<Real, Fault>;

#[derive(Clone, Copy)]
pub(super) struct Precision {
    pub bits: usize,
    /// The longest rational that stays exact.
    pub exact_bits: usize,
    /// Whether to work in intervals of floats, where they can hold the value.
    pub floats: bool,
}

impl Precision {
    pub fn number(self, number: &Number) -> Real {
        if let Some(quick) = self.quick(Interval::from_number(number)) {
            return quick;
        }
        let (numerator, exponent, denominator) = number.parts();
        let digits = exponent.unsigned_abs() as usize;
        let length = size_bits(&numerator) + 3 * digits + denominator.map_or(0, UBig::bit_len);
        match length < self.exact_bits {
            true => self.rational(number.to_rational()),
            false => self.enclosed(Enclosure::from_number(number, self.bits)),
        }
    }

    pub fn integer(self, value: i64) -> Real {
        self.quick(Interval::from_integer(value)).unwrap_or_else(|| self.rational(value.into()))
    }

    pub fn enclosed(self, enclosure: Enclosure) -> Real {
        let quick = self.floats.then(|| self.quick(Interval::from_enclosure(&enclosure))).flatten();
        quick.unwrap_or(Real { value: Value::Enclosed(enclosure), precision: self })
    }

    #[inline]
    fn quick(self, interval: Option<Interval>) -> Option<Real> {
        Some(Real { value: Value::Quick(interval.filter(|_| self.floats)?), precision: self })
    }

    fn rational(self, value: RBig) -> Real {
        match length(&value) <= self.exact_bits {
            true => Real { value: Value::Exact(value), precision: self },
            false => self.enclosed(Enclosure::from_rational(&value, self.bits)),
        }
    }
}

fn length(value: &RBig) -> usize {
    size_bits(value.numerator()) + value.denominator().bit_len()
}

#[derive(Clone)]
enum Value {
    Exact(RBig),
    Enclosed(Enclosure),
    Quick(Interval),
}

#[derive(Clone)]
pub(super) struct Real {
    value: Value,
    pub precision: Precision,
}

impl Real {
    pub fn enclosure(&self) -> Cow<'_, Enclosure> {
        match &self.value {
            Value::Exact(x) => Cow::Owned(Enclosure::from_rational(x, self.precision.bits)),
            Value::Enclosed(x) => Cow::Borrowed(x),
            Value::Quick(x) => Cow::Owned(x.to_enclosure(self.precision.bits)),
        }
    }

    /// Rationals on either side. The value must be within range.
    pub fn ends(&self) -> (RBig, RBig) {
        match &self.value {
            Value::Exact(x) => (x.clone(), x.clone()),
            _ => {
                let (lower, upper) = self.enclosure().fixed(RANGE_BITS);
                let end = |units| RBig::from_parts(units, UBig::ONE << RANGE_BITS as usize);
                (end(lower), end(upper))
            }
        }
    }

    pub fn within_range(self) -> Outcome {
        let size = match &self.value {
            Value::Exact(x) => size_bits(x.numerator()) as i64 - x.denominator().bit_len() as i64,
            Value::Enclosed(x) => x.magnitude().unwrap_or(0),
            Value::Quick(_) => 0,
        };
        if size <= RANGE_BITS { Ok(self) } else { Err(TOO_LARGE) }
    }

    /// How it compares with zero, if that is certain.
    pub fn sign(&self) -> Option<Ordering> {
        match &self.value {
            Value::Exact(x) => Some(x.numerator().cmp(&IBig::ZERO)),
            Value::Enclosed(x) => x.sign(),
            Value::Quick(x) => x.sign(),
        }
    }

    /// The fault of an operand that its function did not take. `outside` says which signs are
    /// certainly not in the domain.
    fn fault(&self, outside: fn(Ordering) -> bool, what: &'static str) -> Fault {
        if self.sign().is_some_and(outside) { Fault::Undefined(what) } else { Fault::Doubt(what) }
    }

    /// A function of one number: by floats if they can, and otherwise by its enclosure.
    #[inline]
    pub fn mapped(
        &self,
        quick: impl Fn(Interval) -> Option<Interval>,
        enclosed: impl Fn(&Enclosure) -> Option<Enclosure>,
    ) -> Option<Real> {
        if let Value::Quick(x) = self.value
            && let Some(value) = self.precision.quick(quick(x))
        {
            return Some(value);
        }
        Some(self.precision.enclosed(enclosed(&self.enclosure())?))
    }

    #[inline]
    fn combined(
        &self,
        other: &Real,
        quick: impl Fn(Interval, Interval) -> Option<Interval>,
        exact: fn(&RBig, &RBig) -> RBig,
        enclosed: fn(&Enclosure, &Enclosure) -> Enclosure,
    ) -> Real {
        if let (Value::Quick(a), Value::Quick(b)) = (&self.value, &other.value)
            && let Some(value) = self.precision.quick(quick(*a, *b))
        {
            return value;
        }
        match (&self.value, &other.value) {
            (Value::Exact(a), Value::Exact(b)) => self.precision.rational(exact(a, b)),
            _ => self.precision.enclosed(enclosed(&self.enclosure(), &other.enclosure())),
        }
    }

    pub fn abs(&self) -> Real {
        match &self.value {
            Value::Exact(_) if self.sign() == Some(Ordering::Less) => -self,
            Value::Exact(_) => self.clone(),
            Value::Enclosed(x) => self.precision.enclosed(x.abs()),
            Value::Quick(x) => Real { value: Value::Quick(x.abs()), precision: self.precision },
        }
    }

    pub fn square(&self) -> Real {
        self.combined(self, |x, _| x.square(), |x, _| x.sqr(), |x, _| x.square())
    }

    /// The greater or the lesser of two. If that is in doubt, it is still one of them.
    pub fn extreme(&self, other: &Real, wanted: Ordering) -> Real {
        match (self - other).sign() {
            Some(order) if order == wanted => self.clone(),
            Some(_) => other.clone(),
            None => self.precision.enclosed(self.enclosure().hull(&other.enclosure())),
        }
    }

    pub fn over(&self, divisor: &Real) -> Outcome {
        if divisor.sign().is_none_or(Ordering::is_eq) {
            return Err(divisor.fault(Ordering::is_eq, "a division by zero"));
        }
        Ok(self.combined(
            divisor,
            Interval::over,
            |a, b| a / b,
            |a, b| a.checked_div(b).expect("b is not zero"),
        ))
    }

    pub fn sqrt(&self) -> Outcome {
        if let Value::Exact(x) = &self.value
            && *x >= RBig::ZERO
            && let (top, top_rest) = x.numerator().unsigned_abs().sqrt_rem()
            && let (bottom, bottom_rest) = x.denominator().sqrt_rem()
            && top_rest.is_zero()
            && bottom_rest.is_zero()
        {
            return Ok(self.precision.rational(RBig::from_parts(top.into(), bottom)));
        }
        let fault = self.fault(Ordering::is_lt, "the square root of a negative number");
        self.mapped(Interval::sqrt, Enclosure::sqrt).ok_or(fault)
    }

    pub fn ln(&self) -> Outcome {
        let fault = self.fault(Ordering::is_le, "the logarithm of a number that is not positive");
        self.mapped(Interval::ln, Enclosure::ln).ok_or(fault)
    }

    pub fn exp(&self) -> Outcome {
        self.mapped(Interval::exp, Enclosure::exp).ok_or(TOO_LARGE)
    }

    /// 0⁰ = 1. A negative base needs an integer exponent. Both must be within range.
    pub fn pow(&self, exponent: &Real) -> Outcome {
        if let Some(count) = exponent.as_integer() {
            let power = self.natural_power(count.unsigned_abs())?;
            return if count < 0 { self.precision.integer(1).over(&power) } else { Ok(power) };
        }
        match (self.sign(), exponent.sign()) {
            (Some(Ordering::Greater), _) => (exponent * &self.ln()?).exp(),
            (Some(Ordering::Equal), Some(Ordering::Greater)) => Ok(self.clone()),
            (Some(Ordering::Equal), Some(Ordering::Less)) => self.precision.integer(1).over(self),
            (base, _) => {
                let (lower, upper) = exponent.ends();
                let fractional = lower.ceil() > upper.floor();
                let what = "a fractional power of a negative number";
                let certain = fractional && base == Some(Ordering::Less);
                Err(if certain { Fault::Undefined(what) } else { Fault::Doubt(what) })
            }
        }
    }

    fn as_integer(&self) -> Option<i32> {
        if let Value::Quick(x) = self.value {
            return x.as_integer();
        }
        let (floor, ceiling) = self.enclosure().fixed(0);
        (floor == ceiling).then(|| floor.try_into().ok())?
    }

    /// Limited at the small end too, where a chain of squares would overflow a binary exponent.
    pub fn natural_power(&self, count: u32) -> Outcome {
        match &self.value {
            Value::Exact(x) if length(x) * count as usize <= self.precision.exact_bits => {
                Ok(self.precision.rational(x.pow(count as _)))
            }
            _ => {
                let beyond =
                    Fault::Doubt("a power beyond 2^(2^20) or below its inverse, the limits");
                self.mapped(|x| x.power(count), |x| x.powi(count.into())).ok_or(beyond)
            }
        }
    }
}

impl Add for &Real {
    type Output = Real;

    fn add(self, other: &Real) -> Real {
        self.combined(other, Interval::plus, |a, b| a + b, |a, b| a + b)
    }
}

impl Sub for &Real {
    type Output = Real;

    fn sub(self, other: &Real) -> Real {
        self.combined(other, Interval::minus, |a, b| a - b, |a, b| a - b)
    }
}

impl Mul for &Real {
    type Output = Real;

    fn mul(self, other: &Real) -> Real {
        self.combined(other, Interval::times, |a, b| a * b, |a, b| a * b)
    }
}

impl Neg for &Real {
    type Output = Real;

    fn neg(self) -> Real {
        self.combined(self, |x, _| Some(x.negated()), |x, _| -x, |x, _| -x)
    }
}
