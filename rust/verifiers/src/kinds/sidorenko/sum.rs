//! Carries out a plan, once for each set of primes.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pulp::{Arch, Simd, WithSimd};

use super::plan::{Factor, Plan, Stage};
use crate::numbers::{IBig, UBig};
use crate::residues::{Moduli, Residues, ZERO, reconstruct};
use crate::{Checked, Context};

/// Terms between two reports of progress.
const REPORT_TERMS: usize = 1 << 16;
/// A pass with less work than this is done before a thread could start.
const THREAD_WORK: u64 = 200_000;

/// The sum, which must be at most `bound`. No more than `at_once` passes hold their tables.
pub(super) fn exactly(
    plan: &Plan,
    weights: &[IBig],
    bound: &UBig,
    at_once: usize,
    context: &Context,
) -> Checked<UBig> {
    let all = Moduli::exceeding(bound);
    let terms = |stage: &Stage| (plan.steps as f64).powi(stage.outer.len() as i32 + 1);
    let total = plan.stages.iter().map(terms).sum::<f64>() * all.len() as f64;
    let done = AtomicU64::new(0);
    let report =
        |terms: usize| context.progress(done.fetch_add(terms as u64, Relaxed) as f64 / total);

    let jobs = if plan.work < THREAD_WORK { 1 } else { at_once };
    let shares: Vec<_> = all.chunks(all.len().div_ceil(jobs)).collect();
    let residues = context.map(shares.len(), |job| {
        let passes = shares[job]
            .iter()
            .map(|&moduli| Arch::new().dispatch(Pass { plan, weights, moduli, report: &report }));
        passes.collect::<Checked<Vec<_>>>()
    })?;
    Ok(reconstruct(&all, &residues.concat()))
}

type Report<'a> = &'a dyn Fn(usize) -> Checked<()>;

/// The whole sum, modulo one set of primes.
struct Pass<'a> {
    plan: &'a Plan,
    weights: &'a [IBig],
    moduli: Moduli,
    report: Report<'a>,
}

impl WithSimd for Pass<'_> {
    type Output = Checked<Residues>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Checked<Residues> {
        let Pass { plan, weights, moduli, report } = self;
        let mut tables = vec![Vec::with_capacity(weights.len())];
        for weight in weights {
            tables[0].push(moduli.of_integer(weight));
        }
        for stage in &plan.stages {
            tables.push(tabulate(stage, plan.steps, &tables, &moduli, report)?);
        }
        let results = plan.results.iter().map(|&table| tables[table][0]);
        Ok(results.fold(moduli.of_word(1), |product, result| moduli.multiply(product, result)))
    }
}

/// Where a table is read or written, as pairs (outer loop, stride).
struct Address(Vec<(usize, usize)>);

impl Address {
    fn new(vertices: &[usize], stage: &Stage, steps: usize) -> Self {
        let strides = vertices.iter().zip(0..).filter_map(|(vertex, place)| {
            Some((stage.outer.iter().position(|outer| outer == vertex)?, steps.pow(place)))
        });
        Address(strides.collect())
    }

    /// Nothing wraps: the result is an index into the table.
    #[inline(always)]
    fn at(&self, counters: &[usize]) -> usize {
        let mut index = 0_usize;
        for &(level, stride) in &self.0 {
            index = index.wrapping_add(counters[level].wrapping_mul(stride));
        }
        index
    }
}

struct Operand<'a> {
    table: &'a [Residues],
    address: Address,
    depth: usize,
}

/// Keeps the running products of the factors, in order of depth, so that a turn of an inner loop
/// repeats only the multiplications that it affects.
#[inline(always)]
fn tabulate(
    stage: &Stage,
    steps: usize,
    tables: &[Vec<Residues>],
    moduli: &Moduli,
    report: Report,
) -> Checked<Vec<Residues>> {
    let by_depth = |factors: &[Factor]| {
        let operand = |factor: &Factor| Operand {
            table: &tables[factor.table],
            address: Address::new(&factor.vertices, stage, steps),
            depth: stage.depth(factor),
        };
        let mut operands: Vec<_> = factors.iter().map(operand).collect();
        operands.sort_by_key(|operand| operand.depth);
        operands
    };
    let (mut rows, scalars) = (by_depth(&stage.rows), by_depth(&stage.scalars));
    let final_row = rows.pop().expect("every vertex is in a factor");
    let mut row_products = vec![moduli.of_word(1); (rows.len() + 1) * steps];
    let mut scalar_products = vec![moduli.of_word(1); scalars.len() + 1];
    let target = Address::new(&stage.kept, stage, steps);
    let mut sums = vec![ZERO; steps.pow(stage.kept.len() as u32)];

    let mut counters = vec![0; stage.outer.len()];
    let (mut stale_depth, mut terms) = (0, 0);
    loop {
        for (place, row) in rows.iter().enumerate() {
            if row.depth >= stale_depth {
                let (before, after) = row_products[place * steps..].split_at_mut(steps);
                let entries = &row.table[row.address.at(&counters)..][..steps];
                for step in 0..steps {
                    after[step] = moduli.multiply(before[step], entries[step]);
                }
            }
        }
        for (place, scalar) in scalars.iter().enumerate() {
            if scalar.depth >= stale_depth {
                let entry = scalar.table[scalar.address.at(&counters)];
                scalar_products[place + 1] = moduli.multiply(scalar_products[place], entry);
            }
        }
        let products = &row_products[rows.len() * steps..][..steps];
        let entries = &final_row.table[final_row.address.at(&counters)..][..steps];
        let inner_sum = moduli.dot(steps, |step| (products[step], entries[step]));
        let sum = &mut sums[target.at(&counters)];
        *sum = moduli.add(*sum, moduli.multiply(inner_sum, scalar_products[scalars.len()]));

        terms += steps;
        let Some(level) = counters.iter().rposition(|&counter| counter + 1 < steps) else {
            return report(terms).map(|()| sums);
        };
        counters[level] += 1;
        if level + 1 < counters.len() {
            counters[level + 1..].fill(0);
        }
        stale_depth = level + 1;
        if terms >= REPORT_TERMS {
            report(std::mem::take(&mut terms))?;
        }
    }
}
