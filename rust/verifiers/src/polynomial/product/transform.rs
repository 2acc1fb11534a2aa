//! Products modulo x^N − 1 and one prime, by a number-theoretic transform.
//!
//! With L lanes, a vector holds L neighbouring coefficients, and the transform runs in y = x^L.
//! It splits a remainder modulo y^2m − r² into those modulo y^m − r and y^m + r, down to m = 1,
//! so no lane ever moves. The remainders modulo x^L ∓ r are multiplied term by term.
//!
//! Sizes in comments are in units of the prime.

use pulp::Simd;

use super::field::Field;
use crate::{Checked, Context};

/// Vectors that are taken down to the leaves and back while they are in the nearest cache.
const CHUNK: usize = 64;
/// Chunks between two checkpoints.
const CHECKPOINT_CHUNKS: usize = 1 << 10;
pub const MOST_LANES: usize = 8;
/// Enough for one radix-4 step.
pub const LEAST_LENGTH: usize = 4 * MOST_LANES;

/// Replaces `a` by its cyclic product with `b`, or with itself. `b` is spoilt.
///
/// The length is a power of two. Entries are at most 1.5 in size before, and at most 3 after.
#[inline(always)]
pub fn convolve<S: Simd>(
    field: Field<S>,
    a: &mut [f64],
    b: Option<&mut [f64]>,
    context: &Context,
) -> Checked<()> {
    assert!(a.len().is_power_of_two() && a.len() >= LEAST_LENGTH && S::F64_LANES <= MOST_LANES);
    let (a, mut b) = (S::as_mut_simd_f64s(a).0, b.map(|b| S::as_mut_simd_f64s(b).0));
    let length = a.len();
    let (prime, order) = (field.prime, length as u64);
    let root = prime.root(length);
    let roots = root_table(field, root, length / 2);
    let inverse_roots = root_table(field, prime.power(root, order - 1), length / 2);
    // The inverse of the length, which divides p − 1.
    let scale = field.constant(prime.0 - (prime.0 - 1) / order);
    let (steps, odd_level) = (length.ilog2() / 2, length.ilog2() % 2 == 1);
    let chunk = CHUNK.min(1 << (2 * steps));

    if odd_level {
        halve(field, a);
        if let Some(b) = &mut b {
            halve(field, b);
        }
    }
    // Depth first: a block is split just before its first chunk, and joined after its last.
    for start in (0..length).step_by(chunk) {
        let end = start + chunk;
        for size in (1..=steps).rev().map(|step| 1 << (2 * step)) {
            if start.is_multiple_of(size) {
                let blocks = start..start + chunk.max(size);
                split(field, &mut a[blocks.clone()], size, start / size, &roots);
                if let Some(b) = &mut b {
                    split(field, &mut b[blocks], size, start / size, &roots);
                }
            }
        }
        let other = b.as_ref().map(|b| &b[start..end]);
        multiply_leaves(field, &mut a[start..end], other, &roots[start / 2..], scale);
        for size in (1..=steps).map(|step| 1 << (2 * step)) {
            if end.is_multiple_of(size) {
                let first = end - chunk.max(size);
                join(field, &mut a[first..end], size, first / size, &inverse_roots);
            }
        }
        if start % (CHUNK * CHECKPOINT_CHUNKS) == 0 {
            context.checkpoint()?;
        }
    }
    if odd_level {
        halve(field, a);
    }
    Ok(())
}

/// The r of each block of a level: the powers of `root`, of order 2·`count`, in bit-reversed
/// order. So r[2i]² = r[i] and r[2i+1]² = −r[i]. Each is at most 1/2 in size.
#[inline(always)]
fn root_table<S: Simd>(field: Field<S>, root: u64, count: usize) -> Vec<f64> {
    let squares = std::iter::successors(Some(root), |&root| Some(field.prime.times(root, root)));
    let factors: Vec<u64> = squares.take(count.ilog2() as usize).collect();
    let mut table = vec![1.0; count];
    for (level, &factor) in factors.iter().rev().enumerate() {
        let (known, next) = table[..2 << level].split_at_mut(1 << level);
        let (factor, simd) = (field.constant(factor), field.simd);
        for (known, next) in known.chunks(S::F64_LANES).zip(next.chunks_mut(S::F64_LANES)) {
            let root = field.multiply(simd.partial_load_f64s(known), factor);
            simd.partial_store_f64s(next, field.reduce(root));
        }
    }
    table
}

/// The top level, where r = 1. It is its own inverse but for a factor 2, and doubles sizes.
#[inline(always)]
fn halve<S: Simd>(field: Field<S>, values: &mut [S::f64s]) {
    let (low, high) = values.split_at_mut(values.len() / 2);
    for (low, high) in low.iter_mut().zip(high) {
        (*low, *high) = field.butterfly(*low, *high);
    }
}

