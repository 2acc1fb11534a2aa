//! Solves an equation for one column, where it is linear or quadratic in something invertible.
//! Every branch is returned, including false ones: the data chooses.

use super::form::{Base, Factor, Number, Sum, Term};
use crate::tree::Function;

/// The candidates for the `degree`-th root of `sum`.
fn roots(sum: Sum, degree: Number) -> Vec<Sum> {
    let exponent = degree.map(f64::recip);
    if exponent.is_integer() {
        return vec![sum.power(exponent)];
    }
    let Term { coefficient, factors } = sum.normal().term();
    let (outside, inside) =
        factors.into_iter().partition(|factor| (factor.exponent * exponent).is_integer());
    let (outside, inside) =
        (Term::of(outside).raised(exponent).sum(), Term { coefficient, factors: inside }.sum());
    let signed =
        [inside.clone(), -inside].map(|radicand| outside.clone() * radicand.power(exponent));
    signed.into_iter().flat_map(|root| [root.clone(), -root]).collect()
}

/// The solutions of `base = value`.
fn invert(base: &Base, value: Sum, unknown: usize) -> Vec<Sum> {
    let (inner, branches): (_, &[&str]) = match base {
        Base::Column(..) => return vec![value.normal()],
        Base::Group(inner) => (inner, &["u"]),
        Base::Call(Function::Exp, inner) => (inner, &["log(u)", "log(-u)"]),
        Base::Call(Function::Log, inner) => (inner, &["exp(u)"]),
        Base::Call(Function::Sin, inner) => {
            (inner, &["asin(u)", "pi - asin(u)", "pi + asin(u)", "2*pi + asin(u)"])
        }
        Base::Call(Function::Cos, inner) => (inner, &["acos(u)", "-acos(u)", "2*pi - acos(u)"]),
        Base::Call(Function::Tanh, inner) => (inner, &["log((1 + u)/(1 - u))/2"]),
        Base::Call(Function::Cosh, inner) => {
            (inner, &["log(u + sqrt(u**2 - 1))", "log(u - sqrt(u**2 - 1))"])
        }
        Base::Call(..) => return Vec::new(),
    };
    let solve = |branch: &&str| {
        (inner.clone() - Sum::template(branch, std::slice::from_ref(&value))).solve(unknown)
    };
    branches.iter().flat_map(solve).collect()
}

fn invert_power(factor: &Factor, value: Sum, unknown: usize) -> Vec<Sum> {
    let roots = roots(value, factor.exponent).into_iter();
    roots.flat_map(|root| invert(&factor.base, root, unknown)).collect()
}

/// Multiplies out the sums that hold the unknown.
fn expanded(sum: Sum, unknown: usize) -> Sum {
    let expand = |term: Term| {
        let places =
            (0..term.factors.len()).filter(|index| term.factors[*index].base.uses(unknown));
        let product = places.into_iter().find_map(|index| term.expanded(index));
        product.map_or_else(|| vec![term], |product| expanded(product, unknown).0)
    };
    Sum(sum.0.into_iter().flat_map(expand).collect())
}

fn solve_polynomial(equation: Sum, unknown: usize) -> Vec<Sum> {
    let terms = expanded(equation, unknown).normal().0;
    let mut bases = terms
        .iter()
        .flat_map(|term| &term.factors)
        .map(|f| &f.base)
        .filter(|base| base.uses(unknown));
    let Some(base) = bases.next().filter(|first| bases.all(|base| base == *first)) else {
        return Vec::new();
    };
    let mut powers: Vec<(f64, Sum)> = Vec::new();
    for term in &terms {
        let (degree, mut rest) = (term.exponent_of(base).value, term.clone());
        rest.factors.retain(|factor| factor.base != *base);
        match powers.iter_mut().find(|(known, _)| *known == degree) {
            Some((_, coefficient)) => coefficient.0.push(rest),
            None => powers.push((degree, rest.sum())),
        }
    }
    powers.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (step, values) = match &powers[..] {
        [(low, c), (high, b)] => (high - low, vec![-c.clone() * b.clone().inverse()]),
        [(low, c), (middle, b), (high, a)] if middle - low == high - middle => {
            let product = |left: &Sum, right: &Sum| {
                Sum(right.0.iter().flat_map(|term| left.clone().distribute(term).0).collect())
            };
            let half = b.clone().scaled(Number::exact(-0.5));
            // A square factor of the discriminant leaves the root with its own sign.
            let discriminant = (product(&half, &half) - product(a, c)).normal().factored();
            let roots = roots(discriminant, Number::exact(2.0)).into_iter();
            (high - middle, roots.map(|root| (half.clone() + root) * a.clone().inverse()).collect())
        }
        _ => return Vec::new(),
    };
    let power = Factor { base: base.clone(), exponent: Number::exact(step) };
    values.into_iter().flat_map(|value| invert_power(&power, value, unknown)).collect()
}

impl Sum {
    /// The formulas for the column `unknown` that may make this sum zero.
    pub fn solve(self, unknown: usize) -> Vec<Self> {
        let equation = self.normal();
        let (with, without): (Vec<_>, Vec<_>) =
            equation.0.iter().cloned().partition(|term| term.uses(unknown));
        let [Term { coefficient, factors }] = &with[..] else {
            return solve_polynomial(equation, unknown);
        };
        let (holding, known): (Vec<_>, Vec<_>) =
            factors.iter().cloned().partition(|factor| factor.base.uses(unknown));
        let value =
            -Self(without) * Term { coefficient: *coefficient, factors: known }.inverse().sum();
        if let [only] = &holding[..] {
            return invert_power(only, value, unknown);
        }
        let divides_all =
            |degree: &f64| holding.iter().all(|factor| factor.exponent.value % degree == 0.0);
        let Some(degree) = [4.0, 3.0, 2.0, 1.0].into_iter().find(divides_all) else {
            return Vec::new();
        };
        let reduced = Term::of(holding).raised(Number::exact(degree.recip())).factors;
        let (above, below): (Vec<_>, Vec<_>) =
            reduced.into_iter().partition(|factor| factor.exponent.value > 0.0);
        let (above, below) = (Term::of(above).sum(), Term::of(below).inverse().sum());
        let solve = |root: Self| solve_polynomial(above.clone() - root * below.clone(), unknown);
        roots(value, Number::exact(degree)).into_iter().flat_map(solve).collect()
    }
}
