//! The Jacobian matrix, and the expansion of its determinant.
//!
//! A minor has degree below r_v in the variable x_v, where r_v − 1 is the sum of the components'
//! degrees in it. So the ring homomorphism x_v ↦ t^(r_0·…·r_{v−1}) keeps the monomials of a minor
//! apart, and all the work is done in Z[t].
//!
//! Rows are first combined linearly, which gives the Jacobian of a linear image of the map. Then
//! constant entries serve as pivots, which shrinks the large matrices of maps whose degree was
//! lowered by adding variables. Every entry left is a linear combination of minors of the
//! Jacobian, so its monomials can still be read back.

use std::collections::BTreeMap;

use dashu_int::ops::{BitTest, DivRemAssign, Gcd, UnsignedAbs};

use super::grid::Grid;
use super::map::Map;
use super::sparse::{Sparse, Sum};
use crate::numbers::{IBig, RBig, UBig, abridged, exact_text};
use crate::verdict::limit;
use crate::{Checked, Context, Refusal};

/// For the pivots and for the expansion, each in the units of [`Sum::work`].
const MOST_WORK: u64 = 1 << 28;
/// This much expansion is always tried, since it can name an offending term.
const LEAST_WORK: u64 = 1 << 13;
/// For the matrix, and for the minors of one size.
const MOST_BYTES: usize = 1 << 26;
/// Products of an entry and a minor, for the minors of one size.
const MOST_PRODUCTS: usize = 1 << 18;
/// Up to this size, a pivot that changes other entries costs more than it saves.
const SMALL: usize = 3;

pub(super) enum Determinant {
    Constant(RBig),
    /// With the evidence in words.
    Varying(String),
}

/// The Jacobian determinant is `scale` times the determinant of `rows`.
pub(super) struct Matrix {
    pub rows: Vec<Vec<Sparse>>,
    scale: RBig,
    radices: Vec<u32>,
    /// At least the size of `rows`.
    bytes: usize,
}

impl Matrix {
    pub fn jacobian(map: &Map, context: &Context) -> Checked<Self> {
        let n = map.components.len();
        let (mut radices, mut weights) = (Vec::new(), vec![UBig::ONE]);
        for variable in 0..n {
            let degrees = map.components.iter().filter_map(|component| {
                component.terms.iter().map(|(exponents, _)| exponents[variable]).max()
            });
            radices.push(1 + degrees.sum::<u32>());
            weights.push(&weights[variable] * radices[variable]);
        }
        let terms = map.components.iter().flat_map(|component| &component.terms);
        let bytes = terms.map(|(exponents, coefficient)| {
            let derivatives = exponents.iter().filter(|&&exponent| exponent > 0).count();
            derivatives * Sparse::term_bytes(weights[n].bit_len(), coefficient.bit_len())
        });
        limit!(bytes.sum::<usize>(), MOST_BYTES, "bytes in the Jacobian matrix");

        let mut matrix = Matrix { rows: vec![Vec::new(); n], scale: RBig::ONE, radices, bytes: 0 };
        for (index, component) in map.components.iter().enumerate() {
            let mut row = vec![Vec::new(); n];
            for (exponents, coefficient) in &component.terms {
                let present =
                    || exponents.iter().enumerate().filter(|&(_, &exponent)| exponent > 0);
                let power: UBig = present().map(|(v, &exponent)| &weights[v] * exponent).sum();
                for (variable, &exponent) in present() {
                    row[variable].push((&power - &weights[variable], coefficient * exponent));
                }
            }
            matrix.set_row(index, row.into_iter().map(Sparse::new).collect());
            matrix.scale /= RBig::from(component.denominator.clone());
            context.checkpoint()?;
        }
        Ok(matrix)
    }

    /// The exponents of the monomial that stands behind a power of t.
    pub fn exponents(&self, power: &UBig) -> Vec<u32> {
        let mut rest = power.clone();
        self.radices.iter().map(|&radix| rest.div_rem_assign(radix)).collect()
    }

