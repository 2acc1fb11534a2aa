//! The softened objective of each problem, and its gradient.

use std::sync::Arc;

use mathstation_verifiers::vectors::vectorized;
use pulp::Arch;
use realfft::num_complex::Complex64;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use super::lanes::{decay, dot, largest, sum};
use super::quasi_newton::minimise;

/// What is minimised. With c the autoconvolution of n heights of sum S:
#[derive(Clone, Copy, PartialEq)]
pub enum Problem {
    /// The largest overlap of heights in [0, 1] with their complement. Their mean is drawn to 1/2
    /// by a penalty.
    Overlap,
    /// 2n·max c / S².
    Peak,
    /// 1/Q, which is 3·S²·max c / (2·Σ c_k² + Σ c_k·c_(k+1)).
    Flat,
}

impl Problem {
    /// A height and its derivative. Every coordinate gives a height in range.
    #[inline(always)]
    fn height(self, u: f64) -> (f64, f64) {
        if self == Problem::Overlap {
            let damping = 1.0 / (1.0 + u * u);
            (0.5 + u * damping, (1.0 - u * u) * damping * damping)
        } else {
            (u * u, 2.0 * u)
        }
    }

    fn coordinate(self, height: f64) -> f64 {
        if self == Problem::Overlap {
            (height - 0.5) / (0.5 + (height * (1.0 - height)).max(0.0).sqrt())
        } else {
            height.sqrt()
        }
    }
}

/// One problem at one number of steps.
pub struct Landscape {
    problem: Problem,
    steps: usize,
    fourier: Fourier,
    /// The spectrum of the function that is 1 on every step.
    support: Vec<Complex64>,
    spectrum: Vec<Complex64>,
    product: Vec<Complex64>,
    curve: Vec<f64>,
    weights: Vec<f64>,
}

impl Landscape {
    pub fn new(problem: Problem, steps: usize) -> Landscape {
        // Room for every shift, in the shortest length that transforms quickly.
        let length = [4, 5, 6, 7]
            .map(|odd| odd * (2 * steps).div_ceil(odd).next_power_of_two().max(2))
            .into_iter()
            .fold(usize::MAX, usize::min);
        let mut fourier = Fourier::new(length);
        let blank = fourier.forward.make_output_vec();
        let (mut support, mut curve) = (blank.clone(), vec![0.0; length]);
        curve[..steps].fill(1.0);
        fourier.forward(&mut curve, &mut support);
        let (spectrum, product, weights) = (blank.clone(), blank, curve.clone());
        Landscape { problem, steps, fourier, support, spectrum, product, curve, weights }
    }

    pub fn steps(&self) -> usize {
        self.steps
    }

    /// Descends from `heights` on the maximum softened to ln Σ e^(sharpness·y) / sharpness.
    ///
    /// Returns the new heights and their softened value.
    pub fn descend(
        &mut self,
        heights: &[f64],
        sharpness: f64,
        evaluations: usize,
        memory: usize,
    ) -> (Vec<f64>, f64) {
        let problem = self.problem;
        let mut point = heights.iter().map(|&height| problem.coordinate(height)).collect();
        let value = minimise(&mut point, evaluations, memory, |point, gradient| {
            self.softened(point, sharpness, gradient)
        });
        (point.into_iter().map(|u| problem.height(u).0).collect(), value)
    }

    /// The softened objective at `point`, whose coordinates stand for heights, and its gradient.
    fn softened(&mut self, point: &[f64], sharpness: f64, gradient: &mut [f64]) -> f64 {
        vectorized(
            Arch::new(),
            #[inline(always)]
            || {
                let (problem, steps) = (self.problem, self.steps);
                for (height, &u) in self.curve.iter_mut().zip(point) {
                    *height = problem.height(u).0;
                }
                self.curve[steps..].fill(0.0);
                self.fourier.forward(&mut self.curve, &mut self.spectrum);
                let mass = self.spectrum[0].re;
                let (value, by_mass) = match problem {
                    Problem::Overlap => self.overlap(mass, sharpness),
                    Problem::Peak | Problem::Flat => self.autoconvolution(mass, sharpness),
                };
                self.fourier.backward(&mut self.product, &mut self.curve);
                for ((slope, by_curve), &u) in gradient.iter_mut().zip(&self.curve).zip(point) {
                    *slope = (by_curve + by_mass) * problem.height(u).1;
                }
                value
            },
        )
    }

