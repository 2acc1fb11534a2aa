//! A run of arithmetic steps, as a program for an accumulator that fills the vector registers.
//!
//! Intermediate values then never reach memory, and the cheap operations overlap the divisions.

use pulp::Simd;

use crate::evaluate::Register;
use crate::program::{Source, Step};
use crate::tree::{Function, Operator};

/// The vectors in the accumulator. AVX2 has sixteen registers.
const VECTORS: usize = 12;

#[derive(Clone, Copy)]
enum Operation {
    Load,
    Add,
    Subtract,
    SubtractFrom,
    Multiply,
    Divide,
    DivideInto,
}

#[derive(Clone, Copy)]
enum Instruction {
    Input(Operation, usize),
    Register(Operation, usize),
    Number(Operation, f64),
    Square,
    Store(usize),
    Output,
}

#[derive(Default)]
pub struct Run {
    instructions: Vec<Instruction>,
    /// The step whose value the accumulator holds.
    held: Option<Source>,
}

/// The operands of an arithmetic step, and what to do when the accumulator holds each.
fn operations(step: Step) -> Option<[(Source, Operation); 2]> {
    use Operation::{Add, Divide, DivideInto, Multiply, Subtract, SubtractFrom};
    let number = |value: f64| Source::Number(value.to_bits());
    Some(match step {
        Step::Binary(Operator::Add, a, b) => [(a, Add), (b, Add)],
        Step::Binary(Operator::Sub, a, b) => [(a, Subtract), (b, SubtractFrom)],
        Step::Binary(Operator::Mul, a, b) => [(a, Multiply), (b, Multiply)],
        Step::Binary(Operator::Div, a, b) => [(a, Divide), (b, DivideInto)],
        Step::Unary(Function::Neg, a) => [(a, Multiply), (number(-1.0), Multiply)],
        Step::Unary(Function::Inv, a) => [(a, DivideInto), (number(1.0), Divide)],
        Step::Unary(Function::Pow2, a) => [(a, Multiply), (a, Multiply)],
        _ => return None,
    })
}

impl Run {
    pub fn takes(step: Step) -> bool {
        operations(step).is_some()
    }

    /// Appends step `index`. `places` gives the register of each step, and the inputs are the
    /// parameters and then the columns.
    pub fn push(&mut self, step: Step, index: usize, places: &[usize], parameters: usize) {
        let [mut first, mut second] = operations(step).expect("the step is arithmetic");
        let instruction = |operation, source| match source {
            Source::Number(bits) => Instruction::Number(operation, f64::from_bits(bits)),
            Source::Parameter(index) => Instruction::Input(operation, index),
            Source::Column(index) => Instruction::Input(operation, parameters + index),
            Source::Step(index) => Instruction::Register(operation, places[index]),
        };
        if self.held == Some(second.0) {
            (first, second) = (second, first);
        }
        if self.held != Some(first.0) {
            self.instructions.push(instruction(Operation::Load, first.0));
        }
        self.instructions.push(match first {
            (source, Operation::Multiply) if source == second.0 => Instruction::Square,
            (_, operation) => instruction(operation, second.0),
        });
        self.held = Some(Source::Step(index));
    }

    /// Copies the accumulator to a register, or with `None` to the output.
    pub fn store(&mut self, register: Option<usize>) {
        self.instructions.push(register.map_or(Instruction::Output, Instruction::Store));
    }

    #[inline(always)]
    pub fn run<S: Simd>(
        &self,
        simd: S,
        inputs: &[&[f64]],
        registers: &mut [Register],
        out: &mut [f64],
    ) {
        let done = self.strips::<S, VECTORS>(simd, 0, inputs, registers, out);
        let done = self.strips::<S, 2>(simd, done, inputs, registers, out);
        self.strips::<_, 1>(pulp::Scalar::new(), done, inputs, registers, out);
    }

    /// Does whole strips of `N` vectors from row `first` on, and returns the first row left.
    #[inline(always)]
    fn strips<S: Simd, const N: usize>(
        &self,
        simd: S,
        mut first: usize,
        inputs: &[&[f64]],
        registers: &mut [Register],
        out: &mut [f64],
    ) -> usize {
        let width = N * size_of::<S::f64s>() / size_of::<f64>();
        let mut accumulator = [simd.splat_f64s(0.0); N];
        macro_rules! each {
            (|$own:ident, $place:ident| $value:expr) => {
                for $place in 0..N {
                    let $own = accumulator[$place];
                    accumulator[$place] = $value;
                }
            };
        }
        macro_rules! apply {
            ($operation:expr, |$place:ident| $other:expr) => {
                match $operation {
                    Operation::Load => each!(|_own, $place| $other),
                    Operation::Add => each!(|own, $place| simd.add_f64s(own, $other)),
                    Operation::Subtract => each!(|own, $place| simd.sub_f64s(own, $other)),
                    Operation::SubtractFrom => each!(|own, $place| simd.sub_f64s($other, own)),
                    Operation::Multiply => each!(|own, $place| simd.mul_f64s(own, $other)),
                    Operation::Divide => each!(|own, $place| simd.div_f64s(own, $other)),
                    Operation::DivideInto => each!(|own, $place| simd.div_f64s($other, own)),
                }
            };
        }
        macro_rules! store {
            ($values:expr) => {{
                let vectors = S::as_mut_simd_f64s(&mut $values[first..][..width]).0;
                for place in 0..N {
                    vectors[place] = accumulator[place];
                }
            }};
        }
        while first + width <= out.len() {
            for instruction in &self.instructions {
                match *instruction {
                    Instruction::Input(operation, index) => {
                        let vectors = S::as_simd_f64s(&inputs[index][first..][..width]).0;
                        apply!(operation, |place| vectors[place]);
                    }
                    Instruction::Register(operation, index) => {
                        let vectors = S::as_simd_f64s(&registers[index].0[first..][..width]).0;
                        apply!(operation, |place| vectors[place]);
                    }
                    Instruction::Number(operation, value) => {
                        apply!(operation, |place| simd.splat_f64s(value));
                    }
                    Instruction::Square => each!(|own, place| simd.mul_f64s(own, own)),
                    Instruction::Store(index) => store!(registers[index].0),
                    Instruction::Output => store!(out),
                }
            }
            first += width;
        }
        first
    }
}
