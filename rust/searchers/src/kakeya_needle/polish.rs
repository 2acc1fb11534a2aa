//! Descent to a local minimum by L-BFGS, abandoned once the result cannot matter.

use std::collections::VecDeque;

use super::area::Area;
use super::{Shape, dot};

const MEMORY: usize = 8;
const MOST_STEPS: usize = 400;
/// Progress is judged over this many steps.
const WINDOW: usize = 3;
/// A descent is not expected to gain more than this many times its last window's progress.
const HOPE: f64 = 3.0;
/// n times the stiffness that ties a triangle to all but its neighbours, in the model Hessian.
const ANCHOR: f32 = 3.5;

pub struct Polisher {
    area: Area,
    /// The inverse pivots of the model Hessian.
    pivots: Vec<f32>,
}

struct Curvature {
    step: Vec<f32>,
    change: Vec<f32>,
    product: f32,
}

impl Polisher {
    pub fn new(n: usize) -> Self {
        let mut previous = 0.0;
        let anchor = ANCHOR / n as f32;
        let pivots = (0..n).map(|j| {
            let neighbours = f32::from(u8::from(j > 0) + u8::from(j + 1 < n));
            previous = 1.0 / (anchor + neighbours - previous);
            previous
        });
        Self { area: Area::new(n), pivots: pivots.collect() }
    }

    /// Descends until `WINDOW` steps gain under `tolerance`. Gives up if the area seems unable to
    /// get below `bar`, which may depend on where the descent has led.
    pub fn polish(
        &mut self,
        mut corners: Vec<f32>,
        tolerance: f64,
        bar: impl Fn(&[f32]) -> f64,
    ) -> Option<Shape> {
        let n = corners.len();
        let (mut gradient, mut next, mut next_gradient) =
            (vec![0.0; n], vec![0.0; n], vec![0.0; n]);
        centre(&mut corners);
        let mut area = self.area.measure(&corners, &mut gradient);
        let mut areas = vec![area];
        let mut memory = VecDeque::<Curvature>::new();
        for _ in 0..MOST_STEPS {
            let mut step = self.direction(&gradient, &memory);
            let reached = (0..6).find_map(|_| {
                next.copy_from_slice(&corners);
                add(&mut next, 1.0, &step);
                let reached = self.area.measure(&next, &mut next_gradient);
                if reached < area {
                    return Some(reached);
                }
                step.iter_mut().for_each(|entry| *entry *= 0.3);
                None
            });
            let Some(reached) = reached else { break };
            let mut change = next_gradient.clone();
            add(&mut change, -1.0, &gradient);
            let product = dot(&step, &change);
            if product > 0.0 {
                memory.truncate(MEMORY - 1);
                memory.push_front(Curvature { step, change, product });
            }
            std::mem::swap(&mut corners, &mut next);
            std::mem::swap(&mut gradient, &mut next_gradient);
            area = reached;
            areas.push(area);
            let Some(earlier) = areas.iter().rev().nth(WINDOW) else { continue };
            if earlier - area < tolerance {
                break;
            }
            if area - HOPE * (earlier - area) > bar(&corners) {
                return None;
            }
        }
        centre(&mut corners);
        area.is_finite().then_some(Shape { corners, area })
    }

    fn direction(&self, gradient: &[f32], memory: &VecDeque<Curvature>) -> Vec<f32> {
        let mut step: Vec<_> = gradient.iter().map(|slope| -slope).collect();
        let mut weights = [0.0; MEMORY];
        for (pair, weight) in memory.iter().zip(&mut weights) {
            *weight = dot(&pair.step, &step) / pair.product;
            add(&mut step, -*weight, &pair.change);
        }
        self.relax(&mut step);
        let scale = memory.front().map_or(1.0, |pair| {
            let mut relaxed = pair.change.clone();
            self.relax(&mut relaxed);
            pair.product / dot(&relaxed, &pair.change)
        });
        step.iter_mut().for_each(|entry| *entry *= scale);
        for (pair, weight) in memory.iter().zip(weights).rev() {
            let excess = weight - dot(&pair.change, &step) / pair.product;
            add(&mut step, excess, &pair.step);
        }
        step
    }

    /// Solves with the model Hessian: neighbours cross slowest, and so are coupled most strongly.
    fn relax(&self, forces: &mut [f32]) {
        let mut carried = 0.0;
        for (force, pivot) in forces.iter_mut().zip(&self.pivots) {
            carried = (*force + carried) * pivot;
            *force = carried;
        }
        carried = 0.0;
        for (force, pivot) in forces.iter_mut().zip(&self.pivots).rev() {
            carried = *force + carried * pivot;
            *force = carried;
        }
    }
}

fn centre(corners: &mut [f32]) {
    let mean = corners.iter().sum::<f32>() / corners.len() as f32;
    corners.iter_mut().for_each(|corner| *corner -= mean);
}

fn add(target: &mut [f32], factor: f32, source: &[f32]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target += factor * source);
}
