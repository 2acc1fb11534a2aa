//! States the condition as `left(y)`·`right(x)` ≤ `bound`, in integers.
//!
//! The rows are first scaled to one squared norm N. Without radicals, the dot product is ⟨x, y⟩.
//! With them it is φ⟨x, y⟩, where φ(a + b√r) = qa + pb for a fraction p/q near √r.
//!
//! **Lemma.** If p and q are coprime, |√r − p/q| < 1/q² and |b| < q, then φ(a + b√r) has the sign
//! of a + b√r. *Proof.* That is clear for b = 0. Otherwise −a/b is not p/q, so it is at least
//! 1/(q|b|) > 1/q² away from it, and so on the same side of p/q as of √r. ∎
//!
//! If M is the rational part of N, then by Cauchy-Schwarz every ⟨x, y⟩ has |a| ≤ M and
//! |b| ≤ M/√r. With q > 3M/√r, φ therefore keeps the sign of 2⟨x, y⟩ − N, and tells any two inner
//! products apart.

use dashu_int::ops::Gcd;

use super::super::small::{SmallRows, Word};

/// The largest product that the widest lane holds.
const REACH_LIMIT: i64 = i32::MAX as i64;

pub(super) struct Form<'a> {
    rows: &'a SmallRows,
    /// What each row is multiplied by, to have the common norm.
    scales: Vec<i32>,
    /// `[q, p]`.
    embedding: Word,
    /// The condition holds exactly when the dot product is at most this.
    pub bound: i32,
    /// No dot product is larger in size.
    pub reach: i32,
}

impl<'a> Form<'a> {
    pub fn new(rows: &'a SmallRows) -> Option<Self> {
        let (scales, norm) = common_norm(&rows.norms)?;
        let (mass, radical_reach) = match rows.has_radicals() {
            true => (norm[0], (norm[0] * norm[0] / rows.radicand).isqrt()),
            false => (norm[0], 0),
        };
        let [q, p] = match radical_reach {
            0 => [1, 0],
            _ => fraction_near_root(rows.radicand, 3 * radical_reach)?,
        };
        let reach = q.checked_mul(mass)?.checked_add(p.checked_mul(radical_reach)?)?;
        let reach = reach.try_into().ok()?;
        let bound = (q * norm[0] + p * norm[1]).div_euclid(2).try_into().ok()?;
        Some(Form { rows, scales, embedding: [q, p], bound, reach })
    }

    pub fn size(&self) -> usize {
        self.scales.len()
    }

    pub fn width(&self) -> usize {
        self.rows.width
    }

    /// No part of a left vector is larger in size.
    pub fn largest_part(&self) -> i32 {
        (self.rows.norms[0][0] * i64::from(self.scales[0]).pow(2)).isqrt() as i32
    }

    #[inline(always)]
    pub fn left(&self, row: usize) -> impl Iterator<Item = i32> {
        let scale = self.scales[row];
        self.rows.row(row).iter().map(move |part| part * scale)
    }

    /// Hands over each part with its place. The parts are right modulo 2^32, as lanes need.
    #[inline(always)]
    pub fn right(&self, row: usize, mut put: impl FnMut(usize, i32)) {
        let ([q, p], r) = (self.embedding.map(|part| part as i32), self.rows.radicand as i32);
        let dimension = self.rows.weights.len();
        let (rational, radical) = self.rows.row(row).split_at(dimension);
        for (axis, (&a, &weight)) in rational.iter().zip(&self.rows.weights).enumerate() {
            let factor = self.scales[row].wrapping_mul(weight as i32);
            let combine = |x: i32, y: i32, b: i32| {
                x.wrapping_mul(a).wrapping_add(y.wrapping_mul(b)).wrapping_mul(factor)
            };
            put(axis, combine(q, p, radical.get(axis).copied().unwrap_or(0)));
            if let Some(&b) = radical.get(axis) {
                put(dimension + axis, combine(p, q.wrapping_mul(r), b));
            }
        }
    }
}

/// Integer scales that give all rows one squared norm, and that norm, if it is within reach.
fn common_norm(norms: &[Word]) -> Option<(Vec<i32>, Word)> {
    let mut mass = 1;
    for run in norms.chunk_by(|a, b| a == b) {
        let next = run[0][0];
        mass = (next / (mass as u64).gcd(next as u64) as i64).checked_mul(mass)?;
        if mass > REACH_LIMIT {
            return None;
        }
    }
    let norm = [mass, norms[0][1] * (mass / norms[0][0])];
    let mut scales = Vec::with_capacity(norms.len());
    for run in norms.chunk_by(|a, b| a == b) {
        let scale = (mass / run[0][0]).isqrt();
        if run[0].map(|part| part * scale * scale) != norm {
            return None;
        }
        scales.resize(scales.len() + run.len(), scale as i32);
    }
    Some((scales, norm))
}

/// `[q, p]` as the lemma needs them for all |b| ≤ `most`, from the continued fraction of √r.
fn fraction_near_root(r: i64, most: i64) -> Option<Word> {
    let (r, root) = (i128::from(r), i128::from(r.isqrt()));
    let (mut offset, mut divisor, mut term) = (0, 1, root);
    let (mut before, mut fraction) = ([0, 1], [1, root]);
    while fraction[0] <= most.into() {
        offset = divisor * term - offset;
        divisor = (r - offset * offset) / divisor;
        term = (root + offset) / divisor;
        (before, fraction) = (fraction, [0, 1].map(|part| term * fraction[part] + before[part]));
    }
    let [q, p] = fraction;
    if p > REACH_LIMIT.into() {
        return None;
    }
    // The lemma's premises are checked here, so that the loop above need not be trusted.
    let near = ((p * q - 1).pow(2) + 1..(p * q + 1).pow(2)).contains(&(r * q.pow(4)));
    (near && (p as u64).gcd(q as u64) == 1).then_some([q as i64, p as i64])
}
