//! Puts a list of numbers over one denominator, so that checks can work in integers.

use std::collections::HashMap;

use dashu_int::ops::{BitTest, Gcd};

use super::{IBig, Number, UBig, power_of_ten};
use crate::verdict::limit;
use crate::{Checked, limits};

/// Numbers as `numerators[i] / denominator`. The denominator is positive, but not always least.
#[derive(Clone, Debug)]
pub struct Cleared {
    pub numerators: Vec<IBig>,
    pub denominator: UBig,
}

impl Cleared {
    /// Bits in the longest numerator.
    pub fn bits(&self) -> usize {
        self.numerators.iter().map(size_bits).max().unwrap_or(0)
    }
}

/// Bits in the absolute value.
#[inline(always)]
pub(crate) fn size_bits(integer: &IBig) -> usize {
    let words = integer.as_sign_words().1;
    words.last().map_or(0, |top| 64 * words.len() - top.leading_zeros() as usize)
}

/// [`clear_denominators`] for a list that goes into a polynomial product, within its limits.
pub(crate) fn clear_coefficients<'a>(
    numbers: impl IntoIterator<Item = &'a Number, IntoIter: Clone>,
) -> Checked<Cleared> {
    let numbers = numbers.into_iter();
    let count = numbers.clone().count();
    limit!(count, limits::COEFFICIENTS, "numbers in a list");
    let cleared = clear_denominators(numbers)?;
    let bits = cleared.bits().max(cleared.denominator.bit_len());
    limit!(bits, limits::COEFFICIENT_BITS, "bits in a number once denominators are cleared");
    limit!(
        bits.saturating_mul(count),
        limits::POLYNOMIAL_BITS,
        "bits once denominators are cleared"
    );
    Ok(cleared)
}

/// Undecided if the denominators have too little in common: see [`limits`].
pub fn clear_denominators<'a>(
    numbers: impl IntoIterator<Item = &'a Number, IntoIter: Clone>,
) -> Checked<Cleared> {
    clear_within(numbers, limits::CLEARED_BITS)
}

/// The denominator that [`clear_within`] would use, at a small part of the cost.
pub(crate) fn common_denominator<'a>(
    numbers: impl Iterator<Item = &'a Number>,
    most_bits: usize,
) -> Checked<UBig> {
    Forms::of(numbers).common_denominator(most_bits)
}

/// [`clear_denominators`], where the list may gain `most_bits`.
pub(crate) fn clear_within<'a>(
    numbers: impl IntoIterator<Item = &'a Number, IntoIter: Clone>,
    most_bits: usize,
) -> Checked<Cleared> {
    let numbers = numbers.into_iter();
    let forms = Forms::of(numbers.clone());
    let denominator = forms.common_denominator(most_bits)?;

    let by_divisor: Vec<Factor> =
        forms.divisors.iter().map(|&divisor| Factor::new(&denominator / divisor)).collect();
    let mut by_exponent = Vec::new();
    by_exponent
        .resize_with(forms.greatest_exponent.abs_diff(forms.least_exponent) as usize + 1, || None);
    let mut divisor_places = forms.divisor_places.iter();
    let mut numerators = Vec::with_capacity(forms.count);
    numerators.extend(numbers.map(|number| match number {
        Number::Fraction(parts) => {
            by_divisor[*divisor_places.next().expect("each fraction has a place")].times(&parts.0)
        }
        Number::Decimal { digits: 0, .. } => IBig::ZERO,
        Number::Decimal { exponent, .. } | Number::LongDecimal { exponent, .. } => {
            let place = exponent.abs_diff(forms.least_exponent) as usize;
            let factor = by_exponent[place].get_or_insert_with(|| {
                let power = power_of_ten(exponent.unsigned_abs() as usize);
                Factor::new(if *exponent < 0 { &denominator / power } else { &denominator * power })
            });
            match (number, factor.word) {
                (Number::Decimal { digits, .. }, Some(word)) => {
                    (i128::from(*digits) * i128::from(word)).into()
                }
                _ => factor.times(&number.parts().0),
            }
        }
    }));
    Ok(Cleared { numerators, denominator })
}

/// The exponents and the denominators that a list uses.
#[derive(Default)]
struct Forms<'a> {
    count: usize,
    least_exponent: i32,
    greatest_exponent: i32,
    positive_exponent_sum: usize,
    /// The distinct denominators of fractions, and for each fraction the place of its own.
    divisors: Vec<&'a UBig>,
    divisor_places: Vec<usize>,
}

