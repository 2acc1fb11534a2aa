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

/// Undecided if the denominators have too little in common: see [`limits`].
pub fn clear_denominators<'a>(
    numbers: impl IntoIterator<Item = &'a Number, IntoIter: Clone>,
) -> Checked<Cleared> {
    let numbers = numbers.into_iter();
    let (mut count, mut least_exponent) = (0_usize, 0);
    let mut denominators = Vec::new();
    for number in numbers.clone() {
        let (_, exponent, denominator) = number.parts();
        least_exponent = least_exponent.min(exponent);
        denominators.extend(denominator);
        count += 1;
    }
    denominators.sort_unstable();
    denominators.dedup();

    let largest_bits = denominators.last().map_or(0, |largest| largest.bit_len());
    let mut denominator = power_of_ten(least_exponent.unsigned_abs() as usize);
    let allowed_bits = denominator.bit_len() + largest_bits + limits::DENOMINATOR_GROWTH_BITS;
    for &next in denominators.iter().rev() {
        denominator *= next / (&denominator).gcd(next);
        limit!(denominator.bit_len(), allowed_bits, "bits or more in the common denominator");
    }
    let total_bits = denominator.bit_len().saturating_mul(count);
    limit!(total_bits, limits::CLEARED_BITS, "bits once denominators are cleared");

    let mut factors = HashMap::new();
    let mut last = ((0, None), IBig::from(denominator.clone()));
    let numerators = numbers.map(|number| {
        let (numerator, exponent, divisor) = number.parts();
        if last.0 != (exponent, divisor) {
            let factor = factors.entry((exponent, divisor)).or_insert_with(|| {
                let power = power_of_ten(exponent.unsigned_abs() as usize);
                IBig::from(match divisor {
                    Some(divisor) => &denominator / divisor,
                    None if exponent < 0 => &denominator / power,
                    None => &denominator * power,
                })
            });
            last = ((exponent, divisor), factor.clone());
        }
        &*numerator * &last.1
    });
    Ok(Cleared { numerators: numerators.collect(), denominator })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Status;
    use crate::numbers::RBig;

    #[test]
    fn values_are_kept() {
        let texts = ["3", "-1/6", "0.125", "7e3", "2/4", "1e-30", "0", "1234567890123456789012.5"];
        let numbers: Vec<Number> = texts.iter().map(|text| text.parse().unwrap()).collect();
        let Cleared { numerators, denominator } = clear_denominators(&numbers).unwrap();
        for (numerator, number) in numerators.into_iter().zip(&numbers) {
            assert_eq!(RBig::from_parts(numerator, denominator.clone()), number.to_rational());
        }
    }

    #[test]
    fn thousands_of_unrelated_denominators_are_undecided() {
        let numbers: Vec<Number> =
            (0..5000).map(|k| format!("1/{}", 1_000_000_007 + k).parse().unwrap()).collect();
        assert_eq!(clear_denominators(&numbers).unwrap_err().status(), Status::Undecided);
    }
}