#[inline(always)]
fn quarters<T>(block: &mut [T], quarter: usize) -> [&mut [T]; 4] {
    let (x0, rest) = block.split_at_mut(quarter);
    let (x1, rest) = rest.split_at_mut(quarter);
    let (x2, rest) = rest.split_at_mut(quarter);
    [x0, x1, x2, &mut rest[..quarter]]
}

/// The r of a block and of its two halves.
#[inline(always)]
fn roots_of<S: Simd>(simd: S, roots: &[f64], block: usize) -> [S::f64s; 3] {
    let (whole, low, high) = (roots[block], roots[2 * block], roots[2 * block + 1]);
    [simd.splat_f64s(whole), simd.splat_f64s(low), simd.splat_f64s(high)]
}

/// Two levels down, for blocks of `size` numbered from `first`. Sizes stay at most 3.
#[inline(always)]
fn split<S: Simd>(
    field: Field<S>,
    blocks: &mut [S::f64s],
    size: usize,
    first: usize,
    roots: &[f64],
) {
    for (index, block) in blocks.chunks_mut(size).enumerate() {
        let [whole, low, high] = roots_of(field.simd, roots, first + index);
        let [x0, x1, x2, x3] = quarters(block, size / 4);
        for k in 0..size / 4 {
            let (y0, y2) = field.butterfly(field.reduce(x0[k]), field.multiply(x2[k], whole)); // 1.5
            let (y1, y3) = field.butterfly(x1[k], field.multiply(x3[k], whole)); // 4
            (x0[k], x1[k]) = field.butterfly(y0, field.multiply(y1, low));
            (x2[k], x3[k]) = field.butterfly(y2, field.multiply(y3, high));
        }
    }
}

/// Undoes [`split`] but for a factor 4, given the inverse roots. Sizes stay at most 1.5.
#[inline(always)]
fn join<S: Simd>(
    field: Field<S>,
    blocks: &mut [S::f64s],
    size: usize,
    first: usize,
    roots: &[f64],
) {
    for (index, block) in blocks.chunks_mut(size).enumerate() {
        let [whole, low, high] = roots_of(field.simd, roots, first + index);
        let [x0, x1, x2, x3] = quarters(block, size / 4);
        for k in 0..size / 4 {
            let ((y0, y1), (y2, y3)) =
                (field.butterfly(x0[k], x1[k]), field.butterfly(x2[k], x3[k])); // 3
            let (y1, y3) = (field.multiply(y1, low), field.multiply(y3, high)); // 1/2 + 1.5/7
            let ((z0, z2), (z1, z3)) = (field.butterfly(y0, y2), field.butterfly(y1, y3)); // 6, 1.5
            (x0[k], x1[k]) = (field.reduce(z0), z1);
            (x2[k], x3[k]) = (field.multiply(z2, whole), field.multiply(z3, whole));
        }
    }
}

/// Sets each leaf of `a` to `scale`·a·b modulo x^L ∓ r. Sizes go from 3 to 1/2.
#[inline(always)]
fn multiply_leaves<S: Simd>(
    field: Field<S>,
    a: &mut [S::f64s],
    b: Option<&[S::f64s]>,
    roots: &[f64],
    scale: S::f64s,
) {
    let (simd, lanes) = (field.simd, S::F64_LANES);
    // The lanes of x^t·b are a window on those of ±r·b followed by those of b.
    let mut windows = [[simd.splat_f64s(0.0); 2]; CHUNK];
    for (index, (a, window)) in a.iter_mut().zip(&mut windows).enumerate() {
        let b = b.map_or(*a, |b| b[index]);
        let root = if index % 2 == 0 { roots[index / 2] } else { -roots[index / 2] };
        *window = [field.multiply(b, simd.splat_f64s(root)), b];
        *a = field.multiply(*a, scale); // 1/2 + 1.5/7
    }
    for (a, window) in a.iter_mut().zip(&windows) {
        let window: &[f64] = pulp::bytemuck::cast_slice(window);
        let terms: &[f64] = pulp::bytemuck::cast_slice(std::slice::from_ref(a));
        let mut sum = simd.splat_f64s(0.0);
        for shift in 0..lanes {
            let shifted = S::as_simd_f64s(&window[lanes - shift..][..lanes]).0[0];
            // At most 8 terms, each below 1/2 + 2.2/7.
            sum = simd.add_f64s(sum, field.multiply(simd.splat_f64s(terms[shift]), shifted));
        }
        *a = field.reduce(sum);
    }
}
