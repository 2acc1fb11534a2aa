//! Fits from many starting points, for a formula whose constants nobody has guessed.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::{Effort, Fit, Observations, Problem, fit};
use crate::tree::Expr;

/// Starting points are tried on about this many rows, and only the best on all.
const SCOUTED_ROWS: usize = 1_000;
const SCOUTING: Effort = Effort { sweeps: 40, tolerance: 1e-5, ..Effort::FULL };

/// A value on the scale of one, of a column or the target, or of their reciprocals.
fn guess(data: Observations, rng: &mut SmallRng) -> f64 {
    let column = match data.columns.choose(rng) {
        Some(column) if rng.random_bool(0.8) => column,
        _ => data.target,
    };
    let cell = column.choose(rng).copied().filter(|cell| *cell != 0.0).unwrap_or(1.0);
    let spread =
        rng.random_range(-2.0..3.0f64).exp() * if rng.random_bool(0.25) { -1.0 } else { 1.0 };
    match rng.random_range(0..5) {
        0 => cell,
        1 => cell * spread,
        2 => spread / cell,
        _ => spread,
    }
}

/// The best fit from `start` and from `restarts` random points. Further restarts are skipped once
/// `stop` says so.
pub fn fit_with_restarts(
    tree: &Expr,
    start: &[f64],
    data: Observations,
    restarts: usize,
    seed: u64,
    mut stop: impl FnMut() -> bool,
) -> Option<Fit> {
    let direct = fit(tree, start, data, Effort::FULL);
    if restarts == 0 {
        return direct;
    }
    let step = data.target.len().div_ceil(SCOUTED_ROWS);
    let thin = |column: &[f64]| column.iter().step_by(step).copied().collect::<Vec<_>>();
    let columns: Vec<_> = data.columns.iter().map(|column| thin(column)).collect();
    let columns: Vec<_> = columns.iter().map(Vec::as_slice).collect();
    let (target, weights) = (thin(data.target), thin(data.weights));
    let scouted = Observations { columns: &columns, target: &target, weights: &weights };
    let mut problem = Problem::new(tree, start.len(), scouted);
    if problem.linear == start.len() {
        return direct;
    }
    let mut rng = SmallRng::seed_from_u64(seed);
    let mut best = direct.as_ref().and_then(|direct| problem.minimise(&direct.values, SCOUTING));
    for _ in (0..restarts).take_while(|_| !stop()) {
        let kept = best.as_ref().map_or(start, |best| &best.values);
        let share = rng.random_range(0.3..1.5f64).min(1.0);
        let mut vary =
            |value: &f64| if rng.random_bool(share) { guess(scouted, &mut rng) } else { *value };
        let start: Vec<_> = kept.iter().map(&mut vary).collect();
        best = better(best, problem.minimise(&start, SCOUTING));
    }
    better(direct, best.and_then(|best| fit(tree, &best.values, data, Effort::FULL)))
}

/// Keeps the earlier fit unless the later is clearly better: an equal one is only an alias.
fn better(earlier: Option<Fit>, later: Option<Fit>) -> Option<Fit> {
    match (earlier, later) {
        (Some(earlier), Some(later)) if later.loss < 0.9999 * earlier.loss => Some(later),
        (earlier, later) => earlier.or(later),
    }
}