    pub fn determinant(mut self, context: &Context) -> Checked<Determinant> {
        let mut work = MOST_WORK;
        self.separate_rows(&mut work, context)?;
        while let Some((row, column)) = self.best_pivot()
            && self.eliminate(row, column, &mut work, context)?
        {
            context.checkpoint()?;
        }
        // The cost of expanding shows only on the way, so it is tried within what the grid costs.
        let grid = Grid::new(&self);
        let work =
            grid.as_ref().map_or(MOST_WORK, |grid| (grid.work() / 2).clamp(LEAST_WORK, MOST_WORK));
        if let Some(determinant) = expand(&self.rows, work, context)? {
            return Ok(self.describe(&determinant));
        }
        let too_large = || {
            Refusal::undecided(format!(
                "too large: the determinant passes the limit of {MOST_WORK} products of terms, \
                 {MOST_PRODUCTS} products of minors or {MOST_BYTES} bytes, and has no small grid"
            ))
        };
        if let Some(point) = grid.ok_or_else(too_large)?.find_change(context)? {
            let point = abridged(&format!("{point:?}"));
            return Ok(Determinant::Varying(format!("it differs between the origin and {point}")));
        }
        let at_origin = |row: &Vec<Sparse>| {
            row.iter().map(|entry| Sparse::constant(entry.constant_term())).collect()
        };
        let rows: Vec<_> = self.rows.iter().map(at_origin).collect();
        Ok(self.describe(&expand(&rows, MOST_WORK, context)?.ok_or_else(too_large)?))
    }

    fn describe(&self, determinant: &Sparse) -> Determinant {
        let scaled = |coefficient: IBig| &self.scale * RBig::from(coefficient);
        match determinant.terms().iter().find(|term| !term.0.is_zero()) {
            None => Determinant::Constant(scaled(determinant.constant_term())),
            Some((power, coefficient)) => Determinant::Varying(format!(
                "it has the term [{}, {}]",
                abridged(&exact_text(&scaled(coefficient.clone()))),
                abridged(&format!("{:?}", self.exponents(power)))
            )),
        }
    }

    /// Moves the common factor of the coefficients into the scale.
    fn set_row(&mut self, row: usize, mut entries: Vec<Sparse>) {
        let mut content = UBig::ZERO;
        for (_, coefficient) in entries.iter().flat_map(Sparse::terms) {
            if !content.is_one() {
                content = content.gcd(coefficient.unsigned_abs());
            }
        }
        if content > UBig::ONE {
            entries.iter_mut().for_each(|entry| entry.divide(&content));
            self.scale *= RBig::from(content);
        }
        self.bytes += entries.iter().map(Sparse::bytes).sum::<usize>();
        self.bytes -= self.rows[row].iter().map(Sparse::bytes).sum::<usize>();
        self.rows[row] = entries;
    }

    /// The constant entry that creates the fewest terms as a pivot, if any is worth it.
    fn best_pivot(&self) -> Option<(usize, usize)> {
        let size = self.rows.len();
        let (mut in_row, mut in_column) = (vec![0; size], vec![0; size]);
        let mut constants = Vec::new();
        for (row, entries) in self.rows.iter().enumerate() {
            for (column, entry) in entries.iter().enumerate() {
                in_row[row] += entry.terms().len();
                in_column[column] += entry.terms().len();
                constants.extend(entry.is_nonzero_constant().then_some((row, column)));
            }
        }
        let created = |&(row, column): &(usize, usize)| (in_row[row] - 1) * (in_column[column] - 1);
        constants.into_iter().min_by_key(created).filter(|best| size > SMALL || created(best) == 0)
    }

