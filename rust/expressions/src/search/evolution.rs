//! Random mutation and crossover, for the laws that no first-order hint leads to.

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use super::growth::Grower;
use super::moves::{loosened, replace_factor, unsnapped};
use super::sample::Candidate;
use crate::algebra::{Number, Role, Sum, Term};

const SHAPES: [&str; 16] = [
    "1 + u",
    "1 + u",
    "1 - u",
    "exp(-u)",
    "exp(u)",
    "exp(u) - 1",
    "1 - exp(-u)",
    "1 + exp(u)",
    "log(1 + u)",
    "log(u)",
    "tanh(u)",
    "sin(u)",
    "cos(u)",
    "cosh(u)",
    "exp(-(u - a)**2)",
    "1 + (u - a)**2",
];
const OFFSPRING: usize = 80;

struct Breeder<'a> {
    grower: &'a Grower<'a>,
    mates: &'a [&'a Candidate],
    rng: &'a mut SmallRng,
}

impl Breeder<'_> {
    fn atom(&mut self) -> Term {
        let dictionary = self.grower.dictionary;
        let among =
            if self.rng.random_bool(0.5) { dictionary.monomials } else { dictionary.atoms.len() };
        let place = self.rng.random::<f64>().powi(2) * among as f64;
        dictionary.atoms[place as usize].term.clone()
    }

    /// A term from anywhere in `form`.
    fn part(&mut self, form: &Sum) -> Term {
        let terms: Vec<_> = form
            .sums()
            .into_iter()
            .flat_map(|sum| &sum.0)
            .filter(|term| !term.factors.is_empty())
            .collect();
        let Some(&term) = terms.choose(self.rng) else { return self.atom() };
        let mut factors = term.factors.clone();
        if self.rng.random_bool(0.4) {
            factors.retain(|_| self.rng.random_bool(0.6));
        }
        Term::of(factors)
    }

    /// An atom, a part of a mate, or a part of `form` itself.
    fn material(&mut self, form: &Sum) -> Term {
        match (self.rng.random_range(0..3), self.mates.choose(self.rng)) {
            (0, Some(mate)) => self.part(&mate.form),
            (1, _) => self.part(form),
            _ => self.atom(),
        }
    }

    /// `term`, fitted and scaled to about `size`.
    fn sized(&mut self, term: Term, size: f64) -> Term {
        let usual = self.grower.sample.scale(&term.clone().sum());
        term.scaled(Number::fitted(size * self.rng.random_range(-1.5..1.5f64).exp() / usual))
    }

    /// A power of a random function of `argument`.
    fn curve(&mut self, argument: Term) -> Sum {
        let power = Number::exact(*[1.0, 1.0, 1.0, -1.0, 2.0].choose(self.rng).expect("not empty"));
        let mut argument = self.sized(argument.raised(power), 1.0);
        if self.rng.random_bool(0.3) {
            argument.loosen(&[]);
        }
        let shape = SHAPES.choose(self.rng).expect("not empty");
        let powers = [1.0, 1.0, -1.0, -1.0, 2.0, -2.0].map(Number::exact);
        let power = if self.rng.random_bool(0.25) {
            Number::fitted(self.rng.random_range(-1.0..1.0))
        } else {
            *powers.choose(self.rng).expect("not empty")
        };
        Sum::template(shape, &[argument.sum(), Sum::fitted(1.0)]).power(power)
    }

    fn mutated_term(&mut self, form: &Sum, term: &Term) -> Sum {
        let sample = self.grower.sample;
        let index =
            (!term.factors.is_empty()).then(|| self.rng.random_range(0..term.factors.len()));
        let material = self.material(form);
        match (self.rng.random_range(0..7), index) {
            (0, Some(index)) => replace_factor(sample, term, index, material.sum()),
            (1 | 2, Some(index)) => {
                let own = Term::of(vec![term.factors[index].clone()]);
                let argument =
                    term.factors[index].base.inner().map_or(own, |inner| self.part(inner));
                replace_factor(sample, term, index, self.curve(argument))
            }
            (3, _) => {
                let size =
                    sample.scale(&term.clone().sum()) * if self.rng.random() { 0.3 } else { -0.3 };
                Sum(vec![term.clone(), self.sized(material, size)])
            }
            (4, _) => self
                .sized(material, sample.scale(&term.clone().sum()).copysign(term.coefficient.value))
                .sum(),
            _ => {
                let mut host = term.clone();
                host.loosen(if self.rng.random_bool(0.3) { self.grower.positive() } else { &[] });
                let curve = self.curve(material);
                host.scaled(Number::fitted(sample.scale(&curve).recip())).sum() * curve
            }
        }
    }

    fn mutated(&mut self, form: &Sum) -> Sum {
        let sums = form.sums();
        let place =
            if self.rng.random_bool(0.4) { 0 } else { self.rng.random_range(0..sums.len()) };
        let terms = &sums[place].0;
        if terms.is_empty() || self.rng.random_bool(0.1) {
            let mut form = unsnapped(form);
            form.each_number(&mut |number, role| {
                if number.free && self.rng.random_bool(0.5) {
                    let sign = if role == Role::Exponent && self.rng.random_bool(0.2) {
                        -1.0
                    } else {
                        1.0
                    };
                    number.value *= sign * self.rng.random_range(-1.5..1.5f64).exp();
                }
            });
            return form;
        }
        let index = self.rng.random_range(0..terms.len());
        let replacement = self.mutated_term(form, &terms[index]);
        let form = form.edited(place, |sum| *sum = sum.with_term(index, replacement));
        if self.rng.random_bool(0.2) { loosened(&form) } else { unsnapped(&form) }
    }
}

/// The best of many random changes to `parent`.
pub fn offspring(
    grower: &Grower,
    parent: &Candidate,
    mates: &[&Candidate],
    rng: &mut SmallRng,
) -> Vec<Candidate> {
    let mut breeder = Breeder { grower, mates, rng };
    let forms: Vec<_> = (0..OFFSPRING).map(|_| breeder.mutated(&parent.form)).collect();
    grower
        .sample
        .best(forms, 6)
        .into_iter()
        .filter_map(|child| grower.sample.tidy(child.form))
        .collect()
}
