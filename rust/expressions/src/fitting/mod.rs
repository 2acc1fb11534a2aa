//! Fits a formula's constants: Levenberg-Marquardt with variable projection.
//!
//! Parameters in which the formula is jointly linear are never damped, and are solved for exactly
//! at every trial point. They need no starting values, and the iteration is over the others only.

mod restarts;
mod rounding;
mod tape;
mod triangle;

use tape::Tape;
pub(crate) use triangle::Triangle;

use crate::tree::{Expr, Function, Operator};
pub use restarts::fit_with_restarts;
pub use rounding::rounded;

#[derive(Clone, Copy)]
pub struct Observations<'a> {
    pub columns: &'a [&'a [f64]],
    pub target: &'a [f64],
    /// What each residual is multiplied by: the reciprocal of its uncertainty.
    pub weights: &'a [f64],
}

#[derive(Clone, Copy)]
pub struct Effort {
    pub sweeps: usize,
    /// The relative gain in the loss that is not worth another step.
    pub tolerance: f64,
    /// The damping of the first step, relative to the curvature.
    pub damping: f64,
}

impl Effort {
    /// From a rough guess, to the last digit that matters.
    pub const FULL: Self = Self { sweeps: 200, tolerance: 1e-9, damping: 1.0 };

    /// For values that start near their best, so that the first step can be bold.
    pub const fn nearby(sweeps: usize, tolerance: f64) -> Self {
        Self { sweeps, tolerance, damping: 1e-4 }
    }
}

#[derive(Clone)]
pub struct Fit {
    pub values: Vec<f64>,
    /// The sum of the squared weighted residuals.
    pub loss: f64,
    /// The passes over the rows that the fit took.
    pub sweeps: usize,
    /// The factor of the Jacobian, whose columns are ordered by `places`.
    factor: Triangle,
    places: Vec<usize>,
}

impl Fit {
    fn by_parameter(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        self.places.iter().map(|place| value(*place)).collect()
    }

    fn regularised(&self) -> Triangle {
        let ridge: Vec<_> = (0..self.values.len()).map(|j| 1e-12 * self.factor.norm(j)).collect();
        let mut factor = self.factor.clone();
        factor.damp(&ridge);
        factor
    }

    /// Each parameter's standard error, if the weighted residuals have unit variance.
    /// It is huge for a parameter that the rows do not determine.
    pub fn unit_errors(&self) -> Vec<f64> {
        let variances = self.regularised().variances();
        self.by_parameter(|place| variances[place].sqrt())
    }

    /// How far the residuals move with each parameter, when the others stay.
    pub fn sensitivities(&self) -> Vec<f64> {
        self.by_parameter(|place| self.factor.norm(place))
    }

    /// The information, in nats, that narrows the values down from a prior in which each is known
    /// to the fraction `prior`. `scatter` is the standard deviation of a weighted residual.
    pub(crate) fn information(&self, scatter: f64, prior: f64) -> f64 {
        let mut ridge = vec![0.0; self.values.len()];
        for (value, place) in self.values.iter().zip(&self.places) {
            ridge[*place] = (scatter / (prior * value.abs())).clamp(1e-140, 1e140);
        }
        let mut factor = self.factor.clone();
        factor.damp(&ridge);
        let gain =
            |(place, ridge): (usize, &f64)| (factor.at(place, place).abs() / ridge).ln().max(0.0);
        ridge.iter().enumerate().map(gain).sum()
    }

    /// The best values to first order, when one parameter is held at `value`.
    pub(crate) fn given(&self, parameter: usize, value: f64) -> Vec<f64> {
        let (factor, held) = (self.regularised(), self.places[parameter]);
        let mut covariance = vec![0.0; self.values.len()];
        covariance[held] = 1.0;
        factor.substitute_forward(&mut covariance);
        factor.substitute_back(&mut covariance);
        let shift = (value - self.values[parameter]) / covariance[held];
        self.values
            .iter()
            .zip(&self.places)
            .map(|(v, place)| v + shift * covariance[*place])
            .collect()
    }
}

/// The degree of `tree` in the marked parameters, where 2 stands for anything not linear.
fn degree(tree: &Expr, marked: &[bool]) -> u8 {
    match tree {
        Expr::Parameter(index) => marked[*index].into(),
        Expr::Number(_) | Expr::Variable(_) => 0,
        Expr::Unary(Function::Neg, a) => degree(a, marked),
        Expr::Unary(_, a) => 2 * degree(a, marked).min(1),
        Expr::Binary(operator, a, b) => match (operator, degree(a, marked), degree(b, marked)) {
            (Operator::Add | Operator::Sub, a, b) => a.max(b),
            (Operator::Mul, a, b) => (a + b).min(2),
            (Operator::Div, a, 0) => a,
            (_, a, b) => 2 * (a + b).min(1),
        },
    }
}

/// A maximal set of parameters in which `tree` is jointly linear.
fn linear_parameters(tree: &Expr, count: usize) -> Vec<bool> {
    let mut marked = vec![false; count];
    for index in 0..count {
        marked[index] = true;
        marked[index] = degree(tree, &marked) <= 1;
    }
    marked
}

/// The formula's values, and for each parameter the derivatives times `weights`.
pub fn jacobian(
    tree: &Expr,
    values: &[f64],
    columns: &[&[f64]],
    weights: &[f64],
) -> (Vec<f64>, Vec<Vec<f64>>) {
    let mut tape = Tape::new(tree, values.len(), columns, weights.len());
    let stride = tape.stride;
    let (mut results, mut derivatives) = (Vec::new(), vec![Vec::new(); values.len()]);
    tape.sweep(values, weights, |_, result, block| {
        results.extend_from_slice(result);
        for (derivative, column) in derivatives.iter_mut().zip(block.chunks(stride)) {
            derivative.extend_from_slice(&column[..result.len()]);
        }
    });
    (results, derivatives)
}

