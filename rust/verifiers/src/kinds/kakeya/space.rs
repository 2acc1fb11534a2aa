//! F_p^d, with each point numbered by its coordinates as digits in base p.

use crate::numbers::Index;
use crate::verdict::require;
use crate::{Checked, Refusal};

/// It has at most 2^30 points, so sums of two indices fit a `u32`.
pub(super) struct Space {
    pub prime: u32,
    pub dimension: usize,
    /// What a step along each axis adds to the index; the first axis adds most.
    pub strides: Vec<u32>,
}

impl Space {
    pub fn new(prime: u32, dimension: usize) -> Self {
        let strides = (0..dimension as u32).rev().map(|power| prime.pow(power)).collect();
        Space { prime, dimension, strides }
    }

    pub fn volume(&self) -> usize {
        self.strides[0] as usize * self.prime as usize
    }

    pub fn directions(&self) -> usize {
        (self.volume() - 1) / (self.prime as usize - 1)
    }

    /// Invalid unless every coordinate is below the prime. `name` says what a row is called.
    pub fn require_range(&self, rows: &[Index], name: impl Fn(usize) -> String) -> Checked<()> {
        let outside = |coordinate: &Index| coordinate.below(self.prime).is_none();
        require!(
            !rows.iter().fold(false, |any, coordinate| any | outside(coordinate)),
            "{} has a coordinate outside 0..{}",
            name(rows.iter().position(outside).unwrap_or(0) / self.dimension),
            self.prime - 1
        );
        Ok(())
    }

    /// For a point that is in range.
    #[inline(always)]
    pub fn index(&self, point: &[Index]) -> usize {
        weighted_sum(point, &self.strides)
    }

    pub fn show(&self, index: usize) -> String {
        let digits = self.strides.iter().map(|stride| index as u32 / stride % self.prime);
        format!("{:?}", digits.collect::<Vec<_>>())
    }

    pub fn uncovered(&self, direction: usize, lines: &str) -> Refusal {
        Refusal::invalid(format!("no {lines} has the direction {}", self.show(direction)))
    }

    /// The inverse of each residue; 1 stands in for that of 0.
    pub fn inverses(&self) -> Vec<u32> {
        let p = u64::from(self.prime);
        let mut inverses = vec![1; p as usize];
        for x in 2..p {
            inverses[x as usize] = ((p - p / x) * u64::from(inverses[(p % x) as usize]) % p) as u32;
        }
        inverses
    }
}

/// For coordinates in range, and strides that keep the sum below 2^32.
#[inline(always)]
pub(super) fn weighted_sum(point: &[Index], strides: &[u32]) -> usize {
    // Rows are short, and a vectorised loop would only add its set-up.
    let mut sum = 0;
    for (coordinate, stride) in point.iter().zip(strides) {
        sum += coordinate.get().wrapping_mul(*stride);
    }
    sum as usize
}

/// A set of small numbers.
pub(super) struct Bits(Vec<u8>);

impl Bits {
    /// Bits that [`Bits::window`] always gets right.
    pub const WINDOW: usize = 56;

    pub fn new(bound: usize) -> Self {
        Bits(vec![0; bound / 8 + 8])
    }

    /// Whether the number is new.
    #[inline(always)]
    pub fn insert(&mut self, number: usize) -> bool {
        let fresh = !self.contains(number);
        self.0[number / 8] |= 1 << (number % 8);
        fresh
    }

    #[inline(always)]
    pub fn contains(&self, number: usize) -> bool {
        self.0[number / 8] >> (number % 8) & 1 == 1
    }

    /// The place of the first number that is not in the set.
    #[inline(always)]
    pub fn first_absent(&self, numbers: &[u32]) -> Option<usize> {
        let bytes = &self.0[..];
        numbers
            .iter()
            .position(|&number| u32::from(bytes[number as usize / 8]) >> (number % 8) & 1 == 0)
    }

    /// Bit k says whether `start` + k is in the set.
    #[inline(always)]
    pub fn window(&self, start: usize) -> u64 {
        let bytes = self.0[start / 8..].first_chunk().expect("the list is padded");
        u64::from_le_bytes(*bytes) >> (start % 8)
    }
}
