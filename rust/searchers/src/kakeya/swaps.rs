//! Swaps points in and out of a set that is one point too small.
//!
//! A direction gains weight while it has no line, which drives the search out of local optima.

use std::cmp::Reverse;

use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

use super::Incidence;

const FIRST_WEIGHT: u64 = 10;
const MOST_MEAN_WEIGHT: u64 = 30;

struct Search<'a> {
    set: &'a mut Incidence,
    /// The members that are not fixed.
    loose: Vec<usize>,
    /// For each direction, the number of its whole lines and the XOR of their numbers.
    whole: Vec<(usize, usize)>,
    uncovered: Vec<usize>,
    weights: Vec<u64>,
    total_weight: u64,
    /// For each point, the weight of the directions whose only line goes through it.
    losses: Vec<u64>,
    /// For each point, the step at which it last moved.
    moved: Vec<usize>,
}

/// The smallest Kakeya set met that holds `fixed`, from the Kakeya set `members`.
pub fn swap(
    set: &mut Incidence,
    fixed: &[bool],
    members: &[bool],
    steps: usize,
    seed: u64,
) -> Vec<bool> {
    let mut rng = SmallRng::seed_from_u64(seed);
    let mut search = Search::new(set, fixed, members, &mut rng);
    let mut best = members.to_vec();
    let mut removed = None;
    for step in 1..=steps {
        let mut added = None;
        if search.uncovered.is_empty() {
            best.copy_from_slice(&search.set.members);
        } else {
            let direction = search.uncovered[rng.random_range(0..search.uncovered.len())];
            let point = search.best_addition(direction, removed).or(removed);
            added = point.inspect(|&point| search.toggle(point, step));
        }
        removed = search.best_removal(added);
        let Some(point) = removed else { break };
        search.toggle(point, step);
        search.reweigh();
    }
    best
}

impl<'a> Search<'a> {
    fn new(set: &'a mut Incidence, fixed: &[bool], members: &[bool], rng: &mut SmallRng) -> Self {
        set.load(members);
        let mut loose: Vec<_> = (0..members.len()).filter(|&i| members[i] && !fixed[i]).collect();
        loose.shuffle(rng);
        let whole_lines = |direction| {
            let lines = set.missing(direction).iter().enumerate().filter(|line| *line.1 == 0);
            lines.fold((0, 0), |(count, xor), (line, _)| (count + 1, xor ^ line))
        };
        let whole: Vec<_> = (0..set.directions).map(whole_lines).collect();
        let mut search = Self {
            loose,
            uncovered: (0..set.directions).filter(|&direction| whole[direction].0 == 0).collect(),
            whole,
            weights: vec![FIRST_WEIGHT; set.directions],
            total_weight: 0,
            losses: vec![0; members.len()],
            moved: vec![0; members.len()],
            set,
        };
        search.recount();
        search
    }

    /// Of the points that the fullest lines of a direction lack, the one that covers most weight.
    fn best_addition(&self, direction: usize, barred: Option<usize>) -> Option<usize> {
        let set = &*self.set;
        let barred = barred.map(|point| set.line_through(point, direction));
        let lines = set.missing(direction).iter().enumerate().filter(|line| Some(line.0) != barred);
        let least = lines.clone().map(|line| line.1).min()?;
        let gain = |point| -> u64 {
            let completes = |&&d: &&usize| set.missing(d)[set.line_through(point, d)] == 1;
            self.uncovered.iter().filter(completes).map(|&d| self.weights[d]).sum()
        };
        let points = lines.filter(|line| line.1 == least).flat_map(|l| set.line(direction, l.0));
        let outside = points.filter(|&point| !set.members[point]);
        outside.max_by_key(|&point| (gain(point), Reverse(self.moved[point])))
    }

    fn best_removal(&self, barred: Option<usize>) -> Option<usize> {
        let points = self.loose.iter().copied().filter(|&point| Some(point) != barred);
        points.min_by_key(|&point| (self.losses[point], self.moved[point]))
    }

    fn toggle(&mut self, point: usize, step: usize) {
        let adding = !self.set.members[point];
        if adding {
            self.loose.push(point);
        } else {
            discard(&mut self.loose, point);
        }
        self.moved[point] = step;
        let mut changed = Vec::new();
        self.set.toggle(point, |direction, line| changed.push((direction, line)));
        for (direction, line) in changed {
            self.charge(direction, -1);
            let (count, xor) = &mut self.whole[direction];
            *count = if adding { *count + 1 } else { *count - 1 };
            *xor ^= line;
            match (*count, adding) {
                (0, false) => self.uncovered.push(direction),
                (1, true) => discard(&mut self.uncovered, direction),
                _ => (),
            }
            self.charge(direction, 1);
        }
    }

    /// Adds a direction's weight, with a sign, to the losses on its line if it has only one.
    fn charge(&mut self, direction: usize, sign: i64) {
        if let (1, line) = self.whole[direction] {
            let change = sign * self.weights[direction] as i64;
            for point in self.set.line(direction, line) {
                self.losses[point] = self.losses[point].wrapping_add_signed(change);
            }
        }
    }

    fn reweigh(&mut self) {
        self.uncovered.iter().for_each(|&direction| self.weights[direction] += 1);
        self.total_weight += self.uncovered.len() as u64;
        if self.total_weight > MOST_MEAN_WEIGHT * self.weights.len() as u64 {
            self.weights.iter_mut().for_each(|weight| *weight = *weight * 7 / 10 + 1);
            self.recount();
        }
    }

    fn recount(&mut self) {
        self.total_weight = self.weights.iter().sum();
        self.losses.fill(0);
        (0..self.weights.len()).for_each(|direction| self.charge(direction, 1));
    }
}

fn discard(items: &mut Vec<usize>, item: usize) {
    if let Some(place) = items.iter().position(|&other| other == item) {
        items.swap_remove(place);
    }
}
