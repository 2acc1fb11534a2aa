//! The grammar of a number's text, read eight digits at a time.

use super::{IBig, Number, UBig};
use crate::limits;

/// Times a byte, that byte in each place of a word.
const EACH_BYTE: u64 = u64::MAX / 255;
const POWERS_OF_TEN: [u32; 9] =
    [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
/// [`Number::Decimal`] holds digits below this.
const SHORT: u128 = 10_u128.pow(18);
/// Stands for digits that are too many to have been added up.
const LONG: u128 = u128::MAX;

struct Cursor<'a> {
    text: &'a str,
    position: usize,
}

/// A run of ASCII digits.
struct Digits {
    range: std::ops::Range<usize>,
    /// The number that these digits make when appended to the seed, or [`LONG`].
    value: u128,
}

impl Cursor<'_> {
    #[inline(always)]
    fn take(&mut self, symbol: u8) -> bool {
        let found = self.text.as_bytes().get(self.position) == Some(&symbol);
        self.position += usize::from(found);
        found
    }

    /// Takes either sign, and says whether it was a minus.
    #[inline(always)]
    fn take_sign(&mut self) -> bool {
        !self.take(b'+') && self.take(b'-')
    }

    /// The next eight bytes, the first one lowest, with zeros past the end.
    #[inline(always)]
    fn peek_word(&self) -> u64 {
        let bytes = self.text.as_bytes();
        let rest = &bytes[self.position..];
        match (rest.first_chunk(), bytes.last_chunk()) {
            (Some(next), _) => u64::from_le_bytes(*next),
            (_, Some(last)) => u64::from_le_bytes(*last) >> 8 >> (56 - 8 * rest.len()),
            _ => rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        }
    }

    #[inline(always)]
    fn take_digits(&mut self, seed: u128) -> Digits {
        let (start, mut value) = (self.position, seed);
        loop {
            // A digit becomes its value, and anything else more than 9. Adding 118 then sets the
            // top bit of the first such byte, unless it is set already.
            let bytes = self.peek_word() ^ (EACH_BYTE * u64::from(b'0'));
            let others = (bytes.wrapping_add(EACH_BYTE * 118) | bytes) & (EACH_BYTE * 128);
            let count = others.trailing_zeros() / 8;
            let block = eight_digits(bytes.unbounded_shl(64 - 8 * count));
            let power = POWERS_OF_TEN[count as usize];
            // Below 2^100, eight more digits cannot overflow.
            let extended = value.wrapping_mul(power.into()).wrapping_add(block.into());
            value = if value >> 100 == 0 { extended } else { LONG };
            self.position += count as usize;
            if count < 8 {
                return Digits { range: start..self.position, value };
            }
        }
    }

    /// The number that these runs make together, where each seeded the next.
    #[inline(always)]
    fn size(&self, runs: &[&Digits]) -> Option<UBig> {
        match runs.last()?.value {
            LONG => {
                let digits: String = runs.iter().map(|run| &self.text[run.range.clone()]).collect();
                UBig::from_str_radix(&digits, 10).ok()
            }
            value => Some(value.into()),
        }
    }
}

