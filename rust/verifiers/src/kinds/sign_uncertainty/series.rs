//! The witness that gives P = Σ c_j·L_2j by its coefficients.
//!
//! In powers of t, a polynomial of degree n has n coefficients of n·log n bits, which cancel
//! almost entirely. So P stays in the Laguerre basis. Far out, its top terms outweigh the rest.
//! The way there is cut into about n/2 panels, each of which costs O(n) short operations.

use super::filter::{Filter, LANES};
use super::laguerre::{expand, scale_step};
use super::panel::Panel;
use super::{model, require_positive};
use crate::numbers::{IBig, Number, RBig, UBig, clear_denominators, size_bits};
use crate::polynomial::positivity::{Finding, on_interval, on_ray};
use crate::verdict::{limit, require};
use crate::{Checked, Context, Status};

const MOST_DEGREE: usize = 32_768;
/// Up to this degree, P is short enough to be written out in powers of t.
const EXPANDED_DEGREE: usize = 256;
/// Panels end below 2 to this power.
const REACH_BITS: usize = 128;
/// The number of panels times the degree.
const PANEL_WORK: usize = 1 << 32;
/// See [`Panel::starting_at`].
const PHASE: usize = 4;
/// Neighbouring panels that the filter leaves are decided together, up to this many.
const MERGED_PANELS: usize = 8;

/// Proves that P(0) ≤ 0 and P > 0 from `threshold` on. Returns the degree.
pub fn check(numbers: &[Number], threshold: &RBig, context: &Context) -> Checked<usize> {
    let count = numbers.iter().rposition(|number| number.sign().is_ne()).map_or(0, |last| last + 1);
    require!(count > 0, "the polynomial is zero");
    let (degree, leading) = (2 * count - 2, &numbers[count - 1]);
    limit!(degree, MOST_DEGREE, "as the degree");
    require!(leading.sign().is_gt(), "P ends negative: its leading coefficient is {leading}");
    let coefficients = clear_denominators(&numbers[..count])?.numerators;
    require!(scaled_value_at_zero(&coefficients, context)? <= IBig::ZERO, "P(0) is positive");
    prove_positive(&coefficients, threshold, context)?;
    Ok(degree)
}

/// 4^n·P(0), from L_k(0) = binom(2k, k)/4^k.
fn scaled_value_at_zero(coefficients: &[IBig], context: &Context) -> Checked<IBig> {
    let (mut sum, mut binomial) = (IBig::ZERO, UBig::ONE);
    for (k, coefficient) in (0_u64..).step_by(2).zip(coefficients) {
        context.checkpoint()?;
        sum = (sum << 4) + coefficient * &binomial;
        binomial = binomial * (4 * (2 * k + 1) * (2 * k + 3)) / ((k + 1) * (k + 2));
    }
    Ok(sum)
}

fn prove_positive(coefficients: &[IBig], threshold: &RBig, context: &Context) -> Checked<()> {
    let degree = 2 * coefficients.len() - 2;
    let mut end = threshold.floor().max((4 * degree).into());
    while !tail_is_positive(coefficients, &end) {
        context.checkpoint()?;
        end += &end / 4;
        if size_bits(&end) > REACH_BITS {
            let finding = match degree <= EXPANDED_DEGREE {
                true => on_ray(&in_powers(coefficients), threshold, context)?,
                false => Finding::UnresolvedNear(end.into()),
            };
            return require_positive("P", finding);
        }
    }
    let end = RBig::from(end);
    let panels = cover(threshold, &end, degree)?;
    let filter = Filter::new(coefficients);
    let decide = |panels: &[Panel]| {
        let runs = panels.chunk_by(|one, next| one.right == next.left);
        runs.flat_map(|run| run.chunks(2 * MERGED_PANELS)).try_for_each(|run| {
            let panel = Panel { left: run[0].left, right: run[run.len() - 1].right };
            let phase = run.len() * PHASE / 2 + 1;
            require_positive("P", model::decide(coefficients, panel, threshold, phase, context)?)
        })
    };
    if degree <= EXPANDED_DEGREE {
        // Models are quicker for a few panels. The expansion is exact, and so also settles the
        // touching zeros that defeat a model.
        let rest = uncleared(&filter, &panels);
        return match (rest.len() <= MERGED_PANELS).then(|| decide(&rest)) {
            Some(Ok(())) => Ok(()),
            Some(Err(refusal)) if refusal.status() == Status::Invalid => Err(refusal),
            _ => require_positive(
                "P",
                on_interval(&in_powers(coefficients), threshold, &end, context)?,
            ),
        };
    }
    // About a millisecond each.
    let jobs: Vec<_> = panels.chunks(LANES * (16_384 / degree).max(1)).collect();
    context.map(jobs.len(), |job| decide(&uncleared(&filter, jobs[job]))).map(drop)
}

/// The halves of panels on which the filter does not prove P positive. On a half it is sharper.
fn uncleared(filter: &Filter, panels: &[Panel]) -> Vec<Panel> {
    let halves = filter.uncleared(panels).into_iter().flat_map(|panel| {
        [Panel { right: panel.centre(), ..panel }, Panel { left: panel.centre(), ..panel }]
    });
    filter.uncleared(&halves.collect::<Vec<_>>())
}

/// True only if P > 0 from `start` on, which must be at least four times the degree.
///
/// There each L_2j is positive, and |L_k/L_(k−1)| ≥ (start − 3k)/k: see
/// [`envelope`](super::panel::envelope). So a term that is not negative can be traded for a
/// multiple of the one below it, until only a constant is left.
fn tail_is_positive(coefficients: &[IBig], start: &IBig) -> bool {
    const GUARD_BITS: usize = 32;
    // A sum of this size outweighs all the coefficients together.
    let decisive = coefficients.iter().map(size_bits).max().unwrap_or(0) + 2 * GUARD_BITS;
    let mut sum = IBig::ZERO;
    for (j, coefficient) in coefficients.iter().enumerate().rev() {
        sum += coefficient << GUARD_BITS;
        if j == 0 || sum < IBig::ZERO || size_bits(&sum) > decisive {
            break;
        }
        sum = sum * (start - 6 * j) * (start - (6 * j - 3)) / (2 * j * (2 * j - 1));
    }
    sum > IBig::ZERO
}

/// Panels that cover the way from `start` to `end`, if there is any.
fn cover(start: &RBig, end: &RBig, degree: usize) -> Checked<Vec<Panel>> {
    let mut panels = Vec::new();
    if start >= end {
        return Ok(panels);
    }
    // Rounded outwards, and for tiny thresholds to zero.
    let mut left = (start.to_f64().value() - 1e-30).next_down().max(0.0);
    let rounded_end = end.to_f64().value().next_up();
    while left < rounded_end {
        let panel = Panel::starting_at(left, degree, PHASE as f64);
        left = panel.right;
        panels.push(panel);
    }
    let [first, last] = [panels[0].left, left].map(|end| RBig::try_from(end).expect("finite"));
    assert!(first <= *start && *end <= last, "the ends were rounded outwards");
    limit!(panels.len(), PANEL_WORK / degree, "panels before the leading terms take over");
    Ok(panels)
}

/// A positive multiple of P, in powers of t.
fn in_powers(coefficients: &[IBig]) -> Vec<IBig> {
    let mut weights = coefficients.to_vec();
    let mut scale = UBig::ONE;
    for j in (1..weights.len()).rev() {
        scale *= scale_step(j);
        weights[j - 1] *= &scale;
    }
    expand(weights.into_iter())
}
