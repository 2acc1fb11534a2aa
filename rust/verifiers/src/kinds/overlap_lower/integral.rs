//! Encloses D, the integral of max(G, 0) over [−2, 2].
//!
//! [0, 2] is cut into H cells of radius 1/H, on each of which Λ is linear. There the even and odd
//! parts of G are replaced by polynomials with integer coefficients, to within a known error.
//! Their sum stands for G on the cell, and their difference for G on its mirror image.

use super::bernstein::{Bernstein, DROPPED_BITS, Sums};
use super::row::{Row, quadratic_minimum, turns};
use super::waves::{ANGLE_SCALE, Coefficients, MOST_ANGLE, RUN, SIZE_BITS, Wave, WaveSum};
use super::{BITS, Between};
use crate::numbers::RBig;
use crate::real::Enclosure;
use crate::{Checked, Context};

/// The work on a cell apart from its atoms, counted in atoms.
const CELL_WORK: u64 = 200;

/// The error in the quadratic and Λ: 2·(1 + 2 + 4 + 1) from rounding a0, a1, a2 and l, and 1 from
/// each of the seven divisions on a cell.
const SMOOTH_ERROR: u64 = 23;

/// H: the least multiple of the kernel's size that keeps every ξ/H within [`MOST_ANGLE`].
fn cell_count(row: &Row) -> usize {
    let steps = row.kernel.as_ref().map_or(1, |kernel| kernel.size());
    (row.top_frequency.div_ceil(MOST_ANGLE).max(1) as usize).next_multiple_of(steps)
}

pub(super) fn work(row: &Row) -> u64 {
    cell_count(row) as u64 * (row.atoms.len() as u64 + CELL_WORK)
}

/// G times 2^`scale`, in integers.
struct Expansion {
    cells: usize,
    scale: i64,
    polynomial: [i64; 3],
    kernel: Vec<i64>,
    cosines: WaveSum,
    sines: WaveSum,
}

/// The value times 2^`scale`, to within 2.
fn fixed(value: &Enclosure, scale: i64) -> i64 {
    let (lower, upper) = value.fixed(scale);
    assert!(upper - &lower <= 2.into(), "enclosures are far finer than words");
    lower.try_into().expect("the scale was chosen to fit")
}

impl Expansion {
    fn new(row: &Row) -> Expansion {
        let cells = cell_count(row);
        let whole = |value: usize| Enclosure::from_integer(value, BITS);
        let polynomial = row.polynomial.each_ref().map(|a| Enclosure::from_rational(a, BITS));
        let kernel = row.kernel.iter().flat_map(|kernel| kernel.values);
        let kernel: Vec<_> = kernel.map(|value| Enclosure::from_number(value, BITS)).collect();

        let mut size = kernel.iter().fold(whole(0), |range, value| range.hull(value)).abs();
        size = (0..3).fold(size, |size, k| size + polynomial[k].abs() * whole(1 << k));
        size = row.atoms.iter().fold(size, |size, atom| size + atom.size());
        let scale = SIZE_BITS - size.magnitude().unwrap_or(0);

        let (pi, mut cosines, mut sines) = (Enclosure::pi(BITS), Vec::new(), Vec::new());
        for atom in &row.atoms {
            let angle = atom.frequency.checked_div(&whole(cells)).expect("there are cells");
            let (turns, angle) = (turns(&angle, &pi), fixed(&angle, ANGLE_SCALE.into()) as u64);
            cosines.push(Wave { amplitude: -fixed(&atom.alpha, scale), angle, turns });
            if atom.beta.magnitude().is_some() {
                sines.push(Wave { amplitude: -fixed(&atom.beta, scale), angle, turns });
            }
        }
        Expansion {
            cells,
            scale,
            polynomial: polynomial.each_ref().map(|a| fixed(a, scale)),
            kernel: kernel.iter().map(|value| fixed(value, scale)).collect(),
            cosines: WaveSum::new(&cosines, 0),
            // A sine is a cosine three quarters of a turn ahead.
            sines: WaveSum::new(&sines, 3 << 126),
        }
    }

    fn terms(&self) -> usize {
        self.cosines.terms().max(self.sines.terms()).max(3)
    }

    fn bernstein(&self) -> Bernstein {
        Bernstein::new(self.terms(), self.cosines.error + self.sines.error + SMOOTH_ERROR)
    }

