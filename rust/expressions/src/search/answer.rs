//! Chooses among the leaders by description length on rows that their constants were not fitted
//! to, and writes each out with rounded constants and their errors.

use std::sync::atomic::AtomicBool;

use super::budget::Budget;
use super::leaders::Leaders;
use super::sample::{Candidate, Sample};
use super::screen::Basis;
use super::statistics::{mean, root_mean_square};
use super::{Constant, Data, Law};
use crate::algebra::Sum;
use crate::fitting::{self, Effort, Observations};
use crate::parallel;

const FINAL: Effort = Effort::nearby(30, 1e-8);
/// On a huge table, where the constants start close.
const BRIEF: Effort = Effort::nearby(3, 1e-7);

struct Finalist {
    form: Sum,
    complexity: usize,
    description_length: f64,
    /// The weighted error out of sample, which orders the front.
    weighted_error: f64,
    held_out_error: f64,
}

/// Each training row's residual had it been left out, to first order; then those of the held-out rows.
fn out_of_sample(sample: &Sample, candidate: &Candidate) -> Vec<f64> {
    let table = sample.table;
    let (tree, values) = candidate.form.lower();
    let mut basis = Basis::default();
    for column in fitting::jacobian(&tree, &values, &sample.columns, &sample.weights).1 {
        basis.push(column);
    }
    let leverage =
        |row: usize| basis.0.iter().filter_map(|unit| unit.get(row)).map(|x| x * x).sum::<f64>();
    let predictions = candidate.form.values(&table.columns, table.target.len());
    let residuals = table.target.iter().zip(predictions).enumerate();
    residuals.map(|(row, (y, f))| (y - f) / (1.0 - leverage(row)).max(1e-6)).collect()
}

fn assess(
    sample: &Sample,
    weights: &[f64],
    form: &Sum,
    share: f64,
    by_part: bool,
) -> Option<Finalist> {
    let (table, training) = (sample.table, sample.rows());
    let candidate = sample.fit(form.clone(), Effort::nearby(8, 1e-6))?;
    let residuals = out_of_sample(sample, &candidate);
    let scale = sample.weights[0] / weights[0];
    let squares: Vec<_> =
        residuals.iter().zip(weights).map(|(r, w)| (r * w * scale).powi(2)).collect();
    let code = |squares: &[f64]| {
        0.5 * squares.len() as f64 * mean(squares.iter().copied()).max(sample.floor).ln()
    };
    // Rows held out by the user differ from the others, and get their own variance.
    let residual_code = if by_part {
        code(&squares[..training]) + code(&squares[training..])
    } else {
        code(&squares)
    };
    let form = table.restore_signs(&candidate.form).rewritten(10, Sum::clutter);
    let judged = if training < residuals.len() { &residuals[training..] } else { &residuals };
    squares.iter().all(|square| square.is_finite()).then(|| Finalist {
        complexity: form.display().0.complexity(),
        description_length: candidate.size + candidate.detail + share * residual_code,
        weighted_error: residual_code,
        held_out_error: root_mean_square(judged.iter().copied()),
        form,
    })
}

/// Fits the printed formula's constants to `rows`, and rounds them to the digits that matter.
fn finish(finalist: &Finalist, data: &Data, rows: Observations, effort: Effort) -> Option<Law> {
    let (tree, start) = finalist.form.display();
    let fit = fitting::fit(&tree, &start, rows, effort)?;
    let scatter = (fit.loss / (rows.target.len() - start.len()).max(1) as f64).sqrt();
    let deviation = if data.has_uncertainties { scatter.max(1.0) } else { scatter };
    let values = fitting::rounded(&tree, &fit, rows, scatter);
    let constants = values
        .iter()
        .zip(fit.unit_errors())
        .map(|(&value, error)| Constant { value, error: error * deviation });
    Some(Law {
        constants: constants.collect(),
        tree: tree.with_values(&values),
        description_length: finalist.description_length,
        held_out_error: finalist.held_out_error,
        constants_with_units: data.units.map(|units| units.carriers(&finalist.form).len()),
    })
}

/// The front from the simplest law on, and the place in it of the one chosen.
pub fn choose(leaders: &Leaders, data: &Data, threads: usize) -> Option<(Vec<Law>, usize)> {
    let (table, diagnosis) = (leaders.sample.table, &leaders.diagnosis);
    let never = AtomicBool::new(false);
    let unlimited = Budget::new(None, None, &never);
    let sample = Sample::new(table, &unlimited, &diagnosis.weights, table.training);
    // Residuals that follow a pattern are fewer independent pieces of evidence than rows.
    let share = ((1.0 - diagnosis.pattern) / (1.0 + diagnosis.pattern))
        .max(40.0 / table.target.len() as f64)
        .min(1.0);
    let by_part = data.held_out.is_some() && table.training < table.target.len();
    let assess =
        |member: &Candidate| assess(&sample, &diagnosis.weights, &member.form, share, by_part);
    let mut finalists: Vec<_> = parallel::map(threads, leaders.members.iter().collect(), assess)
        .into_iter()
        .flatten()
        .collect();
    finalists.sort_by(|a, b| a.description_length.total_cmp(&b.description_length));

    let all = data.target.len();
    let deviations =
        diagnosis.noise.deviations(table, &leaders.best().form, &table.signed(data.columns), all);
    let weights: Vec<_> =
        data.weights.iter().zip(deviations).map(|(weight, deviation)| weight / deviation).collect();
    let every_row = Observations { columns: data.columns, target: data.target, weights: &weights };
    let effort = if all > 50_000 { BRIEF } else { FINAL };
    let (place, law) = finalists
        .iter()
        .enumerate()
        .find_map(|(place, finalist)| Some((place, finish(finalist, data, every_row, effort)?)))?;
    let chosen = finalists.drain(..=place).next_back()?;

    finalists.retain(|other| {
        other.complexity < chosen.complexity
            || (other.complexity > chosen.complexity
                && other.weighted_error < chosen.weighted_error - 1.0)
    });
    finalists.sort_by(|a, b| {
        a.complexity.cmp(&b.complexity).then(a.weighted_error.total_cmp(&b.weighted_error))
    });
    let mut record = f64::INFINITY;
    finalists.retain(|finalist| {
        let is_record = finalist.weighted_error < record - 1.0;
        record = if is_record { finalist.weighted_error } else { record };
        is_record
    });
    let thin =
        |column: &[f64]| column.iter().step_by(all.div_ceil(10_000)).copied().collect::<Vec<_>>();
    let (columns, target, weights): (Vec<_>, _, _) = (
        data.columns.iter().map(|column| thin(column)).collect(),
        thin(data.target),
        thin(&weights),
    );
    let some_rows = Observations {
        columns: &columns.iter().map(Vec::as_slice).collect::<Vec<_>>(),
        target: &target,
        weights: &weights,
    };
    let others = parallel::map(threads, finalists.iter().collect(), |finalist| {
        finish(finalist, data, some_rows, Effort { sweeps: 8, ..FINAL })
    });
    let mut front: Vec<_> = others.into_iter().flatten().collect();
    let place = front.partition_point(|other| other.tree.complexity() < law.tree.complexity());
    front.insert(place, law);
    Some((front, place))
}