/// The number whose digits are the bytes, the lowest byte leading. Neighbours are joined in twos,
/// fours and eights; what wraps belongs to no digit.
#[inline(always)]
fn eight_digits(bytes: u64) -> u64 {
    let twos = (bytes.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// The size of the exponent that ends `text`, saturated; 0 if there is none.
#[inline]
pub(crate) fn exponent_size(text: &str) -> u64 {
    // Letters have bit 6 set, and the other characters of a number do not.
    let (words, rest) = text.as_bytes().as_chunks();
    let last = Cursor { text, position: text.len() - rest.len() }.peek_word();
    let bits = words.iter().fold(last, |bits, word| bits | u64::from_le_bytes(*word));
    if bits & (EACH_BYTE * 64) == 0 {
        return 0;
    }
    let Some(letter) = text.bytes().rposition(|byte| byte | 32 == b'e') else { return 0 };
    let mut cursor = Cursor { text, position: letter + 1 };
    cursor.take_sign();
    cursor.take_digits(0).value.try_into().unwrap_or(u64::MAX)
}

#[inline]
pub(super) fn parse(text: &str) -> Option<Number> {
    let mut cursor = Cursor { text, position: 0 };
    let negative = cursor.take_sign();
    let signed = |size: UBig| if negative { -size } else { IBig::from(size) };
    let whole = cursor.take_digits(0);
    if cursor.take(b'/') {
        let divisor = cursor.take_digits(0);
        if whole.range.is_empty() || divisor.value == 0 || cursor.position < text.len() {
            return None;
        }
        let parts = (signed(cursor.size(&[&whole])?), cursor.size(&[&divisor])?);
        return Some(Number::Fraction(Box::new(parts)));
    }
    cursor.take(b'.');
    let fraction = cursor.take_digits(whole.value);
    let written_exponent = match text.as_bytes().get(cursor.position) {
        None => 0,
        Some(b'e' | b'E') => text[cursor.position + 1..].parse::<i32>().ok()?,
        Some(_) => return None,
    };
    let no_digits = whole.range.is_empty() && fraction.range.is_empty();
    if no_digits || u64::from(written_exponent.unsigned_abs()) > limits::EXPONENT {
        return None;
    }
    let exponent = written_exponent.checked_sub(fraction.range.len().try_into().ok()?)?;
    if fraction.value < SHORT {
        let size = fraction.value as i64;
        let exponent = if size == 0 { 0 } else { exponent };
        return Some(Number::Decimal { digits: if negative { -size } else { size }, exponent });
    }
    let digits = Box::new(signed(cursor.size(&[&whole, &fraction])?));
    Some(Number::LongDecimal { digits, exponent })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::numbers::{RBig, power_of_ten};

    #[test]
    fn every_form_is_read_exactly() {
        for (text, value) in [
            ("0.1", "1/10"),
            ("-7.2e-05", "-9/125000"),
            ("+12E2", "1200"),
            ("-6/4", "-3/2"),
            (".5", "1/2"),
            ("5.", "5"),
            ("-0.0e-9", "0"),
            ("999999999999999999", "999999999999999999"),
            ("9223372036854775808", "9223372036854775808"),
            ("18446744073709551617", "18446744073709551617"),
            ("-0.0000999999999999999999", "-999999999999999999/10000000000000000000000"),
            ("0.00009999999999999999999", "9999999999999999999/100000000000000000000000"),
        ] {
            let number: Number = text.parse().unwrap();
            assert_eq!(number.to_rational(), value.parse().unwrap(), "{text}");
        }
    }

    #[test]
    fn nothing_else_is_a_number() {
        let texts =
            "|-|.|e5|1e|1e+|1/0|1/-2|1/|/2|1.5/2|1/2e3|--1|-+1| 1|1 |1_0|0x1|NaN|１|1,5|1..2";
        for text in texts.split('|').chain(["1e10001", "1e--1", "1.2.3"]) {
            assert!(text.parse::<Number>().is_err(), "{text:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn digits_of_any_length_are_read_exactly(
            whole in "0{0,12}[0-9]{1,42}", fraction in "0{0,12}[0-9]{0,30}", exponent in 0..30_usize,
        ) {
            let value = |text: String| parse(&text).map(|number| number.to_rational());
            let digits: UBig = format!("{whole}{fraction}").parse().unwrap();
            let decimal = RBig::from_parts(digits.into(), power_of_ten(fraction.len()));
            prop_assert_eq!(value(format!("{whole}.{fraction}")), Some(decimal.clone()));
            let text = format!("-{whole}.{fraction}E{exponent}");
            prop_assert_eq!(exponent_size(&text), exponent as u64);
            prop_assert_eq!(value(text), Some(-decimal * power_of_ten(exponent)));
            let ratio = format!("{whole}/{fraction}1");
            prop_assert_eq!(value(ratio.clone()), ratio.parse().ok());
        }

        #[test]
        fn a_stray_character_is_noticed_anywhere(
            before in "[0-9]{1,20}", stray in "[^0-9./eE]", after in "[0-9]{0,20}",
        ) {
            let text = format!("{before}{stray}{after}");
            prop_assert!(parse(&text).is_none());
        }
    }
}
