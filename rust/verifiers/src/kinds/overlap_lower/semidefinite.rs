//! Decides whether yᵀZy ≥ 0 for all y of sum zero, where Z = diag(d) − (l_|i−j|).
//!
//! In the basis e_i − e_0 this asks whether W_ij = Z_ij − Z_i0 − Z_0j + Z_00 is positive
//! semidefinite. Four tests are tried in turn, and each answers only when it has a proof.

use std::ops::{Add, Sub};

use dashu_int::ops::{BitTest, DivEuclid, UnsignedAbs};

use super::cholesky::{Factor, factorise};
use crate::numbers::IBig;
use crate::real::dot;
use crate::{Checked, Context};

/// Z is rounded to integers of this many bits, so the entries of W are at most 2^60.
const ROUNDED_BITS: usize = 58;
/// Rounding Z down moves an entry of W by less than this, and an eigenvalue by n times as much.
const ROUNDING_ERROR: i64 = 2;
/// A shift of n times this is enough, in practice, to outweigh a factorisation's own errors.
const NOISE: i64 = 1 << 11;
/// Bits after the point in the integer copy of a factor.
const FACTOR_PLACES: u32 = 24;
const ROWS_PER_JOB: usize = 16;
/// Exact elimination is tried up to this size, and up to this size times bits of an entry.
const EXACT_SIZE: usize = 64;
const EXACT_BITS: usize = 1 << 13;

pub(super) enum Finding {
    Semidefinite,
    /// Some y that vanishes after this index makes the form negative.
    NegativeUpTo(usize),
    TooClose,
}

/// The matrix Z, by its diagonal and its entry at each nonzero lag.
pub(super) struct Form<T> {
    diagonal: Vec<T>,
    lags: Vec<T>,
}

impl<T> Form<T>
where
    for<'a> &'a T: Add<Output = T> + Sub<Output = T>,
{
    fn size(&self) -> usize {
        self.diagonal.len() - 1
    }

    /// The entry of W, with rows and columns counted from 0.
    #[inline(always)]
    fn entry(&self, i: usize, j: usize) -> T {
        let z = if i == j { &self.diagonal[i + 1] } else { &self.lags[i.abs_diff(j)] };
        &(z + &self.diagonal[0]) - &(&self.lags[i + 1] + &self.lags[j + 1])
    }
}

impl Form<IBig> {
    /// Adding a constant to every entry of Z leaves W alone; l_1 takes out what would cancel.
    pub fn new(l: &[IBig], d: &[IBig]) -> Self {
        let mut lags: Vec<_> = l.iter().map(|value| &l[1] - value).collect();
        let on_diagonal = std::mem::take(&mut lags[0]);
        Form { diagonal: d.iter().map(|entry| entry + &on_diagonal).collect(), lags }
    }

    pub fn decide(&self, context: &Context) -> Checked<Finding> {
        let sizes = self.diagonal.iter().chain(&self.lags).map(|z| z.unsigned_abs().bit_len());
        let bits = sizes.max().unwrap_or(0);
        if bits == 0 {
            return Ok(Finding::Semidefinite);
        }
        let unit = IBig::ONE << bits;
        let round =
            |z: &IBig| i64::try_from((z << ROUNDED_BITS).div_euclid(&unit)).expect("it fits");
        let [diagonal, lags] = [&self.diagonal, &self.lags].map(|z| z.iter().map(round).collect());
        let rounded = Form::<i64> { diagonal, lags };

        if rounded.is_clearly_definite(context)? {
            Ok(Finding::Semidefinite)
        } else if let Some(last) = rounded.negative_direction(context)? {
            Ok(Finding::NegativeUpTo(last))
        } else if rounded.has_dominant_residual(context)? {
            Ok(Finding::Semidefinite)
        } else if self.size() <= EXACT_SIZE && self.size() * bits <= EXACT_BITS {
            self.eliminate(context)
        } else {
            Ok(Finding::TooClose)
        }
    }

    /// Bareiss's elimination: each pivot is a principal minor, and each division is exact.
    fn eliminate(&self, context: &Context) -> Checked<Finding> {
        let n = self.size();
        let mut rows: Vec<Vec<_>> =
            (0..n).map(|i| (0..=i).map(|j| self.entry(i, j)).collect()).collect();
        let mut previous = IBig::ONE;
        for k in 0..n {
            let column: Vec<_> = rows[k..].iter().map(|row| row[k].clone()).collect();
            let pivot = &column[0];
            if *pivot <= IBig::ZERO {
                // A semidefinite matrix allows such a pivot only in a column of zeros.
                match column.iter().position(|entry| !entry.is_zero()) {
                    Some(offset) => return Ok(Finding::NegativeUpTo(k + offset + 1)),
                    None => continue,
                }
            }
            for (row, head) in rows[k..].iter_mut().zip(&column).skip(1) {
                for (entry, other) in row[k..].iter_mut().zip(&column).skip(1) {
                    *entry = (pivot * &*entry - head * other) / &previous;
                }
                context.checkpoint()?;
            }
            previous = pivot.clone();
        }
        Ok(Finding::Semidefinite)
    }
}

