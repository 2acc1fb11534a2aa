//! The rows that a search works on: a shuffled part of the user's, split for training.

use rand::rngs::SmallRng;
use rand::seq::index;

use super::Data;
use super::precision::Precision;
use super::statistics::{mean, order, ranks, standardised};
use super::units::Units;
use crate::algebra::{Base, Range, Sum, Term};

const MAX_TRAINING: usize = 8_000;
const MAX_HELD_OUT: usize = 2_000;
/// A table with fewer rows holds none out, and is cross-validated.
const SMALL: usize = 200;
const SPREAD_ROWS: usize = 256;
/// The most columns that one method combines freely.
const FOCUS: usize = 10;

pub struct Table<'a> {
    /// Training rows come first. A column that is never positive is negated.
    pub columns: Vec<Vec<f64>>,
    pub target: Vec<f64>,
    pub weights: Vec<f64>,
    pub training: usize,
    /// The columns that vary and repeat no other, those most related to the target first.
    pub active: Vec<usize>,
    pub ranges: Vec<Range>,
    pub precisions: Vec<Precision>,
    pub target_precision: Precision,
    pub units: Option<&'a Units>,
    negated: Vec<bool>,
}

fn range(column: &[f64]) -> Range {
    match column.iter().copied().fold(f64::INFINITY, f64::min) {
        least if least > 0.0 => Range::Positive,
        0.0 => Range::NonNegative,
        _ => Range::Any,
    }
}

/// Reorders `rows` so that every second of the first few is the farthest from those before it.
/// A short prefix then covers a trajectory that spends most of its rows at rest.
fn spread(rows: &mut [usize], columns: &[&[f64]]) {
    let pick =
        |column: &&[f64]| standardised(&rows.iter().map(|row| column[*row]).collect::<Vec<_>>());
    let mut coordinates: Vec<_> = columns.iter().map(pick).collect();
    let mut nearest = vec![f64::INFINITY; rows.len()];
    for place in 0..SPREAD_ROWS.min(rows.len()) {
        if place % 2 == 1 {
            let farthest = (place..rows.len())
                .fold(place, |best, row| if nearest[row] > nearest[best] { row } else { best });
            rows.swap(place, farthest);
            nearest.swap(place, farthest);
            coordinates.iter_mut().for_each(|column| column.swap(place, farthest));
        }
        for (nearest, distance) in nearest.iter_mut().zip(squared_distances(&coordinates, place)) {
            *nearest = nearest.min(distance);
        }
    }
}

pub fn squared_distances(coordinates: &[Vec<f64>], row: usize) -> Vec<f64> {
    let mut distances = vec![0.0; coordinates.first().map_or(0, Vec::len)];
    for column in coordinates {
        let centre = column[row];
        distances
            .iter_mut()
            .zip(column)
            .for_each(|(distance, x)| *distance += (x - centre) * (x - centre));
    }
    distances
}

/// The training rows and the held-out rows, each in a random order.
fn split(data: &Data, rng: &mut SmallRng) -> (Vec<usize>, Vec<usize>) {
    let count = data.target.len();
    let mut draw = |rows: Vec<usize>, most: usize| -> Vec<usize> {
        index::sample(rng, rows.len(), most.min(rows.len()))
            .iter()
            .map(|place| rows[place])
            .collect()
    };
    if let Some(held_out) = data.held_out {
        let (held, kept) = (0..count).partition(|row| held_out[*row]);
        return (draw(kept, MAX_TRAINING), draw(held, MAX_HELD_OUT));
    }
    let mut rows = draw((0..count).collect(), MAX_TRAINING + MAX_HELD_OUT);
    let held = rows.split_off(if count < SMALL { count } else { rows.len() - rows.len() / 5 });
    (rows, held)
}

impl<'a> Table<'a> {
    pub fn new(data: &Data<'a>, rng: &mut SmallRng) -> Self {
        let (mut rows, held) = split(data, rng);
        let pick = |column: &[f64], rows: &[usize]| {
            rows.iter().map(|row| column[*row]).collect::<Vec<_>>()
        };
        let is_active = |index: &usize| {
            let column = data.columns[*index];
            rows.iter().any(|row| column[*row] != column[rows[0]])
                && !data.columns[..*index].contains(&column)
        };
        let active: Vec<_> = (0..data.columns.len()).filter(is_active).collect();
        let first = &rows[..rows.len().min(1_000)];
        let target_ranks = ranks(&pick(data.target, first));
        let unrelatedness = |index: &usize| {
            let own = ranks(&pick(data.columns[*index], first));
            let moment =
                |power| mean(own.iter().zip(&target_ranks).map(|(x, y)| x.powi(power) * y));
            -moment(1).hypot(moment(2))
        };
        let ranking = order(&active.iter().map(unrelatedness).collect::<Vec<_>>());
        let active: Vec<_> = ranking.into_iter().map(|place| active[place]).collect();
        let training = rows.len();
        let focus: Vec<_> = active.iter().take(FOCUS).map(|index| data.columns[*index]).collect();
        spread(&mut rows[..training.min(3_000)], &focus);
        rows.extend(held);

        let negated: Vec<_> =
            data.columns.iter().map(|column| column.iter().all(|x| *x <= 0.0)).collect();
        let mut columns: Vec<_> = data.columns.iter().map(|column| pick(column, &rows)).collect();
        let mut ranges: Vec<_> = data.columns.iter().map(|column| range(column)).collect();
        for index in (0..columns.len()).filter(|index| negated[*index]) {
            columns[index].iter_mut().for_each(|x| *x = x.abs());
            ranges[index] = if data.columns[index].contains(&0.0) {
                Range::NonNegative
            } else {
                Range::Positive
            };
        }
        let target = pick(data.target, &rows);
        Self {
            precisions: columns.iter().map(|column| Precision::of(column, 5)).collect(),
            target_precision: Precision::of(&target, 4),
            weights: pick(data.weights, &rows),
            units: data.units,
            columns,
            target,
            training,
            active,
            ranges,
            negated,
        }
    }

    pub fn base(&self, column: usize) -> Base {
        Base::Column(column, self.ranges[column])
    }

    pub fn variable(&self, column: usize) -> Term {
        self.base(column).term()
    }

    /// The columns worth combining: those of `form`, then the most related to the target.
    pub fn focus(&self, form: &Sum) -> Vec<usize> {
        let mut columns = self.active.clone();
        columns.sort_by_key(|column| !form.uses(*column));
        columns.truncate(FOCUS);
        columns.sort_unstable();
        columns
    }

    /// `form` in the user's columns, whose signs are as given.
    pub fn restore_signs(&self, form: &Sum) -> Sum {
        let mut form = form.clone();
        form.each_factor(&mut |factor| {
            if let Base::Column(index, _) = factor.base
                && self.negated[index]
            {
                factor.base = Base::Group(-Base::Column(index, Range::Any).term().sum());
            }
        });
        form.normal()
    }

    /// Columns of the user's, signed as the table's are.
    pub fn signed(&self, columns: &[&[f64]]) -> Vec<Vec<f64>> {
        let sign = |(column, negated): (&&[f64], &bool)| {
            column.iter().map(|x| if *negated { x.abs() } else { *x }).collect()
        };
        columns.iter().zip(&self.negated).map(sign).collect()
    }
}
