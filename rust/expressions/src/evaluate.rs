//! The fast evaluator: it works through blocks of rows that stay in the first-level cache.

use std::cell::RefCell;

use pulp::{Arch, Simd, WithSimd};

use crate::arithmetic::Run;
use crate::kernels::Operand;
use crate::parallel;
use crate::program::{Source, Step, compile};
use crate::tree::Expr;

/// A whole number of the accumulator's strips, at every vector width.
const BLOCK: usize = 384;
/// The rows that a thread takes at a time. Fewer would not repay starting it.
const SHARE: usize = 1 << 16;
/// In rows.
const CACHE_LINE: usize = 8;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Register(pub [f64; BLOCK]);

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

enum Stage {
    Arithmetic(Run),
    /// A step with a kernel of its own, and its number.
    Kernel(Step, usize),
}

pub struct Evaluator {
    stages: Vec<Stage>,
    /// The register that each step writes.
    places: Vec<usize>,
    registers: usize,
    parameters: usize,
    /// The rows of the next block to fetch before each kernel, or zero if there is no kernel.
    fetched_at_once: usize,
}

/// Starts to bring `values` into the cache.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn prefetch(values: &[f64]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        for value in values.iter().step_by(CACHE_LINE) {
            sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(
                std::ptr::from_ref(value).cast(),
            );
        }
    }
}

/// For each step, the last step that reads it.
fn last_readers(steps: &[Step]) -> Vec<usize> {
    let mut readers = vec![0; steps.len()];
    for (index, step) in steps.iter().enumerate() {
        for source in step.sources() {
            if let Source::Step(read) = source {
                readers[read] = index;
            }
        }
    }
    readers
}

impl Evaluator {
    pub fn new(tree: &Expr) -> Self {
        let steps = compile(tree);
        let count = |source| if let Source::Parameter(index) = source { index + 1 } else { 0 };
        let parameters = steps.iter().flat_map(|step| step.sources()).map(count).max().unwrap_or(0);
        let (mut stages, mut places, mut needed_until) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (&step, reader)) in steps.iter().zip(last_readers(&steps)).enumerate() {
            let place = needed_until.iter().position(|until| *until < index).unwrap_or_else(|| {
                needed_until.push(0);
                needed_until.len() - 1
            });
            needed_until[place] = reader;
            places.push(place);
            if !Run::takes(step) {
                stages.push(Stage::Kernel(step, index));
                continue;
            }
            let mut run = match stages.pop_if(|stage| matches!(stage, Stage::Arithmetic(_))) {
                Some(Stage::Arithmetic(run)) => run,
                _ => Run::default(),
            };
            run.push(step, index, &places, parameters);
            let reads_once = |next: &Step| {
                next.sources().filter(|source| *source == Source::Step(index)).count() == 1
            };
            match steps.get(index + 1) {
                None => run.store(None),
                Some(next) if reader == index + 1 && Run::takes(*next) && reads_once(next) => {}
                Some(_) => run.store(Some(place)),
            }
            stages.push(Stage::Arithmetic(run));
        }
        let kernels = stages.iter().filter(|stage| matches!(stage, Stage::Kernel(..))).count();
        let fetched_at_once =
            if kernels == 0 { 0 } else { BLOCK.div_ceil(kernels).next_multiple_of(CACHE_LINE) };
        Self { stages, places, registers: needed_until.len(), parameters, fetched_at_once }
    }

    /// Fills `out`. Every dense or gathered column must be as long as it.
    pub fn evaluate(
        &self,
        columns: &[Column],
        parameters: &[f64],
        out: &mut [f64],
        threads: usize,
    ) {
        let share = |first, out: &mut [f64]| {
            REGISTERS.with_borrow_mut(|registers| {
                let needed = self.registers + self.parameters + columns.len();
                if registers.len() < needed {
                    registers.resize(needed, Register([0.0; BLOCK]));
                }
                Arch::new().dispatch(Share {
                    evaluator: self,
                    first,
                    columns,
                    parameters,
                    registers,
                    out,
                });
            });
        };
        if threads <= 1 || out.len() < 2 * SHARE {
            return share(0, out);
        }
        let shares = out.chunks_mut(SHARE).enumerate().collect();
        parallel::map(threads, shares, |(index, out)| share(index * SHARE, out));
    }

    /// `inputs` holds a block of each parameter, then of each column. A piece of each slice in
    /// `ahead` is fetched before each kernel, which computes for long enough to hide the wait.
    #[inline(always)]
    fn block<S: Simd>(
        &self,
        simd: S,
        inputs: &[&[f64]],
        registers: &mut [Register],
        out: &mut [f64],
        ahead: &[&[f64]],
    ) {
        let mut fetched = 0;
        for stage in &self.stages {
            let (step, index) = match stage {
                Stage::Kernel(step, index) => (step, *index),
                Stage::Arithmetic(run) => {
                    run.run(simd, inputs, registers, out);
                    continue;
                }
            };
            for values in ahead {
                prefetch(&values[fetched..BLOCK.min(fetched + self.fetched_at_once)]);
            }
            fetched = BLOCK.min(fetched + self.fetched_at_once);
            let (place, rows) = (self.places[index], out.len());
            let (below, rest) = registers.split_at_mut(place);
            let (written, above) = rest.split_at_mut(1);
            let read = |source| match source {
                Source::Number(bits) => Operand::Scalar(f64::from_bits(bits)),
                Source::Parameter(index) => Operand::Rows(inputs[index]),
                Source::Column(index) => Operand::Rows(inputs[self.parameters + index]),
                Source::Step(index) => match self.places[index] {
                    read if read < place => Operand::Rows(&below[read].0),
                    read => Operand::Rows(&above[read - place - 1].0),
                },
            };
            let is_last = index + 1 == self.places.len();
            step.run(read, if is_last { &mut *out } else { &mut written[0].0[..rows] });
        }
    }
}

