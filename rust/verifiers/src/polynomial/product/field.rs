//! Exact arithmetic modulo primes just below 2^49, on integers held in `f64` lanes.
//!
//! Nothing here is approximate: every rounding error is either recovered by a fused
//! multiply-add or only changes which multiple of the prime is taken away.

use pulp::Simd;

use crate::residues::power_by;

/// Each prime is 1 modulo 2^`TWO_ADICITY`, the length of the longest transform.
pub const TWO_ADICITY: u32 = 28;

/// The primes are (2^21 − d)·2^28 + 1 for these d.
const DEFICITS: [u16; 48] = [
    4, 49, 64, 85, 181, 190, 217, 232, 247, 346, 385, 400, 442, 472, 475, 496, 571, 580, 610, 652,
    667, 676, 679, 715, 727, 760, 784, 835, 844, 850, 862, 871, 916, 931, 979, 1021, 1072, 1114,
    1129, 1162, 1177, 1180, 1201, 1219, 1222, 1231, 1291, 1297,
];

pub const MOST_PRIMES: usize = DEFICITS.len();

/// Adding this to a number below 2^51 in size rounds it to an integer.
pub const ROUNDER: f64 = (3_u64 << 51) as f64;

/// How many primes it takes for their product to exceed 2^`bits`.
pub fn primes_for(bits: usize) -> usize {
    // Each exceeds 2^49·(1 − 2^-10), so together they fall short of 49 bits each by under one.
    (bits + 1).div_ceil(49)
}

/// Arithmetic on single residues in `0..p`, for setting up a transform.
#[derive(Clone, Copy)]
pub struct Prime(pub u64);

impl Prime {
    /// The primes decrease with `index`.
    pub fn nth(index: usize) -> Prime {
        Prime((((1 << 21) - u64::from(DEFICITS[index])) << TWO_ADICITY) + 1)
    }

    pub fn times(self, a: u64, b: u64) -> u64 {
        (u128::from(a) * u128::from(b) % u128::from(self.0)) as u64
    }

    pub fn power(self, base: u64, exponent: u64) -> u64 {
        power_by(base, exponent, |a, b| self.times(a, b))
    }

    pub fn inverse(self, value: u64) -> u64 {
        self.power(value, self.0 - 2)
    }

    /// A root of unity of this order, a power of two. 3 is not a square modulo any of the primes.
    pub fn root(self, order: usize) -> u64 {
        assert!(order <= 1 << TWO_ADICITY);
        self.power(3, (self.0 - 1) / order as u64)
    }

    /// The representative of `value` between −p/2 and p/2.
    pub fn balanced(self, value: u64) -> f64 {
        let value = value % self.0;
        if value > self.0 / 2 { -((self.0 - value) as f64) } else { value as f64 }
    }
}

/// Arithmetic on vectors of residues, which are integers of either sign.
#[derive(Clone, Copy)]
pub struct Field<S: Simd> {
    pub simd: S,
    pub prime: Prime,
    modulus: S::f64s,
    reciprocal: S::f64s,
}

impl<S: Simd> Field<S> {
    #[inline(always)]
    pub fn new(simd: S, prime: Prime) -> Self {
        let modulus = prime.0 as f64;
        let (modulus, reciprocal) = (simd.splat_f64s(modulus), simd.splat_f64s(1.0 / modulus));
        Field { simd, prime, modulus, reciprocal }
    }

    /// `value` in every lane, at most p/2 in size.
    #[inline(always)]
    pub fn constant(self, value: u64) -> S::f64s {
        self.simd.splat_f64s(self.prime.balanced(value))
    }

    /// The sum and the difference, not reduced.
    #[inline(always)]
    pub fn butterfly(self, a: S::f64s, b: S::f64s) -> (S::f64s, S::f64s) {
        (self.simd.add_f64s(a, b), self.simd.sub_f64s(a, b))
    }

    /// For |x| ≤ 7p, the one representative below p/2 in size.
    ///
    /// The quotient is within 1/2 + 2^-53·|x|/p of x/p, and |x| < 2^52, so the remainder is an
    /// integer below (p + 1)/2 in size.
    #[inline(always)]
    pub fn reduce(self, x: S::f64s) -> S::f64s {
        if S::IS_SCALAR {
            return self.multiply_integers(x, self.simd.splat_f64s(1.0));
        }
        self.remainder(x)
    }

    /// For |ab| ≤ 3p², a representative of ab that is at most p/2 + |ab|/7p < p in size.
    ///
    /// ab = high + low exactly, with |low| ≤ 2^-53·|ab| < 2^47. The quotient q is within
    /// 1/2 + 2^-53·|high|/p of high/p, so |ab − qp| ≤ p/2 + 2^-52·(1 + 2^-53)·|ab|, and p < 2^49.
    /// Both high − qp and its sum with low are integers below 2^53, and so exact.
    #[inline(always)]
    pub fn multiply(self, a: S::f64s, b: S::f64s) -> S::f64s {
        if S::IS_SCALAR {
            return self.multiply_integers(a, b);
        }
        let high = self.simd.mul_f64s(a, b);
        let minus_low = self.simd.negate_mul_add_f64s(a, b, high);
        self.simd.sub_f64s(self.remainder(high), minus_low)
    }

    /// x − qp, where q is the integer nearest to x·fl(1/p), which must be below 2^51 in size.
    #[inline(always)]
    fn remainder(self, x: S::f64s) -> S::f64s {
        let (simd, rounder) = (self.simd, self.simd.splat_f64s(ROUNDER));
        let quotient = simd.sub_f64s(simd.mul_add_f64s(x, self.reciprocal, rounder), rounder);
        simd.negate_mul_add_f64s(quotient, self.modulus, x)
    }

    /// For processors with no fused multiply-add, where libm would have to stand in for it.
    fn multiply_integers(self, a: S::f64s, b: S::f64s) -> S::f64s {
        let [a, b] = [a, b].map(|lane| i128::from(self.simd.reduce_sum_f64s(lane) as i64));
        self.constant((a * b).rem_euclid(self.prime.0.into()) as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// By Proth's theorem, k·2^28 + 1 with k < 2^28 is prime if 3^((p−1)/2) = −1.
    #[test]
    fn the_moduli_are_distinct_primes_of_the_stated_size() {
        assert!(DEFICITS.is_sorted_by(|a, b| a < b));
        for prime in (0..MOST_PRIMES).map(Prime::nth) {
            assert_eq!(prime.root(2), prime.0 - 1);
            assert!(((1 << 49) - (1 << 39)..1 << 49).contains(&prime.0));
        }
    }
}
