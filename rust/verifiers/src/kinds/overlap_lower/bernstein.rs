//! Bounds the mean of max(g, 0) on [−1, 1], for any g within a known error of a polynomial.
//!
//! The Bernstein basis is non-negative, sums to 1 and has equal integrals. So with coefficients
//! b_i and error e, the mean is at least that of the b_i − e, and at most that of the
//! max(b_i + e, 0). Where signs are mixed the interval is split. Any point of division is sound,
//! so floats may choose it: at a root, one split usually leaves nothing mixed.

use std::ops::Add;

use super::waves::{Coefficients, MOST_TERMS};
use crate::real::dot;

/// Taylor coefficients add up to under 55·2^59 in size. Without this many bits, a Bernstein
/// coefficient is below 2^62, and the difference of two fits in a word.
pub(super) const DROPPED_BITS: u32 = 3;
/// The change of basis is held times 2^this. Its entries are at most 1 in size.
const BASIS_SCALE: u32 = 62;
/// A point of division is a multiple of 2^-this.
const SPLIT_BITS: u32 = 52;
const MOST_DEPTH: u32 = 40;
const ROOT_STEPS: usize = 24;

/// Bounds on the mean times the number of terms, in units of 2^[`DROPPED_BITS`].
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub lower: i128,
    pub upper: i128,
}

impl Add for Sums {
    type Output = Sums;

    fn add(self, other: Sums) -> Sums {
        Sums { lower: self.lower + other.lower, upper: self.upper + other.upper }
    }
}

pub(super) struct Bernstein {
    terms: usize,
    /// Row i holds the i-th Bernstein coefficient of each power of y.
    basis: Vec<Coefficients>,
    binomials: [f64; MOST_TERMS],
    /// The error of a polynomial once it is in the Bernstein basis.
    error: i64,
}

impl Bernstein {
    /// For polynomials of this many terms, and functions within `error` of them.
    pub fn new(terms: usize, error: u64) -> Bernstein {
        // With degree p, entry (i, k) is [z^k] (1 + z)^i·(1 − z)^(p−i) over [z^k] (1 + z)^p.
        let product = |i: usize| {
            let mut product = [0; MOST_TERMS];
            product[0] = 1;
            for factor in 1..terms {
                let sign = if factor <= i { 1 } else { -1 };
                (1..=factor).rev().for_each(|k| product[k] += sign * product[k - 1]);
            }
            product
        };
        let binomials: Coefficients = product(terms - 1);
        let row = |i| {
            let mut row = product(i);
            for (entry, &binomial) in row[..terms].iter_mut().zip(&binomials) {
                *entry = ((i128::from(*entry) << BASIS_SCALE) / i128::from(binomial)) as i64;
            }
            row
        };
        Bernstein {
            terms,
            basis: (0..terms).map(row).collect(),
            binomials: binomials.map(|binomial| binomial as f64),
            // Rounding the basis costs under 55·2^59/2^62 < 8 before bits are dropped, so 1 after.
            error: error.div_ceil(1 << DROPPED_BITS) as i64 + 2,
        }
    }

    /// `visit` is told, from left to right, about what share of the cell lies before each final
    /// piece, and whether the piece is mostly positive.
    pub fn positive_part(&self, taylor: &Coefficients, visit: &mut impl FnMut(f64, bool)) -> Sums {
        let taylor = &taylor[..self.terms];
        let swing: i128 = taylor[1..].iter().map(|&c| i128::from(c).abs()).sum();
        if i128::from(taylor[0]) + swing + i128::from(self.error << DROPPED_BITS) <= 0 {
            visit(0.0, false);
            return Sums::default();
        }
        let mut coefficients = [0; MOST_TERMS];
        for (coefficient, row) in coefficients.iter_mut().zip(&self.basis) {
            *coefficient = (dot(row, taylor) >> (BASIS_SCALE + DROPPED_BITS)) as i64;
        }
        self.piece(coefficients, 0, [0.0, 1.0], visit)
    }

    /// The bounds on a piece that takes up about `width` of the cell, from `offset` on.
    fn piece(
        &self,
        mut coefficients: Coefficients,
        depth: u32,
        [offset, width]: [f64; 2],
        visit: &mut impl FnMut(f64, bool),
    ) -> Sums {
        let b = &mut coefficients[..self.terms];
        let degree = b.len() - 1;
        let sum = |term: &dyn Fn(i64) -> i64| b.iter().map(|&c| i128::from(term(c))).sum::<i128>();
        let (positive, negative) = (sum(&|c| c.max(0)), -sum(&|c| c.min(0)));
        // Splitting further could gain no more than the error already costs.
        let negligible = self.error as f64 * b.len() as f64 / width;
        if positive.min(negative) as f64 <= negligible || depth == MOST_DEPTH {
            visit(offset, positive > negative);
            // Each split rounded a coefficient at most `degree` times.
            let error = self.error + i64::from(depth) * degree as i64;
            let lower = positive - negative - i128::from(error) * b.len() as i128;
            return Sums { lower: lower.max(0), upper: sum(&|c| (c + error).max(0)) };
        }

        let (first, last) = (b[0] as f64, b[degree] as f64);
        let crosses = first * last < 0.0 && first.abs().min(last.abs()) > negligible;
        // Every third split halves, so that pieces shrink whatever the floats do.
        let point = if crosses && depth % 3 != 2 { self.root(b, negligible / 8.0) } else { 0.5 };
        let whole = 1_i128 << SPLIT_BITS;
        let share = i128::from(((point * whole as f64) as i64).clamp(1, (1 << SPLIT_BITS) - 1));

        // De Casteljau's scheme leaves the right piece in place. Each new value lies between two
        // old ones, so nothing wraps.
        let mut left = [0; MOST_TERMS];
        for (level, start) in left[..=degree].iter_mut().enumerate() {
            *start = b[0];
            for i in 0..degree - level {
                let step =
                    i128::from(b[i + 1].wrapping_sub(b[i])).wrapping_mul(share) >> SPLIT_BITS;
                b[i] = b[i].wrapping_add(step as i64);
            }
        }
        let fraction = share as f64 / whole as f64;
        let (before, after) = (width * fraction, width * (1.0 - fraction));
        let left = self.piece(left, depth + 1, [offset, before], visit);
        let right = self.piece(coefficients, depth + 1, [offset + before, after], visit);
        let blend = |left: i128, right: i128| left * share + right * (whole - share);
        Sums {
            lower: blend(left.lower, right.lower) >> SPLIT_BITS,
            upper: (blend(left.upper, right.upper) + whole - 1) >> SPLIT_BITS,
        }
    }

    /// Proposes a point of [0, 1] where the polynomial is within `tolerance` of zero, by the
    /// Illinois method. Its values at the two ends must differ in sign.
    fn root(&self, b: &[i64], tolerance: f64) -> f64 {
        let value_at = |t: f64| {
            let (mut value, mut power) = (0.0, 1.0);
            for (&coefficient, binomial) in b.iter().zip(&self.binomials) {
                value = value * (1.0 - t) + coefficient as f64 * binomial * power;
                power *= t;
            }
            value
        };
        let (mut old, mut new) = ((0.0, b[0] as f64), (1.0, b[b.len() - 1] as f64));
        for _ in 0..ROOT_STEPS {
            let point = new.0 - new.1 * (new.0 - old.0) / (new.1 - old.1);
            let value = value_at(point);
            if value.abs() <= tolerance || point == new.0 {
                return point;
            }
            old = if value * new.1 < 0.0 { new } else { (old.0, old.1 / 2.0) };
            new = (point, value);
        }
        new.0
    }
}
