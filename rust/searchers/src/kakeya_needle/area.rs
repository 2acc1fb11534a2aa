//! The area of the union and its gradient, measured on 2¹⁵ − 1 equally spaced heights.
//!
//! Triangle j has the edges L = X_j + j·y and R = X_j + 1 + (j − 1)·y, and each other triangle
//! hides one interval of each. If an edge's starts and ends are sorted apart, it is exposed exactly
//! between the i-th end and the next start. A sorting network does that for 32 edges at once.

use pulp::{Arch, Simd, WithSimd};

const LANES: usize = 32;
const TOP: i16 = i16::MAX;
/// Stands for 1/0: parallel edges meet far above or far below.
const FAR: f32 = 1e12;

/// Where one triangle starts and ends hiding each of `LANES` edges.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Hidden([[i16; LANES]; 2]);

pub struct Area {
    arch: Arch,
    network: Vec<[u16; 2]>,
    /// `TOP` over the speed at which two edges part, for like edges, R and L, and L and R. Edge j
    /// and triangle k are at n − 1 − k + j.
    slowness: [Vec<f32>; 3],
    corners: Vec<f32>,
    hidden: [Vec<Hidden>; 2],
}

impl Area {
    pub fn new(n: usize) -> Self {
        let slowness = |extra: isize| {
            let of = |index: usize| match n as isize - 1 - index as isize {
                0 => 0.0,
                apart if apart + extra == 0 => FAR * apart as f32,
                apart => f32::from(TOP) / (apart + extra) as f32,
            };
            (0..2 * n + LANES).map(of).collect()
        };
        Self {
            arch: Arch::new(),
            network: sorting_network(n),
            slowness: [0, 1, -1].map(slowness),
            corners: vec![0.0; n.next_multiple_of(LANES)],
            hidden: [(); 2].map(|()| vec![Hidden([[0; LANES]; 2]); n]),
        }
    }

    /// n times the area. It is infinite in the rare case that rounding leaves an edge unmatched.
    pub fn measure(&mut self, corners: &[f32], gradient: &mut [f32]) -> f64 {
        self.arch.dispatch(Measure { area: self, corners, gradient })
    }

    #[inline(always)]
    fn hide(&mut self, first: usize) {
        let [rights, lefts] = &mut self.hidden;
        let n = rights.len();
        let own = lanes(&self.corners, first);
        for (k, (right, left)) in rights.iter_mut().zip(lefts).enumerate() {
            let (other, at) = (self.corners[k], n - 1 - k + first);
            let like = lanes(&self.slowness[0], at);
            let to_left = lanes(&self.slowness[1], at);
            let to_right = lanes(&self.slowness[2], at);
            let mut meetings = [[0; LANES]; 3];
            for lane in 0..LANES {
                let lead = own[lane] - other;
                meetings[0][lane] = height(lead * like[lane]);
                meetings[1][lane] = height((lead + 1.0) * to_left[lane]);
                meetings[2][lane] = height((lead - 1.0) * to_right[lane]);
            }
            right.0 = ordered(&meetings[0], &meetings[1]);
            left.0 = ordered(&meetings[0], &meetings[2]);
        }
    }
}

struct Measure<'a> {
    area: &'a mut Area,
    corners: &'a [f32],
    gradient: &'a mut [f32],
}

impl WithSimd for Measure<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> f64 {
        let Self { area, corners, gradient } = self;
        area.corners[..corners.len()].copy_from_slice(corners);
        let top = f64::from(TOP);
        let (mut total, mut unmatched) = (0.0, [0i64; 2]);
        for first in (0..corners.len()).step_by(LANES) {
            area.hide(first);
            let right = exposed(&mut area.hidden[0], &area.network);
            let left = exposed(&mut area.hidden[1], &area.network);
            for (lane, j) in (first..corners.len()).take(LANES).enumerate() {
                let (length, moment) = (right[0][lane], right[1][lane]);
                let excess = [length - left[0][lane], moment - left[1][lane]];
                let slope = f64::from(excess[0]) / top;
                gradient[j] = slope as f32;
                total += f64::from(corners[j]) * slope + f64::from(length) / top;
                total +=
                    ((j + 1) as f64 * f64::from(excess[1]) - f64::from(moment)) / (2.0 * top * top);
                unmatched[0] += i64::from(excess[0]);
                unmatched[1] += i64::from(excess[1]);
            }
        }
        if unmatched == [0; 2] { total } else { f64::INFINITY }
    }
}

/// For each edge, the integrals of 1 and of 2y over its exposed heights.
#[inline(always)]
fn exposed(hidden: &mut [Hidden], network: &[[u16; 2]]) -> [[i32; LANES]; 2] {
    for &[low, high] in network {
        let (low, high) = (usize::from(low), usize::from(high));
        let (a, b) = (hidden[low].0, hidden[high].0);
        let (starts, ends) = (ordered(&a[0], &b[0]), ordered(&a[1], &b[1]));
        hidden[low].0 = [starts[0], ends[0]];
        hidden[high].0 = [starts[1], ends[1]];
    }
    let (mut lengths, mut moments, mut from) = ([0i16; LANES], [0i32; LANES], [0i16; LANES]);
    for Hidden([starts, ends]) in hidden.iter().chain(&[Hidden([[TOP; LANES]; 2])]) {
        // The gaps are disjoint, so the sums stay below TOP and its square.
        for lane in 0..LANES {
            let gap = starts[lane].wrapping_sub(from[lane]).max(0);
            let middle = i32::from(starts[lane]) + i32::from(from[lane]);
            lengths[lane] = lengths[lane].wrapping_add(gap);
            moments[lane] = moments[lane].wrapping_add(middle.wrapping_mul(gap.into()));
        }
        from = *ends;
    }
    [lengths.map(i32::from), moments]
}

#[inline(always)]
fn ordered(a: &[i16; LANES], b: &[i16; LANES]) -> [[i16; LANES]; 2] {
    let mut both = [[0; LANES]; 2];
    for lane in 0..LANES {
        both[0][lane] = a[lane].min(b[lane]);
        both[1][lane] = a[lane].max(b[lane]);
    }
    both
}

/// The nearest integer in 0..=TOP. Adding 2²³ rounds, and unlike a cast it is vectorised.
#[inline(always)]
fn height(y: f32) -> i16 {
    let y = if y > 0.0 { y } else { 0.0 };
    let y = if y < f32::from(TOP) { y } else { f32::from(TOP) };
    (y + 8_388_608.0).to_bits() as i16
}

#[inline(always)]
fn lanes(values: &[f32], first: usize) -> &[f32; LANES] {
    values[first..].first_chunk().expect("the tables are padded")
}

/// Batcher's merge exchange.
fn sorting_network(n: usize) -> Vec<[u16; 2]> {
    let half = n.next_power_of_two() / 2;
    let halvings = |from| std::iter::successors(Some(from), |&p: &usize| Some(p / 2));
    let mut network = Vec::new();
    for p in halvings(half).take_while(|&p| p > 0) {
        let later = halvings(half).take_while(|&q| q > p).map(|q| (q - p, p));
        for (distance, bit) in std::iter::once((p, 0)).chain(later) {
            let lows = (0..n - distance).filter(|low| low & p == bit);
            network.extend(lows.map(|low| [low as u16, (low + distance) as u16]));
        }
    }
    network
}
