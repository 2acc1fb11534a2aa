//! Turns a form into a tree that is quick to fit, with a parameter for each fitted number.

use super::form::{Base, Factor, Number, Range, Sum, Term};
use crate::tree::{Expr, Function, Operator};

/// A place where a form can grow. Sums are numbered as in [`Sum::sums`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Site {
    /// Something is added to this sum.
    Sum(usize),
    /// This term of this sum is multiplied by something.
    Term(usize, usize),
}

#[derive(Default)]
struct Lowering {
    values: Vec<f64>,
    /// What each parameter probes, if it is not a fitted number. Present only when probing.
    sites: Option<Vec<Option<Site>>>,
    sums: usize,
}

fn chain(parts: impl IntoIterator<Item = Expr>, operator: Operator) -> Option<Expr> {
    parts.into_iter().reduce(|left, right| left.join(operator, right))
}

impl Lowering {
    fn parameter(&mut self, value: f64, site: Option<Site>) -> Expr {
        self.values.push(value);
        if let Some(sites) = &mut self.sites {
            sites.push(site);
        }
        Expr::Parameter(self.values.len() - 1)
    }

    fn number(&mut self, number: Number) -> Expr {
        if number.free { self.parameter(number.value, None) } else { Expr::Number(number.value) }
    }

    fn sum(&mut self, sum: &Sum) -> Expr {
        let place = self.sums;
        self.sums += 1;
        let probing = self.sites.is_some();
        let mut terms = Vec::with_capacity(sum.0.len());
        for (index, term) in sum.0.iter().enumerate() {
            let mut term = self.term(term);
            if probing {
                term =
                    term.join(Operator::Mul, self.parameter(1.0, Some(Site::Term(place, index))));
            }
            terms.push(term);
        }
        if probing {
            terms.push(self.parameter(0.0, Some(Site::Sum(place))));
        }
        chain(terms, Operator::Add).unwrap_or(Expr::Number(0.0))
    }

    /// Factors without parameters come first, so that their product is computed once.
    /// Fitted powers share one exponential.
    fn term(&mut self, term: &Term) -> Expr {
        let coefficient = self.number(term.coefficient);
        let (mut steady, mut varying, mut logarithms) = (Vec::new(), Vec::new(), Vec::new());
        for Factor { base, exponent } in &term.factors {
            let before = self.values.len();
            let tree = match base {
                Base::Column(index, _) => Expr::Variable(*index),
                Base::Group(sum) => self.sum(sum),
                Base::Call(function, sum) => self.sum(sum).apply(*function),
            };
            let power = self.number(*exponent);
            let parts = if self.values.len() == before { &mut steady } else { &mut varying };
            if exponent.is(1.0) {
                parts.push(tree);
            } else if !exponent.free
                && (2.0 * exponent.value).fract() == 0.0
                && !exponent.is_integer()
            {
                parts.push(
                    tree.apply(Function::Sqrt)
                        .join(Operator::Pow, Expr::Number(2.0 * exponent.value)),
                );
            } else if exponent.free
                && matches!(base, Base::Column(_, Range::Positive) | Base::Group(_))
            {
                logarithms.push(tree.apply(Function::Log).join(Operator::Mul, power));
            } else {
                parts.push(tree.join(Operator::Pow, power));
            }
        }
        let powers = chain(logarithms, Operator::Add).map(|sum| sum.apply(Function::Exp));
        let coefficient = (!term.coefficient.is(1.0)).then_some(coefficient);
        let parts = steady.into_iter().chain(varying).chain(powers).chain(coefficient);
        chain(parts, Operator::Mul).unwrap_or(Expr::Number(1.0))
    }
}

impl Sum {
    /// The tree, and the values of its parameters.
    pub fn lower(&self) -> (Expr, Vec<f64>) {
        let mut lowering = Lowering::default();
        (lowering.sum(self), lowering.values)
    }

    /// The same, with a further parameter at each site, whose derivative is the effect of growth there.
    pub fn lower_with_probes(&self) -> (Expr, Vec<f64>, Vec<Option<Site>>) {
        let mut lowering = Lowering { sites: Some(Vec::new()), ..Lowering::default() };
        (lowering.sum(self), lowering.values, lowering.sites.unwrap_or_default())
    }

    /// The values on the first `rows` rows.
    pub fn values(&self, columns: &[impl AsRef<[f64]>], rows: usize) -> Vec<f64> {
        let (tree, values) = self.lower();
        tree.values(columns, &values, rows)
    }
}
