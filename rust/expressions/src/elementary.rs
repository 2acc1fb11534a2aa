//! Elementary functions without branches or tables, so that a loop over them compiles to vector
//! instructions. They use fused multiply-adds throughout, and give the same bits on every CPU.
//!
//! The polynomials are Chebyshev fits. Where a function is right only on part of its domain, a
//! predicate says so, and the kernels give the other rows to the system's library.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E, PI};

/// Adding it rounds to an integer, which is left in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
const LN_2_LOW: f64 = 2.319_046_813_846_299_6e-17;
const PI_LOW: [f64; 2] = [1.224_646_799_147_353_2e-16, -2.994_769_809_718_339_7e-33];

/// (exp r - 1 - r)/r² for |r| ≤ ln(2)/2.
const EXP: [f64; 11] = [
    0.5,
    0.1666666666666667,
    0.04166666666666667,
    0.008333333333326084,
    0.0013888888888883711,
    0.0001984126987500228,
    2.480158732567746e-05,
    2.755725517000089e-06,
    2.755727347871858e-07,
    2.5105312729622103e-08,
    2.09147553258932e-09,
];
/// (2 atanh s - 2s)/s³ in s², for |s| ≤ 3 - 2√2.
const LOG: [f64; 7] = [
    0.666666666666667,
    0.3999999999989945,
    0.28571428626001427,
    0.22222211130560726,
    0.18182889433757515,
    0.15331711346672997,
    0.14616576421644387,
];
/// (2 atanh s - 2s - 2s³/3)/s⁵ in s², on the same range.
const LOG_TAIL: [f64; 8] = [
    0.4,
    0.28571428571429364,
    0.22222222221655907,
    0.181818183353876,
    0.15384594963074136,
    0.13334804663624336,
    0.11706237148816372,
    0.11723170160799075,
];
/// (sin r - r)/r³ in r², for |r| ≤ π/2.
const SIN: [f64; 8] = [
    -0.16666666666666666,
    0.008333333333333316,
    -0.00019841269841254795,
    2.7557319219115013e-06,
    -2.505210761086116e-08,
    1.6058976915095007e-10,
    -7.643957622560617e-13,
    2.7312868913092307e-15,
];

/// Horner's rule in x², on pairs of coefficients: half as long a chain of dependent operations.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, c: &[f64; N]) -> f64 {
    let square = x * x;
    let mut index = (N - 1) & !1;
    let mut total = if N % 2 == 1 { c[index] } else { c[N - 1].mul_add(x, c[index]) };
    while index > 0 {
        index -= 2;
        total = total.mul_add(square, c[index + 1].mul_add(x, c[index]));
    }
    total
}

/// Two to the integer that `rounded` holds in its low bits.
#[inline(always)]
fn power_of_two(rounded: f64) -> f64 {
    f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52)
}

/// Writes exp(x + low) as 2^k (1 + p), and returns k + `ROUNDER` and p.
#[inline(always)]
fn exp_parts(x: f64, low: f64) -> (f64, f64) {
    let rounded = x.mul_add(LOG2_E, ROUNDER);
    let k = rounded - ROUNDER;
    let r = k.mul_add(-LN_2, x) + k.mul_add(-LN_2_LOW, low);
    (rounded, (r * r).mul_add(polynomial(r, &EXP), r))
}

#[inline(always)]
fn exp_of_sum(x: f64, low: f64) -> f64 {
    let (rounded, p) = exp_parts(x.clamp(-746.0, 710.0), low);
    // Scaling in two steps reaches the subnormal numbers and infinity.
    let half = (rounded - ROUNDER).mul_add(0.5, ROUNDER);
    let scale = power_of_two(half);
    p.mul_add(scale, scale) * power_of_two(rounded - (half - ROUNDER))
}

#[inline(always)]
pub fn exp(x: f64) -> f64 {
    exp_of_sum(x, 0.0)
}

#[inline(always)]
pub fn tanh(x: f64) -> f64 {
    let (rounded, p) = exp_parts((2.0 * x.abs()).clamp(0.0, 40.0), 0.0);
    let scale = power_of_two(rounded);
    let grown = p.mul_add(scale, scale - 1.0);
    (grown / (grown + 2.0)).copysign(x)
}

