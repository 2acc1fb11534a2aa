//! Evolves a bank of locally optimal placements of the n triangles.
//!
//! A newcomer competes with the members that resemble it, and with the worst member only if there
//! are none. Narrowing the resemblance over time is Lee, Scheraga and Rackovsky's conformational
//! space annealing. A corner is n times an offset.

mod area;
mod moves;
mod polish;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use polish::Polisher;

/// The gain in n·area at which a descent ends, and which counts as an improvement.
const TOLERANCE: f64 = 2e-5;

#[derive(Clone)]
pub struct Shape {
    /// Their mean is zero.
    pub corners: Vec<f32>,
    /// n times the area of the union.
    pub area: f64,
}

struct Member {
    shape: Shape,
    mirrored: Vec<f32>,
}

struct Bank {
    /// Best first.
    members: Vec<Member>,
    capacity: usize,
    /// Shapes resemble each other if their corners differ by less than this on average.
    spacing: f32,
}

pub struct Search {
    bank: Bank,
    polisher: Polisher,
    rng: SmallRng,
}

impl Search {
    /// There must be 1 to 65,536 triangles, and as many corners in each shape that is offered.
    pub fn new(n: usize, seed: u64) -> Self {
        let bank = Bank { members: Vec::new(), capacity: 1, spacing: 0.0 };
        Self { bank, polisher: Polisher::new(n), rng: SmallRng::seed_from_u64(seed) }
    }

    /// Sets the size of the bank and the least distance between members, and thins it to suit.
    pub fn narrow(&mut self, capacity: usize, spacing: f32) {
        let fresh = Bank { members: Vec::new(), capacity: capacity.max(1), spacing };
        for member in std::mem::replace(&mut self.bank, fresh).members {
            self.bank.admit(member.shape);
        }
    }

    /// Polishes a shape, and keeps it if it earns a place.
    pub fn offer(&mut self, corners: Vec<f32>) {
        let polished = self.polisher.polish(corners, TOLERANCE, |corners| self.bank.bar(corners));
        if let Some(shape) = polished {
            self.bank.admit(shape);
        }
    }

    /// Offers this many variations on the members.
    pub fn evolve(&mut self, trials: usize) {
        if self.shapes().next().is_none_or(|shape| shape.corners.len() < 3) {
            return;
        }
        for _ in 0..trials {
            let members = &self.bank.members;
            let [parent, donor] =
                [(); 2].map(|()| &members[self.rng.random_range(0..members.len())].shape.corners);
            let child = moves::vary(parent, donor, &mut self.rng);
            self.offer(child);
        }
    }

    /// Best first.
    pub fn shapes(&self) -> impl Iterator<Item = &Shape> {
        self.bank.members.iter().map(|member| &member.shape)
    }

    /// The best shape, polished as far as rounding allows.
    pub fn finest(&mut self) -> Option<Shape> {
        let corners = self.shapes().next()?.corners.clone();
        self.polisher.polish(corners, 0.0, |_| f64::INFINITY)
    }
}

impl Bank {
    /// The area that a shape must get below to be admitted.
    fn bar(&self, corners: &[f32]) -> f64 {
        let rival = self.members.iter().find(|member| member.resembles(corners, self.spacing));
        let rival = rival.or(self.members.get(self.capacity - 1));
        rival.map_or(f64::INFINITY, |member| member.shape.area - TOLERANCE)
    }

    fn admit(&mut self, shape: Shape) {
        if shape.area < self.bar(&shape.corners) {
            self.members.retain(|member| !member.resembles(&shape.corners, self.spacing));
            let rank = self.members.partition_point(|member| member.shape.area <= shape.area);
            let mirrored = shape.corners.iter().rev().map(|corner| -corner).collect();
            self.members.insert(rank, Member { shape, mirrored });
            self.members.truncate(self.capacity);
        }
    }
}

impl Member {
    fn resembles(&self, corners: &[f32], spacing: f32) -> bool {
        let near =
            |own: &[f32]| sum_over(own, corners, |a, b| (a - b).abs()) < spacing * own.len() as f32;
        near(&self.shape.corners) || near(&self.mirrored)
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    sum_over(a, b, |a, b| a * b)
}

/// The sum of a term over pairs, in independent lanes so that it is vectorised.
fn sum_over(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b));
    sums.into_iter().chain(rest).sum()
}
