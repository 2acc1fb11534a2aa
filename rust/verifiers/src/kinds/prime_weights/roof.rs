//! Checks F(x) ≤ 1 for every x, by a sieve over half a period.
//!
//! F is constant between integers. By balance F(x) = −Σ f(k)·(x mod k)/k, so it has period L, the
//! least common multiple of the keys, and |F| ≤ Σ |f(k)|. Also F(x) + F(L − 1 − x) = −Σ f(k), so
//! the roof holds everywhere exactly when −Σ f(k) − 1 ≤ F(x) ≤ 1 for 0 ≤ x ≤ (L − 1)/2.

use std::ops::Range;
use std::sync::OnceLock;

use dashu_int::ops::{BitTest, DivEuclid, Gcd, UnsignedAbs};

use super::Weights;
use crate::bound::shown;
use crate::numbers::{IBig, RBig, Rounding, UBig, abridged};
use crate::{Checked, Context, Refusal};

/// The most integers sieved at once, chosen to stay in the cache.
const BLOCK: u64 = 1 << 15;
const BLOCKS_PER_JOB: u64 = 32;

/// An integer type that holds every value of F. Words may wrap on the way to one.
trait Level: Clone + Default + Ord + TryFrom<IBig> + Send + Sync {
    fn add(&mut self, term: &Self);
    fn add_multiple(&mut self, term: &Self, count: u64);
}

macro_rules! word_level {
    ($word:ty) => {
        impl Level for $word {
            #[inline(always)]
            fn add(&mut self, term: &Self) {
                *self = self.wrapping_add(*term);
            }

            fn add_multiple(&mut self, term: &Self, count: u64) {
                self.add(&term.wrapping_mul(count as $word));
            }
        }
    };
}

word_level!(i64);
word_level!(i128);

impl Level for IBig {
    fn add(&mut self, term: &Self) {
        *self += term;
    }

    fn add_multiple(&mut self, term: &Self, count: u64) {
        *self += term * count;
    }
}

/// Half a period, cut into blocks that start at multiples of the wheel.
struct Blocks {
    /// A common multiple of the smallest keys, whose jumps are added up once and then copied.
    wheel: u64,
    length: u64,
    end: u64,
}

impl Blocks {
    fn new(weights: &Weights) -> Blocks {
        let end = weights.period.div_ceil(2);
        let most = (end / 8).clamp(1, BLOCK);
        let wheel = weights.terms.iter().fold(1, |wheel: u64, &(key, _)| {
            Some(key / wheel.gcd(key) * wheel).filter(|&wider| wider <= most).unwrap_or(wheel)
        });
        // Very short pieces are slow to copy.
        let wheel = wheel * most.min(1024).div_ceil(wheel);
        Blocks { wheel, length: wheel * (BLOCK / wheel), end }
    }

    /// Runs `check` on each block, with a buffer to reuse.
    fn check_each<T>(
        &self,
        context: &Context,
        check: impl Fn(Range<u64>, &mut Vec<T>) -> Checked<()> + Sync,
    ) -> Checked<()> {
        let stride = self.length * BLOCKS_PER_JOB;
        let job = |job: usize| {
            let (first, mut buffer) = (job as u64 * stride, Vec::new());
            (first..self.end.min(first + stride))
                .step_by(self.length as usize)
                .try_for_each(|start| check(start..self.end.min(start + self.length), &mut buffer))
        };
        context.map(self.end.div_ceil(stride) as usize, job).map(drop)
    }
}

/// F times the denominator, with the weights' last bits dropped if need be.
struct Sieve<T> {
    terms: Vec<(u64, T)>,
    /// The terms whose keys do not divide the wheel.
    sparse: Vec<(u64, T)>,
    /// The jumps due to the other terms, over one turn of the wheel.
    pattern: Vec<T>,
    /// Between these levels the roof holds at both x and L − 1 − x.
    lowest: T,
    highest: T,
}

/// Adds each weight at the multiples of its key, in a block that begins at `start`.
fn add_jumps<T: Level>(jumps: &mut [T], start: u64, terms: &[(u64, T)]) {
    for (key, weight) in terms {
        let mut place = start.next_multiple_of(*key) - start;
        while let Some(jump) = usize::try_from(place).ok().and_then(|place| jumps.get_mut(place)) {
            jump.add(weight);
            // Keys and places are far below 2^63.
            place = place.wrapping_add(*key);
        }
    }
}

