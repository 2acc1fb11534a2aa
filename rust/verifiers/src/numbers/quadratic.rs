//! The ring Z[√r] inside the real numbers. With denominators cleared it serves for Q(√r).

use std::cmp::Ordering;

use dashu_int::ops::{SquareRoot, UnsignedAbs};

use super::{IBig, UBig};

/// `rational` + `radical`·√r. The radicand is not a square, so equal values have equal parts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Quadratic {
    pub rational: IBig,
    pub radical: IBig,
}

impl Quadratic {
    pub fn is_zero(&self) -> bool {
        self.rational.is_zero() && self.radical.is_zero()
    }

    pub fn scaled(&self, factor: &IBig) -> Quadratic {
        Quadratic { rational: &self.rational * factor, radical: &self.radical * factor }
    }
}

/// Z[√r] for an r ≥ 2 that is not a square.
#[derive(Clone, Debug)]
pub struct QuadraticRing {
    radicand: IBig,
}

impl QuadraticRing {
    pub fn new(radicand: &IBig) -> Option<Self> {
        let size = UBig::try_from(radicand.clone()).ok()?;
        (size.sqrt().sqr() != size).then(|| QuadraticRing { radicand: radicand.clone() })
    }

    pub fn radicand(&self) -> &IBig {
        &self.radicand
    }

    /// Adds `x`·`y` to `sum`.
    pub fn add_product(&self, sum: &mut Quadratic, x: &Quadratic, y: &Quadratic) {
        sum.rational += &x.rational * &y.rational;
        if !(x.radical.is_zero() && y.radical.is_zero()) {
            sum.rational += &x.radical * &y.radical * &self.radicand;
            sum.radical += &x.rational * &y.radical + &x.radical * &y.rational;
        }
    }

    pub fn product(&self, x: &Quadratic, y: &Quadratic) -> Quadratic {
        let mut product = Quadratic::default();
        self.add_product(&mut product, x, y);
        product
    }

    /// `x`/`y` as a numerator and a positive integer denominator, for `y` other than zero.
    pub fn quotient(&self, x: &Quadratic, y: &Quadratic) -> (Quadratic, IBig) {
        let (numerator, denominator) = if y.radical.is_zero() {
            (x.clone(), y.rational.clone())
        } else {
            let conjugate = Quadratic { rational: y.rational.clone(), radical: -&y.radical };
            (self.product(x, &conjugate), self.product(y, &conjugate).rational)
        };
        (numerator.scaled(&denominator.signum()), denominator.unsigned_abs().into())
    }

    /// How `x` compares with zero. As t·|t| increases, a + b√r has the sign of a|a| + r·b|b|.
    pub fn sign(&self, x: &Quadratic) -> Ordering {
        if x.radical.is_zero() {
            return x.rational.cmp(&IBig::ZERO);
        }
        let signed_square = |t: &IBig| t * t.unsigned_abs();
        (signed_square(&x.rational) + signed_square(&x.radical) * &self.radicand).cmp(&IBig::ZERO)
    }

    pub fn compare(&self, x: &Quadratic, y: &Quadratic) -> Ordering {
        self.sign(&Quadratic {
            rational: &x.rational - &y.rational,
            radical: &x.radical - &y.radical,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_positive_non_squares_make_a_ring() {
        let rings = (-4..10).filter(|&r| QuadraticRing::new(&r.into()).is_some());
        assert_eq!(rings.collect::<Vec<_>>(), [2, 3, 5, 6, 7, 8]);
    }

    #[test]
    fn signs_survive_cancellation() {
        let ring = QuadraticRing::new(&2.into()).unwrap();
        let unit = Quadratic { rational: 1.into(), radical: (-1).into() };
        let mut power = unit.clone();
        for exponent in 1..200 {
            let expected = if exponent % 2 == 0 { Ordering::Greater } else { Ordering::Less };
            assert_eq!(ring.sign(&power), expected);
            power = ring.product(&power, &unit);
        }
    }
}
