//! Power series in fixed point, each with a bound on its error.
//!
//! A real x is held as an integer near x·2^scale, and errors are counted in units of 2^-scale.

use std::sync::OnceLock;

use crate::numbers::{IBig, UBig};

/// The error of [`half_pi`] and [`ln_2`].
pub(super) const CONSTANT_ERROR: u8 = 2;

/// Constants up to this scale are cut from one stored value.
const STORED_SCALE: usize = 512;

/// For 0 ≤ x ≤ 1, the sums of x^k/k! over each class of k modulo 4, and their total error.
pub(super) fn exponential_parts(x: &UBig, scale: usize) -> ([IBig; 4], usize) {
    let mut parts = [IBig::ZERO; 4];
    let (mut term, mut count) = (UBig::ONE << scale, 0);
    // A term short by e makes the next short by at most e/k + 1, so none is short by over 2.
    // The first one left out is therefore at most 2, and the tail at most 4.
    while !term.is_zero() {
        parts[count % 4] += &term;
        count += 1;
        term = ((term * x) >> scale) / count;
    }
    (parts, 2 * count + 4)
}

/// For 0 ≤ z ≤ 1/3, the sum of (±1)^i·z^(2i+1)/(2i+1) and its error: arctan z or artanh z.
///
/// `first` is z, short by under 1. `next` multiplies by z², and may lose 5/3 in doing so.
pub(super) fn odd_series(
    first: UBig,
    next: impl Fn(UBig) -> UBig,
    alternating: bool,
) -> (IBig, usize) {
    let (mut power, mut sum, mut count) = (first, IBig::ZERO, 0_usize);
    // 2/9 + 5/3 < 2, so no power is short by 2, no term by 3, and the tail is under 3.
    while !power.is_zero() {
        let term = IBig::from(&power / (2 * count + 1));
        sum += if alternating && count % 2 == 1 { -term } else { term };
        power = next(power);
        count += 1;
    }
    (sum, 3 * count + 3)
}

/// Σ factor·arctan(1/k), or the same with artanh, to within [`CONSTANT_ERROR`].
fn machin_sum(terms: &[(i8, u32)], alternating: bool, scale: usize) -> IBig {
    let guard = 16 + (scale + 1).ilog2() as usize;
    let (mut total, mut total_error) = (IBig::ZERO, 0);
    for &(factor, k) in terms {
        let first = (UBig::ONE << (scale + guard)) / k;
        let (sum, error) = odd_series(first, |power| power / (k * k), alternating);
        total += sum * factor;
        total_error += error * usize::from(factor.unsigned_abs());
    }
    assert!(total_error.ilog2() < guard as u32, "the guard bits cover the error");
    total >> guard
}

/// Halving a value at least halves its error and adds under 1, so the error stays within 2.
fn constant(stored: &OnceLock<IBig>, compute: fn(usize) -> IBig, scale: usize) -> IBig {
    match STORED_SCALE.checked_sub(scale) {
        Some(excess) => stored.get_or_init(|| compute(STORED_SCALE)) >> excess,
        None => compute(scale),
    }
}

pub(super) fn half_pi(scale: usize) -> IBig {
    static STORED: OnceLock<IBig> = OnceLock::new();
    constant(&STORED, |scale| machin_sum(&[(8, 5), (-2, 239)], true, scale), scale)
}

pub(super) fn ln_2(scale: usize) -> IBig {
    static STORED: OnceLock<IBig> = OnceLock::new();
    constant(&STORED, |scale| machin_sum(&[(2, 3)], false, scale), scale)
}