/// A formula on its rows, with the linear parameters placed first.
struct Problem<'a> {
    tape: Tape<'a>,
    data: Observations<'a>,
    places: Vec<usize>,
    linear: usize,
    sweeps: usize,
}

/// Values, with the factor of the Jacobian and the residual there.
struct Point {
    values: Vec<f64>,
    factor: Triangle,
    loss: f64,
}

impl<'a> Problem<'a> {
    fn new(tree: &Expr, count: usize, data: Observations<'a>) -> Self {
        let is_linear = linear_parameters(tree, count);
        let mut order: Vec<_> = (0..count).collect();
        order.sort_by_key(|index| !is_linear[*index]);
        let mut places = vec![0; count];
        for (place, index) in order.into_iter().enumerate() {
            places[index] = place;
        }
        let ordered = tree.map_leaves(&|leaf| match leaf {
            Expr::Parameter(index) => Expr::Parameter(places[*index]),
            other => other.clone(),
        });
        let tape = Tape::new(&ordered, count, data.columns, data.target.len());
        let linear = is_linear.iter().filter(|linear| **linear).count();
        Self { tape, data, places, linear, sweeps: 0 }
    }

    /// Solves for the linear parameters. Also says whether they moved so far that the derivatives
    /// by the others, and the rounding of the residual, are stale.
    fn project(&mut self, mut values: Vec<f64>) -> Option<(Point, bool)> {
        let (count, stride, data) = (values.len(), self.tape.stride, self.data);
        let mut factor = Triangle::new(count + 1);
        self.sweeps += 1;
        self.tape.sweep(&values, data.weights, |first, results, block| {
            let observed = data.target[first..].iter().zip(&data.weights[first..]);
            for ((residual, result), (target, weight)) in
                block[count * stride..].iter_mut().zip(results).zip(observed)
            {
                *residual = (target - result) * weight;
            }
            factor.absorb(block, stride, results.len());
        });
        if !factor.is_finite() {
            return None;
        }
        let shifts = factor.solve(&vec![0.0; self.linear]);
        factor.subtract(&shifts);
        let mut stale = false;
        for (value, shift) in values.iter_mut().zip(shifts) {
            stale |= shift.abs() > 0.5 * value.abs();
            *value += shift;
        }
        let loss = factor.loss();
        loss.is_finite().then_some((Point { values, factor, loss }, stale))
    }

    /// The projected point, if its loss is below `bound`.
    fn point(&mut self, values: Vec<f64>, bound: f64) -> Option<Point> {
        let (mut point, mut stale) =
            self.project(values).filter(|(point, _)| point.loss < bound)?;
        // A start may be wrong by more digits than one pass can mend.
        for _ in 0..if bound.is_finite() { 1 } else { 8 } {
            if stale {
                (point, stale) = self.project(point.values)?;
            }
        }
        (point.loss < bound).then_some(point)
    }

    fn minimise(&mut self, start: &[f64], effort: Effort) -> Option<Fit> {
        let count = start.len();
        let mut values = vec![0.0; count];
        for (value, place) in start.iter().zip(&self.places) {
            values[*place] = *value;
        }
        self.sweeps = 0;
        let mut best = self.point(values, f64::INFINITY)?;
        let (mut damping, mut growth) = (effort.damping, 4.0);
        let mut scales = vec![0f64; count];
        while self.sweeps < effort.sweeps && self.linear < count && damping < 1e8 {
            let reachable: f64 =
                (self.linear..count).map(|row| best.factor.at(row, count).powi(2)).sum();
            if reachable <= effort.tolerance * best.loss {
                break;
            }
            // The scale of a parameter is its effect once the linear ones have answered.
            for (column, scale) in scales.iter_mut().enumerate().skip(self.linear) {
                let effect: f64 =
                    (self.linear..=column).map(|row| best.factor.at(row, column).powi(2)).sum();
                *scale = (0.5 * *scale).max(effect.sqrt()).max(1e-7 * best.factor.norm(column));
            }
            let ridge: Vec<_> = scales.iter().map(|scale| scale * damping.sqrt()).collect();
            let step = best.factor.solve(&ridge);
            if step.iter().zip(&best.values).all(|(step, value)| step.abs() <= 1e-14 * value.abs())
            {
                break;
            }
            let trial = best.values.iter().zip(&step).map(|(value, step)| value + step).collect();
            if let Some(better) = self.point(trial, best.loss) {
                let settled =
                    best.loss - better.loss <= effort.tolerance * best.loss && damping < 1e-5;
                (best, damping, growth) = (better, (damping / 10.0).max(1e-18), 4.0);
                if settled {
                    break;
                }
            } else {
                damping = (damping * growth).max(1e-10);
                growth *= 3.0;
            }
        }
        let values = self.places.iter().map(|place| best.values[*place]).collect();
        Some(Fit {
            values,
            loss: best.loss,
            sweeps: self.sweeps,
            factor: best.factor,
            places: self.places.clone(),
        })
    }
}

/// The least squares fit nearest to `start`, or `None` if the formula is not finite there.
pub fn fit(tree: &Expr, start: &[f64], data: Observations, effort: Effort) -> Option<Fit> {
    Problem::new(tree, start.len(), data).minimise(start, effort)
}
