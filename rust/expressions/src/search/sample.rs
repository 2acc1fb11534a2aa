//! Fits a form to some weighted rows, and scores it by description length.

use super::budget::Budget;
use super::statistics::{mean, median_size};
use super::table::Table;
use crate::algebra::Sum;
use crate::fitting::{self, Effort, Fit, Observations};

pub const QUICK: Effort = Effort::nearby(14, 2e-3);
pub const CAREFUL: Effort = Effort::nearby(60, 1e-5);

/// The size of a line, a power law, a logarithm or a saturation in one column.
const ELEMENTARY: f64 = 11.5;
/// No form beyond these is worth fitting.
const MAX_SIZE: f64 = 150.0;
const MAX_FITTED: usize = 21;

#[derive(Clone)]
pub struct Candidate {
    pub form: Sum,
    pub fit: Fit,
    /// The description of the form alone, in nats.
    pub size: f64,
    /// What the precision of its fitted numbers adds to that.
    pub detail: f64,
    /// The variance of a weighted residual.
    pub variance: f64,
    /// The description of the form, its numbers and the residuals.
    pub score: f64,
}

pub struct Sample<'a> {
    pub table: &'a Table<'a>,
    pub budget: &'a Budget<'a>,
    pub columns: Vec<&'a [f64]>,
    pub target: &'a [f64],
    /// Their geometric mean is one, so that scores under different weights compare.
    pub weights: Vec<f64>,
    /// The variance that the rounding of the target leaves to any formula.
    pub floor: f64,
}

/// The relative precision that the size of a fitted number has paid for already.
const PREPAID: f64 = 0.07;

/// What stating a number to within `error` adds to its size.
pub fn detail(value: f64, error: f64) -> f64 {
    (PREPAID * value.abs() / error).ln().max(0.0)
}

impl<'a> Sample<'a> {
    /// The first `rows` rows of the table.
    pub fn new(table: &'a Table, budget: &'a Budget, weights: &[f64], rows: usize) -> Self {
        let scale = (-mean(weights[..rows].iter().map(|weight| weight.ln()))).exp();
        let weights: Vec<_> = weights[..rows].iter().map(|weight| weight * scale).collect();
        let target = &table.target[..rows];
        let rounding = target
            .iter()
            .zip(&weights)
            .map(|(y, w)| (w * table.target_precision.deviation(*y)).powi(2));
        let floor = mean(rounding).max(f64::MIN_POSITIVE);
        let columns = table.columns.iter().map(|column| &column[..rows]).collect();
        Self { table, budget, columns, target, weights, floor }
    }

    pub fn first_rows(&self, rows: usize) -> Self {
        Self::new(self.table, self.budget, &self.weights, rows.min(self.rows()))
    }

    pub fn rows(&self) -> usize {
        self.target.len()
    }

    pub fn observations(&self) -> Observations<'_> {
        Observations { columns: &self.columns, target: self.target, weights: &self.weights }
    }

    pub fn values(&self, form: &Sum) -> Vec<f64> {
        form.values(&self.columns, self.rows())
    }

    /// The usual magnitude of `form`.
    pub fn scale(&self, form: &Sum) -> f64 {
        median_size(form.values(&self.columns, self.rows().min(32)))
    }

    /// On a small table a large size counts for more: among so many forms, some fit a few rows by chance,
    /// and the errors of a few measurements cannot be checked for independence.
    pub fn size(&self, form: &Sum) -> f64 {
        let (size, caution) = (form.size(), (60.0 / self.table.training as f64).min(2.5));
        size + caution * (size - ELEMENTARY).max(0.0)
            + self.table.units.map_or(0.0, |units| units.penalty(form))
    }

    pub fn fit(&self, mut form: Sum, effort: Effort) -> Option<Candidate> {
        let (count, rows) = (form.fitted_count(), self.rows());
        if count > 1
            && (form.size() > MAX_SIZE
                || count > MAX_FITTED
                || 3 * count > 2 * rows
                || self.budget.is_late())
        {
            return None;
        }
        let (tree, start) = form.lower();
        let fit = fitting::fit(&tree, &start, self.observations(), effort);
        self.budget.spend(fit.as_ref().map_or(1, |fit| fit.sweeps + 1), rows * (count + 2) / 7);
        let fit = fit?;
        form.set_values(&fit.values);
        let size = self.size(&form);
        let variance = (fit.loss / (rows - count).max(1) as f64).max(self.floor);
        let detail = fit.information(variance.sqrt(), PREPAID);
        let score = size + detail + 0.5 * (rows as f64 * variance.ln() - count as f64);
        Some(Candidate { form, fit, size, detail, variance, score })
    }

    /// The `count` best of `forms` after a quick fit, with no structure twice.
    pub fn best(&self, forms: impl IntoIterator<Item = Sum>, count: usize) -> Vec<Candidate> {
        let fitted = forms.into_iter().filter_map(|form| self.fit(form, QUICK));
        distinct(fitted.collect(), count)
    }
}

/// The `count` best, with no structure twice.
pub fn distinct(mut candidates: Vec<Candidate>, count: usize) -> Vec<Candidate> {
    candidates.sort_by(|a, b| a.score.total_cmp(&b.score));
    let mut seen = std::collections::HashSet::new();
    candidates
        .into_iter()
        .filter(|candidate| seen.insert(candidate.form.key()))
        .take(count)
        .collect()
}
