//! The Taylor shift from p(y) to p(y + 1): n²/2 additions of numbers a few words long.
//!
//! A big integer spends more on its sign and length than on such an addition, so the
//! coefficients are laid out side by side, in two's complement and all of one width.

use dashu_int::{Sign, Word};

use crate::numbers::{IBig, UBig, size_bits};

pub struct Shift {
    words: Vec<Word>,
    width: usize,
}

impl Shift {
    pub fn new<'a>(terms: impl ExactSizeIterator<Item = &'a IBig> + Clone) -> Shift {
        // Every sum is below the largest term times 2^count, and needs one bit more for its sign.
        let bits = terms.clone().map(size_bits).fold(0, usize::max) + terms.len();
        let width = bits / Word::BITS as usize + 1;
        let mut words = vec![0; width * terms.len()];
        for (term, number) in terms.zip(words.chunks_mut(width)) {
            let (sign, magnitude) = term.as_sign_words();
            number[..magnitude.len()].copy_from_slice(magnitude);
            if sign == Sign::Negative {
                negate(number);
            }
        }
        Shift { words, width }
    }

    /// Whether all coefficients of p(y + 1) are positive.
    pub fn all_positive(mut self) -> bool {
        (0..self.words.len() / self.width).all(|index| {
            let number = self.finish(index);
            !is_negative(number) && number.iter().any(|&word| word != 0)
        })
    }

    /// The coefficients of p(y + 1).
    pub fn into_terms(mut self) -> Vec<IBig> {
        let count = self.words.len() / self.width;
        let term = |index| {
            let number = self.finish(index);
            let sign = Sign::from(is_negative(number));
            if sign == Sign::Negative {
                negate(number);
            }
            IBig::from_parts(sign, UBig::from_words(number))
        };
        (0..count).map(term).collect()
    }

    /// One pass of Horner's rule, after those for all lower indices. No later pass reads the
    /// coefficient that it completes.
    fn finish(&mut self, index: usize) -> &mut [Word] {
        let mut numbers = self.words[index * self.width..].rchunks_exact_mut(self.width);
        let top = numbers.next().expect("the index is that of a coefficient");
        numbers.fold(top, |above, number| {
            let mut carry = 0;
            for (word, &added) in number.iter_mut().zip(above.iter()) {
                // Two words and a carry fit in 128 bits.
                let sum = u128::from(*word).wrapping_add(added.into()).wrapping_add(carry);
                (*word, carry) = (sum as Word, sum >> Word::BITS);
            }
            number
        })
    }
}

fn is_negative(number: &[Word]) -> bool {
    number[number.len() - 1] > Word::MAX / 2
}

fn negate(number: &mut [Word]) {
    let mut carry = true;
    for word in number {
        (*word, carry) = (!*word).overflowing_add(carry.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Equal terms give the largest sums: the value times binom(count, index + 1).
    #[test]
    fn the_width_holds_the_largest_sums() {
        for (bits, count) in (1..140).flat_map(|bits| [1, 2, 3, 70].map(|count| (bits, count))) {
            for sign in [1, -1] {
                let mut value: IBig = ((IBig::ONE << bits) - 1) * sign;
                let terms = vec![value.clone(); count];
                assert_eq!(Shift::new(terms.iter()).all_positive(), sign > 0);
                for (index, term) in Shift::new(terms.iter()).into_terms().iter().enumerate() {
                    value = value * (count - index) / (index + 1);
                    assert_eq!(*term, value);
                }
            }
        }
    }
}
