//! Isometry invariants of a valid configuration. The proof does not need them.

use std::collections::HashMap;

use dashu_int::ops::{BitTest, SquareRootRem, UnsignedAbs};

use super::exact::{Angle, Configuration, coprime};
use super::filter::Filter;
use super::small::widened;
use super::tables::Class;
use crate::numbers::{IBig, QuadraticRing};
use crate::verdict::Proof;
use crate::{Checked, Context};

/// The count of distinct angles stops once they fill about this much memory.
const MOST_BYTES: usize = 100 << 20;
const BYTES_PER_ANGLE: usize = 200;
const MOST_REMEMBERED: usize = 1 << 16;

/// `[a, b, c]`, coprime with c > 0, for cosine·|cosine| = (a + b√r)/c. Equal angles have one key.
type Key = Vec<IBig>;

pub(super) struct Invariants {
    touching: u64,
    antipodal: u64,
    census: Census,
}

/// The number of pairs at each angle.
#[derive(Default)]
struct Census {
    counts: HashMap<Key, u64>,
    bytes: usize,
}

impl Census {
    fn add(&mut self, angle: &Angle, count: u64, ring: &QuadraticRing) {
        let Angle { product, norms: [m, n] } = angle;
        let signed = product.scaled(&(ring.sign(product) as i8).into());
        let (top, bottom) = ring.quotient(&ring.product(product, &signed), &ring.product(m, n));
        let key = coprime(vec![top.rational, top.radical, bottom]);
        let bytes = BYTES_PER_ANGLE + key.iter().map(|part| part.bit_len() / 8).sum::<usize>();
        *self.counts.entry(key).or_insert_with(|| {
            self.bytes += bytes;
            0
        }) += count;
    }

    fn is_complete(&self) -> bool {
        self.bytes <= MOST_BYTES
    }

    fn count(&self, key: [i8; 3]) -> u64 {
        self.counts.get(&key.map(IBig::from)[..]).copied().unwrap_or(0)
    }
}

fn has_rational_cosine(key: &Key) -> bool {
    let is_square = |part: &IBig| part.unsigned_abs().sqrt_rem().1.is_zero();
    key[1].is_zero() && is_square(&key[0]) && is_square(&key[2])
}

pub(super) fn from_classes(
    configuration: &Configuration,
    classes: &[Class],
) -> Checked<Invariants> {
    let mut census = Census::default();
    for &Class { pair: (i, j), count } in classes {
        census.add(&configuration.angle(i, j)?, count, &configuration.ring);
    }
    let (touching, antipodal) = (census.count([1, 0, 4]), census.count([-1, 0, 1]));
    Ok(Invariants { touching, antipodal, census })
}

/// Visits the pairs one by one. `touching` is their count, if it is known.
pub(super) fn from_pairs(
    configuration: &Configuration,
    filter: &Filter,
    touching: Option<u64>,
    context: &Context,
) -> Checked<Invariants> {
    let Configuration { size, ring, .. } = configuration;
    let mut census = Census::default();
    // Small rows repeat a few triples of machine words, each of which is reduced only once.
    let mut remembered = HashMap::new();
    'pairs: for j in 1..*size {
        context.progress((j as f64 / *size as f64).powi(2))?;
        for i in 0..j {
            match filter.small {
                Some(small) => *remembered.entry(small.angle(i, j)).or_insert(0) += 1,
                None => {
                    context.checkpoint()?;
                    census.add(&configuration.angle(i, j)?, 1, ring);
                }
            }
            if remembered.len() > MOST_REMEMBERED || i + 2 == *size {
                for (words, count) in remembered.drain() {
                    census.add(&widened(words), count, ring);
                }
            }
            if !census.is_complete() {
                break 'pairs;
            }
        }
    }
    let touching = touching.map_or_else(|| filter.count_touching(context), Ok)?;
    Ok(Invariants { touching, antipodal: filter.count_antipodal(context)?, census })
}

impl Invariants {
    pub fn add_to(&self, proof: Proof) -> Proof {
        let proof =
            proof.detail("touching_pairs", self.touching).detail("antipodal_pairs", self.antipodal);
        let counts = &self.census.counts;
        if !self.census.is_complete() {
            return proof.detail("distinct_angles_at_least", counts.len());
        }
        let irrational = counts.iter().filter(|(key, _)| !has_rational_cosine(key));
        proof
            .detail("distinct_angles", counts.len())
            .detail("irrational_cosines", irrational.map(|(_, count)| count).sum::<u64>())
    }
}
