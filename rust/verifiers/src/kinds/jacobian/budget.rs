//! One allowance of work for every stage but the grid's.
//!
//! What a stage costs shows only once the earlier ones are done, so a map can be refused quickly
//! only if their sum is small. The unit is about a product of two words of a long integer.

use crate::{Checked, Refusal};

const MOST_WORK: u64 = 1 << 29;
/// Storing, sorting and freeing one term of a polynomial.
pub(super) const TERM_WORK: u64 = 128;

pub(super) struct Budget {
    left: u64,
}

impl Budget {
    pub fn full() -> Self {
        Budget { left: MOST_WORK }
    }

    pub fn left(&self) -> u64 {
        self.left
    }

    /// False, with nothing spent, if too little is left.
    pub fn spend(&mut self, work: u64) -> bool {
        self.left.checked_sub(work).map(|left| self.left = left).is_some()
    }

    /// Undecided if too little is left for a `stage` that cannot be skipped.
    pub fn require(&mut self, work: u64, stage: &str) -> Checked<()> {
        if self.spend(work) { Ok(()) } else { Err(Refusal::undecided(exceeded(stage))) }
    }

    /// Runs a stage that may spend no more than `most`.
    pub fn lend<T>(&mut self, most: u64, stage: impl FnOnce(&mut Budget) -> T) -> T {
        let lent = most.min(self.left);
        let mut part = Budget { left: lent };
        let result = stage(&mut part);
        self.left -= lent - part.left;
        result
    }
}

pub(super) fn exceeded(stage: &str) -> String {
    format!("too large: {stage} passes the limit of {MOST_WORK} units of work")
}

/// For a product of integers with so many bits.
pub(super) fn product_work(left_bits: u64, right_bits: u64) -> u64 {
    let [short, long] = [left_bits.min(right_bits), left_bits.max(right_bits)].map(|b| b / 64 + 1);
    32 + long * short.min(6 * short.isqrt())
}

/// For a greatest common divisor of integers with so many bits, and the division by it.
pub(super) fn gcd_work(left_bits: usize, right_bits: usize) -> u64 {
    64 + 3 * (left_bits as u64 / 64 + 1) * (right_bits as u64 / 64 + 1)
}
