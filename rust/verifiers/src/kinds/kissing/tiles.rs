//! Shares the pairs (i, j), i < j, among threads: a tile of consecutive i against all later j.

use std::ops::Range;

use crate::{Checked, Context};

/// Products of two coordinates in the smallest job that is worth a thread.
const JOB_WORK: usize = 1 << 24;

/// Runs `job` on ranges that cover `0..size`, each starting at a multiple of `tile`.
pub(super) fn map_tiles<T: Send>(
    (size, width): (usize, usize),
    tile: usize,
    context: &Context,
    job: impl Fn(Range<usize>) -> Checked<T> + Sync,
) -> Checked<Vec<T>> {
    let length = tile * JOB_WORK.div_ceil(size.saturating_mul(width).saturating_mul(tile));
    let count = size.div_ceil(length);
    // Job k meets about count − k ranges, so the work left falls as a square.
    let done = |share: f64| 1.0 - (1.0 - share) * (1.0 - share);
    context.map_weighted(count, done, |index| job(index * length..size.min((index + 1) * length)))
}

/// Consecutive ranges of at most `length` that cover `range`.
pub(super) fn pieces(range: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(length).map(move |start| start..end.min(start + length))
}
