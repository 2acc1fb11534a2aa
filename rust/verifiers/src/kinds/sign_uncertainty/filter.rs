//! Clears panels in double precision, under a proved error bound. It never refuses a witness:
//! what it cannot clear goes to [`model`](super::model).
//!
//! It runs the recurrence of [`panel`](super::panel) on B_k = b_k·2^(e_k − s), where |L_k| ≤ 2^e_k
//! and 2^s is the largest term of the series. So every δ_k counts with weight 1, and nothing
//! leaves the range of a float. Each lane of a vector holds one panel. Only sums, products and
//! quotients are used, unfused, so every machine gets the same result.

use std::array::from_fn;

use pulp::{Arch, Simd, WithSimd};

use super::panel::{Panel, envelope, power_of_two};
use crate::numbers::{IBig, size_bits};

pub const LANES: usize = 8;
/// Powers of y that are kept.
const ORDER: usize = 32;
/// The relative error of one operation.
const UNIT: f64 = f64::EPSILON / 2.0;
/// Terms of the series below 2 to this power are left out.
const NEGLIGIBLE: i64 = -200;
/// Covers the terms left out and every underflow.
const ABSOLUTE_ERROR: f64 = 1e-50;
/// Neighbouring e_k may differ by this much, so that two steps stay in range.
const LARGEST_STEP: u64 = 400;
const MOST_SPLITS: usize = 200;

type Lanes = [f64; LANES];

/// A series of even-index Laguerre polynomials, in floats.
pub struct Filter {
    /// c_2j is within 2 `UNIT`, relatively, of a mantissa in [−1, 1] times 2 to an exponent.
    terms: Vec<(f64, i64)>,
    arch: Arch,
}

/// The series is within `error` of `polynomial`(y) on a panel, after scaling by a power of two.
struct Approximation {
    polynomial: [f64; ORDER],
    error: f64,
}

impl Filter {
    pub fn new(coefficients: &[IBig]) -> Filter {
        let term = |coefficient: &IBig| {
            let top =
                i64::try_from((coefficient << 62) >> size_bits(coefficient)).expect("62 bits");
            let exponent =
                if top == 0 { i64::from(i32::MIN) } else { size_bits(coefficient) as i64 };
            (top as f64 * power_of_two(-62), exponent)
        };
        Filter { terms: coefficients.iter().map(term).collect(), arch: Arch::new() }
    }

    /// Those of the panels on which the series is not proved positive.
    pub fn uncleared(&self, panels: &[Panel]) -> Vec<Panel> {
        let mut uncleared = Vec::new();
        for batch in panels.chunks(LANES) {
            let panels = from_fn(|lane| batch[lane % batch.len()]);
            let approximations = self.arch.dispatch(Clenshaw { terms: &self.terms, panels });
            let results = batch.iter().zip(approximations);
            uncleared
                .extend(results.filter(|(_, near)| !near.is_positive()).map(|(panel, _)| panel));
        }
        uncleared
    }
}

struct Clenshaw<'a> {
    terms: &'a [(f64, i64)],
    panels: [Panel; LANES],
}

impl WithSimd for Clenshaw<'_> {
    type Output = [Approximation; LANES];

    /// Exponents are below 2^40 in size, so their sums cannot wrap.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let degree = 2 * self.terms.len() - 2;
        let sizes = envelope(&self.panels, degree + 3);
        let mut scale = [i64::from(i32::MIN); LANES];
        for (&(_, exponent), sizes) in self.terms.iter().zip(sizes.iter().step_by(2)) {
            for lane in 0..LANES {
                scale[lane] = scale[lane].max(exponent.wrapping_add(sizes[lane]));
            }
        }
        let (centre, radius) = (self.panels.map(Panel::centre), self.panels.map(Panel::radius));
        let [mut first, mut second] = [Row::ZERO; 2];
        let (mut next, mut after) = (&mut first, &mut second);
        let (mut error, mut largest_step) = ([0.0; LANES], [0; LANES]);
        for k in (0..=degree).rev() {
            let (mantissa, exponent) = if k % 2 == 0 { self.terms[k / 2] } else { (0.0, 0) };
            let (here, above, two_above) = (sizes[k], sizes[k + 1], sizes[k + 2]);
            let k = k as f64;
            let (reciprocal, damping) = (1.0 / (k + 1.0), (k + 0.5) / (k + 2.0));
            let [mut c, mut alpha, mut eta, mut beta] = [[0.0; LANES]; 4];
            for lane in 0..LANES {
                let step = here[lane].wrapping_sub(above[lane]);
                largest_step[lane] = largest_step[lane].max(step.unsigned_abs());
                let factor = reciprocal * power_of_two(step);
                alpha[lane] = (2.0 * k + 0.5 - centre[lane]) * factor;
                eta[lane] = radius[lane] * factor;
                beta[lane] = damping * power_of_two(here[lane].wrapping_sub(two_above[lane]));
                let shift = exponent.wrapping_add(here[lane]).wrapping_sub(scale[lane]).min(0);
                c[lane] = if shift < NEGLIGIBLE { 0.0 } else { mantissa * power_of_two(shift) };
                // A product has three roundings in its factor, its own, and two in the sums.
                let terms = c[lane].abs()
                    + (alpha[lane].abs() + eta[lane]) * next.norm[lane]
                    + beta[lane] * after.norm[lane];
                let dropped = eta[lane] * next.powers[ORDER - 1][lane].abs();
                error[lane] += 6.0 * UNIT * terms + dropped;
            }
            after.step(simd, next, [&c, &alpha, &eta, &beta]);
            std::mem::swap(&mut next, &mut after);
        }
        from_fn(|lane| Approximation {
            polynomial: from_fn(|power| next.powers[power][lane]),
            // The factor covers second-order terms and the rounding of the bound itself.
            error: match largest_step[lane] <= LARGEST_STEP {
                true => error[lane] * 1.001 + ABSOLUTE_ERROR,
                false => f64::INFINITY,
            },
        })
    }
}

