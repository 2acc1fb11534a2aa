//! π, exp, log, sin and cos of enclosures.
//!
//! Each end of a result is within two units in its last place of the true extreme.

use dashu_int::ops::{BitTest, DivRemEuclid, RemEuclid, UnsignedAbs};

use super::dyadic::{Dyadic, length};
use super::enclosure::{Enclosure, RANGE_BITS};
use super::series::{CONSTANT_ERROR, exponential_parts, half_pi, ln_2, odd_series};
use crate::numbers::Rounding::{Down, Up};
use crate::numbers::{IBig, RBig, UBig};

/// Bits beyond the precision asked for, at the first attempt.
const GUARD_BITS: usize = 40;

/// Past 2^this, an angle is not reduced: its sine is only said to lie in [−1, 1].
const ANGLE_BITS: i64 = 1 << 16;

/// Rationals with lower < π < upper and upper − lower ≤ 2^-bits.
pub fn pi_bounds(bits: usize) -> (RBig, RBig) {
    let pi = Enclosure::pi(bits + 3);
    (pi.lower(), pi.upper())
}

/// Raises the scale until `estimate`, which returns the arguments of [`Enclosure::around`], has
/// `bits` significant bits. The value must not be zero.
fn refine(bits: usize, estimate: impl Fn(usize) -> (IBig, UBig, i64)) -> Enclosure {
    let mut scale = bits + GUARD_BITS;
    loop {
        let (middle, error, exponent) = estimate(scale);
        if length(&middle) as usize >= error.bit_len() + bits + 4 {
            return Enclosure::around(&middle, &error, exponent, bits);
        }
        scale *= 2;
    }
}

/// The error in x − count·constant, where x is rounded to the constant's scale.
fn reduction_error(count: &IBig) -> UBig {
    count.unsigned_abs() * CONSTANT_ERROR + 1_u8
}

/// Needs |x| ≤ 2^RANGE_BITS.
fn exp_at(x: &Dyadic, bits: usize) -> Enclosure {
    if x.sign().is_eq() {
        return Enclosure::from_integer(1, bits);
    }
    let value = refine(bits, |scale| {
        let (doublings, rest) = x.fixed(scale as i64, Down).div_rem_euclid(ln_2(scale));
        let (parts, error) = exponential_parts(&rest, scale);
        // The rest is off by far less than 1/4, so the slope there is under e < 3.
        let error = reduction_error(&doublings) * 3_u8 + error;
        let doublings = i64::try_from(doublings).expect("x is in range");
        (parts.into_iter().sum(), error, doublings - scale as i64)
    });
    // However small x is, keep to its side of 1.
    match x.sign().is_gt() {
        true => Enclosure { lower: value.lower.max(Dyadic::new(1, 0)), ..value },
        false => Enclosure { upper: value.upper.min(Dyadic::new(1, 0)), ..value },
    }
}

/// Needs x > 0. With x = 2^e·t and 3/4 ≤ t < 3/2, ln x = e·ln 2 + 2·artanh((t − 1)/(t + 1)).
fn ln_at(x: &Dyadic, bits: usize) -> Enclosure {
    if *x == Dyadic::new(1, 0) {
        return Enclosure::from_integer(0, bits);
    }
    let doublings = x.top() - i64::from(*x < Dyadic::new(3, x.top() - 2));
    let one = IBig::ONE << (doublings - x.exponent) as usize;
    let (above, below) = (&x.mantissa - &one, (&x.mantissa + &one).unsigned_abs());
    refine(bits, |scale| {
        let z = ((&above).unsigned_abs() << scale) / &below;
        // As z ≤ 1/5 the square is short by under 7/5, and a product with it by under 7/25 + 1.
        let square = z.sqr() >> scale;
        let (sum, error) = odd_series(z, |power| (power * &square) >> scale, false);
        let middle = sum * above.signum() * 2 + ln_2(scale) * doublings;
        (middle, reduction_error(&doublings.into()) + 2 * error, -(scale as i64))
    })
}

