//! Rounds fitted constants to the digits that matter.

use super::{Fit, Observations};
use crate::tree::Expr;

const LEAST_DIGITS: usize = 4;

fn to_digits(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// The shortest decimal well within `error` of `value`, or a much shorter one that is compatible with it.
fn shortest(value: f64, error: f64) -> f64 {
    let digits_within = |reach: f64| {
        (LEAST_DIGITS..17)
            .find(|digits| (to_digits(value, *digits) - value).abs() <= reach)
            .unwrap_or(17)
    };
    let error = error.max(1e-14 * value.abs());
    let (close, compatible) = (digits_within(0.2 * error), digits_within(3.0 * error));
    to_digits(value, if compatible + 2 < close { compatible } else { close })
}

/// The values of `fit`, rounded so that the loss barely grows. `scatter` is the standard deviation
/// of a weighted residual. Each constant makes up for the rounding of those before it.
pub fn rounded(tree: &Expr, fit: &Fit, data: Observations, scatter: f64) -> Vec<f64> {
    let (factor, count) = (fit.regularised(), fit.values.len());
    let mut shifts = vec![0.0; count];
    let mut values = fit.values.clone();
    for place in (0..count).rev() {
        let index =
            fit.places.iter().position(|own| *own == place).expect("places are a permutation");
        let pivot = factor.at(place, place);
        let pull: f64 =
            (place + 1..count).map(|later| factor.at(place, later) * shifts[later]).sum();
        values[index] = shortest(fit.values[index] - pull / pivot, scatter / pivot.abs());
        shifts[place] = values[index] - fit.values[index];
    }
    let is_harmless = |values: &Vec<f64>| {
        let predictions = tree.values(data.columns, values, data.target.len());
        let rows = predictions.iter().zip(data.target).zip(data.weights);
        let (loss, size) = rows.fold((0.0, 0.0), |(loss, size), ((f, y), w)| {
            (loss + ((y - f) * w).powi(2), size + (y * w).powi(2))
        });
        loss <= fit.loss + 10.0 * count as f64 * scatter * scatter + 1e-26 * size
    };
    // The making up is right to first order only. Failing that, each constant is rounded alone.
    let alone = |(value, sensitivity): (&f64, f64)| shortest(*value, scatter / sensitivity);
    let cautious = fit.values.iter().zip(fit.sensitivities()).map(alone).collect();
    [values, cautious].into_iter().find(is_harmless).unwrap_or_else(|| fit.values.clone())
}