    /// Returns the value and its derivative by the mass. Leaves in `product` the spectrum of the
    /// rest of its gradient by the heights.
    #[inline(always)]
    fn overlap(&mut self, mass: f64, sharpness: f64) -> (f64, f64) {
        let steps = self.steps as f64;
        let scale = 2.0 / (steps * self.curve.len() as f64);
        for ((product, f), one) in self.product.iter_mut().zip(&self.spectrum).zip(&self.support) {
            *product = f.conj() * (one - f) * scale;
        }
        self.fourier.backward(&mut self.product, &mut self.curve);
        let (value, total) = soft_maximum(&self.curve, 1.0, sharpness, &mut self.weights);
        self.fourier.forward(&mut self.weights, &mut self.product);
        let scale = scale / total;
        for ((w, f), one) in self.product.iter_mut().zip(&self.spectrum).zip(&self.support) {
            *w = (w.conj() * (one - f) - *w * f) * scale;
        }
        let excess = mass / steps - 0.5;
        let stiffness = 0.1 * sharpness;
        (value + stiffness * excess * excess, 2.0 * stiffness * excess / steps)
    }

    /// As `overlap`.
    #[inline(always)]
    fn autoconvolution(&mut self, mass: f64, sharpness: f64) -> (f64, f64) {
        let length = self.curve.len();
        // The curve is c / S², which sums to 1.
        let scale = 1.0 / (mass * mass * length as f64);
        for (product, f) in self.product.iter_mut().zip(&self.spectrum) {
            *product = f * f * scale;
        }
        self.fourier.backward(&mut self.product, &mut self.curve);
        let (curve, weights) = (&self.curve[..], &mut self.weights[..]);
        let flat = self.problem == Problem::Flat;
        let stretch = if flat {
            3.0 / (2.0 * dot(curve, curve) + dot(&curve[..length - 1], &curve[1..]))
        } else {
            2.0 * self.steps as f64
        };
        let (value, total) = soft_maximum(curve, stretch, sharpness, weights);
        let mean = stretch * dot(weights, curve) / total;
        if flat {
            let factor = mean * total / 3.0;
            weights[0] -= factor * (4.0 * curve[0] + curve[1]);
            for (((weight, before), y), after) in
                weights[1..].iter_mut().zip(curve).zip(&curve[1..]).zip(&curve[2..])
            {
                *weight -= factor * (before + 4.0 * y + after);
            }
        }
        self.fourier.forward(&mut self.weights, &mut self.product);
        let scale = 2.0 * scale * stretch / total;
        for (w, f) in self.product.iter_mut().zip(&self.spectrum) {
            *w = *w * f.conj() * scale;
        }
        (value, if flat { 2.0 } else { -2.0 } * mean / mass)
    }
}

/// The soft maximum of `stretch`·`curve`, and the sum of the `weights`, which are proportional
/// to its gradient.
#[inline(always)]
fn soft_maximum(curve: &[f64], stretch: f64, sharpness: f64, weights: &mut [f64]) -> (f64, f64) {
    let (top, rate) = (largest(curve), sharpness * stretch);
    for (weight, y) in weights.iter_mut().zip(curve) {
        *weight = decay(rate * (y - top));
    }
    let total = sum(weights);
    (stretch * top + total.ln() / sharpness, total)
}

/// Real transforms of one length, without scaling. Each overwrites its input.
struct Fourier {
    forward: Arc<dyn RealToComplex<f64>>,
    backward: Arc<dyn ComplexToReal<f64>>,
    scratch: Vec<Complex64>,
}

impl Fourier {
    fn new(length: usize) -> Fourier {
        let mut planner = RealFftPlanner::new();
        let (forward, backward) =
            (planner.plan_fft_forward(length), planner.plan_fft_inverse(length));
        let room = forward.get_scratch_len().max(backward.get_scratch_len());
        Fourier { forward, backward, scratch: vec![Complex64::default(); room] }
    }

    fn forward(&mut self, values: &mut [f64], spectrum: &mut [Complex64]) {
        self.forward
            .process_with_scratch(values, spectrum, &mut self.scratch)
            .expect("the buffers have the planned lengths");
    }

    fn backward(&mut self, spectrum: &mut [Complex64], values: &mut [f64]) {
        // These are real already, unless a wild trial step has made them NaN.
        spectrum[0].im = 0.0;
        spectrum[values.len() / 2].im = 0.0;
        self.backward
            .process_with_scratch(spectrum, values, &mut self.scratch)
            .expect("the buffers have the planned lengths");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gradients_match_differences() {
        let point: Vec<f64> = (0..37).map(|i| f64::from(i * i).sin()).collect();
        for problem in [Problem::Overlap, Problem::Peak, Problem::Flat] {
            let mut landscape = Landscape::new(problem, point.len());
            let (mut gradient, mut unused) = (point.clone(), point.clone());
            landscape.softened(&point, 30.0, &mut gradient);
            for (index, slope) in gradient.iter().enumerate() {
                let [above, below] = [1e-5, -1e-5].map(|shift| {
                    let mut moved = point.clone();
                    moved[index] += shift;
                    landscape.softened(&moved, 30.0, &mut unused)
                });
                assert!(((above - below) / 2e-5 - slope).abs() < 1e-6);
            }
        }
    }
}
