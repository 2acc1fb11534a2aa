//! What the residuals of the best formula say: how the error varies from row to row, and whether
//! anything but error is left.

use super::statistics::{mean, median_size, order, ranks, root_mean_square};
use super::table::{Table, squared_distances};
use crate::algebra::Sum;

/// Residuals within this multiple of the expected rounding error are rounding.
const ROUNDING_MARGIN: f64 = 2.5;
const EXAMINED_ROWS: usize = 1_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Noise {
    /// The same on every row.
    Uniform,
    /// In proportion to the value, above this floor.
    Relative(f64),
    /// The rounding of the target, and of the inputs as the formula magnifies it.
    Rounding,
}

impl Noise {
    /// Each row's standard deviation, up to a common factor unless it is rounding.
    pub fn deviations(
        self,
        table: &Table,
        form: &Sum,
        columns: &[Vec<f64>],
        rows: usize,
    ) -> Vec<f64> {
        let values = form.values(columns, rows);
        let mut deviations: Vec<_> = match self {
            Self::Uniform => return vec![1.0; rows],
            Self::Relative(floor) => values.iter().map(|value| value.hypot(floor)).collect(),
            Self::Rounding => {
                let mut squares: Vec<_> =
                    values.iter().map(|y| table.target_precision.deviation(*y).powi(2)).collect();
                for &index in table.active.iter().filter(|index| form.uses(**index)) {
                    let precision = table.precisions[index];
                    let nudged: Vec<_> = columns[index][..rows]
                        .iter()
                        .map(|x| x + precision.deviation(*x))
                        .collect();
                    let mut inputs: Vec<_> = columns.iter().map(Vec::as_slice).collect();
                    inputs[index] = &nudged;
                    for ((square, moved), value) in
                        squares.iter_mut().zip(form.values(&inputs, rows)).zip(&values)
                    {
                        *square += (moved - value).powi(2);
                    }
                }
                squares.into_iter().map(f64::sqrt).collect()
            }
        };
        let is_usable = |deviation: &f64| deviation.is_normal();
        let usual = median_size(deviations.iter().copied().filter(is_usable));
        for deviation in deviations.iter_mut().filter(|deviation| !is_usable(deviation)) {
            *deviation = if usual.is_nan() { 1e-140 } else { usual };
        }
        deviations
    }
}

pub struct Diagnosis {
    pub noise: Noise,
    /// Minus the log-likelihood of the residuals under that noise.
    pub surprise: f64,
    /// Weights for all the table's rows.
    pub weights: Vec<f64>,
    /// Whether the residuals are no more than the rounding of the numbers.
    pub is_exact: bool,
    /// The greatest correlation between the residuals of neighbouring rows, or zero if chance explains it.
    pub pattern: f64,
    /// The usual size of a residual, relative to the target.
    pub relative_error: f64,
}

/// Examines residuals on the training rows.
pub struct Examiner {
    first: usize,
    /// For each column, and for all together, the pairs of neighbouring rows.
    neighbours: Vec<Vec<(usize, usize)>>,
    coordinates: Vec<Vec<f64>>,
}

fn consecutive(values: &[f64]) -> Vec<(usize, usize)> {
    order(values).windows(2).map(|pair| (pair[0], pair[1])).collect()
}