impl<'a> Forms<'a> {
    fn of(numbers: impl Iterator<Item = &'a Number>) -> Self {
        let (mut forms, mut places) = (Forms::default(), HashMap::new());
        for number in numbers {
            forms.count += 1;
            match number {
                Number::Decimal { exponent, .. } | Number::LongDecimal { exponent, .. } => {
                    forms.least_exponent = forms.least_exponent.min(*exponent);
                    forms.greatest_exponent = forms.greatest_exponent.max(*exponent);
                    forms.positive_exponent_sum += (*exponent).max(0) as usize;
                }
                Number::Fraction(parts) => {
                    let divisor = &parts.1;
                    let last = forms.divisor_places.last().copied();
                    let repeated = last.filter(|&last| forms.divisors[last] == divisor);
                    let place = repeated.unwrap_or_else(|| {
                        *places.entry(divisor).or_insert_with(|| {
                            forms.divisors.push(divisor);
                            forms.divisors.len() - 1
                        })
                    });
                    forms.divisor_places.push(place);
                }
            }
        }
        forms
    }

    fn common_denominator(&self, most_bits: usize) -> Checked<UBig> {
        let mut divisors = self.divisors.clone();
        divisors.sort_unstable();
        let largest_bits = divisors.last().map_or(0, |largest| largest.bit_len());
        let mut denominator = power_of_ten(self.least_exponent.unsigned_abs() as usize);
        let allowed_bits = denominator.bit_len() + largest_bits + limits::DENOMINATOR_GROWTH_BITS;
        // Each divisor has a factor as long as a numerator, and a digit takes under 10/3 bits.
        let total_bits = |denominator: &UBig| {
            let lengthened = denominator.bit_len().saturating_mul(self.count + divisors.len());
            lengthened.saturating_add(self.positive_exponent_sum * 10 / 3)
        };
        let mut remaining = divisors.iter().rev();
        loop {
            limit!(denominator.bit_len(), allowed_bits, "bits or more in the common denominator");
            limit!(
                total_bits(&denominator),
                most_bits,
                "bits or more once denominators are cleared"
            );
            let Some(&next) = remaining.next() else { return Ok(denominator) };
            denominator *= next / (&denominator).gcd(next);
        }
    }
}

/// What takes a numerator from its own denominator to the common one.
struct Factor {
    value: IBig,
    word: Option<i64>,
}

impl Factor {
    fn new(value: UBig) -> Self {
        Factor { word: i64::try_from(&value).ok(), value: value.into() }
    }

    /// Most products fit 128 bits, which is far quicker than the general route.
    #[inline(always)]
    fn times(&self, numerator: &IBig) -> IBig {
        let short =
            || i128::try_from(numerator).ok()?.checked_mul(i128::try_from(&self.value).ok()?);
        short().map_or_else(|| numerator * &self.value, IBig::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Status;
    use crate::numbers::RBig;

    #[test]
    fn values_are_kept() {
        let texts = ["3", "-1/6", "0.125", "7e3", "2/4", "1e-30", "0", "1234567890123456789012.5"];
        let texts =
            [&texts[..], &["5/6", "1/6", "-1/4", "-999999999999999999e-25", "0/7"]].concat();
        let numbers: Vec<Number> = texts.iter().map(|text| text.parse().unwrap()).collect();
        let Cleared { numerators, denominator } = clear_denominators(&numbers).unwrap();
        for (numerator, number) in numerators.into_iter().zip(&numbers) {
            assert_eq!(RBig::from_parts(numerator, denominator.clone()), number.to_rational());
        }
    }

    #[test]
    fn large_exponents_count_towards_the_limit() {
        let numbers = vec!["1e400".parse::<Number>().unwrap(); 2_000_000];
        assert_eq!(clear_denominators(&numbers).unwrap_err().status(), Status::Undecided);
    }

    #[test]
    fn thousands_of_unrelated_denominators_are_undecided() {
        let numbers: Vec<Number> =
            (0..5000).map(|k| format!("1/{}", 1_000_000_007 + k).parse().unwrap()).collect();
        assert_eq!(clear_denominators(&numbers).unwrap_err().status(), Status::Undecided);
    }
}
