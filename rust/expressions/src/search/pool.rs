//! The forms met in one round of growth, kept by size so that small ones go on being tried.

use std::collections::HashMap;

use rand::Rng;
use rand::rngs::SmallRng;

use super::sample::Candidate;

/// A step in size, in nats.
const NICHE: f64 = 4.0;

struct Member {
    candidate: Candidate,
    is_grown: bool,
}

#[derive(Default)]
pub struct Pool {
    members: Vec<Member>,
    places: HashMap<u64, usize>,
}

/// Those that no smaller one beats, from the smallest on.
pub fn front<'a>(candidates: impl IntoIterator<Item = &'a Candidate>) -> Vec<&'a Candidate> {
    let mut candidates: Vec<_> = candidates.into_iter().collect();
    candidates.sort_by(|a, b| a.size.total_cmp(&b.size).then(a.score.total_cmp(&b.score)));
    let mut record = f64::INFINITY;
    candidates.retain(|candidate| {
        let is_record = candidate.score < record;
        record = record.min(candidate.score);
        is_record
    });
    candidates
}

impl Pool {
    pub fn add(&mut self, candidate: Candidate) {
        match self.places.get(&candidate.form.key()).map(|place| &mut self.members[*place]) {
            Some(known) if candidate.score < known.candidate.score => {
                known.is_grown &= candidate.score > known.candidate.score - 5.0;
                known.candidate = candidate;
            }
            Some(_) => {}
            None => {
                self.places.insert(candidate.form.key(), self.members.len());
                self.members.push(Member { candidate, is_grown: false });
            }
        }
    }

    pub fn candidates(&self) -> impl Iterator<Item = &Candidate> {
        self.members.iter().map(|member| &member.candidate)
    }

    /// Up to `count` forms not yet grown: one that may be large, then the best below each of a ladder
    /// of sizes up to `largest`.
    pub fn take(&mut self, count: usize, largest: f64, rng: &mut SmallRng) -> Vec<Candidate> {
        let Some(best) = self.candidates().min_by(|a, b| a.score.total_cmp(&b.score)) else {
            return Vec::new();
        };
        let (least, most) = (2.0 * NICHE, (best.size + NICHE).max(8.0 * NICHE).min(largest));
        let mut taken = Vec::new();
        for turn in 0..count {
            let limit = if turn == 0 {
                1.5 * largest
            } else {
                least + (most - least) * (turn as f64 - rng.random::<f64>()) / (count - 1) as f64
            };
            let open = self
                .members
                .iter_mut()
                .filter(|member| !member.is_grown && member.candidate.size <= limit);
            if let Some(member) =
                open.min_by(|a, b| a.candidate.score.total_cmp(&b.candidate.score))
            {
                member.is_grown = true;
                taken.push(member.candidate.clone());
            }
        }
        taken
    }
}
