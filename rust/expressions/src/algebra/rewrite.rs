//! Other ways to write the same function, and a short search among them.

use super::form::{Base, Factor, Number, Sum, Term};
use crate::tree::Function;

const MAX_EXPANDED_TERMS: usize = 40;

impl Term {
    /// The terms that result from multiplying out one factor, if it is a small power of a sum.
    pub(super) fn expanded(&self, index: usize) -> Option<Sum> {
        let Factor { base: Base::Group(group), exponent } = &self.factors[index] else {
            return None;
        };
        if !exponent.is_integer() || !(1.0..=4.0).contains(&exponent.value) {
            return None;
        }
        let mut rest = self.clone();
        rest.factors.remove(index);
        let mut product = rest.sum();
        for _ in 0..exponent.value as usize {
            product =
                Sum(group.0.iter().flat_map(|term| product.clone().distribute(term).0).collect())
                    .normal();
        }
        (product.0.len() <= MAX_EXPANDED_TERMS).then_some(product)
    }
}

/// `sum`, divided through by `divisor`. A coefficient that divides itself becomes exactly one.
fn divided(sum: &Sum, divisor: &Term) -> Sum {
    let mut quotient = sum.clone().distribute(&divisor.clone().inverse());
    for (term, original) in quotient.0.iter_mut().zip(&sum.0) {
        if original.coefficient.map(f64::abs) == divisor.coefficient.map(f64::abs) {
            term.coefficient = Number::exact(term.coefficient.value.signum());
        }
    }
    quotient
}

/// What one might take out of a sum: a coefficient, a factor, or a whole term.
fn divisors(sum: &Sum) -> Vec<Term> {
    let mut divisors = Vec::new();
    for term in &sum.0 {
        let coefficient = term.coefficient.map(f64::abs);
        let exact: Vec<_> =
            term.factors.iter().filter(|factor| !factor.exponent.free).cloned().collect();
        let below = exact.iter().filter(|factor| factor.exponent.value < 0.0).cloned().collect();
        let singles = term.factors.iter().map(|factor| Term::of(vec![factor.clone()]));
        let whole = [
            Term::constant(coefficient),
            Term::of(below),
            Term { coefficient, factors: exact.clone() },
            Term::of(exact),
        ];
        let denominator = super::simple::exactly(coefficient.value, super::Role::Coefficient)
            .filter(|simple| !coefficient.free && simple.root == 1)
            .map(|simple| Term::constant(Number::exact(f64::from(simple.denominator).recip())));
        for divisor in singles.chain(whole).chain(denominator) {
            let is_trivial = divisor.factors.is_empty() && divisor.coefficient.is(1.0);
            if !is_trivial && divisor.coefficient.value != 0.0 && !divisors.contains(&divisor) {
                divisors.push(divisor);
            }
        }
    }
    divisors
}

/// The greatest product of powers that divides every term.
fn common_factor(terms: &[Term]) -> Term {
    let shared = |factor: &Factor| {
        let mut least = factor.exponent;
        for exponent in terms.iter().map(|term| term.exponent_of(&factor.base)) {
            if exponent.value * least.value <= 0.0
                || ((exponent.free || least.free) && exponent != least)
            {
                return None;
            }
            least = if exponent.value.abs() < least.value.abs() { exponent } else { least };
        }
        Some(Factor { base: factor.base.clone(), exponent: least })
    };
    Term::of(terms[0].factors.iter().filter_map(shared).collect())
}

/// Brackets the terms that `belongs` picks, with their common factor outside.
fn collected(sum: &Sum, belongs: impl Fn(&Term) -> bool) -> Option<Sum> {
    let (inside, outside): (Vec<_>, Vec<_>) = sum.0.iter().cloned().partition(belongs);
    if inside.len() < 2 {
        return None;
    }
    let mut common = common_factor(&inside);
    let first = inside[0].coefficient.map(f64::abs);
    if inside.iter().all(|term| term.coefficient.map(f64::abs) == first) {
        common.coefficient = first;
    }
    Some(Sum(outside) + common.clone().sum() * divided(&Sum(inside), &common))
}

/// p·A² + q·A·B as p·(A + qB/2p)² less a multiple of B².
fn completed_square(sum: &Sum, square: usize, cross: usize) -> Option<Sum> {
    let (first, second) = (&sum.0[square], &sum.0[cross]);
    let halved = |factor: &&Factor| {
        factor.exponent.is_even()
            && second.exponent_of(&factor.base).is(factor.exponent.value / 2.0)
    };
    let root =
        Term::of(first.factors.iter().filter(halved).cloned().collect()).raised(Number::exact(0.5));
    if square == cross || root.factors.is_empty() || first.coefficient.value == 0.0 {
        return None;
    }
    let outer = first.clone() * root.clone().raised(Number::exact(-2.0));
    let shift =
        (second.clone() * (outer.clone() * root.clone()).inverse()).scaled(Number::exact(0.5));
    let completed = outer.clone().sum() * Sum(vec![root, shift.clone()]).power(Number::exact(2.0));
    let others = sum.0.iter().enumerate().filter(|(index, _)| ![square, cross].contains(index));
    Some(
        Sum(others.map(|(_, term)| term.clone()).collect()) + completed
            - (outer * shift.raised(Number::exact(2.0))).sum(),
    )
}

