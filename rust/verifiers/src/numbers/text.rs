//! Numbers as text: exact, or rounded in a stated direction.

use dashu_int::ops::{BitTest, DivRemEuclid, UnsignedAbs};

use super::{IBig, Number, RBig, UBig, power_of_ten};

/// Towards +∞ or towards −∞.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Up,
    Down,
}

/// `text` with its middle left out if it is too long for a message.
pub fn abridged(text: &str) -> String {
    let length = text.chars().count();
    if length <= 64 {
        return text.to_owned();
    }
    let head: String = text.chars().take(30).collect();
    let tail: String = text.chars().skip(length - 10).collect();
    format!("{head}...{tail} ({length} characters)")
}

/// `scaled` / 10^`places`, with no trailing zeros.
fn decimal_text(scaled: &IBig, places: usize) -> String {
    let sign = if *scaled < IBig::ZERO { "-" } else { "" };
    let digits = scaled.unsigned_abs().to_string();
    let digits = "0".repeat((places + 1).saturating_sub(digits.len())) + &digits;
    let (whole, fraction) = digits.split_at(digits.len() - places);
    match fraction.trim_end_matches('0') {
        "" => format!("{sign}{whole}"),
        fraction => format!("{sign}{whole}.{fraction}"),
    }
}

/// An integer or a decimal if the value is one, and otherwise `p/q`.
pub fn exact_text(value: &RBig) -> String {
    let denominator = value.denominator();
    let twos = denominator.trailing_zeros().unwrap_or(0);
    // 5^k has over 2k bits, so this many places are enough if any number is.
    let places = twos.max((denominator.bit_len() - twos) / 2);
    match IBig::from(power_of_ten(places)).div_rem_euclid(IBig::from(denominator.clone())) {
        (factor, remainder) if remainder.is_zero() => {
            decimal_text(&(value.numerator() * factor), places)
        }
        _ => value.to_string(),
    }
}

/// The value rounded to `places` decimal places.
pub fn rounded_text(value: &RBig, places: usize, rounding: Rounding) -> String {
    let scaled = value.numerator() * power_of_ten(places);
    let (floor, remainder) = scaled.div_rem_euclid(IBig::from(value.denominator().clone()));
    let step = rounding == Rounding::Up && !remainder.is_zero();
    decimal_text(&(floor + u8::from(step)), places)
}

/// The value rounded to about `digits` significant digits, and its text, which has an exponent
/// if it is very large or small.
pub fn significant_text(value: &RBig, digits: usize, rounding: Rounding) -> (RBig, String) {
    let length = |integer: &UBig| integer.to_string().len() as isize;
    let size = length(&value.numerator().unsigned_abs()) - length(value.denominator());
    let power = RBig::from(power_of_ten(size.unsigned_abs()));
    let unit = if size < 0 { RBig::ONE / power } else { power };
    let mantissa = rounded_text(&(value / &unit), digits, rounding);
    let rounded = mantissa.parse::<Number>().expect("it is a decimal").to_rational() * unit;
    let text = match mantissa.strip_prefix("0.") {
        _ if (-4..=12).contains(&size) => exact_text(&rounded),
        Some(places) if places.len() == 1 => format!("{places}e{}", size - 1),
        Some(places) => format!("{}.{}e{}", &places[..1], &places[1..], size - 1),
        None => format!("{mantissa}e{size}"),
    };
    (rounded, text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_goes_the_stated_way() {
        for (value, exact, down, up) in [
            ("2/3", "2/3", "0.666", "0.667"),
            ("-2/3", "-2/3", "-0.667", "-0.666"),
            ("1/3125", "0.00032", "0", "0.001"),
            ("-5/4", "-1.25", "-1.25", "-1.25"),
            ("700", "700", "700", "700"),
        ] {
            let value: RBig = value.parse().unwrap();
            assert_eq!(exact_text(&value), exact);
            assert_eq!(rounded_text(&value, 3, Rounding::Down), down);
            assert_eq!(rounded_text(&value, 3, Rounding::Up), up);
        }
    }
}
