//! Decides the sign of a Laguerre series on a panel, in integers.
//!
//! It runs the recurrence of [`panel`](super::panel) in fixed point, and hands the resulting
//! polynomial, less its error, to [`positivity`](crate::polynomial::positivity).

use dashu_int::ops::{Abs, Gcd};

use super::height;
use super::laguerre::{even_values, scale_step};
use super::panel::{Panel, envelope};
use crate::numbers::{IBig, RBig};
use crate::polynomial::positivity::{Finding, on_interval, sign_at, size};
use crate::{Checked, Context};

/// The bits of accuracy that are aimed at, in turn.
const ACCURACIES: [usize; 5] = [80, 200, 500, 1250, 3125];
/// Operations on words that a second or later model may take.
const MODEL_WORK: usize = 1 << 30;
/// Bits in a value of the series that is worked out exactly.
const EXACT_VALUE_BITS: usize = 1 << 21;

/// A positive multiple of the series is within `error` of `polynomial`(y), for y in [−1, 1].
pub struct Model {
    pub polynomial: Vec<IBig>,
    pub error: IBig,
}

/// Is Σ `coefficients[j]`·L_2j positive on the part of the panel from `start` on?
/// `phase` is a guess at how far L_n turns over half the panel, and only affects the cost.
pub fn decide(
    coefficients: &[IBig],
    panel: Panel,
    start: &RBig,
    phase: usize,
    context: &Context,
) -> Checked<Finding> {
    let degree = 2 * coefficients.len() - 2;
    let [left, right] = [panel.left, panel.right]
        .map(|end| RBig::try_from(end).expect("finite").max(start.clone()));
    let (centre, radius) = ((&right + &left) / RBig::from(2), (right - left) / RBig::from(2));
    let mut suspect = centre.clone();
    for accuracy in ACCURACIES {
        // The series may grow by e^(2·phase) across the panel.
        let (order, bits) = (order(phase, accuracy).min(degree + 1), accuracy + 3 * phase + 24);
        if accuracy > ACCURACIES[0] && degree * order * bits / 64 > MODEL_WORK {
            break;
        }
        let Model { polynomial: mut bound, error } =
            Model::new(coefficients, panel, [&centre, &radius], order, bits, context)?;
        bound[0] -= &error;
        let y = match on_interval(&bound, &RBig::NEG_ONE, &RBig::ONE, context)? {
            Finding::Positive => return Ok(Finding::Positive),
            Finding::NotPositiveAt(y) | Finding::UnresolvedNear(y) => y,
        };
        suspect = &centre + &radius * &y;
        bound[0] += error * 2;
        if sign_at(&bound, &y).is_le() || vanishes_or_worse(coefficients, &suspect, context)? {
            return Ok(Finding::NotPositiveAt(suspect));
        }
    }
    Ok(Finding::UnresolvedNear(suspect))
}

/// The least m with phase^m/m! below about 2^−accuracy·e^−phase.
fn order(phase: usize, accuracy: usize) -> usize {
    let mut term = IBig::ONE << (accuracy + 3 * phase / 2);
    let negligible = |&m: &usize| {
        term = &term * phase / m;
        term.is_zero()
    };
    (1..).find(negligible).expect("the terms tend to zero")
}

/// True only if the series is at most zero at `t`; false also if its value is too long to find.
fn vanishes_or_worse(coefficients: &[IBig], t: &RBig, context: &Context) -> Checked<bool> {
    if 2 * coefficients.len() * (height(t) + 16) > EXACT_VALUE_BITS {
        return Ok(false);
    }
    let (mut sum, square) = (coefficients[0].clone(), t.denominator().sqr());
    for (j, (coefficient, (_, value))) in
        coefficients.iter().zip(even_values(t)).enumerate().skip(1)
    {
        context.checkpoint()?;
        sum = sum * (&square * scale_step(j)) + coefficient * value;
    }
    Ok(sum <= IBig::ZERO)
}

impl Model {
    /// The model with `order` terms for t = centre + radius·y, which must stay on the panel.
    /// The largest term of the series is scaled to `bits` bits.
    pub fn new(
        coefficients: &[IBig],
        panel: Panel,
        [centre, radius]: [&RBig; 2],
        order: usize,
        bits: usize,
        context: &Context,
    ) -> Checked<Model> {
        let degree = 2 * coefficients.len() - 2;
        let sizes = envelope(&[panel], degree + 3).into_flattened();
        let terms = coefficients.iter().zip(sizes.iter().step_by(2)).filter(|(c, _)| !c.is_zero());
        let scale = terms.map(|(c, e)| size(c) as i64 + e).max().unwrap_or(0) - bits as i64;
        let (first, second) = (centre.denominator(), radius.denominator());
        let q = IBig::from(first * second / first.gcd(second));
        let [centre, radius] = [centre, radius].map(|x| (x * (&q * 2_u8)).into_parts().0);

        // With b_k = max(k, 1)·d_k, the recurrence needs one division:
        //     max(k, 1)·d_k = c_k + (2k + 1/2 − t)·d_(k+1) − (k + 1/2)·d_(k+2).
        // Each d_k is held times 2^(sizes[k] − scale), so every error has weight 1.
        let (mut next, mut after) = (vec![IBig::ZERO; order], vec![IBig::ZERO; order]);
        let mut error = IBig::ZERO;
        for k in (0..=degree).rev() {
            context.checkpoint()?;
            let steps = [0, sizes[k] - sizes[k + 1], sizes[k] - sizes[k + 2]];
            let least = steps.into_iter().fold(0, i64::min);
            let [own, near, far] = steps.map(|step| (step - least) as usize);
            let unit = &q << (own + 1);
            let alpha = (&q * (4 * k + 1) - &centre) << near;
            let (eta, beta) = (&radius << near, (&q * (2 * k + 1)) << far);
            let divisor = &unit * k.max(1);
            let mut carried = match sizes[k] - scale {
                _ if k % 2 == 1 => IBig::ZERO,
                up @ 0.. => &coefficients[k / 2] << up as usize,
                down => &coefficients[k / 2] >> down.unsigned_abs() as usize,
            } * -&unit;
            for (entry, above) in after.iter_mut().zip(&next) {
                *entry = (above * &alpha - &*entry * &beta - carried) / &divisor;
                carried = above * &eta;
            }
            // The dropped power, the rounding of c_k, and that of each division.
            error += carried.abs() / unit + (2 + order * k.max(1));
            std::mem::swap(&mut next, &mut after);
        }
        Ok(Model { polynomial: next, error })
    }
}
