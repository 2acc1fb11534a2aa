//! Lists of long integers, stored digit by digit so that vector instructions can work on them.

use std::ops::{Deref, DerefMut};

use dashu_int::Sign;
use pulp::{Arch, Simd, WithSimd};

use super::field::{Field, Prime, ROUNDER};
use super::transform::{LEAST_LENGTH, MOST_LANES, convolve};
use crate::numbers::{IBig, UBig};
use crate::{Checked, Context};

const LIMB_BITS: usize = 48;
/// Entries that are taken through all the planes while they are in the nearest cache.
const BATCH: usize = 512;

/// One digit of every entry, aligned to a cache line and padded with zeros to whole vectors.
struct Plane {
    storage: Vec<f64>,
    start: usize,
}

impl Plane {
    fn zeros(length: usize) -> Plane {
        let mut storage = vec![0.0; length.next_multiple_of(MOST_LANES) + MOST_LANES];
        let start = storage.as_ptr().align_offset(64).min(MOST_LANES);
        storage.truncate(storage.len() - MOST_LANES + start);
        Plane { storage, start }
    }
}

impl Deref for Plane {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.storage[self.start..]
    }
}

impl DerefMut for Plane {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.storage[self.start..]
    }
}

/// A factor's coefficients in base 2^48, lowest limb first. Each limb has its coefficient's sign.
pub struct Limbs {
    planes: Vec<Plane>,
    length: usize,
}

impl Limbs {
    /// Zeros, with room for `bits` bits each.
    pub fn zeros(length: usize, bits: usize) -> Limbs {
        let planes = (0..bits.div_ceil(LIMB_BITS)).map(|_| Plane::zeros(length)).collect();
        Limbs { planes, length }
    }

    pub fn bytes(length: usize, bits: usize) -> usize {
        length.saturating_mul(8 * bits.div_ceil(LIMB_BITS))
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, sign: Sign, words: &[u64]) {
        let sign = if sign == Sign::Negative { -1.0 } else { 1.0 };
        let word = |place: usize| words.get(place).copied().unwrap_or(0);
        // Three words make four limbs.
        for (group, planes) in self.planes.chunks_mut(4).enumerate() {
            let (a, b, c) = (word(3 * group), word(3 * group + 1), word(3 * group + 2));
            let limbs = [a, a >> 48 | b << 16, b >> 32 | c << 32, c >> 16];
            for (place, plane) in planes.iter_mut().enumerate() {
                plane[index] = sign * (limbs[place] as i64 & ((1 << LIMB_BITS) - 1)) as f64;
            }
        }
    }

    /// Writes the coefficients modulo the prime, then zeros.
    #[inline(always)]
    fn residues<S: Simd>(&self, field: Field<S>, residues: &mut [f64]) {
        let radices = vec![field.prime.balanced(1 << LIMB_BITS); self.planes.len()];
        let (used, rest) = residues.split_at_mut(self.planes[0].len());
        for (batch, start) in used.chunks_mut(BATCH).zip((0..).step_by(BATCH)) {
            evaluate(field, &self.planes, &radices, start, batch);
        }
        rest.fill(0.0);
    }
}

/// Horner's rule modulo the prime, for the entries from `start` on.
///
/// Digits are at most 2^48 < 0.51p in size and radices at most p/2, so values stay below 1.2p.
#[inline(always)]
fn evaluate<S: Simd>(
    field: Field<S>,
    planes: &[Plane],
    radices: &[f64],
    start: usize,
    values: &mut [f64],
) {
    let (top, lower) = planes.split_last().expect("a number has a digit");
    values.copy_from_slice(&top[start..][..values.len()]);
    for (plane, &radix) in lower.iter().zip(radices).rev() {
        let (radix, digits) = (field.simd.splat_f64s(radix), S::as_simd_f64s(&plane[start..]).0);
        for (value, &digit) in S::as_mut_simd_f64s(values).0.iter_mut().zip(digits) {
            *value = field.simd.add_f64s(field.multiply(*value, radix), digit);
        }
    }
}

/// A product's coefficients as d_0 + p_0·(d_1 + p_1·(d_2 + …)), where |d_i| < p_i/2.
///
/// Every integer below half the product of the primes in size has exactly one such form, and
/// integers compare as their digits do, from the top.
pub struct Digits {
    planes: Vec<Plane>,
    length: usize,
}

/// Finds one more digit of every coefficient of a·b.
struct NextDigit<'a> {
    a: &'a Limbs,
    b: Option<(&'a Limbs, &'a mut Plane)>,
    known: &'a Digits,
    context: &'a Context<'a>,
}

impl WithSimd for NextDigit<'_> {
    type Output = Checked<Plane>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Checked<Plane> {
        let NextDigit { a, b, known, context } = self;
        let prime = Prime::nth(known.planes.len());
        let field = Field::new(simd, prime);
        let mut plane = Plane::zeros(Digits::transform_length(known.length));
        a.residues(field, &mut plane);
        let mut other = None;
        if let Some((b, scratch)) = b {
            b.residues(field, scratch);
            other = Some(&mut **scratch);
        }
        convolve(field, &mut plane, other, context)?;

        // Garner's rule: take away what the known digits give, and divide by their primes.
        let earlier = (0..known.planes.len()).map(|index| Prime::nth(index).0);
        let radices: Vec<f64> = earlier.clone().map(|radix| prime.balanced(radix)).collect();
        let inverse = field.constant(prime.inverse(earlier.fold(1, |a, b| prime.times(a, b))));
        let mut lower = Plane::zeros(BATCH);
        let used = &mut plane[..known.length.next_multiple_of(MOST_LANES)];
        for (batch, start) in used.chunks_mut(BATCH).zip((0..).step_by(BATCH)) {
            if !radices.is_empty() {
                evaluate(field, &known.planes, &radices, start, &mut lower[..batch.len()]);
            }
            let lower = S::as_simd_f64s(&lower).0;
            for (digit, &lower) in S::as_mut_simd_f64s(batch).0.iter_mut().zip(lower) {
                *digit = field.reduce(field.multiply(simd.sub_f64s(*digit, lower), inverse));
            }
        }
        Ok(plane)
    }
}

