//! The specification: the condition on one pair, in integers of any size.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::OnceLock;

use dashu_int::ops::{BitTest, Gcd, UnsignedAbs};

use super::entries::Entries;
use crate::numbers::{
    IBig, Integer, Number, Quadratic, QuadraticRing, UBig, clear_within, common_denominator,
    size_bits,
};
use crate::verdict::{limit, require};
use crate::{Checked, Context, Refusal};

/// Bits that exact arithmetic adds to the entries. One short denominator, weight or radicand such
/// as 1e10000 lengthens all of them, and a small file must not expand to gigabytes.
pub const ADDED_BITS_LIMIT: usize = 1 << 27;
/// Bits added to each entry that do not count, which is enough for floats of any sizes below 1.
const FREE_BITS: usize = 1200;

/// Non-zero vectors over Q(√r), with positive weights.
pub(super) struct Configuration<'a> {
    pub entries: &'a Entries,
    pub size: usize,
    pub dimension: usize,
    /// Z[√2] if the witness names no root: the radical parts are then zero, so any ring serves.
    pub ring: QuadraticRing,
    /// Scaled to coprime integers, which changes no angle.
    pub weights: Vec<IBig>,
    /// Most rows are never needed in this form.
    rows: OnceLock<Checked<Vec<LazyRow>>>,
    context: &'a Context<'a>,
}

type LazyRow = OnceLock<Checked<Box<Row>>>;

/// A positive multiple of a vector, with coprime integer parts.
pub(super) struct Row {
    pub entries: Vec<Quadratic>,
    pub norm: Quadratic,
}

/// The inner product and the squared norms of two vectors, which fix their angle.
pub(super) struct Angle {
    pub product: Quadratic,
    pub norms: [Quadratic; 2],
}

impl Angle {
    /// How the cosine, taken with `sign`, compares with 1/√`inverse_square`.
    pub fn compare_cosine(&self, sign: i8, inverse_square: u8, ring: &QuadraticRing) -> Ordering {
        if ring.sign(&self.product) != sign.cmp(&0) {
            return Ordering::Less;
        }
        let square = ring.product(&self.product, &self.product).scaled(&inverse_square.into());
        ring.compare(&square, &ring.product(&self.norms[0], &self.norms[1]))
    }

    /// `Greater` breaks the condition, and `Equal` is a touching pair.
    pub fn compare_cosine_with_half(&self, ring: &QuadraticRing) -> Ordering {
        self.compare_cosine(1, 4, ring)
    }
}

impl<'a> Configuration<'a> {
    pub fn new(
        entries: &'a Entries,
        size: usize,
        dimension: usize,
        sqrt: Option<&Integer>,
        weights: Option<&[Number]>,
        context: &'a Context<'a>,
    ) -> Checked<Self> {
        let radicand = sqrt.cloned().unwrap_or(2.into());
        let ring = QuadraticRing::new(&radicand).ok_or_else(|| {
            Refusal::invalid(format!("sqrt is {radicand}, and must be above 1 and not a square"))
        })?;
        let weights = match weights {
            None => vec![IBig::ONE; dimension],
            Some(weights) => {
                let count = weights.len();
                require!(count == dimension, "there are {count} weights, not {dimension}");
                for (axis, weight) in weights.iter().enumerate() {
                    require!(weight.sign().is_gt(), "weight {axis} is {weight}, not positive");
                }
                coprime(clear_within(weights, ADDED_BITS_LIMIT)?.numerators)
            }
        };
        for row in 0..size {
            let is_zero = |index| entries.rational.is_zero(index) && entries.radical.is_zero(index);
            require!(
                !(row * dimension..(row + 1) * dimension).all(is_zero),
                "vector {row} is zero"
            );
        }
        Ok(Configuration {
            entries,
            size,
            dimension,
            ring,
            weights,
            rows: OnceLock::new(),
            context,
        })
    }