/// Writes a positive normal x as 2^k (1 + f), with 1 + f within a factor √2 of one.
#[inline(always)]
fn log_parts(x: f64) -> (f64, f64) {
    const OFFSET: u64 = 1f64.to_bits() - FRAC_1_SQRT_2.to_bits();
    let shifted = x.to_bits().wrapping_add(OFFSET);
    let k = f64::from_bits(ROUNDER.to_bits() | (shifted >> 52)) - (ROUNDER + 1023.0);
    let mantissa = (shifted & ((1 << 52) - 1)).wrapping_add(FRAC_1_SQRT_2.to_bits());
    (k, f64::from_bits(mantissa) - 1.0)
}

/// Right unless [`log_is_hard`].
#[inline(always)]
pub fn log(x: f64) -> f64 {
    let (k, f) = log_parts(x);
    let s = f / (2.0 + f);
    // 2s = f - sf, and f is exact.
    let correction = s.mul_add((s * s).mul_add(polynomial(s * s, &LOG), -f), k * LN_2_LOW);
    let value = k.mul_add(LN_2, f + correction);
    if x > 0.0 { value } else { f64::NAN }
}

#[inline(always)]
pub fn log_is_hard(x: f64) -> bool {
    (0.0..f64::MIN_POSITIVE).contains(&x) | (x == f64::INFINITY)
}

/// The rounded sum and its error, where |a| ≥ |b| or a = 0.
#[inline(always)]
fn ordered_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    (sum, b - (sum - a))
}

#[inline(always)]
fn exact_product(a: f64, b: f64) -> (f64, f64) {
    let product = a * b;
    (product, a.mul_add(b, -product))
}

/// Right unless [`pow_is_hard`]. The logarithm is carried in two doubles, as `y` magnifies its error.
#[inline(always)]
pub fn pow(x: f64, y: f64) -> f64 {
    const TWO_THIRDS: (f64, f64) = (2.0 / 3.0, 3.700_743_415_417_188e-17);
    let (k, f) = log_parts(x);
    let (divisor, divisor_low) = ordered_sum(2.0, f);
    let inverse = 1.0 / divisor;
    let s = f * inverse;
    let s_low = s.mul_add(-divisor_low, s.mul_add(-divisor, f)) * inverse;
    let (square, square_low) = exact_product(s, s);
    let (cube, cube_low) = exact_product(square, s);
    let cube_low = square_low.mul_add(s, cube_low);
    let (third, third_low) = exact_product(cube, TWO_THIRDS.0);
    let third_low = cube_low.mul_add(TWO_THIRDS.0, cube.mul_add(TWO_THIRDS.1, third_low));
    let slope = square.mul_add(square.mul_add(2.0, 2.0), 2.0);
    let tail =
        (cube * square).mul_add(polynomial(square, &LOG_TAIL), s_low.mul_add(slope, third_low));
    let (whole, whole_low) = exact_product(k, LN_2);
    let (first, first_low) = ordered_sum(whole, 2.0 * s);
    let (second, second_low) = ordered_sum(first, third);
    let rest = tail + (first_low + second_low + k.mul_add(LN_2_LOW, whole_low));
    let (logarithm, low) = ordered_sum(second, rest);
    let (exponent, exponent_low) = exact_product(y, logarithm);
    exp_of_sum(exponent, y.mul_add(low, exponent_low))
}

#[inline(always)]
pub fn pow_is_hard(x: f64, y: f64) -> bool {
    !((f64::MIN_POSITIVE..=f64::MAX).contains(&x) & (y.abs() < 1e9))
}

/// sin(x - turns·π), negated if `rounded` holds an odd integer.
#[inline(always)]
fn reduced_sin(x: f64, turns: f64, rounded: f64) -> f64 {
    let r = turns.mul_add(-PI_LOW[1], turns.mul_add(-PI_LOW[0], turns.mul_add(-PI, x)));
    let square = r * r;
    let value = (r * square).mul_add(polynomial(square, &SIN), r);
    f64::from_bits(value.to_bits() ^ (rounded.to_bits() << 63))
}

/// Right unless [`angle_is_hard`].
#[inline(always)]
pub fn sin(x: f64) -> f64 {
    let rounded = x.mul_add(FRAC_1_PI, ROUNDER);
    reduced_sin(x, rounded - ROUNDER, rounded)
}

/// Right unless [`angle_is_hard`].
#[inline(always)]
pub fn cos(x: f64) -> f64 {
    let rounded = x.mul_add(FRAC_1_PI, 0.5) + ROUNDER;
    reduced_sin(x, (rounded - ROUNDER) - 0.5, rounded)
}

#[inline(always)]
pub fn angle_is_hard(x: f64) -> bool {
    x.abs() > 1e12
}
