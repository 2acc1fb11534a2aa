//! Limited-memory BFGS with backtracking.

use std::collections::VecDeque;
use std::mem::swap;

use mathstation_verifiers::vectors::vectorized;
use pulp::Arch;

use super::lanes::dot;

const SUFFICIENT_DECREASE: f64 = 1e-4;
const BACKTRACKS: usize = 20;

/// A step and the change of gradient along it. They only shape the next direction, so single
/// precision serves, and halves the memory traffic that dominates an iteration.
struct Pair {
    step: Vec<f32>,
    change: Vec<f32>,
    curvature: f32,
    weight: f32,
}

/// Moves `point` downhill, until `evaluations` are spent or no step gains.
///
/// `function` returns its value at the first argument and writes its gradient to the second.
pub fn minimise(
    point: &mut Vec<f64>,
    evaluations: usize,
    memory: usize,
    mut function: impl FnMut(&[f64], &mut [f64]) -> f64,
) -> f64 {
    let (size, arch) = (point.len(), Arch::new());
    let (mut gradient, mut trial, mut trial_gradient) =
        (vec![0.0; size], vec![0.0; size], vec![0.0; size]);
    let mut value = function(point, &mut gradient);
    let mut direction = vec![0.0f32; size];
    let mut pairs = VecDeque::<Pair>::new();
    let mut scale = 1e-3 * (dot(point, point) / dot(&gradient, &gradient)).sqrt() as f32;
    let mut spent = 1;
    while spent < evaluations {
        let slope = vectorized(
            arch,
            #[inline(always)]
            || newton_direction(&gradient, &mut pairs, scale, &mut direction),
        );
        let mut length = 1.0;
        let mut accepted = false;
        for _ in 0..if slope > 0.0 { BACKTRACKS } else { 0 } {
            for ((trial, x), d) in trial.iter_mut().zip(&*point).zip(&direction) {
                *trial = x - length * f64::from(*d);
            }
            let gain = value - function(&trial, &mut trial_gradient);
            spent += 1;
            if gain > SUFFICIENT_DECREASE * length * slope {
                (value, accepted) = (value - gain, true);
                break;
            }
            let parabola = 0.5 * length * slope / (length * slope - gain);
            length *= if parabola > 0.1 { parabola.min(0.5) } else { 0.1 };
        }
        if !accepted {
            if pairs.is_empty() {
                break;
            }
            pairs.clear();
            continue;
        }
        let oldest = if pairs.len() == memory { pairs.pop_front() } else { None };
        let mut pair = oldest.unwrap_or_else(|| Pair {
            step: vec![0.0; size],
            change: vec![0.0; size],
            curvature: 0.0,
            weight: 0.0,
        });
        let squared = vectorized(
            arch,
            #[inline(always)]
            || {
                difference(&trial, point, &mut pair.step);
                difference(&trial_gradient, &gradient, &mut pair.change);
                pair.curvature = dot(&pair.step, &pair.change);
                dot(&pair.change, &pair.change)
            },
        );
        if pair.curvature > 0.0 && squared > 0.0 {
            scale = pair.curvature / squared;
            pairs.push_back(pair);
        } else {
            scale *= 2.0;
        }
        swap(point, &mut trial);
        swap(&mut gradient, &mut trial_gradient);
    }
    value
}

/// The two-loop recursion. Returns the slope of the function along `direction`, which is uphill.
#[inline(always)]
fn newton_direction(
    gradient: &[f64],
    pairs: &mut VecDeque<Pair>,
    scale: f32,
    direction: &mut [f32],
) -> f64 {
    let single: Vec<f32> = gradient.iter().map(|&g| narrow(g)).collect();
    direction.copy_from_slice(&single);
    for pair in pairs.iter_mut().rev() {
        pair.weight = dot(&pair.step, direction) / pair.curvature;
        add(direction, -pair.weight, &pair.change);
    }
    direction.iter_mut().for_each(|d| *d *= scale);
    for pair in pairs.iter() {
        let weight = pair.weight - dot(&pair.change, direction) / pair.curvature;
        add(direction, weight, &pair.step);
    }
    f64::from(dot(&single, direction))
}

#[inline(always)]
fn add(total: &mut [f32], factor: f32, term: &[f32]) {
    total.iter_mut().zip(term).for_each(|(total, term)| *total += factor * term);
}

#[inline(always)]
fn difference(new: &[f64], old: &[f64], result: &mut [f32]) {
    for ((result, new), old) in result.iter_mut().zip(new).zip(old) {
        *result = narrow(new - old);
    }
}

/// Tiny entries become 0, as their products would be subnormal and slow.
#[inline(always)]
fn narrow(x: f64) -> f32 {
    if x.abs() < 1e-16 { 0.0 } else { x as f32 }
}