    /// For each run of cells, what `add` makes of their numbers and their even and odd parts.
    fn fold_runs<T: Default + Send>(
        &self,
        context: &Context,
        add: impl Fn(&mut T, usize, &Coefficients, &Coefficients) + Sync,
    ) -> Checked<Vec<T>> {
        context.map(self.cells.div_ceil(RUN), |job| {
            let run = job * RUN..self.cells.min((job + 1) * RUN);
            let evens = self.cosines.expand(run.clone(), context)?;
            let odds = self.sines.expand(run.clone(), context)?;
            let mut total = T::default();
            for ((cell, mut even), mut odd) in run.zip(evens).zip(odds) {
                self.add_smooth_parts(cell, &mut even, &mut odd);
                add(&mut total, cell, &even, &odd);
            }
            Ok(total)
        })
    }

    /// Adds the quadratic and Λ at x = (2·cell + 1 + y)/H to the even and odd parts.
    fn add_smooth_parts(&self, cell: usize, even: &mut Coefficients, odd: &mut Coefficients) {
        let share = |value: i64, above: usize, below: usize| {
            (i128::from(value) * above as i128 / below as i128) as i64
        };
        let ([a0, a1, a2], centre, cells) = (self.polynomial, 2 * cell + 1, self.cells);
        even[0] += a0 + share(a2, centre * centre, cells * cells);
        even[1] += share(a2, 2 * centre, cells * cells);
        even[2] += share(a2, 1, cells * cells);
        odd[0] += share(a1, centre, cells);
        odd[1] += share(a1, 1, cells);
        if !self.kernel.is_empty() {
            let per_step = cells / (self.kernel.len() - 1);
            let (step, offset) = (cell / per_step, cell % per_step);
            let rise = self.kernel[step + 1] - self.kernel[step];
            even[0] += self.kernel[step] + share(rise, 2 * offset + 1, 2 * per_step);
            even[1] += share(rise, 1, 2 * per_step);
        }
    }
}

/// G on a cell for the sign 1, and on its mirror image for −1.
fn combined(even: &Coefficients, sign: i64, odd: &Coefficients) -> Coefficients {
    std::array::from_fn(|k| even[k] + sign * odd[k])
}

/// Increasing points from −2 to 2, between which G seems to keep its sign. Nothing is proved.
pub(super) fn sign_changes(row: &Row, context: &Context) -> Checked<Vec<f64>> {
    let expansion = Expansion::new(row);
    let (bernstein, width) = (expansion.bernstein(), 2.0 / expansion.cells as f64);
    let mut cuts = vec![-2.0, 2.0];
    for sign in [1, -1] {
        let runs = expansion.fold_runs(context, |starts: &mut Vec<_>, cell, even, odd| {
            bernstein.positive_part(&combined(even, sign, odd), &mut |offset, positive| {
                starts.push((((cell as f64 + offset) * width).min(2.0), positive));
            });
            starts.dedup_by_key(|(_, positive)| *positive);
        })?;
        let mut starts = runs.concat();
        starts.dedup_by_key(|(_, positive)| *positive);
        cuts.extend(starts.iter().map(|(start, _)| start * sign as f64));
    }
    cuts.sort_unstable_by(f64::total_cmp);
    Ok(cuts)
}

/// D exactly, if G is a quadratic that is nowhere negative.
fn of_plain_quadratic(row: &Row) -> Option<RBig> {
    let [a0, _, a2] = &row.polynomial;
    let plain = row.atoms.is_empty() && row.kernel.is_none();
    (plain && quadratic_minimum(&row.polynomial, &[-2, 2].map(RBig::from)) >= RBig::ZERO)
        .then(|| a0 * RBig::from(4) + a2 * RBig::from(16) / RBig::from(3))
}

pub(super) fn of_positive_part(row: &Row, context: &Context) -> Checked<Between> {
    if let Some(exact) = of_plain_quadratic(row) {
        return Ok(Between { lower: exact.clone(), upper: exact });
    }
    let expansion = Expansion::new(row);
    let (cells, terms) = (expansion.cells, expansion.terms());
    let bernstein = expansion.bernstein();
    let runs = expansion.fold_runs(context, |total: &mut Sums, _, even, odd| {
        let side = |sign| bernstein.positive_part(&combined(even, sign, odd), &mut |_, _| ());
        let right = side(1);
        *total = *total + right + if odd.iter().all(|&c| c == 0) { right } else { side(-1) };
    })?;
    let total = runs.into_iter().fold(Sums::default(), |total, run| total + run);
    // A cell has width 2/H, and each of its Bernstein coefficients has weight 1/terms.
    let exponent = 1 + i64::from(DROPPED_BITS) - expansion.scale;
    let unit = RBig::from(2).pow(exponent as isize) / RBig::from(cells * terms);
    Ok(Between { lower: RBig::from(total.lower) * &unit, upper: RBig::from(total.upper) * unit })
}
