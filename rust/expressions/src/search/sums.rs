//! Sparse sums of atoms, and their ratios, roots and exponentials, by a beam search in which every
//! fit is linear.

use std::collections::HashSet;

use super::dictionary::Dictionary;
use super::sample::Sample;
use super::screen::{Basis, norm, times};
use super::statistics::are_finite;
use crate::algebra::{Number, Sum, Term};
use crate::fitting::Triangle;
use crate::tree::Function;

/// What is a sparse sum.
#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    /// This power of the target.
    Power(f64),
    Logarithm,
    /// The numerator and the denominator.
    Ratio,
}

pub const LINKS: [Link; 6] = [
    Link::Power(1.0),
    Link::Ratio,
    Link::Power(-1.0),
    Link::Power(2.0),
    Link::Power(-2.0),
    Link::Logarithm,
];

/// An atom, and whether it is in the denominator.
type Choice = (usize, bool);

struct Regression<'a> {
    sample: &'a Sample<'a>,
    dictionary: &'a Dictionary,
    link: Link,
    /// What the target was divided by.
    outer: Term,
    /// The weighted target after the link, and what multiplies an atom above and below the bar.
    target: Vec<f64>,
    effects: [Vec<f64>; 2],
}

struct State {
    choices: Vec<Choice>,
    coefficients: Vec<f64>,
    /// Each row's denominator, by which a linear residual exceeds the true one.
    denominators: Vec<f64>,
    score: f64,
}

impl Regression<'_> {
    fn columns(&self, choices: &[Choice], denominators: &[f64]) -> Vec<Vec<f64>> {
        let columns = choices.iter().map(|&(atom, below)| {
            times(self.dictionary.column(atom), &self.effects[usize::from(below)])
        });
        columns.chain([self.target.clone()]).map(|column| divided(&column, denominators)).collect()
    }

    fn state(&self, choices: Vec<Choice>, parent: &State) -> State {
        let rows = self.target.len();
        let mut columns = self.columns(&choices, &parent.denominators);
        let coefficients = Triangle::of_columns(&columns).solve(&vec![0.0; choices.len()]);
        let (mut residual, mut denominators) =
            (columns.pop().expect("the target is last"), vec![1.0; rows]);
        for ((&(atom, below), column), coefficient) in
            choices.iter().zip(&columns).zip(&coefficients)
        {
            residual.iter_mut().zip(column).for_each(|(r, x)| *r -= coefficient * x);
            if below {
                denominators
                    .iter_mut()
                    .zip(self.dictionary.column(atom))
                    .for_each(|(d, x)| *d += coefficient * x);
            }
        }
        let error = norm(&divided(&times(&residual, &parent.denominators), &denominators));
        let size: f64 = choices.iter().map(|(atom, _)| self.dictionary.atoms[*atom].size).sum();
        self.sample.budget.spend(2, rows);
        // Most of the error of a partial sum is not noise, so its size counts for more than usual.
        let score = (rows as f64).min(30.0) * error.ln() + size;
        State {
            choices,
            coefficients,
            denominators,
            score: if score.is_nan() { f64::INFINITY } else { score },
        }
    }

    fn extensions(&self, state: &State, count: usize) -> Vec<Vec<Choice>> {
        let mut columns = self.columns(&state.choices, &state.denominators);
        let target = columns.pop().expect("the target is last");
        let mut basis = Basis::default();
        columns.into_iter().for_each(|column| basis.push(column));
        let is_ratio = self.link == Link::Ratio;
        let among = if is_ratio { self.dictionary.monomials } else { self.dictionary.atoms.len() };
        let mut extensions = vec![(0, false)];
        for below in [false, true]
            .into_iter()
            .filter(|below| !below || (is_ratio && !state.choices.is_empty()))
        {
            let effect = divided(&self.effects[usize::from(below)], &state.denominators);
            let leads = self.dictionary.leads(self.sample, &basis, &target, &effect, among, count);
            extensions.extend(
                leads
                    .into_iter()
                    .map(|lead| (lead.atom, below))
                    .filter(|choice| *choice != (0, true)),
            );
        }
        extensions.retain(|choice| !state.choices.contains(choice));
        extensions.into_iter().map(|choice| [&state.choices[..], &[choice]].concat()).collect()
    }

    fn form(&self, state: &State) -> Sum {
        let mut parts = [Sum::default(), Sum::exact(1.0)];
        for (&(atom, below), coefficient) in state.choices.iter().zip(&state.coefficients) {
            let atom = &self.dictionary.atoms[atom];
            parts[usize::from(below)]
                .0
                .push(atom.term.clone().scaled(Number::fitted(coefficient / atom.peak)));
        }
        let [above, below] = parts;
        let linked = match self.link {
            Link::Power(1.0) => return above.distribute(&self.outer).normal(),
            Link::Power(power) => above.power(Number::exact(power.recip())),
            Link::Logarithm => above.call(Function::Exp),
            Link::Ratio => above * below.inverse(),
        };
        (linked * self.outer.clone().sum()).normal()
    }
}

fn divided(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a / b).collect()
}

/// The best sums of each length up to `depth`, for the target divided by `outer`.
pub fn propose(
    sample: &Sample,
    dictionary: &Dictionary,
    link: Link,
    outer: &Term,
    width: usize,
    depth: usize,
) -> Vec<Sum> {
    let scale = sample.values(&outer.clone().sum());
    let (mut values, weights) = (divided(sample.target, &scale), times(&sample.weights, &scale));
    let mut outer = outer.clone();
    if matches!(link, Link::Logarithm | Link::Power(2.0 | -2.0)) {
        let negative = values.iter().filter(|y| **y < 0.0).count();
        if 10 * negative.min(values.len() - negative) > values.len() {
            return Vec::new();
        }
        outer.coefficient = Number::exact(if 2 * negative > values.len() { -1.0 } else { 1.0 });
        values.iter_mut().for_each(|y| *y = y.abs());
    }
    // Weights are divided by the link's slope, so that residuals stay those of the target.
    let (linked, weights): (Vec<_>, Vec<_>) = values
        .iter()
        .zip(weights)
        .map(|(&y, weight)| match link {
            Link::Ratio | Link::Power(1.0) => (y, weight),
            _ if y == 0.0 => (0.0, 0.0),
            Link::Power(power) => (y.powf(power), weight / (power * y.powf(power - 1.0))),
            Link::Logarithm => (y.ln(), weight * y),
        })
        .unzip();
    let target = times(&linked, &weights);
    if !are_finite(&target) {
        return Vec::new();
    }
    let effects = [weights, target.iter().map(|y| -y).collect()];
    let regression = Regression { sample, dictionary, link, outer, target, effects };
    let mut beam = vec![State {
        choices: Vec::new(),
        coefficients: Vec::new(),
        denominators: vec![1.0; sample.rows()],
        score: 0.0,
    }];
    let mut forms = Vec::new();
    for _ in (0..depth.min(sample.rows() / 2)).take_while(|_| !sample.budget.is_late()) {
        let (mut next, mut seen) = (Vec::new(), HashSet::new());
        for parent in &beam {
            for mut choices in regression.extensions(parent, width.div_ceil(2).max(3)) {
                choices.sort_unstable();
                if seen.insert(choices.clone()) {
                    next.push(regression.state(choices, parent));
                }
            }
        }
        next.sort_by(|a, b| a.score.total_cmp(&b.score));
        next.truncate(width);
        forms.extend(next.iter().take(width.div_ceil(2)).map(|state| regression.form(state)));
        beam = next;
    }
    forms
}
