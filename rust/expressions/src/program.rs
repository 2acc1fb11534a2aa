//! A tree as a list of steps, with constants folded and repeated parts computed once.

use crate::kernels::{self, Operand};
use crate::tree::{Expr, Function, Operator};

/// Integer powers up to this one are multiplied out.
const MAX_MULTIPLIED_POWER: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// The number's bits, which tell 0 from -0.
    Number(u64),
    Column(usize),
    Parameter(usize),
    Step(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Unary(Function, Source),
    Binary(Operator, Source, Source),
}

impl Step {
    pub fn sources(self) -> impl Iterator<Item = Source> {
        let (first, second) = match self {
            Self::Unary(_, a) => (a, None),
            Self::Binary(_, a, b) => (a, Some(b)),
        };
        std::iter::once(first).chain(second)
    }

    #[inline(always)]
    pub fn run<'a>(self, read: impl Fn(Source) -> Operand<'a>, out: &mut [f64]) {
        match self {
            Self::Unary(function, a) => kernels::unary(function, read(a), out),
            Self::Binary(operator, a, b) => kernels::binary(operator, read(a), read(b), out),
        }
    }
}

/// The last step gives the result.
pub fn compile(tree: &Expr) -> Vec<Step> {
    let mut steps = Steps(Vec::with_capacity(32));
    let result = steps.add(tree);
    if steps.0.is_empty() || result != Source::Step(steps.0.len() - 1) {
        steps.0.push(Step::Binary(Operator::Mul, result, number(1.0)));
    }
    steps.0
}

fn number(value: f64) -> Source {
    Source::Number(value.to_bits())
}

struct Steps(Vec<Step>);

impl Steps {
    fn push(&mut self, step: Step) -> Source {
        Source::Step(self.0.iter().position(|known| *known == step).unwrap_or_else(|| {
            self.0.push(step);
            self.0.len() - 1
        }))
    }

    fn add(&mut self, tree: &Expr) -> Source {
        match tree {
            Expr::Number(value) => number(*value),
            Expr::Variable(index) => Source::Column(*index),
            Expr::Parameter(index) => Source::Parameter(*index),
            Expr::Unary(function, a) => match self.add(a) {
                Source::Number(a) => number(function.apply(f64::from_bits(a))),
                a => self.push(Step::Unary(*function, a)),
            },
            Expr::Binary(operator, a, b) => match (self.add(a), self.add(b)) {
                (Source::Number(a), Source::Number(b)) => {
                    number(operator.apply(f64::from_bits(a), f64::from_bits(b)))
                }
                (a, Source::Number(b)) if *operator == Operator::Pow => {
                    self.power(a, f64::from_bits(b))
                }
                (a, b) => self.push(Step::Binary(*operator, a, b)),
            },
        }
    }

    fn power(&mut self, base: Source, exponent: f64) -> Source {
        if exponent == 1.0 {
            return base;
        }
        let step = if exponent == 0.5 {
            Step::Unary(Function::Sqrt, base)
        } else if exponent == 0.0
            || exponent.fract() != 0.0
            || exponent.abs() > MAX_MULTIPLIED_POWER
        {
            Step::Binary(Operator::Pow, base, number(exponent))
        } else if exponent < 0.0 {
            Step::Unary(Function::Inv, self.power(base, -exponent))
        } else if exponent == 3.0 {
            Step::Unary(Function::Pow3, base)
        } else if exponent % 2.0 == 0.0 {
            Step::Unary(Function::Pow2, self.power(base, exponent / 2.0))
        } else {
            Step::Binary(Operator::Mul, self.power(base, exponent - 1.0), base)
        };
        self.push(step)
    }
}