impl Digits {
    pub fn transform_length(length: usize) -> usize {
        length.next_power_of_two().max(LEAST_LENGTH)
    }

    /// a·b, or a² if there is no `b`. The product of the first `primes` primes must exceed twice
    /// the size of every coefficient.
    pub fn product(
        a: &Limbs,
        b: Option<&Limbs>,
        primes: usize,
        arch: Arch,
        context: &Context,
    ) -> Checked<Digits> {
        let length = a.length + b.unwrap_or(a).length - 1;
        let mut known = Digits { planes: Vec::new(), length };
        let mut scratch = b.map(|_| Plane::zeros(Digits::transform_length(length)));
        for index in 0..primes {
            context.progress(index as f64 / primes as f64)?;
            let b = b.zip(scratch.as_mut());
            let plane = arch.dispatch(NextDigit { a, b, known: &known, context })?;
            known.planes.push(plane);
        }
        Ok(known)
    }

    pub fn length(&self) -> usize {
        self.length
    }

    /// The first place of the largest coefficient.
    pub fn place_of_maximum(&self) -> usize {
        let planes: Vec<&[f64]> = self.planes.iter().rev().map(|plane| &**plane).collect();
        (1..self.length).fold(0, |best, index| {
            let differing = planes.iter().find(|plane| plane[index] != plane[best]);
            if differing.is_some_and(|plane| plane[index] > plane[best]) { index } else { best }
        })
    }

    /// Returns a coefficient's sign, and leaves its size in `words`.
    #[inline]
    pub fn words(&self, index: usize, words: &mut Vec<u64>) -> Sign {
        words.clear();
        let Some(top) = self.planes.iter().rposition(|plane| plane[index] != 0.0) else {
            return Sign::Positive;
        };
        let sign = self.planes[top][index].signum();
        // With the sign taken out, the leading digits always make a positive number.
        for (place, plane) in self.planes[..=top].iter().enumerate().rev() {
            let radix = u128::from(Prime::nth(place).0);
            let mut carry = (sign * plane[index]) as i64;
            for word in words.iter_mut() {
                // Below 2^114 in size, so the next carry is below 2^50.
                let sum = ((u128::from(*word) * radix) as i128).wrapping_add(carry.into());
                (*word, carry) = (sum as u64, (sum >> 64) as i64);
            }
            if carry != 0 {
                words.push(carry as u64);
            }
        }
        if sign < 0.0 { Sign::Negative } else { Sign::Positive }
    }

    pub fn coefficient(&self, index: usize, scratch: &mut Vec<u64>) -> IBig {
        let sign = self.words(index, scratch);
        IBig::from_parts(sign, UBig::from_words(scratch))
    }

    /// Half of Σ c_k·(c_(k−1) + 4c_k + c_(k+1)). That form is symmetric and bilinear, so it is
    /// taken on each pair of planes, and no c_k is ever put together.
    pub fn energy(&self, context: &Context) -> Checked<IBig> {
        let count = self.planes.len();
        let mut sums = vec![vec![0_i128; count]; count];
        // Each batch has one more digit on either side.
        let mut batches = vec![[0_i64; BATCH + 2]; count];
        for start in (0..self.length).step_by(BATCH) {
            context.progress(start as f64 / self.length as f64)?;
            for (batch, plane) in batches.iter_mut().zip(&self.planes) {
                let digits = &plane[start..self.length.min(start + BATCH + 1)];
                batch[0] = batch[BATCH];
                for (place, &digit) in digits.iter().enumerate() {
                    batch[place + 1] = to_integer(digit);
                }
                batch[digits.len() + 1..].fill(0);
            }
            // Digits are below 2^48 and there are at most 2^28, so sums stay below 6·2^124.
            let (mut weights, used) = ([0; BATCH], BATCH.min(self.length - start));
            for (row, right) in batches.iter().enumerate() {
                for k in 0..used {
                    weights[k] =
                        (right[k + 1] << 2).wrapping_add(right[k]).wrapping_add(right[k + 2]);
                }
                for (left, sum) in batches[..=row].iter().zip(&mut sums[row]) {
                    *sum = sum.wrapping_add(dot(&left[1..=used], &weights[..used]));
                }
            }
        }
        let row = |i: usize| positional((0..count).map(|j| sums[i.max(j)][i.min(j)].into()));
        Ok(positional((0..count).map(row)) >> 1)
    }
}

/// An integer below 2^51 in size. Unlike a cast, this is cheap in vectors.
#[inline(always)]
fn to_integer(digit: f64) -> i64 {
    (digit + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i64
}

/// The caller bounds the sum.
#[inline(always)]
fn dot(a: &[i64], b: &[i64]) -> i128 {
    let mut sum = 0_i128;
    for k in 0..a.len().min(b.len()) {
        sum = sum.wrapping_add(i128::from(a[k]).wrapping_mul(b[k].into()));
    }
    sum
}

/// d_0 + p_0·(d_1 + p_1·(d_2 + …)) for any integers d_i.
fn positional(digits: impl DoubleEndedIterator<Item = IBig> + ExactSizeIterator) -> IBig {
    digits
        .enumerate()
        .rfold(IBig::ZERO, |value, (place, digit)| value * Prime::nth(place).0 + digit)
}