    /// Combines rows until their highest terms differ. That undoes a linear mixing of the
    /// components, which hides the short rows behind long ones.
    fn separate_rows(&mut self, work: &mut u64, context: &Context) -> Checked<()> {
        let mut owners = BTreeMap::new();
        for row in 0..self.rows.len() {
            while let Some((power, column)) = self.highest_term(row) {
                let owner = *owners.entry((power.clone(), column)).or_insert(row);
                if owner == row {
                    break;
                }
                let [keep, take] =
                    [owner, row].map(|row| self.rows[row][column].coefficient(&power));
                let common = (&keep).gcd(&take);
                let take = Sparse::constant(take / &common);
                if !self.combine(row, keep / common, &take, owner, work, context)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn highest_term(&self, row: usize) -> Option<(UBig, usize)> {
        let entries = self.rows[row].iter().zip(0..);
        let terms = entries.filter_map(|(entry, column)| Some((&entry.terms().last()?.0, column)));
        terms.max().map(|(power, column)| (power.clone(), column))
    }

    /// Clears the pivot's column, then drops that and its row. False if a limit stops it.
    fn eliminate(
        &mut self,
        row: usize,
        column: usize,
        work: &mut u64,
        context: &Context,
    ) -> Checked<bool> {
        let pivot = self.rows[row][column].constant_term();
        for other in (0..self.rows.len()).filter(|&other| other != row) {
            let take = self.rows[other][column].clone();
            if !take.is_zero() && !self.combine(other, pivot.clone(), &take, row, work, context)? {
                return Ok(false);
            }
        }
        self.scale *= RBig::from(if (row + column).is_multiple_of(2) { pivot } else { -pivot });
        self.rows.remove(row);
        self.rows.iter_mut().for_each(|entries| drop(entries.remove(column)));
        Ok(true)
    }

    /// Replaces a row by `keep` ≠ 0 times itself, less `take` times another row. Past a limit, it
    /// changes nothing and returns false.
    fn combine(
        &mut self,
        row: usize,
        keep: IBig,
        take: &Sparse,
        other: usize,
        work: &mut u64,
        context: &Context,
    ) -> Checked<bool> {
        let factor = Sparse::constant(keep.clone());
        let sums = self.rows[row].iter().zip(&self.rows[other]).map(|(entry, other)| {
            let mut sum = Sum::default();
            sum.push(false, &factor, entry);
            sum.push(true, take, other);
            sum
        });
        let room = MOST_BYTES.saturating_sub(self.bytes);
        let Some(entries) = expand_all(&sums.collect::<Vec<_>>(), work, room, context)? else {
            return Ok(false);
        };
        self.set_row(row, entries);
        self.scale /= RBig::from(keep);
        context.checkpoint()?;
        Ok(true)
    }
}

/// Spends from `work`. `None` if that is too little, or if the results outgrow `bytes`.
fn expand_all(
    sums: &[Sum],
    work: &mut u64,
    mut bytes: usize,
    context: &Context,
) -> Checked<Option<Vec<Sparse>>> {
    let needed = sums.iter().map(Sum::work).fold(0, u64::saturating_add);
    let Some(left) = work.checked_sub(needed) else { return Ok(None) };
    *work = left;
    let mut results = Vec::new();
    for (index, sum) in sums.iter().enumerate() {
        let Some(result) = sum.expand(bytes, context)? else { return Ok(None) };
        bytes = bytes.saturating_sub(result.bytes());
        results.push(result);
        if index % 64 == 63 {
            context.progress(index as f64 / sums.len() as f64)?;
        }
    }
    Ok(Some(results))
}

/// Laplace's expansion, a row at a time and shortest first, keeping the nonzero minors by their
/// sets of columns. `None` past a limit.
fn expand(rows: &[Vec<Sparse>], mut work: u64, context: &Context) -> Checked<Option<Sparse>> {
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by_key(|&row| rows[row].iter().map(|entry| entry.terms().len()).sum::<usize>());
    let mut minors = vec![(UBig::ZERO, Sparse::constant(IBig::ONE))];
    for (done, &row) in order.iter().enumerate() {
        let nonzero = || rows[row].iter().enumerate().filter(|(_, entry)| !entry.is_zero());
        if minors.len() * nonzero().count() > MOST_PRODUCTS {
            return Ok(None);
        }
        let later_rows = order[..done].iter().filter(|&&other| other > row).count();
        let mut sums = BTreeMap::<UBig, Sum>::new();
        for (columns, minor) in &minors {
            for (column, entry) in nonzero().filter(|&(column, _)| !columns.bit(column)) {
                let inversions = later_rows + (columns >> column).count_ones();
                let sum = sums.entry(columns | UBig::ONE << column).or_default();
                sum.push(inversions % 2 == 1, entry, minor);
            }
        }
        let (sets, sums): (Vec<_>, Vec<_>) = sums.into_iter().unzip();
        let Some(larger) = expand_all(&sums, &mut work, MOST_BYTES, context)? else {
            return Ok(None);
        };
        minors = sets.into_iter().zip(larger).filter(|(_, minor)| !minor.is_zero()).collect();
    }
    Ok(Some(minors.pop().unwrap_or_default().1))
}
