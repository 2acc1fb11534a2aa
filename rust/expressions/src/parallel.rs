//! Shares jobs between threads, with results that do not depend on how many there are.

use std::sync::Mutex;

/// The result of `work` on each job, in the jobs' order.
pub fn map<J: Send, R: Send>(threads: usize, jobs: Vec<J>, work: impl Fn(J) -> R + Sync) -> Vec<R> {
    let mut results: Vec<Option<R>> = jobs.iter().map(|_| None).collect();
    let threads = threads.min(jobs.len());
    let queue = Mutex::new(jobs.into_iter().zip(&mut results));
    let next = || queue.lock().expect("the queue is not held during a job").next();
    let drain = || {
        while let Some((job, result)) = next() {
            *result = Some(work(job));
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(drain);
        }
        drain();
    });
    results.into_iter().flatten().collect()
}
