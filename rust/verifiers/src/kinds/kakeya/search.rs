//! Finds a line in every direction.
//!
//! A direction that leads with 1 on some axis has lines that cross each slice of that axis once:
//! every other coordinate is b + t·a, where t counts slices from the smallest. The search fixes
//! (b, a) one coordinate at a time, and keeps a choice only if the line so far lies in the set's
//! projection onto the coordinates so far. All slopes a are tried at once, as bits of a word.

use super::space::{Bits, Space, weighted_sum};
use crate::numbers::Index;
use crate::verdict::limit;
use crate::{Checked, Context};

/// Directions, when the verifier must find the lines.
pub const DIRECTION_LIMIT: usize = 1 << 24;
/// Directions times the points in an average slice, when the verifier must find the lines.
pub const SEARCH_LIMIT: u64 = 100_000_000_000;

const STEPS_PER_CHECKPOINT: usize = 1 << 22;
/// Below this many points, threads cost more than they save.
const POINTS_WORTH_THREADS: usize = 10_000;

/// For distinct points that are in range, at least p of them.
pub(super) fn find_lines(space: &Space, points: &[Index], context: &Context) -> Checked<()> {
    let (size, axes) = (points.len() / space.dimension, space.dimension);
    if axes == 1 {
        return Ok(()); // The set is the whole line.
    }
    limit!(space.directions(), DIRECTION_LIMIT, "directions to search without \"lines\"");
    let work = space.directions() as u64 * size as u64 / u64::from(space.prime);
    limit!(work, SEARCH_LIMIT, "candidates to search without \"lines\"");

    let (p, inverses) = (space.prime, space.inverses());
    let row = |inverse| (0..p).map(move |x| (x * inverse % p) as u16);
    let quotients: Vec<_> = inverses.into_iter().flat_map(row).collect();
    let cover = |lead| Search::new(space, points, lead, &quotients, context).cover(space);
    match size < POINTS_WORTH_THREADS {
        true => (0..axes).try_for_each(cover),
        false => context.map(axes, cover).map(drop),
    }
}

/// The search for the directions that lead on one axis. The other axes are its levels, in order.
struct Search<'a> {
    p: usize,
    lead: usize,
    /// x/t at t·p + x, and x itself for t = 0.
    quotients: &'a [u16],
    /// For each level, the projection of the set onto t and the coordinates up to that level.
    ///
    /// t and the earlier coordinates, as digits, number a row of 2p bits. Coordinate x is bit x/t
    /// and again bit x/t + p. So the window at b/t has bit a set exactly when b + t·a is there.
    projections: Vec<Bits>,
    /// For each level, and each choice of the earlier slopes as digits, words of the slopes at
    /// which every direction has been given a line.
    covered: Vec<Vec<u64>>,
    /// Words for the slopes of one level.
    words: usize,
    steps: usize,
    context: &'a Context<'a>,
}

impl<'a> Search<'a> {
    fn new(
        space: &Space,
        points: &[Index],
        lead: usize,
        quotients: &'a [u16],
        context: &'a Context<'a>,
    ) -> Self {
        let (p, levels) = (space.prime as usize, space.dimension - 1);
        let points = points.chunks_exact(space.dimension);
        let mut slices = vec![0_usize; p];
        points.clone().for_each(|point| slices[point[lead].get() as usize] += 1);
        let smallest = (0..p).min_by_key(|&slice| slices[slice]).unwrap_or(0);
        let times: Vec<_> = (0..p).map(|slice| (slice + p - smallest) % p).collect();

        let last_axis = if lead == levels { levels - 1 } else { levels };
        let mut strides = space.strides[2..].to_vec();
        strides.push(0);
        strides.insert(lead, 0);
        let mark = |projection: &mut Bits, row: usize, t: usize, x: usize| {
            let bit = 2 * p * row + usize::from(quotients[t * p + x]);
            projection.insert(bit);
            projection.insert(bit + p);
        };
        let mut rows_per_slice = space.strides[1] as usize;
        let mut projections = vec![Bits::new(2 * space.volume())];
        let mut occupied = vec![false; p * rows_per_slice];
        for point in points {
            let t = times[point[lead].get() as usize];
            let row = t * rows_per_slice + weighted_sum(point, &strides);
            mark(&mut projections[0], row, t, point[last_axis].get() as usize);
            occupied[row] = true;
        }
        for _ in 1..levels {
            rows_per_slice /= p;
            let mut projection = Bits::new(2 * occupied.len());
            let coarser = occupied.chunks(p).enumerate().map(|(row, cells)| {
                for x in (0..p).filter(|&x| cells[x]) {
                    mark(&mut projection, row, row / rows_per_slice, x);
                }
                cells.contains(&true)
            });
            occupied = coarser.collect();
            projections.insert(0, projection);
        }

        let words = p.div_ceil(Bits::WINDOW);
        let choices = |level: usize| p.pow(level.saturating_sub(lead) as u32);
        let covered = (0..levels).map(|level| vec![0; choices(level) * words]).collect();
        Search { p, lead, quotients, projections, covered, words, steps: 0, context }
    }

