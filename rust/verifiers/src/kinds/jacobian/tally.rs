//! A long integer to which products are added in place, with no allocation for each.

use std::ops::AddAssign;

use dashu_int::{DoubleWord, Sign, Word};

use super::collect::Coefficient;
use crate::numbers::{IBig, UBig};

/// The first part less the second. Each is a list of words, lowest first, that only grows.
#[derive(Clone, Default)]
pub(super) struct Tally([Vec<Word>; 2]);

/// Adds `factor` times `words`, shifted by `shift` words.
#[inline(always)]
fn add_multiple(sum: &mut Vec<Word>, shift: usize, factor: Word, words: &[Word]) {
    let (body, rest) = sum[shift..].split_at_mut(words.len());
    let mut carry = 0;
    for (place, word) in body.iter_mut().enumerate() {
        // In base B, this is at most (B − 1)² + 2·(B − 1) = B² − 1.
        let product = DoubleWord::from(factor).wrapping_mul(words[place].into());
        let total = product.wrapping_add((*word).into()).wrapping_add(DoubleWord::from(carry));
        (*word, carry) = (total as Word, (total >> Word::BITS) as Word);
    }
    for word in rest {
        let overflowed;
        (*word, overflowed) = word.overflowing_add(carry);
        if !overflowed {
            return;
        }
        carry = 1;
    }
    sum.push(carry);
}

#[inline(always)]
fn add_product(sum: &mut Vec<Word>, left: &[Word], right: &[Word]) {
    if left.is_empty() || right.is_empty() {
        return;
    }
    if sum.is_empty() {
        *sum = Vec::with_capacity(left.len() + right.len() + 4);
    }
    if sum.len() < left.len() + right.len() {
        sum.resize(left.len() + right.len(), 0);
    }
    let (short, long) = if left.len() <= right.len() { (left, right) } else { (right, left) };
    for (shift, &factor) in short.iter().enumerate() {
        add_multiple(sum, shift, factor, long);
    }
}

impl Coefficient for Tally {
    #[inline(always)]
    fn is_blank(&self) -> bool {
        self.0[0].is_empty() & self.0[1].is_empty()
    }

    /// Each factor must have come straight from an integer, so that one of its parts is empty.
    #[inline(always)]
    fn add_product(&mut self, left: &Tally, right: &Tally) {
        let (i, j) = (usize::from(left.0[0].is_empty()), usize::from(right.0[0].is_empty()));
        add_product(&mut self.0[i ^ j], &left.0[i], &right.0[j]);
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        for (sum, words) in self.0.iter_mut().zip(other.0) {
            match sum.is_empty() {
                true => *sum = words,
                false => add_product(sum, &[1], &words),
            }
        }
    }
}

impl From<IBig> for Tally {
    fn from(integer: IBig) -> Self {
        let (sign, words) = integer.as_sign_words();
        let mut tally = Tally::default();
        tally.0[usize::from(sign == Sign::Negative)] = words.to_vec();
        tally
    }
}

impl From<Tally> for IBig {
    fn from(Tally([positive, negative]): Tally) -> IBig {
        IBig::from(UBig::from_words(&positive)) - UBig::from_words(&negative)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn carries_run_past_the_end() {
        let full = |bits: usize| (IBig::ONE << bits) - IBig::ONE;
        let numbers = [full(64), full(320), full(128), -full(192), IBig::ZERO, IBig::ONE, -full(1)];
        let (mut tally, mut expected) = (Tally::default(), IBig::ZERO);
        for left in numbers.iter().chain(&numbers) {
            for right in &numbers {
                tally.add_product(&left.clone().into(), &right.clone().into());
                expected += left * right;
                assert_eq!(IBig::from(tally.clone()), expected);
            }
            tally += tally.clone();
            expected *= 2;
        }
    }
}
