//! Decides whether a determinant is constant from its values on a grid, modulo primes.
//!
//! **Lemma.** Let G be an integer polynomial of degree at most D_v in each x_v and D in all. Let Λ
//! be the set of integer points with 0 ≤ a_v ≤ D_v and Σ a_v ≤ D. If G vanishes on Λ modulo a prime
//! p > D, then p divides every coefficient of G.
//!
//! *Proof.* Modulo p, G is a combination of the products of falling factorials Π (x_v)_{a_v} with
//! a in Λ. Such a product vanishes at b in Λ unless b ≥ a, and is Π a_v! ≠ 0 at a. So G cannot vanish
//! at a minimal a whose coefficient is not zero. ∎
//!
//! Here G is the determinant less its constant term. The degrees are at most the sums of those of
//! the rows, or of the columns. The coefficients are at most the product, over the rows, of the sum
//! of the sizes of a row's coefficients, and the primes have over twice that product, so they also
//! determine the constant term with its sign.

use std::cmp::Reverse;

use dashu_int::ops::BitTest;
use pulp::{Arch, Simd, WithSimd};

use super::budget::{Budget, TERM_WORK};
use super::matrix::Matrix;
use super::sparse::Sparse;
use crate::numbers::{IBig, UBig};
use crate::residues::{BITS_PER_PASS, Moduli, Residues, ZERO, reconstruct};
use crate::{Checked, Context};

const MOST_ROWS: usize = 12;
/// The total degree D, which this keeps below every prime.
const MOST_DEGREE: usize = 1000;
const MOST_BITS: usize = 1 << 16;
/// Products of residues, over all passes.
const MOST_WORK: f64 = 2e10;
/// Terms times variables.
const MOST_EXPONENTS: usize = 1 << 23;
/// Powers in the tables of all passes that run at once.
const MOST_POWERS: usize = 1 << 22;
/// Finishing a sum costs about as much as this many products.
const SUM_WORK: usize = 4;
/// Products between two reports of progress.
const REPORT_WORK: usize = 1 << 20;

/// Puts a value for one variable into the sums that the previous layer left.
struct Layer {
    variable: usize,
    degree: usize,
    /// The variable's exponent in each of those.
    exponents: Vec<u32>,
    /// Where each run of them starts that merges into one sum, and where the last ends.
    starts: Vec<usize>,
}

impl Layer {
    fn work(&self) -> usize {
        self.exponents.len() + SUM_WORK * self.starts.len()
    }
}

#[derive(Debug, PartialEq)]
pub(super) enum Values<T> {
    Constant(T),
    /// A point at which the determinant is not what it is at the origin.
    ChangedAt(Vec<usize>),
}

pub(super) struct Grid<'a> {
    size: usize,
    dimension: usize,
    degree: usize,
    bound: UBig,
    coefficients: Vec<&'a IBig>,
    /// The last leaves one sum for each of the `places`.
    layers: Vec<Layer>,
    /// The nonzero entries, counted row by row.
    places: Vec<usize>,
}

impl<'a> Grid<'a> {
    /// `None` past a limit, and if there is no variable.
    pub fn new(matrix: &'a Matrix, budget: &mut Budget) -> Option<Self> {
        let (size, dimension) = (matrix.rows.len(), matrix.exponents(&UBig::ZERO).len());
        let entries = || matrix.rows.iter().flatten();
        let count: usize = entries().map(|entry| entry.terms().len()).sum();
        let norms = || matrix.rows.iter().map(|row| row.iter().map(Sparse::norm).sum::<UBig>());
        let bits: usize = norms().map(|norm| norm.bit_len()).sum();
        if size > MOST_ROWS || count * dimension > MOST_EXPONENTS || bits > MOST_BITS {
            return None;
        }
        // Each exponent takes a division, of a number that may be long.
        let words = entries().map(|entry| entry.exponent_bits() / 64).max().unwrap_or(0);
        budget.spend((count * (32 + dimension * (8 + 2 * words))) as u64).then_some(())?;
        let mut terms = Vec::with_capacity(count);
        for (place, entry) in entries().enumerate() {
            terms.extend(
                entry.terms().iter().map(|term| (place, matrix.exponents(&term.0), &term.1)),
            );
        }
        let degree_bound = |degree: &dyn Fn(&[u32]) -> usize| {
            let (mut rows, mut columns) = (vec![0; size], vec![0; size]);
            for run in terms.chunk_by(|a, b| a.0 == b.0) {
                let degree = run.iter().map(|term| degree(&term.1)).fold(0, usize::max);
                let (row, column) = (run[0].0 / size, run[0].0 % size);
                (rows[row], columns[column]) = (rows[row].max(degree), columns[column].max(degree));
            }
            rows.iter().sum::<usize>().min(columns.iter().sum())
        };
        let degree = degree_bound(&|exponents| exponents.iter().map(|&e| e as usize).sum());
        let sorting = count as u64 * (TERM_WORK + 16 * dimension as u64);
        if !(1..=MOST_DEGREE).contains(&degree) || !budget.spend(sorting) {
            return None;
        }
        let degrees = (0..dimension).map(|v| (v, degree_bound(&|exponents| exponents[v] as usize)));
        let mut variables: Vec<_> = degrees.filter(|&(_, degree)| degree > 0).collect();
        variables.sort_by_key(|&(_, degree)| Reverse(degree));

        for (_, exponents, _) in &mut terms {
            *exponents = variables.iter().rev().map(|&(variable, _)| exponents[variable]).collect();
        }
        terms.sort_unstable();
        let mut sums: Vec<_> =
            terms.iter().map(|(place, exponents, _)| (*place, &exponents[..])).collect();
        let mut layers = Vec::new();
        for (left, &(variable, degree)) in (0..variables.len()).rev().zip(&variables) {
            let exponents = sums.iter().map(|sum| sum.1[left]).collect();
            sums.iter_mut().for_each(|sum| sum.1 = &sum.1[..left]);
            let is_start = |&at: &usize| at == 0 || sums.get(at) != sums.get(at - 1);
            let starts = (0..=sums.len()).filter(is_start).collect();
            sums.dedup();
            layers.push(Layer { variable, degree, exponents, starts });
        }
        let places = sums.iter().map(|sum| sum.0).collect();
        let coefficients = terms.iter().map(|term| term.2).collect();
        let grid = Grid {
            size,
            dimension,
            degree,
            bound: norms().product(),
            coefficients,
            layers,
            places,
        };
        (grid.work() as f64 <= MOST_WORK).then_some(grid)
    }

