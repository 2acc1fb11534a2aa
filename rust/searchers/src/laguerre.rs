//! Evaluates the basis of the sign uncertainty finders.
//!
//! ψ_n is the Laguerre polynomial L_n with parameter −1/2, divided by √L_n(0). These span
//! thousands of orders of magnitude, so the vector (ψ_0, ψ_2, ψ_4, …) at each point is scaled to
//! unit length. That keeps the sign of every series.

use std::array::from_fn;

use mathstation_verifiers::vectors::vectorized;
use pulp::Arch;

const LANES: usize = 32;
/// A recurrence that has passed this is scaled back by as much.
const LARGE: f64 = 1e50;
/// Entries of a unit vector below this become 0, as their products would be subnormal and slow.
const NEGLIGIBLE: f64 = 1e-40;

type Lanes = [f64; LANES];

/// ψ_0, ψ_2, … up to a number of modes, for points below 10^25.
pub struct Basis {
    /// (a, b, c) with ψ_(n+1) = (a − b·t)·ψ_n − c·ψ_(n−1), in pairs.
    steps: Vec<[[f64; 3]; 2]>,
}

impl Basis {
    pub fn new(modes: usize) -> Basis {
        let step = |n: usize| {
            let n = n as f64;
            let scale = 1.0 / ((n + 1.0) * (n + 0.5)).sqrt();
            [(2.0 * n + 0.5) * scale, scale, (n * (n - 0.5)).sqrt() * scale]
        };
        Basis { steps: (0..modes).map(|mode| [step(2 * mode), step(2 * mode + 1)]).collect() }
    }

    /// The unit vector at each point, one after another.
    pub fn rows(&self, points: &[f64]) -> Vec<f64> {
        let modes = self.steps.len();
        let mut rows = vec![0.0; points.len() * modes];
        let mut history = Vec::with_capacity(modes);
        for (batch, rows) in points.chunks(LANES).zip(rows.chunks_mut((LANES * modes).max(1))) {
            history.clear();
            let lengths = self.sweep(batch, |_, values, shrink| history.push((*values, *shrink)));
            let mut scale = lengths.map(f64::recip);
            for (mode, (values, shrink)) in history.iter().enumerate().rev() {
                for lane in 0..batch.len() {
                    let entry = values[lane] * scale[lane];
                    rows[lane * modes + mode] = if entry.abs() < NEGLIGIBLE { 0.0 } else { entry };
                    scale[lane] *= shrink[lane];
                }
            }
        }
        rows
    }

    /// The product of each point's unit vector with `coefficients`, which has an entry per mode.
    pub fn values(&self, points: &[f64], coefficients: &[f64]) -> Vec<f64> {
        let mut results = Vec::with_capacity(points.len());
        for batch in points.chunks(LANES) {
            let mut sums = [0.0; LANES];
            let lengths = self.sweep(batch, |mode, values, shrink| {
                let coefficient = coefficients[mode];
                for lane in 0..LANES {
                    sums[lane] = sums[lane] * shrink[lane] + coefficient * values[lane];
                }
            });
            results.extend((0..batch.len()).map(|lane| sums[lane] / lengths[lane]));
        }
        results
    }

    /// Shows `visit` each mode's values, and the factor that brings earlier modes to their scale.
    /// Returns the lengths of the vectors, on the last scale.
    fn sweep(&self, batch: &[f64], mut visit: impl FnMut(usize, &Lanes, &Lanes)) -> Lanes {
        let t: Lanes = from_fn(|lane| batch[lane % batch.len()]);
        vectorized(
            Arch::new(),
            #[inline(always)]
            || {
                let (mut odd, mut even, mut squares) = ([0.0; LANES], [1.0; LANES], [0.0; LANES]);
                for (mode, [[a, b, c], [d, e, f]]) in self.steps.iter().enumerate() {
                    let (mut shrink, mut values) = ([1.0; LANES], [0.0; LANES]);
                    for lane in 0..LANES {
                        let factor = if f64::abs(even[lane]) > LARGE { 1.0 / LARGE } else { 1.0 };
                        let value = even[lane] * factor;
                        squares[lane] = squares[lane] * factor * factor + value * value;
                        odd[lane] = (a - b * t[lane]) * value - c * factor * odd[lane];
                        even[lane] = (d - e * t[lane]) * odd[lane] - f * value;
                        (shrink[lane], values[lane]) = (factor, value);
                    }
                    visit(mode, &values, &shrink);
                }
                squares.map(f64::sqrt)
            },
        )
    }
}
