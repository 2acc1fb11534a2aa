//! Chooses the order in which vertices are summed out, and what that costs.
//!
//! The sum starts as a product of one factor for each edge. A stage replaces the factors that
//! involve one vertex by a table of their sum over it, which by distributivity changes nothing.
//! So the cost is exponential in the width of the order, not in the size of the pattern.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::Pattern;
use crate::Checked;
use crate::verdict::limit;

/// The table that is the matrix itself. Stage s makes table s + 1.
const MATRIX: usize = 0;

/// A table, read at the steps to which these vertices are sent. The first varies fastest.
pub(super) struct Factor {
    pub table: usize,
    pub vertices: Vec<usize>,
}

/// Sums a product of factors over one inner vertex, and over the outer ones that are not kept.
pub(super) struct Stage {
    /// From the outermost loop inwards.
    pub outer: Vec<usize>,
    /// The factors that start with the inner vertex.
    pub rows: Vec<Factor>,
    /// Factors of outer vertices alone.
    pub scalars: Vec<Factor>,
    /// The vertices of the table made, in the order of its layout.
    pub kept: Vec<usize>,
}

pub(super) struct Plan {
    pub steps: usize,
    pub stages: Vec<Stage>,
    /// Tables of one entry, whose product is the whole sum.
    pub results: Vec<usize>,
    /// About the number of products in one pass.
    pub work: u64,
    /// Entries in all tables.
    pub cells: u64,
}

impl Plan {
    /// The better of two greedy orders. Undecided if both need over `most_work` products.
    pub fn cheapest(pattern: &Pattern, steps: usize, most_work: u64) -> Checked<Plan> {
        let plans = [0, pattern.left].map(|late| Plan::greedy(pattern, steps, late, most_work));
        let work = |plan: &Checked<Plan>| plan.as_ref().map_or(u64::MAX, |plan| plan.work);
        plans.into_iter().min_by_key(work).expect("there are two plans")
    }

    /// Always takes a vertex with the fewest neighbours, but those below `late` after the others.
    fn greedy(pattern: &Pattern, steps: usize, late: usize, most_work: u64) -> Checked<Plan> {
        let mut factors = Vec::new();
        let mut neighbours = vec![BTreeSet::new(); pattern.vertices()];
        for (right, list) in (pattern.left..).zip(&pattern.lists) {
            for &left in list {
                factors.push(Factor { table: MATRIX, vertices: vec![left, right] });
                neighbours[left].insert(right);
                neighbours[right].insert(left);
            }
        }
        let size = |vertices: usize| (steps as u64).saturating_pow(vertices as u32);
        let mut plan = Plan { steps, stages: vec![], results: vec![], work: 0, cells: size(2) };
        // The sum over a vertex that has only its edges depends on their number alone.
        let mut stars = HashMap::new();
        let mut remaining: Vec<usize> = (0..pattern.vertices()).collect();
        while let Some(&inner) = remaining.iter().min_by_key(|&&v| (v < late, neighbours[v].len()))
        {
            let around = std::mem::take(&mut neighbours[inner]);
            limit!(size(around.len() + 1), most_work, "products or more");
            let mut rows: Vec<_> =
                factors.extract_if(.., |f| f.vertices.contains(&inner)).collect();
            let is_star = rows.iter().all(|row| row.table == MATRIX);
            let is_inside =
                |f: &mut Factor| !is_star && f.vertices.iter().all(|v| around.contains(v));
            let scalars: Vec<_> = factors.extract_if(.., is_inside).collect();
            let (kept, summed): (Vec<usize>, Vec<usize>) = around.iter().partition(|vertex| {
                is_star || factors.iter().any(|factor| factor.vertices.contains(vertex))
            });
            remaining.retain(|vertex| *vertex != inner && !summed.contains(vertex));
            for &vertex in &kept {
                neighbours[vertex].extend(&kept);
                neighbours[vertex].retain(|v| ![vertex, inner].contains(v) && !summed.contains(v));
            }

            // Rows are laid out contiguously. The matrix and the stars are symmetric already.
            for row in &mut rows {
                row.vertices.sort_by_key(|&vertex| vertex != inner);
                if row.table != MATRIX && !stars.values().any(|&star| star == row.table) {
                    plan.stages[row.table - 1].kept.clone_from(&row.vertices);
                }
            }
            let fresh = plan.stages.len() + 1;
            let table = if is_star { *stars.entry(rows.len()).or_insert(fresh) } else { fresh };
            if table == fresh {
                let stage = Stage::new(around, rows, scalars, kept.clone());
                let rows = stage.rows.iter().map(|row| size(stage.depth(row) + 1));
                let scalars = stage.scalars.iter().map(|scalar| size(stage.depth(scalar)));
                // Finishing a sum over the inner vertex costs about as much as 16 products.
                plan.work += rows.chain(scalars).sum::<u64>() + 16 * size(stage.outer.len());
                plan.cells += size(kept.len());
                plan.stages.push(stage);
                limit!(plan.work, most_work, "products or more");
            }
            match kept.is_empty() {
                true => plan.results.push(table),
                false => factors.push(Factor { table, vertices: kept }),
            }
        }
        assert!(factors.is_empty(), "every factor has a vertex, and every vertex was summed");
        Ok(plan)
    }
}

impl Stage {
    fn new(
        outer: BTreeSet<usize>,
        rows: Vec<Factor>,
        scalars: Vec<Factor>,
        kept: Vec<usize>,
    ) -> Self {
        // A vertex in many rows should change seldom.
        let mut outer = Vec::from_iter(outer);
        outer.sort_by_key(|v| Reverse(rows.iter().filter(|row| row.vertices.contains(v)).count()));
        Stage { outer, rows, scalars, kept }
    }

    /// How many of the outer loops must be entered before a factor can be read.
    pub fn depth(&self, factor: &Factor) -> usize {
        self.outer.iter().rposition(|v| factor.vertices.contains(v)).map_or(0, |place| place + 1)
    }
}