    /// The rational parts of a vector, and then its radical parts.
    fn parts(&self, row: usize) -> Vec<Cow<'a, Number>> {
        let indices = row * self.dimension..(row + 1) * self.dimension;
        [&self.entries.rational, &self.entries.radical]
            .iter()
            .flat_map(|numbers| indices.clone().map(|index| numbers.get(index)))
            .collect()
    }

    /// The parts of a vector, scaled to coprime integers.
    pub fn integer_parts(&self, row: usize) -> Checked<Vec<IBig>> {
        let parts = self.parts(row);
        Ok(coprime(clear_within(parts.iter().map(|part| &**part), ADDED_BITS_LIMIT)?.numerators))
    }

    /// Undecided if the rows would be too long. All are counted, whichever are needed, so that the
    /// verdict does not depend on the order in which threads ask for them.
    fn limit_added_bits(&self) -> Checked<()> {
        let weight_bits = self.weights.iter().map(size_bits).max().unwrap_or(0);
        let shared_bits = weight_bits + size_bits(self.ring.radicand());
        if shared_bits < FREE_BITS && self.entries.are_words() {
            return Ok(());
        }
        let width = self.dimension * if self.entries.first_pair().is_some() { 2 } else { 1 };
        let mut added = 0;
        for row in 0..self.size {
            self.context.checkpoint()?;
            let parts = self.parts(row);
            let parts = parts[..width].iter().map(|part| &**part);
            // A row that is past a limit by itself is refused when it is needed.
            let Ok(common) = common_denominator(parts.clone(), ADDED_BITS_LIMIT) else { continue };
            for (_, exponent, divisor) in parts.map(Number::parts) {
                // A digit takes about 10/3 bits.
                let bits = (common.bit_len() + shared_bits)
                    .saturating_add_signed(exponent as isize * 10 / 3);
                added += bits.saturating_sub(divisor.map_or(0, UBig::bit_len) + FREE_BITS);
            }
            limit!(added, ADDED_BITS_LIMIT, "bits or more that exact arithmetic adds");
        }
        Ok(())
    }

    pub fn row(&self, row: usize) -> Checked<&Row> {
        let rows = self.rows.get_or_init(|| {
            self.limit_added_bits().map(|()| (0..self.size).map(|_| OnceLock::new()).collect())
        });
        let made = rows.as_ref().map_err(Refusal::clone)?[row].get_or_init(|| {
            let mut rational = self.integer_parts(row)?;
            let radical = rational.split_off(self.dimension);
            let parts = rational.into_iter().zip(radical);
            let entries: Vec<_> =
                parts.map(|(rational, radical)| Quadratic { rational, radical }).collect();
            Ok(Box::new(Row { norm: self.inner_product(&entries, &entries), entries }))
        });
        made.as_deref().map_err(Refusal::clone)
    }

    fn inner_product(&self, x: &[Quadratic], y: &[Quadratic]) -> Quadratic {
        let mut sum = Quadratic::default();
        for ((x, y), weight) in x.iter().zip(y).zip(&self.weights) {
            match weight.is_one() {
                true => self.ring.add_product(&mut sum, x, y),
                false => self.ring.add_product(&mut sum, &x.scaled(weight), y),
            }
        }
        sum
    }

    pub fn angle(&self, i: usize, j: usize) -> Checked<Angle> {
        let (x, y) = (self.row(i)?, self.row(j)?);
        let product = self.inner_product(&x.entries, &y.entries);
        Ok(Angle { product, norms: [x.norm.clone(), y.norm.clone()] })
    }

    /// Invalid if two vectors are less than 60° apart; otherwise, whether they touch.
    pub fn check_pair(&self, i: usize, j: usize) -> Checked<bool> {
        let angle = self.angle(i, j)?;
        let side = angle.compare_cosine_with_half(&self.ring);
        let fault = || match angle.compare_cosine(1, 1, &self.ring) {
            Ordering::Equal => "point the same way",
            _ => "are less than 60 degrees apart",
        };
        require!(side.is_le(), "vectors {i} and {j} {}", fault());
        Ok(side.is_eq())
    }
}

/// The integers divided by their greatest common divisor.
pub(super) fn coprime(mut integers: Vec<IBig>) -> Vec<IBig> {
    let mut divisor = UBig::ZERO;
    for integer in integers.iter().filter(|integer| !integer.is_zero()) {
        divisor = divisor.gcd(integer.unsigned_abs());
        if divisor.is_one() {
            return integers;
        }
    }
    if !divisor.is_zero() {
        let divisor = IBig::from(divisor);
        integers.iter_mut().for_each(|integer| *integer /= &divisor);
    }
    integers
}
