//! A second lower bound on D, slower and about twice as many digits long.
//!
//! Cut [−2, 2] anywhere. On each piece the integral of max(G, 0) is at least 0 and at least that
//! of G, which a primitive gives. So floats may choose the cuts, and one that misses a sign
//! change by δ costs only about δ².

use super::BITS;
use super::row::Row;
use crate::numbers::RBig;
use crate::real::Enclosure;
use crate::{Checked, Context};

/// The work on a cut apart from its atoms, counted in atoms.
const CUT_WORK: usize = 1;

pub(super) fn work(row: &Row, cuts: &[f64]) -> usize {
    cuts.len() * (row.atoms.len() + CUT_WORK)
}

/// The cuts must increase, within [−2, 2].
pub(super) fn below_integral(row: &Row, cuts: &[f64], context: &Context) -> Checked<RBig> {
    assert!(cuts.is_sorted() && cuts.iter().all(|cut| cut.abs() <= 2.0), "pieces must not overlap");
    let primitive = Primitive::new(row);
    let values = context.map(cuts.len(), |place| {
        primitive.at(&RBig::try_from(cuts[place]).expect("cuts are finite"), context)
    })?;
    let pieces = values.windows(2).map(|ends| &ends[1] - &ends[0]);
    let positive = pieces.filter(|piece| piece.sign().is_some_and(|sign| sign.is_gt()));
    Ok(positive.fold(Enclosure::from_integer(0, BITS), |total, piece| total + piece).lower())
}

struct Primitive<'a> {
    row: &'a Row<'a>,
    /// Each l_k, and the sum of l_i + l_(i+1) over i < k.
    knots: Vec<(Enclosure, Enclosure)>,
}

fn enclosed(value: &RBig) -> Enclosure {
    Enclosure::from_rational(value, BITS)
}

impl<'a> Primitive<'a> {
    fn new(row: &'a Row<'a>) -> Self {
        let mut knots: Vec<(Enclosure, Enclosure)> = Vec::new();
        for value in row.kernel.iter().flat_map(|kernel| kernel.values) {
            let value = Enclosure::from_number(value, BITS);
            let sum = knots.last().map(|(before, sum)| sum + before + &value);
            knots.push((value, sum.unwrap_or(Enclosure::from_integer(0, BITS))));
        }
        Primitive { row, knots }
    }

    fn at(&self, x: &RBig, context: &Context) -> Checked<Enclosure> {
        let (point, mut total) = (enclosed(x), self.of_kernel(x));
        for (power, coefficient) in (1..).zip(&self.row.polynomial) {
            total = total + enclosed(coefficient) * enclosed(&(x.pow(power) / RBig::from(power)));
        }
        for atom in &self.row.atoms {
            let angle = &atom.frequency * &point;
            let mut wave = &atom.alpha * angle.sin();
            if atom.beta.magnitude().is_some() {
                wave = wave - &atom.beta * angle.cos();
            }
            total = total - wave.checked_div(&atom.frequency).expect("ξ is positive");
            context.checkpoint()?;
        }
        Ok(total)
    }

    /// The integral of Λ from 0 to x: whole trapezoids of width 2/n, and a part of one more.
    fn of_kernel(&self, x: &RBig) -> Enclosure {
        let Some(n) = self.knots.len().checked_sub(1) else { return enclosed(&RBig::ZERO) };
        let sign = x.signum();
        let steps = x * &sign * RBig::from(n) / RBig::from(2);
        let whole = usize::try_from(steps.floor()).expect("it is at most n").min(n - 1);
        let part = enclosed(&(steps - RBig::from(whole)));
        let ((left, sum), (right, _)) = (&self.knots[whole], &self.knots[whole + 1]);
        let last = (left + left + (right - left) * &part) * part;
        (sum + last) * enclosed(&(sign / RBig::from(n)))
    }
}
