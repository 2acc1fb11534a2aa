//! Products of integer powers of some variables, the simplest first.

use crate::algebra::{Number, Term};

/// Pairs of a variable's place and its exponent.
#[derive(Clone, Debug, Default)]
pub struct Monomial(pub Vec<(usize, i32)>);

impl Monomial {
    pub fn term(&self, variables: &[Term]) -> Term {
        let power = |&(place, exponent): &(usize, i32)| {
            variables[place].clone().raised(Number::exact(exponent.into()))
        };
        self.0.iter().map(power).fold(Term::constant(Number::ONE), |product, power| product * power)
    }

    /// Appends its values on the first `rows` rows of `variables`.
    pub fn append_values(&self, variables: &[Vec<f64>], rows: usize, out: &mut Vec<f64>) {
        let start = out.len();
        out.resize(start + rows, 1.0);
        for &(place, exponent) in &self.0 {
            for _ in 0..exponent.abs() {
                let pairs = out[start..].iter_mut().zip(&variables[place]);
                pairs.for_each(|(out, x)| if exponent > 0 { *out *= x } else { *out /= x });
            }
        }
    }

    /// True of exactly one of a monomial and its reciprocal.
    pub fn is_upright(&self) -> bool {
        self.0[0].1 > 0
    }

    pub fn is_square(&self) -> bool {
        self.0.iter().all(|(_, exponent)| exponent % 2 == 0)
    }
}

/// Visits the monomials whose exponents come from `exponents` and have magnitudes that add up to `degree`.
pub fn of_degree(count: usize, degree: i32, exponents: &[i32], visit: &mut impl FnMut(&Monomial)) {
    fn extend(
        start: &mut Monomial,
        count: usize,
        left: i32,
        exponents: &[i32],
        visit: &mut impl FnMut(&Monomial),
    ) {
        if left == 0 {
            return visit(start);
        }
        for place in start.0.last().map_or(0, |(place, _)| place + 1)..count {
            for &exponent in exponents.iter().filter(|exponent| exponent.abs() <= left) {
                start.0.push((place, exponent));
                extend(start, count, left - exponent.abs(), exponents, visit);
                start.0.pop();
            }
        }
    }
    extend(&mut Monomial::default(), count, degree, exponents, visit);
}

/// The `most` simplest in `count` variables. A square is only a little less simple than its root.
pub fn simplest(count: usize, most: usize) -> Vec<Monomial> {
    const EXPONENTS: [i32; 8] = [1, -1, 2, -2, 3, -3, 4, -4];
    let mut found = Vec::new();
    for degree in 1..=9 {
        of_degree(count, degree - 1, &EXPONENTS[..6], &mut |root| {
            if !root.0.is_empty() {
                found.push(Monomial(
                    root.0.iter().map(|(place, exponent)| (*place, 2 * exponent)).collect(),
                ));
            }
        });
        let squares = found.len();
        of_degree(count, degree, &EXPONENTS, &mut |monomial| {
            if !monomial.is_square() {
                found.push(monomial.clone());
            }
        });
        if found.len() >= most {
            found[squares..].sort_by_key(|monomial| monomial.0.iter().map(|(_, e)| e.abs()).max());
            break;
        }
    }
    found.truncate(most);
    found
}