    /// About the number of products of residues.
    pub fn work(&self) -> u64 {
        let (mut in_box, mut in_simplex, mut work) = (1.0, 1.0, 0.0);
        for (layer, variables) in self.layers.iter().zip(1..) {
            in_box *= (layer.degree + 1) as f64;
            in_simplex *= (self.degree + variables) as f64 / variables as f64;
            work += in_box.min(in_simplex) * layer.work() as f64;
        }
        work += in_box.min(in_simplex) * self.determinant_work() as f64;
        (work * self.bound.bit_len().div_ceil(BITS_PER_PASS).max(1) as f64) as u64
    }

    fn determinant_work(&self) -> usize {
        (self.size + SUM_WORK) << self.size
    }

    pub fn values(&self, context: &Context) -> Checked<Values<IBig>> {
        let (all, bound) = (Moduli::exceeding(&(&self.bound << 1)), IBig::from(self.bound.clone()));
        // Of the constant plus the bound, which is not negative.
        let mut residues = Vec::new();
        let held = (self.degree + 1).pow(2) + self.coefficients.len() * self.layers.len();
        for round in all.chunks((MOST_POWERS / held).max(1)) {
            let pass = |job| Pass { grid: self, moduli: round[job], context };
            let passes = context.map(round.len(), |job| Arch::new().dispatch(pass(job)))?;
            for (moduli, values) in round.iter().zip(passes) {
                match values {
                    Values::Constant(value) => {
                        residues.push(moduli.add(value, moduli.of_integer(&bound)))
                    }
                    Values::ChangedAt(point) => return Ok(Values::ChangedAt(point)),
                }
            }
        }
        Ok(Values::Constant(reconstruct(&all, &residues) - bound))
    }

    #[inline(always)]
    fn pass(&self, moduli: Moduli, context: &Context) -> Checked<Values<Residues>> {
        let width =
            1 + self.layers.iter().flat_map(|layer| &layer.exponents).fold(0, |a, &b| a.max(b))
                as usize;
        let mut powers = vec![moduli.of_word(1); (self.degree + 1) * width];
        for (x, powers) in powers.chunks_mut(width).enumerate() {
            let x = moduli.of_word(x as u32);
            for exponent in 1..width {
                powers[exponent] = moduli.multiply(powers[exponent - 1], x);
            }
        }
        let mut sums = vec![self.coefficients.iter().map(|c| moduli.of_integer(c)).collect()];
        sums.extend(self.layers.iter().map(|layer| vec![ZERO; layer.starts.len() - 1]));
        let mut entries = vec![ZERO; self.size * self.size];
        let mut minors = vec![moduli.of_word(1); 1 << self.size];

        let mut point = vec![0; self.layers.len()];
        let (mut stale, mut total, mut work, mut at_origin) = (0, 0, 0, None);
        loop {
            for (level, layer) in self.layers.iter().enumerate().skip(stale) {
                let powers = &powers[point[level] * width..][..width];
                let (before, after) = sums.split_at_mut(level + 1);
                for (run, sum) in after[0].iter_mut().enumerate() {
                    let run = layer.starts[run]..layer.starts[run + 1];
                    let (factors, exponents) = (&before[level][run.clone()], &layer.exponents[run]);
                    *sum =
                        moduli.dot(factors.len(), |k| (factors[k], powers[exponents[k] as usize]));
                }
                work += layer.work();
            }
            for (&place, &sum) in self.places.iter().zip(&sums[self.layers.len()]) {
                entries[place] = sum;
            }
            let value = determinant(&entries, self.size, &mut minors, &moduli);
            if *at_origin.get_or_insert(value) != value {
                let mut full = vec![0; self.dimension];
                self.layers.iter().zip(point).for_each(|(layer, x)| full[layer.variable] = x);
                return Ok(Values::ChangedAt(full));
            }

            stale = self.layers.len() - 1;
            while total == self.degree || point[stale] == self.layers[stale].degree {
                if stale == 0 {
                    return Ok(Values::Constant(value));
                }
                total -= std::mem::take(&mut point[stale]);
                stale -= 1;
            }
            point[stale] += 1;
            total += 1;
            work += self.determinant_work();
            if work >= REPORT_WORK {
                work = 0;
                context.progress(point[0] as f64 / (self.layers[0].degree + 1) as f64)?;
            }
        }
    }
}

