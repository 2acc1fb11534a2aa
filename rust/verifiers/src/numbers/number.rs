//! A rational number, read exactly from its text.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, Deserializer};

use super::{IBig, RBig, UBig, abridged, exact_text};
use crate::limits;

/// An integer, `p/q`, or a decimal with an optional exponent. Short ones need no allocation.
///
/// One value has many forms, so compare [`Number::to_rational`], never the variants.
#[derive(Clone, Debug)]
pub enum Number {
    /// `digits` × 10^`exponent`.
    Decimal { digits: i64, exponent: i32 },
    /// The same, with longer digits.
    LongDecimal { digits: Box<IBig>, exponent: i32 },
    /// Not always in lowest terms. The denominator is positive.
    Fraction(Box<(IBig, UBig)>),
}

impl Number {
    pub const ZERO: Number = Number::Decimal { digits: 0, exponent: 0 };

    /// The value, if it was written as an integer of at most 18 digits.
    #[inline(always)]
    pub fn as_word(&self) -> Option<i64> {
        match *self {
            Number::Decimal { digits, exponent: 0 } => Some(digits),
            _ => None,
        }
    }

    /// How the value compares with zero.
    pub fn sign(&self) -> Ordering {
        match self {
            Number::Decimal { digits, .. } => digits.cmp(&0),
            Number::LongDecimal { digits, .. } => (**digits).cmp(&IBig::ZERO),
            Number::Fraction(parts) => parts.0.cmp(&IBig::ZERO),
        }
    }

    /// `(n, e, d)` such that the value is n × 10^e / d, where no `d` means 1.
    #[inline]
    pub fn parts(&self) -> (Cow<'_, IBig>, i32, Option<&UBig>) {
        match self {
            Number::Decimal { digits, exponent } => (Cow::Owned((*digits).into()), *exponent, None),
            Number::LongDecimal { digits, exponent } => (Cow::Borrowed(digits), *exponent, None),
            Number::Fraction(parts) => (Cow::Borrowed(&parts.0), 0, Some(&parts.1)),
        }
    }

    pub fn to_rational(&self) -> RBig {
        let (numerator, exponent, denominator) = self.parts();
        let power = power_of_ten(exponent.unsigned_abs() as usize);
        match denominator {
            Some(denominator) => RBig::from_parts(numerator.into_owned(), denominator.clone()),
            None if exponent < 0 => RBig::from_parts(numerator.into_owned(), power),
            None => RBig::from(&*numerator * power),
        }
    }
}

pub(crate) fn power_of_ten(exponent: usize) -> UBig {
    match u32::try_from(exponent) {
        Ok(small @ ..=19) => 10_u64.pow(small).into(),
        _ => UBig::from(10_u8).pow(exponent),
    }
}

impl From<i64> for Number {
    #[inline(always)]
    fn from(digits: i64) -> Self {
        Number::Decimal { digits, exponent: 0 }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&abridged(&exact_text(&self.to_rational())))
    }
}

/// A run of ASCII digits.
struct Digits<'a> {
    text: &'a str,
    /// The number that these digits make when appended to the seed, modulo 2^64.
    wrapped: u64,
}

#[inline(always)]
fn take_digits<'a>(rest: &mut &'a str, seed: u64) -> Digits<'a> {
    let (mut wrapped, mut length) = (seed, 0);
    for digit in rest.bytes().take_while(u8::is_ascii_digit) {
        wrapped = wrapped.wrapping_mul(10).wrapping_add(u64::from(digit & 15));
        length += 1;
    }
    let text;
    (text, *rest) = rest.split_at(length);
    Digits { text, wrapped }
}

#[inline(always)]
fn take(rest: &mut &str, symbol: u8) -> bool {
    let found = rest.as_bytes().first() == Some(&symbol);
    *rest = &rest[usize::from(found)..];
    found
}

/// Whether the text starts with a minus sign; takes either sign.
#[inline(always)]
fn take_sign(rest: &mut &str) -> bool {
    !take(rest, b'+') && take(rest, b'-')
}

fn parse_digits(digits: &str, negative: bool) -> Option<IBig> {
    let size = IBig::from(UBig::from_str_radix(digits, 10).ok()?);
    Some(if negative { -size } else { size })
}

/// The size of the exponent that ends `text`, saturated; 0 if there is none.
pub(crate) fn exponent_size(text: &str) -> u64 {
    if !text.bytes().fold(false, |any, byte| any | (byte | 32 == b'e')) {
        return 0;
    }
    let mut rest = text.rsplit(['e', 'E']).next().unwrap_or_default();
    take_sign(&mut rest);
    let digits = take_digits(&mut rest, 0).text;
    if digits.is_empty() { 0 } else { digits.parse().unwrap_or(u64::MAX) }
}

fn parse(mut rest: &str) -> Option<Number> {
    let negative = take_sign(&mut rest);
    let whole = take_digits(&mut rest, 0);
    if take(&mut rest, b'/') {
        let denominator = take_digits(&mut rest, 0).text.parse::<UBig>().ok()?;
        let parts = (parse_digits(whole.text, negative)?, denominator);
        return (rest.is_empty() && !parts.1.is_zero()).then(|| Number::Fraction(Box::new(parts)));
    }
    take(&mut rest, b'.');
    let fraction = take_digits(&mut rest, whole.wrapped);
    let written_exponent = match rest.strip_prefix(['e', 'E']) {
        Some(exponent) => exponent.parse::<i32>().ok()?,
        None => rest.is_empty().then_some(0)?,
    };
    let length = whole.text.len() + fraction.text.len();
    if length == 0 || u64::from(written_exponent.unsigned_abs()) > limits::EXPONENT {
        return None;
    }
    let exponent = written_exponent.checked_sub(fraction.text.len().try_into().ok()?)?;
    let leading_zeros =
        || whole.text.bytes().chain(fraction.text.bytes()).take_while(|&d| d == b'0');
    if length <= 18 || length - leading_zeros().count() <= 18 {
        let size = fraction.wrapped as i64;
        let exponent = if size == 0 { 0 } else { exponent };
        return Some(Number::Decimal { digits: if negative { -size } else { size }, exponent });
    }
    let digits = parse_digits(&[whole.text, fraction.text].concat(), negative)?;
    Some(Number::LongDecimal { digits: Box::new(digits), exponent })
}

impl FromStr for Number {
    type Err = String;

    #[inline]
    fn from_str(text: &str) -> Result<Self, String> {
        parse(text).ok_or_else(|| {
            let over_zero = text.split_once('/').is_some_and(|(_, q)| q.parse() == Ok(0_u8));
            let fault = match over_zero {
                true => "has a zero denominator",
                false => "is not an integer, a fraction p/q or a decimal",
            };
            format!("{:?} {fault}", abridged(text))
        })
    }
}

/// Reads a number from either form in which the JSON reader hands one over.
pub(crate) struct NumberVisitor;

impl de::Visitor<'_> for NumberVisitor {
    type Value = Number;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number")
    }

    #[inline(always)]
    fn visit_i64<E>(self, word: i64) -> Result<Number, E> {
        Ok(word.into())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Number, E> {
        text.parse().map_err(E::custom)
    }
}

impl<'de> Deserialize<'de> for Number {
    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_i64(NumberVisitor)
    }
}

impl JsonSchema for Number {
    fn schema_name() -> Cow<'static, str> {
        "Number".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "An integer, p/q, or a decimal with an optional exponent, read exactly.",
            "type": ["number", "string"],
            "pattern": r"^[+-]?([0-9]+/[0-9]+|([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?)$",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