/// One thread's part of an evaluation, from row `first` on.
struct Share<'a> {
    evaluator: &'a Evaluator,
    first: usize,
    columns: &'a [Column<'a>],
    parameters: &'a [f64],
    registers: &'a mut [Register],
    out: &'a mut [f64],
}

impl WithSimd for Share<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { evaluator, columns, parameters, .. } = self;
        let (registers, buffers) = self.registers.split_at_mut(evaluator.registers);
        let (constants, buffers) = buffers.split_at_mut(evaluator.parameters);
        for (constant, value) in constants.iter_mut().zip(parameters) {
            constant.0[..BLOCK.min(self.out.len())].fill(*value);
        }
        // A shorter table lies in the cache already.
        let looks_ahead = self.out.len() >= SHARE && evaluator.fetched_at_once > 0;
        let mut blocks = self.out.chunks_mut(BLOCK).enumerate().peekable();
        while let Some((index, out)) = blocks.next() {
            let (first, rows) = (self.first + index * BLOCK, out.len());
            let mut inputs = Vec::with_capacity(constants.len() + columns.len());
            inputs.extend(constants.iter().map(|constant| &constant.0[..]));
            for (column, buffer) in columns.iter().zip(buffers.iter_mut()) {
                let buffer = &mut buffer.0[..rows];
                match column {
                    Column::Scalar(value) if index == 0 => buffer.fill(*value),
                    Column::Gathered(gather) => gather(first, buffer),
                    _ => {}
                }
                inputs.push(if let Column::Dense(values) = column {
                    &values[first..first + rows]
                } else {
                    buffer
                });
            }
            let mut ahead = Vec::new();
            if looks_ahead
                && let Some((_, next)) = blocks.peek()
                && next.len() == BLOCK
            {
                ahead.reserve(columns.len() + 1);
                ahead.push(&next[..]);
                for column in columns {
                    if let Column::Dense(values) = column {
                        ahead.push(&values[first + BLOCK..][..BLOCK]);
                    }
                }
            }
            evaluator.block(simd, &inputs, registers, out, &ahead);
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
