//! Places a layer so that it adds few points to a set.
//!
//! For odd p, a layer is {(t, y) : t² + f_i(t, y) is a square for each i}, where the f_i are affine
//! and (t, f_1, …, f_{n−1}) is a system of coordinates. It holds a line in every direction (1, a).
//! The f_i are redrawn in turn, each from the exact costs of all its alternatives.

use mathstation_verifiers::vectors::vectorized;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

use super::Space;

/// Additions for the costs of one function. Past this it varies along fewer axes.
const MOST_WORK: usize = 1 << 24;

struct Layer<'a> {
    space: Space,
    covered: &'a [bool],
    /// Whether t² + c is a square, at t·p + c.
    allowed: Vec<bool>,
    /// The point that has the coordinates (t, f_1, …, f_{n−1}).
    points: Vec<u32>,
    /// The functions up to this one have been drawn. The others restrict nothing yet.
    drawn: usize,
}

/// A layer for `covered`. A function that adds k points has the weight exp(−k / `temperature`).
///
/// With `oblique` false, f_i depends on t and y_i alone.
pub fn fit_layer(
    space: Space,
    covered: &[bool],
    oblique: bool,
    temperature: f64,
    sweeps: usize,
    seed: u64,
) -> Vec<bool> {
    let mut rng = SmallRng::seed_from_u64(seed);
    let (p, n) = (space.prime, space.dimension);
    let mut square = vec![false; p];
    (0..p).for_each(|root| square[root * root % p] = true);
    let allowed = (0..p * p).map(|index| square[((index / p).pow(2) + index) % p]).collect();
    let points = (0..space.volume() as u32).collect();
    let mut layer = Layer { space, covered, allowed, points, drawn: 0 };
    let affordable = (MOST_WORK.ilog(p) as usize).saturating_sub(2).max(1);
    for axis in (0..sweeps).flat_map(|_| 1..n) {
        let mut others: Vec<_> = (1..n).filter(|&other| oblique && other != axis).collect();
        others.shuffle(&mut rng);
        let axes: Vec<_> = [axis, 0].into_iter().chain(others).take(affordable).collect();
        let costs = layer.costs(&axes);
        layer.replace(&axes, draw(&costs, p, temperature, &mut rng));
        layer.drawn = layer.drawn.max(axis);
    }
    let mut members = vec![false; space.volume()];
    layer.visit(None, |point, _| members[point] = true);
    members
}

impl Layer<'_> {
    /// Visits the points that every function but `skipped` allows, with their coordinates.
    fn visit(&self, skipped: Option<usize>, mut visit: impl FnMut(usize, &[usize])) {
        let mut at = vec![0; self.space.dimension];
        for &point in &self.points {
            let allowed = &self.allowed[at[0] * self.space.prime..];
            if (1..=self.drawn).all(|axis| Some(axis) == skipped || allowed[at[axis]]) {
                visit(point as usize, &at);
            }
            self.space.advance(&mut at);
        }
    }

    /// The points added if f_{axes[0]} became c + Σ a_k·(coordinate axes[k]), at [a_0, a_1, …, c].
    fn costs(&self, axes: &[usize]) -> Vec<u32> {
        let p = self.space.prime;
        let cells = self.space.power(axes.len());
        let mut counts = vec![0_u32; cells * p];
        self.visit(Some(axes[0]), |point, at| {
            let cell = axes.iter().fold(0, |cell, &axis| cell * p + at[axis]);
            counts[cell * p + at[0]] += u32::from(!self.covered[point]);
        });
        // The table is indexed by [coordinate, c, the other coordinates, the slopes so far].
        let rest = cells / p;
        let mut table = vec![0_u32; cells * p];
        for (index, &count) in counts.iter().enumerate().filter(|entry| *entry.1 > 0) {
            let (cell, t) = (index / p, index % p);
            let row = table[cell / rest * cells + cell % rest..].iter_mut().step_by(rest);
            for (cost, &allowed) in row.zip(&self.allowed[t * p..][..p]) {
                *cost += count * u32::from(allowed);
            }
        }
        let mut sums = counts;
        for done in 1..=axes.len() {
            vectorized(
                pulp::Arch::new(),
                #[inline(always)]
                || sum_along_slopes(&table, &mut sums, p),
            );
            // The next coordinate moves to the front, and the slope to the back.
            let inner = if done < axes.len() { rest / p } else { rest };
            for (row, sums) in sums.chunks(inner).enumerate() {
                let (slope, c, next) = (row * inner / cells, row * inner / rest % p, row % p);
                let (first, stride) = if done < axes.len() {
                    (next * cells + c * rest + slope, p)
                } else {
                    (slope * p + c, p * p)
                };
                table[first..]
                    .iter_mut()
                    .step_by(stride)
                    .zip(sums)
                    .for_each(|(to, sum)| *to = *sum);
            }
        }
        table
    }

    /// Makes the function at `choice` in the table of costs the new coordinate axes[0].
    fn replace(&mut self, axes: &[usize], choice: usize) {
        let Space { prime: p, dimension } = self.space;
        let terms = Space { prime: p, dimension: axes.len() + 1 }.coordinates(choice);
        let stride = self.space.power(dimension - 1 - axes[0]);
        let (mut points, mut at) = (vec![0; self.points.len()], vec![0; dimension]);
        for (index, &point) in self.points.iter().enumerate() {
            let linear: usize = axes.iter().zip(&terms).map(|(&axis, a)| a * at[axis]).sum();
            let value = (linear + terms[axes.len()]) % p;
            points[index - at[axes[0]] * stride + value * stride] = point;
            self.space.advance(&mut at);
        }
        self.points = points;
    }
}

/// A Radon transform: sums[a, c, r] = Σ_x table[x, c + ax, r].
#[inline(always)]
fn sum_along_slopes(table: &[u32], sums: &mut [u32], p: usize) {
    let length = table.len() / p;
    sums.fill(0);
    for (slope, sums) in sums.chunks_mut(length).enumerate() {
        for (x, row) in table.chunks(length).enumerate() {
            let (back, front) = row.split_at(slope * x % p * (length / p));
            let (low, high) = sums.split_at_mut(front.len());
            for (sums, terms) in [(low, front), (high, back)] {
                // A sum counts distinct points of the space.
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum = sum.wrapping_add(*term));
            }
        }
    }
}

/// Draws by Gumbel's trick. A first slope of 0 is left out, since it gives no coordinate.
fn draw(costs: &[u32], p: usize, temperature: f64, rng: &mut SmallRng) -> usize {
    let first = costs.len() / p;
    let least = costs[first..].iter().copied().min().unwrap_or(0);
    let most = least.saturating_add((10.0 * temperature) as u32);
    let mut best = (f64::INFINITY, first);
    for (choice, &cost) in costs.iter().enumerate().skip(first).filter(|entry| *entry.1 <= most) {
        let noisy = f64::from(cost) + temperature * (-rng.random::<f64>().ln()).ln();
        if noisy < best.0 {
            best = (noisy, choice);
        }
    }
    best.1
}
