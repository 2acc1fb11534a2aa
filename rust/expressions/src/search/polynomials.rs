//! Additive relations: a polynomial with few terms, in the inputs and the target, that is zero.

use super::monomials::{Monomial, of_degree};
use super::relation::{Relations, sparse_null_vector};
use super::statistics::{are_finite, median_size};
use crate::algebra::{Number, Role, Sum, Term};
use crate::parallel;

const MAX_TERMS: usize = 12;

fn monomials(count: usize, degree: i32) -> Vec<Monomial> {
    let (mut found, exponents) = (Vec::new(), (1..=degree).collect::<Vec<_>>());
    (0..=degree).for_each(|degree| {
        of_degree(count, degree, &exponents, &mut |monomial| found.push(monomial.clone()))
    });
    found
}

impl Relations<'_> {
    fn polynomial(&self, variables: &[Term], degree: i32) -> Option<Sum> {
        let monomials = monomials(variables.len(), degree);
        let rows = self.rows().min(2 * monomials.len() + 20);
        if rows < monomials.len() + 4 || self.budget.is_late() {
            return None;
        }
        let mut values: Vec<_> =
            variables.iter().map(|variable| self.values(variable, rows)).collect();
        let scales: Vec<_> =
            values.iter().map(|column| vec![median_size(column.iter().copied())]).collect();
        for (column, scale) in values.iter_mut().zip(&scales) {
            column.iter_mut().for_each(|x| *x /= scale[0]);
        }
        let evaluate = |monomial: &Monomial, values: &[Vec<f64>], rows| {
            let mut column = Vec::new();
            monomial.append_values(values, rows, &mut column);
            column
        };
        let mut columns: Vec<_> =
            monomials.iter().map(|monomial| evaluate(monomial, &values, rows)).collect();
        for row in 0..rows {
            let length = columns.iter().map(|column| column[row] * column[row]).sum::<f64>().sqrt();
            columns.iter_mut().for_each(|column| column[row] /= length);
        }
        if !columns.iter().all(|column| are_finite(column)) {
            return None;
        }
        self.budget.spend(columns.len() * columns.len() / 40, rows);
        let null = sparse_null_vector(columns, 10.0 * self.noise)
            .filter(|null| null.len() <= MAX_TERMS)?;
        let coefficients: Vec<_> =
            null.iter().map(|(place, c)| c / evaluate(&monomials[*place], &scales, 1)[0]).collect();
        // The equation is scaled to make its coefficients simplest.
        let scaled =
            |pivot: &f64| coefficients.iter().map(|c| self.number(c / pivot)).collect::<Vec<_>>();
        let size = |numbers: &Vec<Number>| {
            numbers
                .iter()
                .map(|n| if n.free { 20.0 } else { n.size(Role::Coefficient) })
                .sum::<f64>()
        };
        let numbers = coefficients.iter().map(scaled).min_by(|a, b| size(a).total_cmp(&size(b)))?;
        let terms = null
            .iter()
            .zip(numbers)
            .map(|((place, _), number)| monomials[*place].term(variables).scaled(number));
        self.explicit(Sum(terms.collect()))
    }

    /// The formula from the lowest degree that gives one, among degrees with a number of monomials in `sizes`.
    fn lowest_polynomial(&self, variables: &[Term], sizes: std::ops::Range<usize>) -> Option<Sum> {
        let count =
            |degree: usize| (1..=degree).fold(1, |count, k| count * (variables.len() + k) / k);
        let degrees = (1..=8).take_while(|degree| count(*degree) < sizes.end);
        degrees
            .filter(|degree| count(*degree) >= sizes.start)
            .find_map(|degree| self.polynomial(variables, degree as i32))
    }

    pub fn polynomials(&self, sizes: std::ops::Range<usize>) -> Vec<Sum> {
        self.lowest_polynomial(&[&self.inputs[..], &[self.target()]].concat(), sizes)
            .into_iter()
            .collect()
    }

    /// The same, with each compound in turn in place of the inputs that it holds.
    pub fn polynomials_with(&self, compounds: &[Term], threads: usize) -> Vec<Sum> {
        let attempt = |compound: &Term| {
            let is_held = |input: &&Term| {
                (0..self.columns.len()).any(|column| input.uses(column) && compound.uses(column))
            };
            let others = self.inputs.iter().filter(|input| !is_held(input)).cloned();
            self.lowest_polynomial(
                &others.chain([compound.clone(), self.target()]).collect::<Vec<_>>(),
                0..220,
            )
        };
        parallel::map(threads, compounds.iter().collect(), attempt).into_iter().flatten().collect()
    }
}
