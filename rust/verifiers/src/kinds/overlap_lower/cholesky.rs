//! Cholesky's factorisation in floats, with vector instructions.
//!
//! The error bound in `semidefinite.rs` relies on each entry being the textbook expression,
//! summed in any order, with a division replaced by a reciprocal and a product.

use pulp::{Arch, Simd, WithSimd};

use crate::{Checked, Context};

/// Rows are stored and computed in panels of this many. Two vectors of any width divide it.
const PANEL: usize = 16;
/// Columns computed at once, so that eight sums stay in registers.
const COLUMNS: usize = 4;

/// One column of a panel, on cache lines of its own.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Column([f64; PANEL]);

/// A lower triangular L with LLᵀ near the matrix, as far as the first pivot that is not positive.
pub(super) struct Factor {
    panels: Vec<Vec<Column>>,
    failed_row: Option<usize>,
}

/// Factorises the symmetric matrix of this size, of which only the lower triangle is read.
pub(super) fn factorise(
    arch: Arch,
    size: usize,
    entry: impl Fn(usize, usize) -> f64,
    context: &Context,
) -> Checked<Factor> {
    let mut factor = Factor { panels: Vec::new(), failed_row: None };
    for first in (0..size).step_by(PANEL) {
        let done = first as f64 / size as f64;
        context.progress(done * done * done)?;
        // The last panel is filled up from the identity matrix.
        let padded = |i, j| if j <= i && i < size { entry(i, j) } else { f64::from(i == j) };
        let column = |j| Column(std::array::from_fn(|offset| padded(first + offset, j)));
        let mut panel: Vec<_> = (0..first + PANEL).map(column).collect();
        factor.failed_row = arch.dispatch(Solve { above: &factor.panels, panel: &mut panel });
        factor.panels.push(panel);
        if factor.failed_row.is_some() {
            break;
        }
    }
    Ok(factor)
}

/// Turns a panel of the matrix into that of the factor, and returns the row that fails, if any.
struct Solve<'a> {
    above: &'a [Vec<Column>],
    panel: &'a mut [Column],
}

impl WithSimd for Solve<'_> {
    type Output = Option<usize>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Option<usize> {
        for block in 0..=self.above.len() {
            let (done, tile) = self.panel.split_at_mut(block * PANEL);
            let other = self.above.get(block);
            subtract_products(simd, tile, done, other.map_or(done, |panel| panel));
            for place in 0..PANEL {
                // The triangle on the diagonal: finished, or for the last block this very tile.
                let triangle = other.map_or(&*tile, |panel| &panel[done.len()..]);
                let mut column = tile[place].0;
                for k in 0..place {
                    let factor = triangle[k].0[place];
                    column.iter_mut().zip(&tile[k].0).for_each(|(x, y)| *x -= y * factor);
                }
                let root = match other {
                    Some(_) => triangle[place].0[place],
                    None if column[place] > 0.0 && column[place].is_finite() => {
                        column[place].sqrt()
                    }
                    None => return Some(done.len() + place),
                };
                let reciprocal = 1.0 / root;
                column.iter_mut().for_each(|x| *x *= reciprocal);
                if other.is_none() {
                    column[..place].fill(0.0);
                    column[place] = root;
                }
                tile[place].0 = column;
            }
        }
        None
    }
}

/// Subtracts `left`·`right`ᵀ from the first [`PANEL`] columns of `tile`.
#[inline(always)]
fn subtract_products<S: Simd>(simd: S, tile: &mut [Column], left: &[Column], right: &[Column]) {
    for vector in (0..PANEL / S::F64_LANES).step_by(2) {
        for first in (0..PANEL).step_by(COLUMNS) {
            let mut sums = [[simd.splat_f64s(0.0); 2]; COLUMNS];
            for (left, right) in left.iter().zip(right) {
                let pair = &S::as_simd_f64s(&left.0).0[vector..][..2];
                for (sums, &factor) in sums.iter_mut().zip(&right.0[first..][..COLUMNS]) {
                    let factor = simd.splat_f64s(factor);
                    sums[0] = simd.mul_add_e_f64s(pair[0], factor, sums[0]);
                    sums[1] = simd.mul_add_e_f64s(pair[1], factor, sums[1]);
                }
            }
            for (column, sums) in tile[first..].iter_mut().zip(sums) {
                let pair = &mut S::as_mut_simd_f64s(&mut column.0).0[vector..][..2];
                pair[0] = simd.sub_f64s(pair[0], sums[0]);
                pair[1] = simd.sub_f64s(pair[1], sums[1]);
            }
        }
    }
}

impl Factor {
    pub fn is_complete(&self) -> bool {
        self.failed_row.is_none()
    }

    pub fn entry(&self, i: usize, j: usize) -> f64 {
        self.panels[i / PANEL][j].0[i % PANEL]
    }

    /// If a pivot failed, the vector on which the form is about equal to that pivot.
    pub fn failing_direction(&self) -> Option<Vec<f64>> {
        let last = self.failed_row?;
        let mut y = vec![1.0; last + 1];
        for j in (0..last).rev() {
            let later: f64 = (j + 1..=last).map(|i| self.entry(i, j) * y[i]).sum();
            y[j] = -later / self.entry(j, j);
        }
        Some(y)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_residual_obeys_the_error_bound() {
        #[allow(unused_mut)]
        let mut arches = vec![Arch::new(), Arch::Scalar];
        #[cfg(target_arch = "x86_64")]
        arches.extend(pulp::x86::V3::try_new().map(Arch::V3));
        for (arch, size) in arches.into_iter().flat_map(|a| [1, 2, 16, 17, 75].map(|n| (a, n))) {
            let entry = |i: usize, j: usize| 1.0 / (i + j + 1) as f64 + f64::from(i == j) * 1e-9;
            let factor = factorise(arch, size, entry, &Context::default()).unwrap();
            assert!(factor.is_complete());
            for (i, j) in (0..size).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                let terms = (0..=j).map(|k| factor.entry(i, k) * factor.entry(j, k));
                let allowed = terms.clone().map(f64::abs).sum::<f64>() * (size + 2) as f64;
                assert!((terms.sum::<f64>() - entry(i, j)).abs() <= allowed * f64::EPSILON);
            }
        }
    }
}