/// One B_k for each panel, and the sum of the absolute values of its coefficients.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Row {
    powers: [Lanes; ORDER],
    norm: Lanes,
}

impl Row {
    const ZERO: Row = Row { powers: [[0.0; LANES]; ORDER], norm: [0.0; LANES] };

    /// Becomes c + (α − η·y)·`next` − β·`self`, without its highest power.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, next: &Row, [c, alpha, eta, beta]: [&Lanes; 4]) {
        // The library's own absolute value is not inlined.
        let unsigned = simd.splat_f64s(f64::from_bits(u64::MAX >> 1));
        for part in 0..S::as_simd_f64s(&self.norm).0.len() {
            let load = |lanes: &Lanes| S::as_simd_f64s(lanes).0[part];
            let (alpha, eta, beta) = (load(alpha), load(eta), load(beta));
            let mut norm = simd.splat_f64s(0.0);
            let mut carried = simd.sub_f64s(norm, load(c));
            for power in 0..ORDER {
                let (above, own) = (load(&next.powers[power]), load(&self.powers[power]));
                let sum = simd.sub_f64s(simd.mul_f64s(alpha, above), simd.mul_f64s(beta, own));
                let sum = simd.sub_f64s(sum, carried);
                carried = simd.mul_f64s(eta, above);
                norm = simd.add_f64s(norm, simd.and_f64s(sum, unsigned));
                S::as_mut_simd_f64s(&mut self.powers[power]).0[part] = sum;
            }
            S::as_mut_simd_f64s(&mut self.norm).0[part] = norm;
        }
    }
}

impl Approximation {
    /// Whether the polynomial is proved to exceed the error on [−1, 1].
    fn is_positive(&self) -> bool {
        // No Bernstein coefficient exceeds the norm. Forming them, or halving the interval, costs
        // at most `ORDER` + 1 roundings of that size. An overflow leaves no finite floor.
        let norm: f64 = self.polynomial.iter().map(|coefficient| coefficient.abs()).sum();
        let rounding = (ORDER + 2) as f64 * UNIT * norm;
        let floor = self.error + rounding;
        let mut pending = vec![(self.bernstein(1.0), floor), (self.bernstein(-1.0), floor)];
        let mut splits = 0;
        while let Some((mut right, floor)) = pending.pop() {
            if right.iter().all(|&coefficient| coefficient > floor) {
                continue;
            }
            splits += 1;
            if !(right[0] > floor && right[ORDER - 1] > floor && splits <= MOST_SPLITS) {
                return false;
            }
            let left = from_fn(|level| {
                let first = right[0];
                for i in 0..ORDER - 1 - level {
                    right[i] = (right[i] + right[i + 1]) * 0.5;
                }
                first
            });
            pending.extend([(left, floor + rounding), (right, floor + rounding)]);
        }
        true
    }

    /// The Bernstein coefficients between y = 0 and y = `end`, which is ±1.
    fn bernstein(&self, end: f64) -> [f64; ORDER] {
        let mut binomial = 1.0;
        let mut sums: [f64; ORDER] = from_fn(|j| {
            let term = self.polynomial[j] / binomial;
            // Exact: these are integers below 2^53.
            binomial = end * binomial * (ORDER - 1 - j) as f64 / (j + 1) as f64;
            term
        });
        from_fn(|level| {
            let first = sums[0];
            for i in 0..ORDER - 1 - level {
                sums[i] += sums[i + 1];
            }
            first
        })
    }
}

#[cfg(test)]
mod tests {
    use dashu_int::ops::Abs;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::model::tests::{scaled_value, series_and_panel};
    use super::*;
    use crate::numbers::RBig;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_error_bound_holds_with_and_without_vectors(
            (coefficients, panel) in series_and_panel(),
            eighths in 0_u8..=8,
        ) {
            let terms = &Filter::new(&coefficients).terms;
            let [[near, ..], [.., plain]] = [Arch::new(), Arch::Scalar]
                .map(|arch| arch.dispatch(Clenshaw { terms, panels: [panel; LANES] }));
            prop_assert_eq!((near.polynomial, near.error), (plain.polynomial, plain.error));

            let exact = |value: f64| RBig::try_from(value).unwrap();
            let width = exact(panel.right) - exact(panel.left);
            let t = exact(panel.left) + width * exact(f64::from(eighths) / 8.0);
            let y = (&t - exact(panel.centre())) / exact(panel.radius());
            prop_assert!(y.clone().abs() <= RBig::ONE);
            let value = near.polynomial.iter().rev().fold(RBig::ZERO, |sum, &a| sum * &y + exact(a));
            let gap = value - scaled_value(&coefficients, panel, 0, &t);
            prop_assert!(gap.abs() <= exact(near.error));
        }
    }

    #[test]
    fn the_least_value_must_exceed_the_error() {
        for place in [-1.0, -0.3, 0.0, 0.7, 1.0] {
            let mut polynomial = [0.0; ORDER];
            polynomial[..3].copy_from_slice(&[place * place + 1e-9, -2.0 * place, 1.0]);
            let passes = |error| Approximation { polynomial, error }.is_positive();
            assert!(passes(0.99e-9));
            assert!(!passes(1.0001e-9) && !passes(f64::INFINITY) && !passes(f64::NAN));
        }
    }
}
