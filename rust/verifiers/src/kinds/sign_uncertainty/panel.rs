//! Panels, the short intervals on which a Laguerre series is close to a polynomial of low
//! degree, and the size of each L_k on one.
//!
//! Write t = centre + radius·y on a panel. For *any* polynomials b_k(y), zero for k > n, put
//!
//! δ_k = b_k − c_k − (2k + 1/2 − t)/(k + 1)·b_(k+1) + (k + 1/2)/(k + 2)·b_(k+2).
//!
//! The recurrence of the L_k then gives Σ c_k·L_k(t) = b_0(y) − Σ δ_k(y)·L_k(t). Clenshaw's
//! algorithm solves δ_k = 0 from the top. Run with rounding, and with high powers of y dropped,
//! it leaves small δ_k. So b_0 is within Σ ‖δ_k‖·max |L_k| of the series, where ‖δ‖ sums the
//! absolute values of the coefficients. No error is ever fed back through the recurrence.

/// A little above log₂(e)/2.
const HALF_LOG2_E: f64 = 0.721_347_521;
/// Outweighs the roundings in one step of [`envelope`], which come to less than 2^-48.
const ROUND_UP: f64 = 1.0 + 1.0 / (1_u64 << 40) as f64;

/// An interval with 0 ≤ `left` ≤ `right`.
#[derive(Clone, Copy, Debug)]
pub struct Panel {
    pub left: f64,
    pub right: f64,
}

impl Panel {
    /// The panel from `left` over which L_degree turns, or grows, by about twice `phase`.
    pub fn starting_at(left: f64, degree: usize, phase: f64) -> Panel {
        let n = degree.max(1) as f64;
        let width = if left < 4.0 * n {
            2.0 * phase * (left / n).sqrt() + phase * phase / n
        } else {
            phase * left / n * (1.0 + (1.0 - 4.0 * n / left).sqrt())
        };
        // Short ends make short multipliers in exact arithmetic.
        let grid = power_of_two(binary_exponent(width) - 5);
        Panel { left, right: ((left + width) / grid).floor() * grid }
    }

    pub fn centre(self) -> f64 {
        (self.left + self.right) / 2.0
    }

    /// At least the distance from [`Panel::centre`] to either end.
    pub fn radius(self) -> f64 {
        (self.right - self.centre()).max(self.centre() - self.left).next_up()
    }
}

/// 2^`exponent`, for an exponent in −1022..=1023.
#[inline(always)]
pub fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits((exponent.wrapping_add(1023) as u64) << 52)
}

/// ⌊log₂ `value`⌋, for a positive, normal value.
#[inline(always)]
fn binary_exponent(value: f64) -> i64 {
    ((value.to_bits() >> 52) as i64).wrapping_sub(1023)
}

/// For k = 0..`count` and each panel, an e with |L_k| ≤ 2^e on the panel. The panels must end
/// below 2^200.
///
/// For t ≥ 0, Indritz's inequality for the Hermite functions reads |L_k(t)| ≤ √L_k(0)·e^(t/2),
/// and L_k(0) ≤ 1/√(3k + 1). For t ≥ 4k that is far too much. There the ratio ρ_k = −L_k/L_(k−1)
/// obeys k·ρ_k = t − 2k + 3/2 − (k − 3/2)/ρ_(k−1). By induction it increases with t, and is at
/// least (t − 3k)/k ≥ 1. So |L_k| is at most the product of the ratios at the right end.
#[inline(always)]
pub fn envelope<const N: usize>(panels: &[Panel; N], count: usize) -> Vec<[i64; N]> {
    let (left, right) = (panels.map(|panel| panel.left), panels.map(|panel| panel.right));
    let wave = right.map(|right| (right * HALF_LOG2_E).ceil() as i64);
    let (mut ratio, mut mantissa, mut exponent) = ([f64::INFINITY; N], [1.0; N], [1_i64; N]);
    let mut exponents = vec![[0; N]; count];
    for (k, row) in exponents.iter_mut().enumerate().skip(1) {
        let decay = i64::from((3 * k + 1).ilog2() / 4);
        let k = k as f64;
        let over_k = ROUND_UP / k;
        // No sum wraps: a step adds at most 200 to an exponent, and `wave` is not negative.
        for lane in 0..N {
            let next = (right[lane] - (2.0 * k - 1.5) - (k - 1.5) / ratio[lane]) * over_k;
            // The floor only matters once 4k has passed the left end, and the ratio is unused.
            ratio[lane] = if next > 1.0 { next } else { 1.0 };
            let product = mantissa[lane] * ratio[lane];
            let gained = binary_exponent(product);
            mantissa[lane] = product * power_of_two(gained.wrapping_neg());
            exponent[lane] = exponent[lane].wrapping_add(gained);
            let growing = 4.0 * k <= left[lane];
            row[lane] = if growing { exponent[lane] } else { wave[lane].wrapping_sub(decay) };
        }
    }
    exponents
}

#[cfg(test)]
mod tests {
    use super::super::laguerre::{even_values, scale_step};
    use super::*;
    use crate::numbers::{IBig, RBig, UBig};
    use dashu_int::ops::Abs;

    #[test]
    fn the_envelope_bounds_every_polynomial() {
        for left in [0.0, 0.01, 1.5, 4.0, 7.9, 60.0, 333.0, 480.0, 1e4, 1e30] {
            let panel = Panel::starting_at(left, 120, 4.0);
            let exponents = envelope(&[panel], 121);
            for t in [panel.left, panel.centre(), panel.right] {
                let t = RBig::try_from(t).unwrap();
                let mut scale = UBig::ONE;
                for (j, (_, value)) in even_values(&t).take(61).enumerate().skip(1) {
                    scale *= t.denominator().sqr() * scale_step(j);
                    let bound = IBig::from(&scale << (exponents[2 * j][0] + 8) as usize);
                    assert!(value.abs() << 8 <= bound, "L_{} at {t}", 2 * j);
                }
            }
        }
    }
}