    fn cover(mut self, space: &Space) -> Checked<()> {
        let mut rows = vec![0; self.p * self.projections.len()];
        rows.iter_mut().zip(0..self.p as u32).for_each(|(row, t)| *row = t);
        if self.extend(0, 0, &mut rows)? {
            return Ok(());
        }
        let slopes = (0..self.projections.len()).fold(0, |slopes, level| {
            let open = (0..self.words).map(|word| (word, self.open(level, slopes, word)));
            let (word, open) = open.into_iter().find(|(_, open)| *open != 0).expect("one is open");
            slopes * self.p + word * Bits::WINDOW + open.trailing_zeros() as usize
        });
        Err(space.uncovered(space.strides[self.lead] as usize + slopes, "line in the set"))
    }

    /// One word of the slopes that still lead to a direction with no line.
    #[inline(always)]
    fn open(&self, level: usize, slopes: usize, word: usize) -> u64 {
        // Before the leading axis, a direction is zero.
        let count = if level < self.lead { 1 } else { self.p };
        let all = (1 << count.saturating_sub(word * Bits::WINDOW).min(Bits::WINDOW)) - 1;
        all & !self.covered[level][slopes * self.words + word]
    }

    /// Tries every way to continue a line, whose row at each t is at the start of `rows`.
    /// Returns whether all directions that begin with `slopes` now have a line.
    fn extend(&mut self, level: usize, slopes: usize, rows: &mut [u32]) -> Checked<bool> {
        let (p, is_last) = (self.p, level + 1 == self.projections.len());
        let (rows, deeper) = rows.split_at_mut(p);
        self.steps += p * p;
        if self.steps > STEPS_PER_CHECKPOINT {
            self.steps = 0;
            self.context.checkpoint()?;
        }
        let mut finished = true;
        for word in 0..self.words {
            let (mut open, least) = (self.open(level, slopes, word), word * Bits::WINDOW);
            for start in (0..p).step_by(Bits::WINDOW) {
                let bases = self.projections[level].window(2 * p * rows[0] as usize + start);
                for base in ones(bases & ((1 << Bits::WINDOW.min(p - start)) - 1), start) {
                    let mut inside = self.slopes_inside(level, rows, base, least, open);
                    if !is_last {
                        for slope in ones(inside, least) {
                            follow(rows, base, slope, &mut deeper[..p]);
                            if !self.extend(level + 1, slopes * p + slope, deeper)? {
                                inside &= !(1 << (slope - least));
                            }
                        }
                    }
                    open &= !inside;
                    self.covered[level][slopes * self.words + word] |= inside;
                }
            }
            finished &= open == 0;
        }
        Ok(finished)
    }

    /// Those `slopes`, counted from `least`, whose line from `base` stays in the projection.
    #[inline(always)]
    fn slopes_inside(
        &self,
        level: usize,
        rows: &[u32],
        base: usize,
        least: usize,
        mut slopes: u64,
    ) -> u64 {
        let (p, projection) = (self.p, &self.projections[level]);
        for (t, &row) in rows.iter().enumerate().skip(1) {
            let offset = usize::from(self.quotients[t * p + base]) + least;
            slopes &= projection.window(2 * p * row as usize + offset);
            // Few slopes survive three slices, and a branch costs more than a slice.
            if t % 3 == 0 && slopes == 0 {
                break;
            }
        }
        slopes
    }
}

/// The rows of the next level along the line with this base and slope.
#[inline(always)]
fn follow(rows: &[u32], base: usize, slope: usize, next: &mut [u32]) {
    let (p, mut x) = (rows.len() as u32, base as u32);
    for (next, row) in next.iter_mut().zip(rows) {
        *next = row * p + x;
        x += slope as u32;
        x = x.min(x.wrapping_sub(p));
    }
}

/// The places of the set bits, counted from `start`.
#[inline(always)]
fn ones(mut word: u64, start: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| start + word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(place)
    })
}