/// Each test allows for [`ROUNDING_ERROR`], so its answer holds of W before rounding.
impl Form<i64> {
    /// Factorises W − shift·Id in floats.
    fn factor(&self, shift: i64, context: &Context) -> Checked<Factor> {
        let entry = |i, j| (self.entry(i, j) - if i == j { shift } else { 0 }) as f64;
        factorise(pulp::Arch::new(), self.size(), entry, context)
    }

    /// A filter with a proved error bound, which settles all but nearly singular matrices.
    ///
    /// Let u = 2^-53 and γ = (n+2)u/(1 − (n+2)u). Each entry of a computed factor L of A passes
    /// through at most n + 2 roundings, in whatever order, so |LLᵀ − A| ≤ γ·|L||L|ᵀ entrywise.
    /// The norm of the right side is at most γ·tr LLᵀ ≤ γ/(1 − γ)·tr A ≤ (n+3)u·tr A, and no
    /// eigenvalue of A is further below zero. Turning an entry into a float moves it by at most
    /// 2^7, underflow costs far less than 1, and overflow makes the factorisation fail.
    fn is_clearly_definite(&self, context: &Context) -> Checked<bool> {
        let n = self.size();
        let trace: i128 = (0..n).map(|i| i128::from(self.entry(i, i).max(0))).sum();
        let backward_error = ((trace * (n as i128 + 3)) >> 53) as i64 + 1;
        let shift = backward_error + n as i64 * (128 + 1 + ROUNDING_ERROR);
        Ok(self.factor(shift, context)?.is_complete())
    }

    /// Floats propose a vector, and integers check that the form is negative on it.
    fn negative_direction(&self, context: &Context) -> Checked<Option<usize>> {
        let factor = self.factor(-NOISE * self.size() as i64, context)?;
        let Some(proposal) = factor.failing_direction() else { return Ok(None) };
        let largest = proposal.iter().fold(1.0, |largest, y| y.abs().max(largest));
        let y: Vec<i128> =
            proposal.iter().map(|y| ((y / largest * (1_u64 << 50) as f64) as i64).into()).collect();
        let mut value = IBig::from(y.iter().map(|y| y.abs()).sum::<i128>()).pow(2) * ROUNDING_ERROR;
        for (i, factor) in y.iter().enumerate() {
            let row = y.iter().enumerate().map(|(j, y)| i128::from(self.entry(i, j)) * y);
            value += IBig::from(row.sum::<i128>()) * factor;
            context.checkpoint()?;
        }
        Ok((value < IBig::ZERO).then_some(y.len()))
    }

    /// Floats propose L, and integers check that W − LLᵀ is diagonally dominant.
    fn has_dominant_residual(&self, context: &Context) -> Checked<bool> {
        let n = self.size();
        let factor = self.factor(NOISE * n as i64, context)?;
        if !factor.is_complete() {
            return Ok(false);
        }
        // Entries are kept within 2^56, so a sum of up to 2^14 products cannot wrap.
        let whole = |x: f64| ((x * f64::from(1 << FACTOR_PLACES)) as i64).clamp(-1 << 56, 1 << 56);
        let rows: Vec<Vec<i64>> =
            (0..n).map(|i| (0..=i).map(|j| whole(factor.entry(i, j))).collect()).collect();
        drop(factor);
        let shares = context.map(n.div_ceil(ROWS_PER_JOB), |job| {
            let block = job * ROWS_PER_JOB..n.min((job + 1) * ROWS_PER_JOB);
            // This block's share of each row's off-diagonal sum less its diagonal entry.
            let mut excess = vec![IBig::ZERO; block.end];
            for j in 0..block.end {
                for i in block.start.max(j)..block.end {
                    let entry = i128::from(self.entry(i, j)) << (2 * FACTOR_PLACES);
                    let residual = entry - dot(&rows[i], &rows[j]);
                    if i == j {
                        excess[i] -= residual;
                    } else {
                        excess[i] += residual.abs();
                        excess[j] += residual.abs();
                    }
                }
                context.checkpoint()?;
            }
            Ok(excess)
        })?;
        let margin = IBig::from(ROUNDING_ERROR * n as i64) << (2 * FACTOR_PLACES as usize);
        let excess = |i| shares.iter().filter_map(|share| share.get(i)).sum::<IBig>();
        Ok((0..n).all(|i| excess(i) + &margin <= IBig::ZERO))
    }
}
