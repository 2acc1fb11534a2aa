//! Finds where F(x) = −Σ f(k)·(x mod k)/k is highest, by a sieve in floating point.
//!
//! F(x) + F(L − 1 − x) is constant for a common multiple L of the keys, so the troughs of one half
//! period give the peaks of the other.

/// The most integers sieved at once, chosen to stay in the cache.
const BLOCK: u64 = 1 << 15;
/// A window is about this many times shorter than its distance from 0, and at most a block.
const WINDOWS_PER_DISTANCE: u64 = 32;

/// The highest point of each window of a period, and F there. The keys must be positive and divide
/// `period`.
pub fn peaks(terms: &[(u64, f64)], period: u64) -> Vec<(u64, f64)> {
    // The jumps of the keys that divide the wheel are the same in every block.
    let wheel = (1..=BLOCK)
        .filter(|&wheel| period.is_multiple_of(wheel))
        .max_by_key(|wheel| terms.iter().filter(|(key, _)| wheel.is_multiple_of(*key)).count())
        .unwrap_or(1);
    let length = wheel * (BLOCK / wheel);
    let (small, large): (Vec<_>, Vec<_>) =
        terms.iter().partition(|(key, _)| length.is_multiple_of(*key));
    let drift: f64 = terms.iter().map(|&(key, weight)| weight / key as f64).sum();
    let total: f64 = terms.iter().map(|(_, weight)| weight).sum();
    let mut common = vec![-drift; length as usize];
    sieve(&small, 0, &mut common);

    let (end, mut jumps, mut found) = (period.div_ceil(2), Vec::new(), Vec::new());
    for block in 0..end.div_ceil(length) {
        let mut x = block * length;
        jumps.clear();
        jumps.extend_from_slice(&common[..length.min(end - x) as usize]);
        let mut level = sieve(&large, x, &mut jumps) - jumps[0];
        let mut rest = &jumps[..];
        while !rest.is_empty() {
            let width = rest.len().min((x / WINDOWS_PER_DISTANCE) as usize + 1);
            let (window, later) = rest.split_at(width);
            let [peak, trough] = extremes(window, &mut level);
            found.push((x + peak.0, peak.1));
            found.push((period - 1 - x - trough.0, drift - total - trough.1));
            (x, rest) = (x + width as u64, later);
        }
    }
    found
}

/// Adds each weight at the multiples of its key, from `start` on. Returns the keys' F(start).
fn sieve(terms: &[(u64, f64)], start: u64, jumps: &mut [f64]) -> f64 {
    let mut level = 0.0;
    for &(key, weight) in terms {
        let past = start % key;
        level -= weight * past as f64 / key as f64;
        let mut at = if past == 0 { 0 } else { key - past };
        while let Some(jump) = usize::try_from(at).ok().and_then(|at| jumps.get_mut(at)) {
            *jump += weight;
            at += key;
        }
    }
    level
}

/// Where the running sum is highest and lowest, and its values there.
fn extremes(jumps: &[f64], level: &mut f64) -> [(u64, f64); 2] {
    let (mut peak, mut trough, mut sum) = ((0, f64::NEG_INFINITY), (0, f64::INFINITY), *level);
    for (at, jump) in jumps.iter().enumerate() {
        sum += jump;
        if sum > peak.1 || sum < trough.1 {
            widen(&mut peak, &mut trough, (at as u64, sum));
        }
    }
    *level = sum;
    [peak, trough]
}

/// Kept out of line so that the loop above branches instead of selecting.
#[cold]
#[inline(never)]
fn widen(peak: &mut (u64, f64), trough: &mut (u64, f64), point: (u64, f64)) {
    if point.1 > peak.1 {
        *peak = point;
    }
    if point.1 < trough.1 {
        *trough = point;
    }
}