/// sin(x + quarters·π/2).
fn sine_at(x: &Dyadic, quarters: u8, bits: usize) -> Enclosure {
    if x.sign().is_eq() {
        return Enclosure::from_integer(quarters, bits);
    }
    if quarters == 0 && x.top() < -(bits as i64) {
        // |sin x − x| ≤ |x|³, which no fixed scale resolves cheaply.
        let point = Enclosure::outward(x.clone(), x.clone(), bits);
        return point + Enclosure::around(&IBig::ZERO, &UBig::ONE, 3 * x.top(), bits);
    }
    refine(bits, |scale| {
        let scale = scale + x.top().max(0) as usize;
        let quarter = half_pi(scale);
        let eighth = &quarter >> 1;
        let (count, rest) = (x.fixed(scale as i64, Down) + &eighth).div_rem_euclid(quarter);
        let rest = IBig::from(rest) - eighth;
        let ([p0, p1, p2, p3], error) = exponential_parts(&(&rest).unsigned_abs(), scale);
        let middle = match quadrant(&count + quarters) {
            0 => (p1 - p3) * rest.signum(),
            1 => p0 - p2,
            2 => (p3 - p1) * rest.signum(),
            _ => p2 - p0,
        };
        (middle, reduction_error(&count) + error, -(scale as i64))
    })
}

fn quadrant(quarters: IBig) -> u8 {
    u8::try_from(quarters.rem_euclid(IBig::from(4))).expect("a remainder is below the divisor")
}

impl Enclosure {
    pub fn pi(bits: usize) -> Self {
        refine(bits, |scale| (half_pi(scale), CONSTANT_ERROR.into(), 1 - scale as i64))
    }

    /// The hull of a function's values at the two ends.
    fn at_ends(&self, function: impl Fn(&Dyadic) -> Enclosure) -> Self {
        let first = function(&self.lower);
        if self.lower == self.upper { first } else { first.hull(&function(&self.upper)) }
    }

    /// `None` if some point is above 2^20. Below −2^20 the result reaches down to zero.
    pub fn exp(&self) -> Option<Self> {
        let least = Dyadic::new(-1, RANGE_BITS);
        let at = |x: &Dyadic| match *x < least {
            true => exp_at(&least, self.bits).hull(&Enclosure::from_integer(0, self.bits)),
            false => exp_at(x, self.bits),
        };
        (self.upper <= -&least).then(|| self.at_ends(at))
    }

    /// The natural logarithm. `None` unless every point is positive.
    pub fn ln(&self) -> Option<Self> {
        self.lower.sign().is_gt().then(|| self.at_ends(|x| ln_at(x, self.bits)))
    }

    pub fn sin(&self) -> Self {
        self.shifted_sine(0)
    }

    pub fn cos(&self) -> Self {
        self.shifted_sine(1)
    }

    /// sin(x + quarters·π/2), for 0 or 1 quarters.
    fn shifted_sine(&self, quarters: u8) -> Self {
        let (bottom, top) = (Dyadic::new(-1, 0), Dyadic::new(1, 0));
        let size = self.magnitude().unwrap_or(0);
        if size > ANGLE_BITS {
            return Enclosure::outward(bottom, top, self.bits);
        }
        let ends = self.at_ends(|x| sine_at(x, quarters, self.bits));
        let (mut lower, mut upper) = (ends.lower, ends.upper);
        if self.lower != self.upper {
            // The other extremes lie at multiples of π/2. Take in all that may be inside.
            let pi = Enclosure::pi(self.bits + size.max(0) as usize + GUARD_BITS);
            let turns = self.checked_div(&pi).expect("π is not zero");
            let (first, last) = (turns.lower.fixed(1, Up), turns.upper.fixed(1, Down));
            for count in (0..4_u8).map(|step| &first + step).filter(|count| *count <= last) {
                match quadrant(count + quarters) {
                    1 => upper = top.clone(),
                    3 => lower = bottom.clone(),
                    _ => {}
                }
            }
        }
        Enclosure::outward(lower.max(bottom), upper.min(top), self.bits)
    }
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