impl<T: Level> Sieve<T> {
    /// With no bits `dropped` the sieve is exact. Otherwise it may raise false alarms, but misses
    /// nothing: rounding the weights down lowers F(x) by between 0 and Σ x/k.
    fn new(weights: &Weights, wheel: u64, dropped: usize) -> Self {
        let unit = IBig::ONE << dropped;
        let scaled = |value: &IBig| value.div_euclid(&unit);
        let narrow = |value| T::try_from(value).ok().expect("the type was chosen to fit");
        let terms: Vec<_> =
            weights.terms.iter().map(|(key, weight)| (*key, narrow(scaled(weight)))).collect();
        let (dense, sparse): (Vec<_>, Vec<_>) =
            terms.iter().cloned().partition(|(key, _)| wheel.is_multiple_of(*key));
        let mut pattern = vec![T::default(); wheel as usize];
        add_jumps(&mut pattern, 0, &dense);

        let one = IBig::from(weights.denominator.clone());
        let total: IBig = weights.terms.iter().map(|(_, weight)| weight).sum();
        let drift = if dropped == 0 { 0 } else { weights.period * terms.len() as u64 };
        let (lowest, highest) = (narrow(-scaled(&(total + &one))), narrow(scaled(&one) - drift));
        Sieve { terms, sparse, pattern, lowest, highest }
    }

    /// The first x in the block at which `alarming` holds of the level.
    #[inline(always)]
    fn find(
        &self,
        block: &Range<u64>,
        jumps: &mut Vec<T>,
        alarming: impl Fn(&T) -> bool,
    ) -> Option<u64> {
        let length = (block.end - block.start) as usize;
        jumps.clear();
        while jumps.len() < length {
            jumps.extend_from_slice(&self.pattern[..self.pattern.len().min(length - jumps.len())]);
        }
        add_jumps(jumps, block.start, &self.sparse);
        let mut level = T::default();
        self.terms.iter().for_each(|(key, weight)| level.add_multiple(weight, block.start / key));
        jumps[0] = T::default();
        let mut step = |jump: &T| {
            level.add(jump);
            alarming(&level)
        };
        // Groups of a fixed length are unrolled.
        let (groups, rest) = jumps.as_chunks::<8>();
        for (index, group) in groups.iter().enumerate() {
            if let Some(place) = group.iter().position(&mut step) {
                return Some(block.start + (8 * index + place) as u64);
            }
        }
        rest.iter().position(step).map(|place| block.end - (rest.len() - place) as u64)
    }

    fn first_alarm(&self, block: &Range<u64>, jumps: &mut Vec<T>) -> Option<u64> {
        let (lowest, highest) = (self.lowest.clone(), self.highest.clone());
        self.find(block, jumps, move |level| *level > highest || *level < lowest)
    }

    /// Invalid if the roof fails in the block or its mirror image. The sieve must be exact.
    fn decide(&self, weights: &Weights, block: &Range<u64>, jumps: &mut Vec<T>) -> Checked<()> {
        let Some(alarm) = self.first_alarm(block, jumps) else { return Ok(()) };
        let direct = self.find(block, jumps, |level| *level > self.highest);
        let x = direct.unwrap_or(weights.period - 1 - alarm);
        let height = weights.terms.iter().map(|(key, weight)| weight * (x / key)).sum();
        let height = RBig::from_parts(height, weights.denominator.clone());
        let height = abridged(&shown(&height, 12, Rounding::Up));
        Err(Refusal::invalid(format!("F({x}) = {height} > 1")))
    }
}

/// Invalid unless F(x) ≤ 1 for every x. The weights must be balanced.
pub(super) fn check(weights: &Weights, context: &Context) -> Checked<()> {
    let blocks = Blocks::new(weights);
    let size: UBig = weights.terms.iter().map(|(_, weight)| weight.unsigned_abs()).sum();
    let bits = (size + &weights.denominator).bit_len();
    if bits < 64 {
        let sieve = Sieve::<i64>::new(weights, blocks.wheel, 0);
        return blocks.check_each(context, |block, jumps| sieve.decide(weights, &block, jumps));
    }
    // The spare bit holds the drift.
    let dropped = bits.saturating_sub(126);
    let (sieve, exact) = (Sieve::<i128>::new(weights, blocks.wheel, dropped), OnceLock::new());
    blocks.check_each(context, |block, jumps| {
        if dropped == 0 {
            return sieve.decide(weights, &block, jumps);
        }
        if sieve.first_alarm(&block, jumps).is_none() {
            return Ok(());
        }
        context.checkpoint()?;
        let exact = exact.get_or_init(|| Sieve::<IBig>::new(weights, blocks.wheel, 0));
        exact.decide(weights, &block, &mut Vec::new())
    })
}
