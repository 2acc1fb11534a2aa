//! Decides the sign of a Laguerre series on a panel, in integers.
//!
//! It runs the recurrence of [`panel`](super::panel) in fixed point, and hands the resulting
//! polynomial, less its error, to [`positivity`](crate::polynomial::positivity).

use std::mem::{swap, take};

use dashu_int::ops::{Abs, Gcd};

use super::height;
use super::laguerre::{even_values, scale_step};
use super::panel::{Panel, envelope};
use crate::numbers::{IBig, RBig, size_bits};
use crate::polynomial::positivity::{Finding, on_interval, sign_at};
use crate::{Checked, Context};

/// The bits of accuracy that are aimed at, in turn.
const ACCURACIES: [usize; 5] = [80, 200, 500, 1250, 3125];
/// Operations on words that a second or later model may take.
const MODEL_WORK: usize = 1 << 30;
/// Bits in a value of the series that is worked out exactly.
const EXACT_VALUE_BITS: usize = 1 << 21;

/// A positive multiple of the series is within `error` of `polynomial`(y), for y in [−1, 1].
struct Model {
    polynomial: Vec<IBig>,
    error: IBig,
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

/// A bound on the bits of every c_k·L_k, from those of the L_k.
fn largest_term(coefficients: &[IBig], sizes: &[i64]) -> i64 {
    let terms = coefficients.iter().zip(sizes.iter().step_by(2)).filter(|(c, _)| !c.is_zero());
    terms.map(|(c, e)| size_bits(c) as i64 + e).max().unwrap_or(0)
}

impl Model {
    /// The model with `order` terms for t = centre + radius·y, which must stay on the panel.
    /// The largest term of the series is scaled to `bits` bits.
    fn new(
        coefficients: &[IBig],
        panel: Panel,
        [centre, radius]: [&RBig; 2],
        order: usize,
        bits: usize,
        context: &Context,
    ) -> Checked<Model> {
        let degree = 2 * coefficients.len() - 2;
        let sizes = envelope(&[panel], degree + 3).into_flattened();
        let scale = largest_term(coefficients, &sizes) - bits as i64;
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
            // High powers stay zero, and are skipped, until they outgrow the last place.
            let used = |terms: &[IBig]| terms.iter().rposition(|term| !term.is_zero());
            let live = used(&next).max(used(&after)).map_or(1, |last| last + 2);
            for (entry, above) in after.iter_mut().zip(&next).take(live) {
                *entry = (above * &alpha - take(entry) * &beta - carried) / &divisor;
                carried = above * &eta;
            }
            // The dropped power, the rounding of c_k, and that of each division.
            error += carried.abs() / unit + (2 + order * k.max(1));
            swap(&mut next, &mut after);
        }
        Ok(Model { polynomial: next, error })
    }
}

#[cfg(test)]
pub mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::numbers::UBig;

    /// Coefficients of very unequal sizes, and a panel on either side of the last zero.
    pub fn series_and_panel() -> impl Strategy<Value = (Vec<IBig>, Panel)> {
        let terms = prop::collection::vec((any::<i32>(), 0_usize..40), 2..40);
        (terms, 0_usize..20, 0.0..2.0, 0.5..12.0).prop_map(|(terms, decay, place, phase)| {
            let scaled = |(j, (c, shift))| IBig::from(c) << (shift + decay * (40 - j));
            let coefficients: Vec<IBig> = terms.into_iter().enumerate().map(scaled).collect();
            let degree = 2 * coefficients.len() - 2;
            let left = f64::powi(place, 5) * 4.0 * degree as f64;
            (coefficients, Panel::starting_at(left, degree, phase))
        })
    }

    /// The series at `t`, with its largest term on the panel scaled to `bits` bits.
    pub fn scaled_value(coefficients: &[IBig], panel: Panel, bits: i64, t: &RBig) -> RBig {
        let sizes = envelope(&[panel], 2 * coefficients.len()).into_flattened();
        let (mut sum, mut denominator) = (IBig::ZERO, UBig::ONE);
        for (j, (coefficient, (_, value))) in coefficients.iter().zip(even_values(t)).enumerate() {
            let step = if j == 0 { UBig::ONE } else { t.denominator().sqr() * scale_step(j) };
            (sum, denominator) = (sum * &step + coefficient * value, denominator * step);
        }
        let shift = bits - largest_term(coefficients, &sizes);
        RBig::from_parts(sum << shift.max(0) as usize, denominator << (-shift).max(0) as usize)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_error_bound_holds_at_any_order_and_precision(
            (coefficients, panel) in series_and_panel(),
            order in 1_usize..40,
            bits in 2_usize..100,
            y in -7_i8..=7,
        ) {
            let [left, right] = [panel.left, panel.right].map(|end| RBig::try_from(end).unwrap());
            let radius = (right - &left) / RBig::from(3);
            let (centre, y) = (left + &radius, RBig::from(y) / RBig::from(7));
            let context = Context::default();
            let model =
                Model::new(&coefficients, panel, [&centre, &radius], order, bits, &context).unwrap();
            let near = model.polynomial.iter().rev().fold(RBig::ZERO, |sum, term| sum * &y + term);
            let exact = scaled_value(&coefficients, panel, bits as i64, &(centre + radius * y));
            prop_assert!((near - exact).abs() <= model.error.into());
        }
    }
}