struct Pass<'a> {
    grid: &'a Grid<'a>,
    moduli: Moduli,
    context: &'a Context<'a>,
}

impl WithSimd for Pass<'_> {
    type Output = Checked<Values<Residues>>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Self::Output {
        self.grid.pass(self.moduli, self.context)
    }
}

/// Laplace's expansion. `minors` has a place for each set of columns, and starts with 1.
#[inline(always)]
fn determinant(
    entries: &[Residues],
    size: usize,
    minors: &mut [Residues],
    moduli: &Moduli,
) -> Residues {
    for columns in 1..minors.len() {
        // These are the last rows, so each minor is expanded along its own first.
        let count = columns.count_ones() as usize;
        let (row, mut rest) = (&entries[(size - count) * size..], columns);
        minors[columns] = moduli.dot(
            count,
            #[inline(always)]
            |place| {
                let column = rest.trailing_zeros();
                rest ^= 1 << column;
                let entry = row[column as usize];
                (
                    if place % 2 == 1 { moduli.negate(entry) } else { entry },
                    minors[columns ^ 1 << column],
                )
            },
        );
    }
    minors[minors.len() - 1]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::jacobian::map::{Component, Map};

    /// The coefficients of x·(x − 1)·…·(x − length + 1), lowest first.
    fn falling(length: u32) -> Vec<IBig> {
        (0..length).fold(vec![IBig::ONE], |lower, root| {
            let at = |place: usize| lower.get(place).cloned().unwrap_or_default();
            (0..=lower.len()).map(|k| at(k.wrapping_sub(1)) - at(k) * root).collect()
        })
    }

    /// What the grid finds for a map whose determinant is 1 + factor·(y)_a·(z)_b.
    fn change(factor: &IBig, a: u32, b: u32) -> Values<IBig> {
        let mut first = vec![(vec![1, 0, 0], IBig::ONE)];
        for (i, left) in (0..).zip(falling(a)) {
            let terms =
                (0..).zip(falling(b)).map(|(j, right)| (vec![1, i, j], factor * &left * right));
            first.extend(terms.filter(|term| !term.1.is_zero()));
        }
        values(first)
    }

    /// What the grid finds for the map (first, y, z).
    fn values(first: Vec<(Vec<u32>, IBig)>) -> Values<IBig> {
        let all = [first, vec![(vec![0, 1, 0], IBig::ONE)], vec![(vec![0, 0, 1], IBig::ONE)]];
        let components = all.map(|terms| Component { terms, denominator: UBig::ONE }).into();
        let (budget, context) = (&mut Budget::full(), Context::default());
        let matrix = Matrix::jacobian(&Map { components }, budget, &context).unwrap();
        Grid::new(&matrix, budget).unwrap().values(&context).unwrap()
    }

    /// These constants all but meet the bound, on both sides of the product of eight primes.
    #[test]
    fn the_constant_comes_back_with_its_sign() {
        for bits in 210..220 {
            for factor in [-7, -5, 5, 7] {
                let constant: IBig = (IBig::from(factor) << bits) + 1;
                let first = vec![(vec![0, 2, 0], IBig::ONE), (vec![1, 0, 0], constant.clone())];
                assert_eq!(values(first), Values::Constant(constant));
            }
        }
    }

    #[test]
    fn the_farthest_points_are_visited() {
        for (a, b) in [(1, 0), (0, 5), (1, 1), (3, 4), (40, 2)] {
            assert_eq!(
                change(&IBig::ONE, a, b),
                Values::ChangedAt(vec![0, a as usize, b as usize])
            );
        }
    }

    #[test]
    fn a_multiple_of_many_primes_is_not_zero() {
        let factor = ((1 << 27) - 500..1_u32 << 27).map(IBig::from).product();
        assert_eq!(change(&factor, 2, 1), Values::ChangedAt(vec![0, 2, 1]));
    }
}