fn nearest(coordinates: &[Vec<f64>]) -> Vec<(usize, usize)> {
    let pair = |row| {
        let mut distances = squared_distances(coordinates, row);
        distances[row] = f64::INFINITY;
        let other = distances
            .iter()
            .enumerate()
            .fold(
                (0, f64::INFINITY),
                |best, (other, &d)| if d < best.1 { (other, d) } else { best },
            )
            .0;
        (row.min(other), row.max(other))
    };
    let mut pairs: Vec<_> = (0..coordinates.first().map_or(0, Vec::len)).map(pair).collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

impl Examiner {
    pub fn new(table: &Table) -> Self {
        let first = table.training.saturating_sub(EXAMINED_ROWS);
        let coordinates: Vec<_> = table
            .active
            .iter()
            .map(|index| ranks(&table.columns[*index][first..table.training]))
            .collect();
        let mut neighbours: Vec<_> = coordinates.iter().map(|column| consecutive(column)).collect();
        neighbours.push(nearest(&coordinates[..coordinates.len().min(10)]));
        Self { first, neighbours, coordinates }
    }

    fn pattern(&self, table: &Table, form: &Sum, residuals: &[f64]) -> f64 {
        let scores = ranks(&residuals[self.first..]);
        let used =
            table.active.iter().zip(&self.coordinates).filter(|(index, _)| form.uses(**index));
        let used: Vec<_> = used.map(|(_, column)| column.clone()).collect();
        let correlation = |pairs: &Vec<(usize, usize)>| {
            let correlation = mean(pairs.iter().map(|(a, b)| scores[*a] * scores[*b]));
            let is_significant = correlation * (pairs.len() as f64).sqrt() > 3.5;
            if is_significant { correlation.min(1.0) } else { 0.0 }
        };
        let greatest = self.neighbours.iter().map(correlation).fold(0.0, f64::max);
        if greatest > 0.6 || used.len() < 2 {
            greatest
        } else {
            greatest.max(correlation(&nearest(&used)))
        }
    }

    /// With `has_uncertainties` the table's own weights stand; otherwise the likeliest noise scales them.
    pub fn examine(&self, table: &Table, form: &Sum, has_uncertainties: bool) -> Diagnosis {
        let (all, training) = (table.target.len(), table.training);
        let target = &table.target[..training];
        let residuals: Vec<_> =
            form.values(&table.columns, training).iter().zip(target).map(|(f, y)| y - f).collect();
        let rounding = Noise::Rounding.deviations(table, form, &table.columns, training);
        let spare = training.saturating_sub(2 * form.fitted_count());
        let relative_error = median_size(
            residuals.iter().zip(target).map(|(r, y)| if *r == 0.0 { 0.0 } else { r / y }),
        );
        let is_exact = spare >= 2
            && relative_error < 1e-2
            && root_mean_square(residuals.iter().zip(&rounding).map(|(r, d)| r / d))
                < ROUNDING_MARGIN;
        let (usual, large) =
            (median_size(target.iter().copied()), root_mean_square(target.iter().copied()));
        let mut rivals = vec![Noise::Uniform];
        if !has_uncertainties {
            rivals.extend(
                [large, usual, 0.03 * usual]
                    .map(|floor| Noise::Relative(floor.max(1e-3 * large.min(1e3 * usual)))),
            );
            if target.iter().all(|y| y * target[0] > 0.0) {
                rivals.push(Noise::Relative(0.0));
            }
            rivals.push(Noise::Rounding);
        }
        let assess = |noise: Noise| {
            let deviations = noise.deviations(table, form, &table.columns, all);
            let weights: Vec<_> = table
                .weights
                .iter()
                .zip(deviations)
                .map(|(weight, deviation)| weight / deviation)
                .collect();
            let spread = root_mean_square(residuals.iter().zip(&weights).map(|(r, w)| r * w))
                .max(f64::MIN_POSITIVE);
            let surprise =
                training as f64 * (spread.ln() - mean(weights[..training].iter().map(|w| w.ln())));
            let prior = match noise {
                Noise::Uniform => 0.0,
                Noise::Rounding if is_exact && !has_uncertainties => -1e9,
                _ => 2.0,
            };
            (surprise + prior, noise, weights)
        };
        let (surprise, noise, weights) = rivals
            .into_iter()
            .map(assess)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .expect("there is a rival");
        let weighted: Vec<_> = residuals.iter().zip(&weights).map(|(r, w)| r * w).collect();
        Diagnosis {
            pattern: if is_exact { 0.0 } else { self.pattern(table, form, &weighted) },
            relative_error,
            noise,
            surprise,
            weights,
            is_exact,
        }
    }
}
