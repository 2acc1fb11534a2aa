//! Multiplies lists of terms, and collects the terms of equal exponent.
//!
//! Sums live in a hash table. Where a factor's exponents come in close runs, the products of runs
//! that land together are first added up in a small array, which is several times as fast.

use std::hash::Hash;

use foldhash::HashMap;

use super::budget::Budget;
use crate::numbers::{IBig, UBig};
use crate::{Checked, Context};

/// The exponents of a run agree but for this many low bits.
const RUN_BITS: usize = 13;
/// The array is worth setting up for so many pairs of terms,
const LEAST_PAIRS: usize = 1 << 13;
/// and worth using if there are so many for each pair of runs.
const LEAST_PAIRS_PER_RUN_PAIR: usize = 12;
const MOST_RUN_PAIRS: usize = 1 << 20;
/// Listing and sorting one pair of runs.
const RUN_PAIR_WORK: u64 = 64;
/// Finding a sum in the table, while that has at most `CACHED_TERMS` and afterwards.
const LOOKUP_WORK: [u64; 2] = [4, 16];
const CACHED_TERMS: usize = 1 << 15;
/// Work between two checkpoints.
const CHECKPOINT_WORK: u64 = 1 << 19;

/// With ascending exponents.
pub(super) type Terms<E, C> = Vec<(E, C)>;

pub(super) struct Collector<'a, E, C> {
    sums: HashMap<E, C>,
    most_terms: usize,
    pair_work: u64,
    term_work: u64,
    paid_terms: usize,
    unreported_work: u64,
    budget: &'a mut Budget,
    context: &'a Context<'a>,
}

impl<'a, E: Exponent, C: Coefficient> Collector<'a, E, C> {
    pub fn new(
        most_terms: usize,
        pair_work: u64,
        term_work: u64,
        budget: &'a mut Budget,
        context: &'a Context<'a>,
    ) -> Self {
        let (sums, paid_terms, unreported_work) = (HashMap::default(), 0, 0);
        Collector {
            sums,
            most_terms,
            pair_work,
            term_work,
            paid_terms,
            unreported_work,
            budget,
            context,
        }
    }

    /// The terms of the sum of the products, some of them zero. `None` if too many arise on the way.
    pub fn collect(mut self, products: &[[Terms<E, C>; 2]]) -> Checked<Option<Vec<(E, C)>>> {
        let pairs: usize = products.iter().map(|[left, right]| left.len() * right.len()).sum();
        let run_pairs = || {
            products
                .iter()
                .map(|[left, right]| runs(left).count() * runs(right).count())
                .sum::<usize>()
        };
        // The array's sums take memory too, before they reach the table.
        let in_runs = pairs >= LEAST_PAIRS
            && self.most_terms >= pairs.min(2 << RUN_BITS)
            && run_pairs() <= MOST_RUN_PAIRS.min(pairs / LEAST_PAIRS_PER_RUN_PAIR);
        let finished =
            if in_runs { self.add_by_runs(products)? } else { self.add_by_terms(products)? };
        let terms = self.sums.into_iter().filter(|(_, sum)| !sum.is_blank());
        Ok(finished.then(|| terms.collect()))
    }

    /// Notes that so many more pairs and look-ups are done. False if a limit is passed.
    fn may_continue(&mut self, pairs: usize, lookups: usize) -> Checked<bool> {
        self.unreported_work += pairs as u64 * self.pair_work;
        if self.unreported_work >= CHECKPOINT_WORK {
            self.unreported_work = 0;
            self.context.checkpoint()?;
        }
        let terms = self.sums.len();
        let new_terms = terms - std::mem::replace(&mut self.paid_terms, terms);
        let lookup_work = LOOKUP_WORK[usize::from(terms > CACHED_TERMS)];
        let work = new_terms as u64 * self.term_work + lookups as u64 * lookup_work;
        Ok(self.budget.spend(work) && terms <= self.most_terms)
    }

