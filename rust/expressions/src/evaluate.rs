//! The fast evaluator: each step runs over a block of rows that stays in the first-level cache.

use std::cell::RefCell;

use crate::kernels::{Operand, vectorised};
use crate::parallel;
use crate::program::{Source, Step, compile};
use crate::tree::Expr;

const BLOCK: usize = 256;
/// The rows that a thread takes at a time. Fewer would not repay starting it.
const SHARE: usize = 1 << 16;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Register([f64; BLOCK]);

thread_local! {
    static REGISTERS: RefCell<Vec<Register>> = const { RefCell::new(Vec::new()) };
}

/// Fills a block with the values from the given row on.
type Gather<'a> = Box<dyn Fn(usize, &mut [f64]) + Sync + 'a>;

/// One variable's values, read where they lie.
pub enum Column<'a> {
    Dense(&'a [f64]),
    Scalar(f64),
    /// Strided, or of another type.
    Gathered(Gather<'a>),
}

pub struct Evaluator {
    steps: Vec<Step>,
    /// The register that each step writes.
    places: Vec<usize>,
    registers: usize,
}

impl Evaluator {
    pub fn new(tree: &Expr) -> Self {
        let steps = compile(tree);
        let mut last_reader = vec![0; steps.len()];
        for (index, step) in steps.iter().enumerate() {
            for source in step.sources() {
                if let Source::Step(read) = source {
                    last_reader[read] = index;
                }
            }
        }
        let mut needed_until: Vec<usize> = Vec::new();
        let mut places = Vec::with_capacity(steps.len());
        for (index, reader) in last_reader.into_iter().enumerate() {
            let place = needed_until.iter().position(|until| *until < index).unwrap_or_else(|| {
                needed_until.push(0);
                needed_until.len() - 1
            });
            needed_until[place] = reader;
            places.push(place);
        }
        Self { steps, places, registers: needed_until.len() }
    }

    /// Fills `out`. Every dense or gathered column must be as long as it.
    pub fn evaluate(
        &self,
        columns: &[Column],
        parameters: &[f64],
        out: &mut [f64],
        threads: usize,
    ) {
        if threads <= 1 || out.len() < 2 * SHARE {
            return self.evaluate_from(0, columns, parameters, out);
        }
        parallel::map(threads, out.chunks_mut(SHARE).enumerate().collect(), |(index, out)| {
            self.evaluate_from(index * SHARE, columns, parameters, out);
        });
    }

    fn evaluate_from(&self, first: usize, columns: &[Column], parameters: &[f64], out: &mut [f64]) {
        REGISTERS.with_borrow_mut(|registers| {
            let needed = self.registers + columns.len();
            if registers.len() < needed {
                registers.resize(needed, Register([0.0; BLOCK]));
            }
            vectorised!(for (index, out) in out.chunks_mut(BLOCK).enumerate() {
                self.block(first + index * BLOCK, columns, parameters, registers, out);
            });
        });
    }

    #[inline(always)]
    fn block(
        &self,
        first: usize,
        columns: &[Column],
        parameters: &[f64],
        registers: &mut [Register],
        out: &mut [f64],
    ) {
        let rows = out.len();
        let (registers, gathered) = registers.split_at_mut(self.registers);
        for (column, register) in columns.iter().zip(gathered.iter_mut()) {
            if let Column::Gathered(gather) = column {
                gather(first, &mut register.0[..rows]);
            }
        }
        for (index, (step, &place)) in self.steps.iter().zip(&self.places).enumerate() {
            let (below, rest) = registers.split_at_mut(place);
            let (written, above) = rest.split_at_mut(1);
            let is_last = index + 1 == self.steps.len();
            step.run(
                #[inline(always)]
                |source| match source {
                    Source::Number(bits) => Operand::Scalar(f64::from_bits(bits)),
                    Source::Parameter(index) => Operand::Scalar(parameters[index]),
                    Source::Column(index) => match &columns[index] {
                        Column::Dense(values) => Operand::Rows(&values[first..first + rows]),
                        Column::Scalar(value) => Operand::Scalar(*value),
                        Column::Gathered(_) => Operand::Rows(&gathered[index].0),
                    },
                    Source::Step(index) => match self.places[index] {
                        read if read < place => Operand::Rows(&below[read].0),
                        read => Operand::Rows(&above[read - place - 1].0),
                    },
                },
                if is_last { &mut *out } else { &mut written[0].0[..rows] },
            );
        }
    }
}

impl Expr {
    /// The values on the first `rows` rows of dense columns, on this thread.
    pub(crate) fn values(
        &self,
        columns: &[impl AsRef<[f64]>],
        parameters: &[f64],
        rows: usize,
    ) -> Vec<f64> {
        let columns: Vec<_> = columns.iter().map(|column| Column::Dense(column.as_ref())).collect();
        let mut out = vec![0.0; rows];
        Evaluator::new(self).evaluate(&columns, parameters, &mut out, 1);
        out
    }
}
