//! Splits the coordinates into groups, and numbers the patterns that rows show in each.

use std::ops::Range;

use super::form::Form;

/// Patterns in a group: beyond this, the tables outgrow the processor's caches.
const MOST_PATTERNS: usize = 256;
/// A pattern must serve this many rows, on average, to repay its tabulation.
const ROWS_PER_PATTERN: usize = 24;
const UNSEEN: u16 = u16::MAX;

pub(super) struct Pattern {
    pub places: Range<usize>,
    /// A row that shows the pattern.
    row: usize,
}

pub(super) struct Patterns {
    pub list: Vec<Pattern>,
    pub groups: usize,
    /// For each row and each group, the place of its pattern in `list`.
    pub choices: Vec<u16>,
    /// Each part of each left vector, place by place, as an index into `values`.
    symbols: Vec<u8>,
    values: Vec<i32>,
    size: usize,
}

impl Patterns {
    /// `None` if there are too many.
    pub fn new(form: &Form) -> Option<Self> {
        let (size, width) = (form.size(), form.width());
        let (symbols, values) = symbols(form)?;
        let allowed = (size / ROWS_PER_PATTERN).min(MOST_PATTERNS);
        let (mut list, mut groups) = (Vec::new(), Vec::new());
        let (mut start, mut group) = (0, Group::empty(size));
        for (place, column) in symbols.chunks(size).enumerate() {
            let extend = |group: &Group, most| group.extended(column, values.len(), most);
            group = match extend(&group, allowed.max(group.rows.len())) {
                Some(extended) => extended,
                None => {
                    if place > start {
                        groups.push(group.close(start..place, &mut list)?);
                    }
                    start = place;
                    extend(&Group::empty(size), MOST_PATTERNS)?
                }
            };
        }
        groups.push(group.close(start..width, &mut list)?);
        let mut choices = vec![0; size * groups.len()];
        for (row, choices) in choices.chunks_mut(groups.len()).enumerate() {
            for (choice, (offset, ids)) in choices.iter_mut().zip(&groups) {
                *choice = offset + u16::from(ids[row]);
            }
        }
        Some(Patterns { list, groups: groups.len(), choices, symbols, values, size })
    }

    #[inline(always)]
    pub fn value(&self, pattern: &Pattern, place: usize) -> i32 {
        self.values[usize::from(self.symbols[place * self.size + pattern.row])]
    }
}

/// The transposed left vectors as symbols, and the value of each symbol, if there are at most 256.
fn symbols(form: &Form) -> Option<(Vec<u8>, Vec<i32>)> {
    let (size, largest) = (form.size(), form.largest_part());
    let mut known = vec![UNSEEN; 2 * largest as usize + 1];
    let (mut symbols, mut values) = (vec![0; size * form.width()], Vec::new());
    for row in 0..size {
        for (cell, part) in symbols[row..].iter_mut().step_by(size).zip(form.left(row)) {
            let symbol = &mut known[(part + largest) as usize];
            if *symbol == UNSEEN {
                *symbol = values.len() as u16;
                values.push(part);
            }
            *cell = u8::try_from(*symbol).ok()?;
        }
    }
    Some((symbols, values))
}

/// Consecutive places: which pattern each row shows there, and a row for each pattern.
struct Group {
    ids: Vec<u8>,
    rows: Vec<usize>,
}

impl Group {
    fn empty(size: usize) -> Self {
        Group { ids: vec![0; size], rows: vec![0] }
    }

    /// The group with one more place, unless it would have over `most` patterns.
    fn extended(&self, column: &[u8], symbols: usize, most: usize) -> Option<Group> {
        let mut known = vec![UNSEEN; self.rows.len() * symbols];
        let mut group = Group { ids: vec![0; column.len()], rows: Vec::new() };
        for (row, ((&id, &symbol), new)) in
            self.ids.iter().zip(column).zip(&mut group.ids).enumerate()
        {
            let next = &mut known[usize::from(id) * symbols + usize::from(symbol)];
            if *next == UNSEEN {
                if group.rows.len() == most {
                    return None;
                }
                *next = group.rows.len() as u16;
                group.rows.push(row);
            }
            *new = *next as u8;
        }
        Some(group)
    }

    /// Adds the patterns to `list`. Returns where they start, and each row's pattern among them.
    fn close(self, places: Range<usize>, list: &mut Vec<Pattern>) -> Option<(u16, Vec<u8>)> {
        let offset = list.len();
        list.extend(self.rows.iter().map(|&row| Pattern { places: places.clone(), row }));
        u16::try_from(list.len()).ok().map(|_| (offset as u16, self.ids))
    }
}
