//! Loops written so that the compiler vectorises them, inside `vectorized`.

use std::iter::Sum;
use std::ops::{AddAssign, Mul};

const LANES: usize = 32;

#[inline(always)]
pub fn dot<T>(left: &[T], right: &[T]) -> T
where
    T: Copy + Default + AddAssign + Mul<Output = T> + Sum,
{
    let ((left, left_rest), (right, right_rest)) =
        (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut sums = [T::default(); LANES];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            sums[lane] += left[lane] * right[lane];
        }
    }
    let mut total: T = left_rest.iter().zip(right_rest).map(|(&a, &b)| a * b).sum();
    total += halve(sums, |mut a, b| {
        a += b;
        a
    });
    total
}

#[inline(always)]
pub fn sum(values: &[f64]) -> f64 {
    reduce(values, 0.0, |a, b| a + b)
}

#[inline(always)]
pub fn largest(values: &[f64]) -> f64 {
    reduce(values, f64::NEG_INFINITY, |a, b| if a > b { a } else { b })
}

#[inline(always)]
fn reduce(values: &[f64], neutral: f64, join: impl Fn(f64, f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut partial = [neutral; LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            partial[lane] = join(partial[lane], chunk[lane]);
        }
    }
    rest.iter().fold(halve(partial, &join), |a, &b| join(a, b))
}

#[inline(always)]
fn halve<T: Copy>(mut partial: [T; LANES], join: impl Fn(T, T) -> T) -> T {
    for width in [16, 8, 4, 2, 1] {
        for lane in 0..width {
            partial[lane] = join(partial[lane], partial[lane + width]);
        }
    }
    partial[0]
}

/// e^x for x ≤ 0, to about 12 digits. It stops falling at e^−60, so no product is subnormal.
#[inline(always)]
pub fn decay(x: f64) -> f64 {
    // Adding this rounds to an integer, and leaves that integer plus the bias in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64 + 1023.0;
    const TAYLOR: [f64; 10] = {
        let (mut terms, mut degree) = ([1.0; 10], 1);
        while degree < 10 {
            terms[degree] = terms[degree - 1] / degree as f64;
            degree += 1;
        }
        terms
    };
    let x = if x > -60.0 { x } else { -60.0 };
    let shifted = x * std::f64::consts::LOG2_E + ROUNDER;
    let rest = x - (shifted - ROUNDER) * std::f64::consts::LN_2;
    let series = TAYLOR[..9].iter().rev().fold(TAYLOR[9], |total, term| total * rest + term);
    series * f64::from_bits(shifted.to_bits() << 52)
}
