//! A row's kernel Λ, and the constant κ that it earns.
//!
//! Let h = 2/n. Λ is even, equals l_k at k·h for 0 ≤ k ≤ n, and is linear in between.
//!
//! **Lemma.** Let all d_i ≥ 0, and let Z = diag(d) − (l_|i−j|) have yᵀZy ≥ 0 whenever Σ y_i = 0.
//! Then every overlap C has ∫ C·Λ ≥ κ = (I − h²·E)/4, where I = ∫ (2 − |x|)·Λ and
//! E = Σ d_i − (2/3)·(d_0 + d_n).
//!
//! *Proof.* Put r = f − g, with autocorrelation R. The even part of C is (2 − |x| − R)/4, so
//! ∫ C·Λ = (I − ∫ R·Λ)/4. Lay a grid of width h at a uniformly random offset, and let y_i be the
//! mean of r on the i-th of the n + 1 cells that meet [−1, 1]; then Σ y_i = 0. If s falls in cell
//! i and t in cell j, the expectation of l_|i−j| is Λ(s − t). Hence ∫ R·Λ is the expectation of
//! h²·Σ l_|i−j|·y_i·y_j ≤ h²·Σ d_i·y_i². Now y_i² ≤ 1, and a uniform fraction of each end cell
//! lies in [−1, 1], so y_0² and y_n² have expectation at most 1/3. ∎

use dashu_int::ops::BitTest;
use schemars::JsonSchema;
use serde::Deserialize;

use super::row::limit_lengths;
use super::semidefinite::{Finding, Form};
use crate::numbers::{IBig, Number, RBig, UBig, clear_denominators};
use crate::verdict::{limit, require};
use crate::{Checked, Context, Refusal};

const SIZE: usize = 4096;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(super) struct KernelLayout {
    /// l_0, ..., l_n, where n is a power of two.
    values: Vec<Number>,
    /// d_0, ..., d_n.
    diagonal: Vec<Number>,
}

impl KernelLayout {
    pub fn size(&self) -> usize {
        self.values.len().saturating_sub(1)
    }
}

pub(super) struct Kernel<'a> {
    pub values: &'a [Number],
    /// The numerators of l and d, over the one denominator.
    lags: Vec<IBig>,
    diagonal: Vec<IBig>,
    denominator: UBig,
}

impl<'a> Kernel<'a> {
    pub fn read(row: usize, layout: &'a KernelLayout) -> Checked<Self> {
        let (KernelLayout { values, diagonal }, n) = (layout, layout.size());
        let (count, entries) = (values.len(), diagonal.len());
        require!(
            count == entries,
            "the kernel of row {row} has {count} values but {entries} diagonal entries"
        );
        limit!(n, SIZE, "steps in a kernel");
        require!(
            n.is_power_of_two(),
            "the kernel of row {row} has {count} values, not one more than a power of two"
        );
        for (i, entry) in diagonal.iter().enumerate() {
            require!(entry.sign().is_ge(), "the kernel of row {row} has d_{i} = {entry} < 0");
        }
        limit_lengths(values.iter().chain(diagonal))?;
        let cleared = clear_denominators(values.iter().chain(diagonal))?;
        let mut lags = cleared.numerators;
        let diagonal = lags.split_off(count);
        Ok(Kernel { values, lags, diagonal, denominator: cleared.denominator })
    }

    pub fn size(&self) -> usize {
        self.values.len() - 1
    }

    /// The bits that the numerators take up.
    pub fn bits(&self) -> usize {
        self.lags.iter().chain(&self.diagonal).map(IBig::bit_len).sum()
    }

    /// κ. Both I and h²·E are written as multiples of 4/(3n²).
    pub fn credit(&self) -> RBig {
        let (l, d, n) = (&self.lags, &self.diagonal, self.size());
        let inner: IBig = (1..n).map(|k| &l[k] * (n - k)).sum();
        let area = &l[0] * (3 * n - 1) + 6 * inner + &l[n];
        let energy = 3 * d.iter().sum::<IBig>() - 2 * (&d[0] + &d[n]);
        RBig::from_parts(area - energy, &self.denominator * (3 * n * n))
    }

    /// Passes only if Z meets the lemma's condition.
    pub fn check_matrix(&self, row: usize, context: &Context) -> Checked<()> {
        let subject = format!("the kernel matrix of row {row}");
        match Form::new(&self.lags, &self.diagonal).decide(context)? {
            Finding::Semidefinite => Ok(()),
            Finding::NegativeUpTo(last) => Err(Refusal::invalid(format!(
                "{subject} is not positive semidefinite: y'Zy < 0 for some y_0..y_{last} of sum 0"
            ))),
            Finding::TooClose => Err(Refusal::undecided(format!(
                "precision ran out: {subject} is too close to singular; raise its diagonal a little"
            ))),
        }
    }
}