    fn add_by_terms(&mut self, products: &[[Terms<E, C>; 2]]) -> Checked<bool> {
        for [left, right] in products {
            for (exponent, coefficient) in left {
                for (other_exponent, other) in right {
                    let sum = self.sums.entry(exponent.plus(other_exponent)).or_default();
                    sum.add_product(coefficient, other);
                }
                if !self.may_continue(right.len(), right.len())? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn add_by_runs(&mut self, products: &[[Terms<E, C>; 2]]) -> Checked<bool> {
        let mut run_pairs = Vec::new();
        for [left, right] in products {
            let right: Vec<_> = runs(right).collect();
            for left in runs(left) {
                let base = |right: &[(E, C)]| left[0].0.high().plus(&right[0].0.high());
                run_pairs.extend(right.iter().map(|&right| (base(right), left, right)));
            }
        }
        if !self.budget.spend(run_pairs.len() as u64 * RUN_PAIR_WORK) {
            return Ok(false);
        }
        run_pairs.sort_by(|a, b| a.0.cmp(&b.0));

        let mut window = Window::new();
        for group in run_pairs.chunk_by(|a, b| a.0 == b.0) {
            for (base, left, right) in group {
                // A few terms of the left run at a time, so that checkpoints are not far apart.
                for left in left.chunks(64) {
                    let mut lookups = 0;
                    for (exponent, coefficient) in left {
                        if window.count + right.len() > window.touched.len() {
                            lookups += window.drain(base, &mut self.sums);
                        }
                        window.add(exponent.low(), coefficient, right);
                    }
                    if !self.may_continue(left.len() * right.len(), lookups)? {
                        return Ok(false);
                    }
                }
            }
            let lookups = window.drain(&group[0].0, &mut self.sums);
            if !self.may_continue(0, lookups)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn runs<E: Exponent, C>(terms: &[(E, C)]) -> impl Iterator<Item = &[(E, C)]> {
    terms.chunk_by(|a, b| a.0.high() == b.0.high())
}

/// Sums, indexed by the sum of the low parts of two exponents.
struct Window<C> {
    sums: Vec<C>,
    /// The first `count` include every place whose sum is not blank.
    touched: Vec<u16>,
    count: usize,
}

impl<C: Coefficient> Window<C> {
    fn new() -> Self {
        Window {
            sums: vec![C::default(); 2 << RUN_BITS],
            touched: vec![0; 4 << RUN_BITS],
            count: 0,
        }
    }

    #[inline(always)]
    fn add<E: Exponent>(&mut self, shift: u16, factor: &C, run: &[(E, C)]) {
        let (sums, touched, mut count) = (&mut self.sums[..], &mut self.touched[..], self.count);
        let factor = factor.clone();
        // Nothing wraps: a place is below 2^14, and the count is checked as an index.
        for (exponent, coefficient) in run {
            let place = shift.wrapping_add(exponent.low());
            let sum = &mut sums[usize::from(place)];
            touched[count] = place;
            count = count.wrapping_add(usize::from(sum.is_blank()));
            sum.add_product(&factor, coefficient);
        }
        self.count = count;
    }

    /// Moves the sums to the table, and returns at least their number.
    fn drain<E: Exponent>(&mut self, base: &E, sums: &mut HashMap<E, C>) -> usize {
        for &place in &self.touched[..self.count] {
            let sum = std::mem::take(&mut self.sums[usize::from(place)]);
            if !sum.is_blank() {
                *sums.entry(base.plus(&place.into())).or_default() += sum;
            }
        }
        std::mem::take(&mut self.count)
    }
}

pub(super) trait Exponent: Hash + Ord + From<u16> + TryFrom<UBig> + Into<UBig> {
    fn plus(&self, other: &Self) -> Self;
    /// The low bits, in which the exponents of a run differ.
    fn low(&self) -> u16;
    /// The exponent less its low bits.
    fn high(&self) -> Self;
}

const LOW_MASK: u16 = (1 << RUN_BITS) - 1;

impl Exponent for u64 {
    #[inline(always)]
    fn plus(&self, other: &u64) -> u64 {
        self + other
    }

    #[inline(always)]
    fn low(&self) -> u16 {
        *self as u16 & LOW_MASK
    }

    #[inline(always)]
    fn high(&self) -> u64 {
        self - u64::from(self.low())
    }
}

impl Exponent for UBig {
    fn plus(&self, other: &UBig) -> UBig {
        self + other
    }

    fn low(&self) -> u16 {
        self & LOW_MASK
    }

    fn high(&self) -> UBig {
        self - self.low()
    }
}

pub(super) trait Coefficient:
    Clone + Default + std::ops::AddAssign + TryFrom<IBig> + Into<IBig>
{
    /// True of the default, and only of zeros.
    fn is_blank(&self) -> bool;
    fn add_product(&mut self, left: &Self, right: &Self);
}

macro_rules! narrow_coefficient {
    ($word:ty) => {
        /// Used only where the norms show that nothing wraps.
        impl Coefficient for $word {
            #[inline(always)]
            fn is_blank(&self) -> bool {
                *self == 0
            }

            #[inline(always)]
            fn add_product(&mut self, left: &Self, right: &Self) {
                *self = self.wrapping_add(left.wrapping_mul(*right));
            }
        }
    };
}

narrow_coefficient!(i64);
narrow_coefficient!(i128);
