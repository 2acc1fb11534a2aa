//! The limits on a search: a deadline, a count of evaluations, and the user's interruption.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// One evaluation is about the work of a formula and five derivatives on this many rows.
const ROWS_PER_EVALUATION: u64 = 256;

pub struct Budget<'a> {
    deadline: Option<Instant>,
    limit: u64,
    rows: AtomicU64,
    interrupted: &'a AtomicBool,
}

impl<'a> Budget<'a> {
    pub fn new(deadline: Option<Instant>, limit: Option<u64>, interrupted: &'a AtomicBool) -> Self {
        Self { deadline, limit: limit.unwrap_or(u64::MAX), rows: AtomicU64::new(0), interrupted }
    }

    /// Counts `passes` over `rows` rows, each with the fixed cost of starting a pass.
    pub fn spend(&self, passes: usize, rows: usize) {
        self.rows.fetch_add((passes * (rows + 64)) as u64, Relaxed);
    }

    pub fn evaluations(&self) -> u64 {
        self.rows.load(Relaxed) / ROWS_PER_EVALUATION
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Relaxed)
    }

    /// For use inside a job. It ignores the count, which there depends on the other threads.
    pub fn is_late(&self) -> bool {
        self.is_interrupted() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// For use between batches of jobs.
    pub fn is_spent(&self) -> bool {
        self.evaluations() >= self.limit || self.is_late()
    }
}