/// Rewritings of one factor of a term.
fn factor_rewritings(term: &Term, index: usize) -> Vec<Sum> {
    let mut rest = term.clone();
    let Factor { base, exponent } = rest.factors.remove(index);
    let mut results: Vec<_> = term.expanded(index).into_iter().collect();
    match &base {
        Base::Group(group) if group.0.len() > 1 => {
            // The coefficient outside, or a factor, may also go in.
            let outside = rest.factors.iter().map(|factor| Term::of(vec![factor.clone()]));
            let outside = outside.chain([Term::constant(rest.coefficient.map(f64::abs))]);
            let inward = outside.filter(|term| {
                !exponent.free
                    && term.coefficient.value != 0.0
                    && (term.is_never_negative() || exponent.value.abs() == 1.0)
            });
            let inward = inward.map(|term| term.raised(exponent.map(|value| -value.recip())));
            for divisor in divisors(group).into_iter().chain(inward) {
                if exponent.is_integer() || divisor.is_never_negative() {
                    let parts =
                        divided(group, &divisor).power(exponent) * divisor.sum().power(exponent);
                    results.push(rest.clone().sum() * parts);
                }
            }
        }
        Base::Call(function @ (Function::Sin | Function::Cos), angle) if exponent.is(2.0) => {
            let other = if *function == Function::Sin { Function::Cos } else { Function::Sin };
            results.push(
                (Sum::exact(1.0) - angle.clone().call(other).power(exponent)).distribute(&rest),
            );
            let doubled =
                if *function == Function::Sin { "(1 - cos(2*u))/2" } else { "(1 + cos(2*u))/2" };
            results.push(rest.sum() * Sum::template(doubled, std::slice::from_ref(angle)));
        }
        Base::Call(Function::Sin, angle)
            if rest.exponent_of(&Base::Call(Function::Cos, angle.clone())) == exponent =>
        {
            let sine = Sum::template("sin(2*u)/(2*cos(u))", std::slice::from_ref(angle));
            results.push(rest.sum() * sine.power(exponent));
        }
        Base::Call(Function::Log, inner) if exponent.is_integer() => {
            let turned = -inner.clone().inverse().call(Function::Log);
            results.push(rest.sum() * turned.power(exponent));
        }
        _ => {}
    }
    results
}

fn rewritings(sum: &Sum) -> Vec<Sum> {
    let mut results = Vec::new();
    for (place, term) in sum.0.iter().enumerate() {
        let rewritten = (0..term.factors.len()).flat_map(|index| factor_rewritings(term, index));
        results.extend(rewritten.map(|terms| sum.with_term(place, terms)));
        results.extend((0..sum.0.len()).filter_map(|cross| completed_square(sum, place, cross)));
    }
    if sum.0.len() < 2 {
        return results;
    }
    for divisor in divisors(sum) {
        match &divisor.factors[..] {
            [] => results.extend(collected(sum, |term| {
                term.coefficient.map(f64::abs) == divisor.coefficient
            })),
            [Factor { base, exponent }] if divisor.coefficient.is(1.0) => {
                results.extend(collected(sum, |term| {
                    term.exponent_of(base).value * exponent.value > 0.0
                }));
            }
            _ => {}
        }
        results.push(divided(sum, &divisor) * divisor.sum());
    }
    results
}

impl Sum {
    /// With the common factor of its terms outside a bracket.
    pub(super) fn factored(self) -> Self {
        collected(&self, |_| true).unwrap_or(self)
    }

    /// The forms one algebraic step away. Each has the same values wherever this one has any.
    pub fn rewritings(&self) -> Vec<Self> {
        let mut forms = self.variants(rewritings);
        forms.retain(|form| form != self);
        forms
    }

    /// The equal form of least `cost` that a best-first search meets in `steps` steps.
    pub fn rewritten(&self, steps: usize, cost: impl Fn(&Self) -> f64) -> Self {
        let mut best = (cost(self), self.clone());
        let (mut open, mut seen) =
            (vec![best.clone()], std::collections::HashSet::from([self.key()]));
        for _ in 0..steps {
            let Some(next) = (0..open.len()).min_by(|a, b| open[*a].0.total_cmp(&open[*b].0))
            else {
                break;
            };
            for form in open
                .swap_remove(next)
                .1
                .rewritings()
                .into_iter()
                .filter(|form| seen.insert(form.key()))
            {
                let entry = (cost(&form), form);
                if entry.0 < best.0 - 1e-9 {
                    best = entry.clone();
                }
                open.push(entry);
            }
        }
        best.1
    }
}
