//! Sparse polynomials in one variable, with integer coefficients and exponents of any size.

use std::hash::Hash;

use dashu_int::ops::{BitTest, UnsignedAbs};
use foldhash::{HashMap, HashMapExt};

use crate::numbers::{IBig, UBig};
use crate::{Checked, Context};

/// Work between two checkpoints, in the units of [`Sum::work`].
const CHECKPOINT_WORK: u64 = 1 << 18;

#[derive(Clone, Default)]
pub(super) struct Sparse {
    /// Distinct exponents in no particular order, each with a nonzero coefficient.
    terms: Vec<(UBig, IBig)>,
    exponent_bits: usize,
    /// The sum of the sizes of the coefficients.
    norm: UBig,
}

impl Sparse {
    /// The exponents must be distinct.
    pub fn new(mut terms: Vec<(UBig, IBig)>) -> Self {
        terms.retain(|(_, coefficient)| !coefficient.is_zero());
        let exponent_bits = terms.iter().map(|term| term.0.bit_len()).fold(0, usize::max);
        let norm = terms.iter().map(|term| (&term.1).unsigned_abs()).sum();
        Sparse { terms, exponent_bits, norm }
    }

    pub fn constant(value: IBig) -> Self {
        Sparse::new(vec![(UBig::ZERO, value)])
    }

    pub fn terms(&self) -> &[(UBig, IBig)] {
        &self.terms
    }

    pub fn norm(&self) -> &UBig {
        &self.norm
    }

    pub fn is_zero(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn is_nonzero_constant(&self) -> bool {
        !self.is_zero() && self.exponent_bits == 0
    }

    pub fn constant_term(&self) -> IBig {
        self.terms.iter().find(|term| term.0.is_zero()).map_or(IBig::ZERO, |term| term.1.clone())
    }

    /// `divisor` must divide every coefficient.
    pub fn divide(&mut self, divisor: &UBig) {
        self.terms.iter_mut().for_each(|term| term.1 /= divisor);
        self.norm /= divisor;
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.terms.len() * Self::term_bytes(self.exponent_bits, self.norm.bit_len())
    }

    pub fn term_bytes(exponent_bits: usize, coefficient_bits: usize) -> usize {
        size_of::<(UBig, IBig)>() + (exponent_bits + coefficient_bits) / 8
    }
}

/// A sum of signed products, not yet expanded.
#[derive(Default)]
pub(super) struct Sum<'a> {
    products: Vec<(bool, &'a Sparse, &'a Sparse)>,
    /// These bound every factor, every product of two terms and every partial sum.
    exponent_bits: usize,
    norm_bits: usize,
}

impl<'a> Sum<'a> {
    pub fn push(&mut self, negated: bool, left: &'a Sparse, right: &'a Sparse) {
        if !left.is_zero() && !right.is_zero() {
            self.products.push((negated, left, right));
            self.exponent_bits =
                self.exponent_bits.max(left.exponent_bits.max(right.exponent_bits) + 1);
            self.norm_bits = self.norm_bits.max(left.norm.bit_len() + right.norm.bit_len());
        }
    }

    fn has_narrow_exponents(&self) -> bool {
        self.exponent_bits <= 64
    }

    fn has_narrow_coefficients(&self) -> bool {
        self.norm_bits + self.products.len().bit_len() <= 127
    }

    /// The cost of expanding, where a product of two narrow terms costs 1.
    pub fn work(&self) -> u64 {
        let work = |(_, left, right): &(bool, &Sparse, &Sparse)| {
            let pairs = (left.terms.len() * right.terms.len()) as u64;
            pairs.saturating_mul(self.pair_work(left, right)).saturating_add(128)
        };
        self.products.iter().map(work).fold(0, u64::saturating_add)
    }

    fn pair_work(&self, left: &Sparse, right: &Sparse) -> u64 {
        let words = |factor: &Sparse| factor.norm.bit_len().div_ceil(64);
        let exponents = if self.has_narrow_exponents() { 0 } else { 4 + self.exponent_bits / 64 };
        let coefficients =
            if self.has_narrow_coefficients() { 0 } else { 6 + words(left) * words(right) / 4 };
        (1 + exponents + coefficients) as u64
    }

    /// `None` if the terms outgrow `most_bytes` on the way.
    pub fn expand(&self, most_bytes: usize, context: &Context) -> Checked<Option<Sparse>> {
        let most_terms = most_bytes / Sparse::term_bytes(self.exponent_bits, self.norm_bits);
        match (self.has_narrow_exponents(), self.has_narrow_coefficients()) {
            (true, true) => self.expand_in::<u64, i128>(most_terms, context),
            (true, false) => self.expand_in::<u64, IBig>(most_terms, context),
            (false, true) => self.expand_in::<UBig, i128>(most_terms, context),
            (false, false) => self.expand_in::<UBig, IBig>(most_terms, context),
        }
    }

    fn expand_in<E: Exponent, C: Coefficient>(
        &self,
        most_terms: usize,
        context: &Context,
    ) -> Checked<Option<Sparse>> {
        let converted = |factor: &Sparse, negated: bool| -> Vec<(E, C)> {
            let convert = |(exponent, coefficient): &(UBig, IBig)| {
                let coefficient = if negated { -coefficient } else { coefficient.clone() };
                let term = E::try_from(exponent.clone()).ok().zip(C::try_from(coefficient).ok());
                term.expect("the types were chosen to fit")
            };
            factor.terms.iter().map(convert).collect()
        };
        let (mut sums, mut work) = (HashMap::<E, C>::new(), 0);
        for &(negated, left, right) in &self.products {
            let row_work = right.terms.len() as u64 * self.pair_work(left, right);
            let right = converted(right, false);
            for (exponent, coefficient) in converted(left, negated) {
                for (other_exponent, other) in &right {
                    sums.entry(exponent.plus(other_exponent))
                        .or_default()
                        .add_product(&coefficient, other);
                }
                if sums.len() > most_terms {
                    return Ok(None);
                }
                work += row_work;
                if work >= CHECKPOINT_WORK {
                    work = 0;
                    context.checkpoint()?;
                }
            }
        }
        let nonzero = sums.into_iter().filter(|(_, sum)| *sum != C::default());
        Ok(Some(Sparse::new(
            nonzero.map(|(exponent, sum)| (exponent.into(), sum.into())).collect(),
        )))
    }
}

trait Exponent: Hash + Eq + TryFrom<UBig> + Into<UBig> {
    fn plus(&self, other: &Self) -> Self;
}

impl Exponent for u64 {
    fn plus(&self, other: &u64) -> u64 {
        self + other
    }
}

impl Exponent for UBig {
    fn plus(&self, other: &UBig) -> UBig {
        self + other
    }
}

trait Coefficient: Default + Eq + TryFrom<IBig> + Into<IBig> {
    fn add_product(&mut self, left: &Self, right: &Self);
}

/// Used only where the norms show that nothing wraps.
impl Coefficient for i128 {
    fn add_product(&mut self, left: &i128, right: &i128) {
        *self = self.wrapping_add(left.wrapping_mul(*right));
    }
}

impl Coefficient for IBig {
    fn add_product(&mut self, left: &IBig, right: &IBig) {
        *self += left * right;
    }
}
