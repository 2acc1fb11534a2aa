//! Every small formula without constants, built from the smaller ones. Two that agree on a few
//! rows count as one.

use std::collections::HashSet;

use super::sample::Sample;
use super::statistics::are_finite;
use crate::algebra::{Base, Range, Sum, Term};

const UNARY: [&str; 14] = [
    "u**2",
    "sqrt(u)",
    "1/u",
    "exp(-u)",
    "exp(u)",
    "log(u)",
    "log(1 + u)",
    "sin(u)",
    "cos(u)",
    "abs(u)",
    "1 + u",
    "1 - u",
    "u**(1/3)",
    "tanh(u)",
];
const BINARY: [&str; 4] = ["u*a", "u/a", "u - a", "u + a"];
const PROBED_ROWS: usize = 24;

/// A hash of values to about nine digits, blind to their scale.
pub fn fingerprint(values: &[f64]) -> u64 {
    let values = &values[..values.len().min(PROBED_ROWS)];
    let scale = values
        .iter()
        .fold(f64::MIN_POSITIVE, |most, x| if x.abs() > most.abs() { *x } else { most });
    values.iter().fold(0, |hash: u64, x| {
        hash.rotate_left(11).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            ^ ((x / scale * 1e9).round() as i64 as u64)
    })
}

/// About `most` formulas in `columns`, the smallest first.
pub fn enumerate(sample: &Sample, columns: &[usize], most: usize) -> Vec<Sum> {
    let rows = sample.rows().min(PROBED_ROWS);
    let slots = [0, 1].map(|index| Base::Column(index, Range::Any).term().sum());
    let evaluator = |shape| (shape, crate::Evaluator::new(&Sum::template(shape, &slots).lower().0));
    let (unary, binary) = (UNARY.map(evaluator), BINARY.map(evaluator));
    let leaf = |column: &usize| {
        (sample.table.variable(*column).sum(), sample.columns[*column][..rows].to_vec())
    };
    let mut levels: Vec<Vec<(Sum, Vec<f64>)>> = vec![columns.iter().map(leaf).collect()];
    let mut seen: HashSet<_> = levels[0].iter().map(|(_, values)| fingerprint(values)).collect();
    while seen.len() < most && levels.len() < 7 && !sample.budget.is_late() {
        let mut level = Vec::new();
        let mut add = |(shape, evaluator): &(&str, crate::Evaluator),
                       parts: &[&(Sum, Vec<f64>)]| {
            if seen.len() >= most {
                return;
            }
            let mut values = vec![0.0; rows];
            let inputs: Vec<_> = parts.iter().map(|part| crate::Column::Dense(&part.1)).collect();
            evaluator.evaluate(&inputs, &[], &mut values, 1);
            if are_finite(&values)
                && values.iter().any(|x| (x - values[0]).abs() > 1e-9 * x.abs())
                && seen.insert(fingerprint(&values))
            {
                let parts: Vec<_> = parts.iter().map(|part| part.0.clone()).collect();
                level.push((Sum::template(shape, &parts), values));
            }
        };
        let last = levels.len() - 1;
        for left in 0..last {
            for (first, second) in levels[left]
                .iter()
                .flat_map(|a| levels[last - 1 - left].iter().map(move |b| (a, b)))
            {
                binary.iter().for_each(|shape| add(shape, &[first, second]));
            }
        }
        for part in &levels[last] {
            unary.iter().for_each(|shape| add(shape, &[part]));
        }
        levels.push(level);
    }
    sample.budget.spend(seen.len() / 2, 256);
    levels.into_iter().flatten().map(|(form, _)| form).collect()
}

/// Functions of one or two inputs, which laws often hold as if they were variables.
pub fn compounds(inputs: &[Term]) -> Vec<Term> {
    let inputs: Vec<_> = inputs.iter().map(|input| input.clone().sum()).collect();
    let mut compounds = Vec::new();
    for shape in ["cos(u)", "sin(u)"] {
        compounds
            .extend(inputs.iter().map(|input| Sum::template(shape, std::slice::from_ref(input))));
    }
    for shape in ["u - a", "u + a", "cos(u - a)", "cos(u*a)", "log(u/a)", "sin(u*a)"] {
        for (place, first) in inputs.iter().enumerate() {
            let pairs = inputs[..place].iter().map(|second| [first.clone(), second.clone()]);
            compounds.extend(pairs.map(|pair| Sum::template(shape, &pair)));
        }
    }
    compounds.into_iter().map(|compound| Term::of(compound.term().factors)).collect()
}
