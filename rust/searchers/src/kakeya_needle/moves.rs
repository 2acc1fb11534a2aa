//! Random changes to a shape.
//!
//! Good shapes are nested saw teeth: most steps from a corner to the next are near −1/2, and a few
//! are jumps that begin a new branch. So the moves edit the list of steps.

use std::ops::Range;

use rand::Rng;
use rand::rngs::SmallRng;

use super::dot;

/// A variation on `parent`, which may borrow from `donor`. Both have three corners or more.
pub fn vary(parent: &[f32], donor: &[f32], rng: &mut SmallRng) -> Vec<f32> {
    let mut steps = steps_of(parent);
    let count = steps.len();
    let span = random_span(count, rng);
    let last = count - span.len();
    // The shares follow how often each move improves a bank.
    match rng.random_range(0..16) {
        0..4 => move_triangle(&mut steps, rng),
        4..6 => (0..2).for_each(|_| move_triangle(&mut steps, rng)),
        6..8 => move_jump(&mut steps, rng),
        8 => steps[span].reverse(),
        9 => {
            let turn = rng.random_range(0..span.len());
            steps[span].rotate_left(turn);
        }
        10 => {
            let distance = 0.5 * (span.len() as f32).sqrt() * normal(rng);
            shift(&mut steps, span, distance);
        }
        11 => span.take(12).for_each(|at| shift(&mut steps, at..at + 1, 0.5 * normal(rng))),
        12 => graft(&mut steps, span.clone(), donor, span.start, rng),
        13..15 => graft(&mut steps, span.clone(), donor, near(span.start, 3, last, rng), rng),
        _ => graft(&mut steps, span, donor, rng.random_range(0..=last), rng),
    }
    let mut corner = 0.0;
    let later = steps.iter().map(|step| {
        corner += step;
        corner
    });
    std::iter::once(0.0).chain(later).collect()
}

/// Moves the triangles that these steps lead to.
fn shift(steps: &mut [f32], span: Range<usize>, distance: f32) {
    steps[span.start] += distance;
    if let Some(step) = steps.get_mut(span.end) {
        *step -= distance;
    }
}

/// Hands a triangle or two from one branch to the next.
fn move_jump(steps: &mut Vec<f32>, rng: &mut SmallRng) {
    let count = steps.len();
    let from = largest(steps, (0..3).map(|_| rng.random_range(0..count)));
    let to = near(from, 2, count - 1, rng);
    let step = steps.remove(from);
    steps.insert(if to == from { (to + 1) % count } else { to }, step);
}

/// Replaces a span by the donor's steps from `from` on. The largest jump takes up the difference.
fn graft(steps: &mut [f32], span: Range<usize>, donor: &[f32], from: usize, rng: &mut SmallRng) {
    // Reversed steps are the mirror image. Mostly take the image that is more like this shape.
    let mut given = steps_of(donor);
    let forwards = dot(&given, steps);
    given.reverse();
    if (dot(&given, steps) < forwards) != rng.random_bool(0.3) {
        given.reverse();
    }
    let given = &given[from..from + span.len()];
    let excess = given.iter().sum::<f32>() - steps[span.clone()].iter().sum::<f32>();
    steps[span.clone()].copy_from_slice(given);
    if span.start > 0 && span.end < steps.len() {
        steps[largest(steps, span.start - 1..=span.end)] -= excess;
    }
}

fn largest(steps: &[f32], places: impl Iterator<Item = usize>) -> usize {
    places.max_by(|&a, &b| steps[a].total_cmp(&steps[b])).unwrap_or(0)
}

fn near(place: usize, reach: usize, last: usize, rng: &mut SmallRng) -> usize {
    (place + rng.random_range(0..=2 * reach)).saturating_sub(reach).min(last)
}

fn steps_of(corners: &[f32]) -> Vec<f32> {
    corners.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// The length is log-uniform. The ends of the list are as likely to be covered as its middle.
fn random_span(count: usize, rng: &mut SmallRng) -> Range<usize> {
    let length = ((2.0 * (count as f32 / 2.0).powf(rng.random())) as usize).min(count);
    let start = rng.random_range(0..count).saturating_sub(length / 2).min(count - length);
    start..start + length
}

/// A place in a list, often one of its ends: the outer branches are the least settled.
fn random_place(count: usize, rng: &mut SmallRng) -> usize {
    match rng.random_range(0..12) {
        0 => 0,
        1 => count - 1,
        _ => rng.random_range(0..count),
    }
}

/// Distant branches cross at about this height, and still should when one is renumbered.
const CROSSING: f32 = 0.25;

/// Takes a triangle from one branch and gives one to another.
fn move_triangle(steps: &mut Vec<f32>, rng: &mut SmallRng) {
    let at = random_place(steps.len() + 1, rng);
    let removed = steps.remove(at.min(steps.len() - 1));
    if 0 < at && at <= steps.len() {
        steps[at - 1] += removed + CROSSING;
    }
    let at = random_place(steps.len() + 1, rng);
    steps.insert(at, -2.0 * CROSSING + 0.3 * normal(rng));
}

/// Close enough to a standard normal variable.
fn normal(rng: &mut SmallRng) -> f32 {
    2.0 * (rng.random::<f32>() + rng.random::<f32>() + rng.random::<f32>()) - 3.0
}
