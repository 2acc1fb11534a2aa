//! Keeps one line in each direction, and moves each among its parallels.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::Incidence;

/// The smallest Kakeya set met that holds `fixed`, from the lines that lie best in `members`.
///
/// The temperature falls from `temperature` to half of it.
pub fn anneal(
    set: &mut Incidence,
    fixed: &[bool],
    members: &[bool],
    temperature: f64,
    sweeps: usize,
    seed: u64,
) -> Vec<bool> {
    let mut rng = SmallRng::seed_from_u64(seed);
    set.load(members);
    // A fixed point counts as one use, so it is never removed.
    let mut uses: Vec<u32> = fixed.iter().map(|&fixed| fixed.into()).collect();
    let mut lines = Vec::with_capacity(set.directions);
    for direction in 0..set.directions {
        let missing = set.missing(direction);
        let least = missing.iter().copied().min().unwrap_or(0);
        let line = draw(missing, least, &mut rng);
        set.line(direction, line).for_each(|point| uses[point] += 1);
        lines.push(line);
    }
    let mut best: Vec<bool> = uses.iter().map(|&uses| uses > 0).collect();
    set.load(&best);
    let mut best_size = set.size;

    for sweep in 0..sweeps {
        let temperature = temperature * (1.0 - 0.5 * sweep as f64 / sweeps as f64);
        for (direction, old) in lines.iter_mut().enumerate() {
            // Slice sampling. Parallels are disjoint, so lifting this line changes no other's cost.
            let own = set.line(direction, *old).filter(|&point| uses[point] == 1).count();
            let level = own as f64 - temperature * (1.0 - rng.random::<f64>()).ln();
            let new = draw(set.missing(direction), level as u8, &mut rng);
            if new == *old {
                continue;
            }
            for place in 0..set.space.prime {
                for (line, change) in [(*old, -1), (new, 1)] {
                    let point = set.point_of(direction, line, place);
                    uses[point] = uses[point].wrapping_add_signed(change);
                    set.set(point, uses[point] > 0);
                }
            }
            *old = new;
            if set.size < best_size {
                best_size = set.size;
                best.copy_from_slice(&set.members);
            }
        }
    }
    best
}

/// A random line among those that lack at most `level` points. There must be one.
fn draw(missing: &[u8], level: u8, rng: &mut SmallRng) -> usize {
    // Counting a block in bytes lets the compiler use vectors.
    const BLOCK: usize = 128;
    let count = |block: &[u8]| {
        usize::from(block.iter().fold(0_u8, |sum, &cost| sum.wrapping_add((cost <= level).into())))
    };
    let mut rank = rng.random_range(0..missing.chunks(BLOCK).map(count).sum::<usize>());
    let mut first = 0;
    for block in missing.chunks(BLOCK) {
        let Some(rest) = rank.checked_sub(count(block)) else { break };
        (rank, first) = (rest, first + BLOCK);
    }
    let mut cheap = (first..missing.len()).filter(|&line| missing[line] <= level);
    cheap.nth(rank).expect("the rank is below the count")
}
