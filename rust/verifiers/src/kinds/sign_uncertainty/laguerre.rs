//! The Laguerre polynomials with parameter −1/2, in the integer form R_n = 2^n·n!·L_n.

use crate::numbers::{IBig, RBig};

/// For t = p/q and n = 0, 2, 4, …: the integers q^n·R_(n−1)(t) and q^n·R_n(t), with R_(−1) = 0.
pub fn even_values(t: &RBig) -> impl Iterator<Item = (IBig, IBig)> {
    let (twice_p, q) = (t.numerator() * 2_u8, IBig::from(t.denominator().clone()));
    // R_(n+1) = (4n + 1 − 2t)·R_n − 2n(2n − 1)·R_(n−1)
    let step = move |n: i64, (before, now): &(IBig, IBig)| {
        let next = now * (&q * (4 * n + 1) - &twice_p) - before * (&q * (2 * n * (2 * n - 1)));
        (now * &q, next)
    };
    let mut n = -2;
    std::iter::successors(Some((IBig::ZERO, IBig::ONE)), move |pair| {
        n += 2;
        Some(step(n + 1, &step(n, pair)))
    })
}

/// 2^n·n! over the same for n − 2, where n = 2j > 0.
pub fn scale_step(j: usize) -> usize {
    8 * j * (2 * j - 1)
}

/// The sum of `weights[j]`·R_2j, in powers of t. The term t^i of every R_2j has the sign (−1)^i.
pub fn expand(weights: impl ExactSizeIterator<Item = IBig>) -> Vec<IBig> {
    let mut sum = vec![IBig::ZERO; (2 * weights.len()).saturating_sub(1)];
    for (j, (weight, (_, at_zero))) in weights.zip(even_values(&RBig::ZERO)).enumerate() {
        let mut term = weight * at_zero;
        for (i, total) in sum[..=2 * j].iter_mut().enumerate() {
            *total += &term;
            term = -(term * (2 * (2 * j - i)) / ((i + 1) * (2 * i + 1)));
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_expansion_agrees_with_the_recurrence() {
        let unit = |j: usize| (0..j + 1).map(move |i| IBig::from(i == j));
        assert_eq!(expand(unit(1)), [3, -12, 4].map(IBig::from));
        let t: RBig = "22/7".parse().unwrap();
        for (j, (_, value)) in even_values(&t).take(12).enumerate() {
            let powers = expand(unit(j)).into_iter().rev();
            let expected = powers.fold(RBig::ZERO, |sum, coefficient| sum * &t + coefficient);
            assert_eq!(RBig::from_parts(value, t.denominator().pow(2 * j)), expected);
        }
    }
}
