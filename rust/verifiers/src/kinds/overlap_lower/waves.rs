//! Taylor polynomials of a sum of waves on a row of cells, in fixed point.
//!
//! On cell j a wave is a·cos(φ + (2j + 1)·θ + θ·y), for y in [−1, 1]. The coefficient of y^k is
//! a·θ^k/k!, the same on every cell, times the cosine or sine of the angle at the centre.

use std::cmp::Reverse;
use std::ops::Range;

use crate::real::{Phasor, dot};
use crate::{Checked, Context};

/// The largest θ. Then θ^k/k! < 11, and their sum is below 55.
pub(super) const MOST_ANGLE: u32 = 4;
/// θ and θ^k/k! are held times 2^this.
pub(super) const ANGLE_SCALE: u32 = 60;
/// The amplitudes add up to about 2^this at most, so a Taylor coefficient fits in a word.
pub(super) const SIZE_BITS: i64 = 59;
/// 2^59·4^k/k! is below 1 before this k.
pub(super) const MOST_TERMS: usize = 36;
/// Cells reached by rotation from one fresh phasor.
pub(super) const RUN: usize = 32;

pub(super) type Coefficients = [i64; MOST_TERMS];

pub(super) struct Wave {
    /// a, to within 2.
    pub amplitude: i64,
    /// θ·2^60, to within 2.
    pub angle: u64,
    /// θ in turns, times 2^128, to within 2^-90 of a turn.
    pub turns: u128,
}

impl Wave {
    /// a·θ^k/k! for each k, until one is below 1.
    fn terms(&self) -> Vec<i64> {
        let (mut terms, mut power) = (Vec::with_capacity(MOST_TERMS), 1_i128 << ANGLE_SCALE);
        // A power short by e makes the next short by at most 4e/k + 1, so none is short by 4.
        while (power * i128::from(self.amplitude)).abs() >> ANGLE_SCALE > 0 {
            terms.push(((power * i128::from(self.amplitude)) >> ANGLE_SCALE) as i64);
            power = ((power * i128::from(self.angle)) >> ANGLE_SCALE) / terms.len() as i128;
        }
        terms
    }

    /// How far the wave can be from its polynomial of this many terms, anywhere on any cell.
    fn error(&self, terms: usize) -> u64 {
        let terms = terms as u64;
        // In parts of a/2^62: the angle, the phasor, and the powers, including the remainder's.
        let parts = 8 + RUN as u64 * (Phasor::ERROR + Phasor::PRODUCT_ERROR) + 16 * (terms + 1);
        let relative = (u128::from(self.amplitude.unsigned_abs()) * u128::from(parts)) >> 62;
        // Then the amplitude, Lagrange's remainder, and rounding each term down. One more unit
        // is for the shift above, and one for a phasor's being slightly longer than 1.
        relative as u64 + 2 + 1 + terms + 2
    }
}

pub(super) struct WaveSum {
    /// φ in turns, times 2^128.
    phase: u128,
    /// For each wave, θ in turns and the rotation from cell to cell. Longest polynomial first.
    rotations: Vec<(u128, Phasor)>,
    /// For each k, ±a·θ^k/k! of the waves that have such a term.
    columns: Vec<Vec<i64>>,
    /// A bound on the distance between the sum and its polynomial, anywhere on any cell.
    pub error: u64,
}

impl WaveSum {
    pub fn new(waves: &[Wave], phase: u128) -> WaveSum {
        let mut expanded: Vec<_> = waves.iter().map(|wave| (wave, wave.terms())).collect();
        expanded.sort_by_key(|(_, terms)| Reverse(terms.len()));
        let count = expanded.first().map_or(0, |(_, terms)| terms.len());
        let column = |k: usize| {
            // The derivatives of cos are cos, −sin, −cos, sin.
            let sign = [1, -1, -1, 1][k % 4];
            expanded.iter().map_while(|(_, terms)| Some(sign * terms.get(k)?)).collect()
        };
        let rotation = |wave: &Wave| (wave.turns, Phasor::of_turns(wave.turns.wrapping_mul(2)));
        let errors = expanded.iter().map(|(wave, terms)| wave.error(terms.len()));
        WaveSum {
            phase,
            rotations: expanded.iter().map(|(wave, _)| rotation(wave)).collect(),
            columns: (0..count).map(column).collect(),
            // Each finished coefficient is rounded once more.
            error: errors.sum::<u64>() + count as u64,
        }
    }

    pub fn terms(&self) -> usize {
        self.columns.len()
    }

    /// The polynomials on at most [`RUN`] cells, numbered below 2^14.
    pub fn expand(&self, cells: Range<usize>, context: &Context) -> Checked<Vec<Coefficients>> {
        assert!(cells.len() <= RUN && cells.end <= 1 << 14, "the error bound assumes so");
        let centre = 2 * cells.start as u128 + 1;
        let start =
            |turns: u128| Phasor::of_turns(turns.wrapping_mul(centre).wrapping_add(self.phase));
        let (mut cosines, mut sines): (Vec<_>, Vec<_>) =
            self.rotations.iter().map(|(turns, _)| start(*turns)).map(|z| (z.cos, z.sin)).unzip();
        let mut polynomials = vec![[0; MOST_TERMS]; cells.len()];
        for polynomial in &mut polynomials {
            for (k, column) in self.columns.iter().enumerate() {
                let sum = dot(column, if k % 2 == 0 { &cosines } else { &sines });
                polynomial[k] = (sum >> Phasor::SCALE) as i64;
            }
            for ((cos, sin), (_, step)) in cosines.iter_mut().zip(&mut sines).zip(&self.rotations) {
                Phasor { cos: *cos, sin: *sin } = Phasor { cos: *cos, sin: *sin } * *step;
            }
            context.checkpoint()?;
        }
        Ok(polynomials)
    }
}
