//! The length of a formula's description, in nats: minus the logarithm of a prior on laws.

use super::form::{Base, Factor, Number, Role, Sum, Term};
use super::simple;
use crate::tree::Function;

/// The least that a fitted number costs. Its precision, if that takes more, replaces this.
pub const FITTED: f64 = 3.0;
/// Laws have simple exponents more often than simple coefficients.
const FITTED_EXPONENT: f64 = 2.5;
const COLUMN: f64 = 2.0;
const TERM: f64 = 1.0;
const GROUP: f64 = 1.0;

impl Number {
    pub fn size(self, role: Role) -> f64 {
        match (self.free, role) {
            (true, Role::Coefficient) => FITTED,
            (true, Role::Exponent) => FITTED + FITTED_EXPONENT,
            _ if self.value.abs() == 1.0 => 0.0,
            _ => simple::exactly(self.value, role).map_or(FITTED, |simple| simple.cost),
        }
    }
}

impl Factor {
    pub fn size(&self) -> f64 {
        let base = match &self.base {
            Base::Column(..) => COLUMN,
            Base::Group(sum) => GROUP + sum.size(),
            Base::Call(Function::Log | Function::Abs, sum) => 1.5 + sum.size(),
            Base::Call(Function::Exp, sum) => 2.0 + sum.size(),
            Base::Call(Function::Sin | Function::Cos, sum) => 2.5 + sum.size(),
            Base::Call(_, sum) => 4.0 + sum.size(),
        };
        base + self.exponent.size(Role::Exponent)
    }
}

impl Term {
    pub fn size(&self) -> f64 {
        TERM + self.coefficient.size(Role::Coefficient)
            + self.factors.iter().map(Factor::size).sum::<f64>()
    }
}

impl Sum {
    pub fn size(&self) -> f64 {
        self.0.iter().map(Term::size).sum::<f64>() - TERM
    }
}
