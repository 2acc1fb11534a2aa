//! The vectors as machine integers, when they are small enough.

use std::cmp::Ordering;

use dashu_int::ops::Gcd;

use super::exact::{Angle, Configuration};
use crate::numbers::{Quadratic, QuadraticRing};
use crate::{Checked, Context};

/// The most that Σ w(a² + rb²) may be for a row of entries a + b√r.
const MASS_LIMIT: i64 = 1 << 61;
const ROWS_PER_CHECKPOINT: usize = 4096;

/// `[a, b]` for a + b√r.
pub(super) type Word = [i64; 2];

/// Each vector's multiple with coprime integer parts.
///
/// By Cauchy-Schwarz, neither part of an inner product exceeds the larger row's mass.
pub(super) struct SmallRows {
    /// Rows of `width`: the rational parts, and then the radical parts if there are any.
    parts: Vec<i32>,
    pub width: usize,
    pub weights: Vec<i64>,
    weighted: bool,
    pub radicand: i64,
    /// Squared norms. The rational part is the row's mass.
    pub norms: Vec<Word>,
}

impl SmallRows {
    /// `None` if some row is too large.
    pub fn new(configuration: &Configuration, context: &Context) -> Checked<Option<Self>> {
        let Configuration { entries, size, dimension, .. } = *configuration;
        let weights = configuration.weights.iter().map(|weight| weight.try_into().ok()).collect();
        let (Some(weights), Ok(radicand)) = (weights, configuration.ring.radicand().try_into())
        else {
            return Ok(None);
        };
        let width = if entries.first_pair().is_some() { 2 * dimension } else { dimension };
        let parts = vec![0; size * width];
        let weighted = !configuration.weights.iter().all(|weight| weight.is_one());
        let mut rows = SmallRows { parts, width, weights, weighted, radicand, norms: Vec::new() };
        for index in 0..size {
            let (row, range) = (&mut rows.parts[index * width..][..width], index * dimension);
            let range = range..range + dimension;
            if entries.rational.copy_words(range.clone(), &mut row[..dimension])
                && entries.radical.copy_words(range, &mut row[dimension..])
            {
                make_coprime(row);
            } else {
                context.checkpoint()?;
                // A row whose denominators are past the limit may never be needed exactly.
                let Ok(integers) = configuration.integer_parts(index) else { return Ok(None) };
                for (part, integer) in row.iter_mut().zip(integers) {
                    let Ok(small) = integer.try_into() else { return Ok(None) };
                    *part = small;
                }
            }
            if index % ROWS_PER_CHECKPOINT == 0 {
                context.checkpoint()?;
            }
        }
        if !rows.masses_are_bounded() {
            return Ok(None);
        }
        rows.norms = (0..size).map(|row| rows.inner_product(row, row)).collect();
        Ok(Some(rows))
    }

    fn masses_are_bounded(&self) -> bool {
        let largest = self.parts.iter().map(|part| part.unsigned_abs()).max().unwrap_or(0);
        let roots = if self.has_radicals() { self.radicand.checked_add(1) } else { Some(1) };
        let bound = self.weights.iter().try_fold(0_i64, |sum, &weight| sum.checked_add(weight));
        [roots, Some(largest.into()), Some(largest.into())]
            .into_iter()
            .fold(bound, |product, factor| product?.checked_mul(factor?))
            .is_some_and(|bound| bound <= MASS_LIMIT)
    }

    pub fn has_radicals(&self) -> bool {
        self.width > self.weights.len()
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[i32] {
        &self.parts[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn inner_product(&self, i: usize, j: usize) -> Word {
        let dimension = self.weights.len();
        let ((a, b), (c, d)) = (self.row(i).split_at(dimension), self.row(j).split_at(dimension));
        match self.has_radicals() {
            true => {
                [self.dot(a, c) + self.radicand * self.dot(b, d), self.dot(a, d) + self.dot(b, c)]
            }
            false => [self.dot(a, c), 0],
        }
    }

    /// No sum here exceeds `MASS_LIMIT`.
    #[inline(always)]
    fn dot(&self, x: &[i32], y: &[i32]) -> i64 {
        let (y, weights, mut sum) = (&y[..x.len()], &self.weights[..x.len()], 0_i64);
        for axis in 0..x.len() {
            let product = i64::from(x[axis]).wrapping_mul(y[axis].into());
            let weighted =
                if self.weighted { product.wrapping_mul(weights[axis]) } else { product };
            sum = sum.wrapping_add(weighted);
        }
        sum
    }

    /// The inner product and the two squared norms.
    #[inline(always)]
    pub fn angle(&self, i: usize, j: usize) -> [Word; 3] {
        [self.inner_product(i, j), self.norms[i], self.norms[j]]
    }

    /// As [`Angle::compare_cosine_with_half`].
    #[inline(always)]
    pub fn compare_cosine_with_half(&self, i: usize, j: usize, ring: &QuadraticRing) -> Ordering {
        match self.angle(i, j) {
            [[g, 0], [m, 0], [n, 0]] => {
                let product = |x: i64, y: i64| i128::from(x).wrapping_mul(y.into());
                product(2 * g, 2 * g.abs()).cmp(&product(m, n))
            }
            words => widened(words).compare_cosine_with_half(ring),
        }
    }
}

pub(super) fn widened(words: [Word; 3]) -> Angle {
    let [product, m, n] = words.map(|[a, b]| Quadratic { rational: a.into(), radical: b.into() });
    Angle { product, norms: [m, n] }
}

/// For a row that is not zero, and whose parts are above `i32::MIN`.
fn make_coprime(row: &mut [i32]) {
    let twos = row.iter().fold(0, |bits, part| bits | part).trailing_zeros();
    row.iter_mut().for_each(|part| *part >>= twos);
    // Few rows get past this test, which has no branch.
    if row.iter().fold(false, |found, part| found | (part.unsigned_abs() == 1)) {
        return;
    }
    let mut divisor = 0;
    for size in row.iter().map(|part| part.unsigned_abs()) {
        if size != 0 && size != divisor {
            divisor = divisor.gcd(size);
            if divisor == 1 {
                return;
            }
        }
    }
    row.iter_mut().filter(|part| **part != 0).for_each(|part| *part /= divisor as i32);
}
