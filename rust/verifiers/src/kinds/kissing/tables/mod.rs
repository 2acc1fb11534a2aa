//! The fast path for small integers of one norm N, where the condition is 2⟨x, y⟩ ≤ N.
//!
//! `form` turns that into a bound on an integer dot product. Coordinates are then taken in groups.
//! Structured sets show few patterns in a group, so for a tile of vectors we tabulate each
//! pattern's share of the dot product, and a vector meets the whole tile in one addition a group.

mod form;
mod kernel;
mod patterns;

use std::collections::BTreeMap;

use pulp::Arch;

use self::form::Form;
use self::kernel::{Lane, Tile};
use self::patterns::Patterns;
use super::exact::Configuration;
use super::small::SmallRows;
use super::tiles::{map_tiles, pieces};
use crate::{Checked, Context, Refusal};

/// Vectors that meet a tile between two looks at the largest product.
const STRETCH: usize = 4096;
/// Vectors whose products with a tile are tallied at once. A count must fit the narrowest lane.
const TALLIED: usize = 120;
/// The most values that `classes` will count; each costs a pass over the products.
const MOST_CLASSES: usize = 128;

/// Pairs that have one angle: one of them, and their number.
#[derive(Clone, Copy)]
pub(super) struct Class {
    pub pair: (usize, usize),
    pub count: u64,
}

pub(super) struct Tables<'a> {
    form: Form<'a>,
    patterns: Patterns,
    arch: Arch,
}

/// Calls a method with the narrowest lane that holds every product, at 128 bytes a tile.
macro_rules! with_narrowest_lane {
    ($tables:ident.$method:ident($($argument:expr),*)) => {
        match $tables.form.reach {
            ..=0x7f => $tables.$method::<i8, 128>($($argument),*),
            0x80..=0x7fff => $tables.$method::<i16, 64>($($argument),*),
            _ => $tables.$method::<i32, 32>($($argument),*),
        }
    };
}

impl<'a> Tables<'a> {
    /// `None` unless the rows can be given one small norm, and have few different entries.
    pub fn new(rows: &'a SmallRows, arch: Arch) -> Option<Self> {
        let form = Form::new(rows)?;
        Some(Tables { patterns: Patterns::new(&form)?, form, arch })
    }

    pub fn check(&self, configuration: &Configuration, context: &Context) -> Checked<()> {
        with_narrowest_lane!(self.check_in(configuration, context))
    }

    /// The pairs sorted by angle, or `None` if there are many angles.
    pub fn classes(&self, context: &Context) -> Checked<Option<Vec<Class>>> {
        with_narrowest_lane!(self.classes_in(context))
    }

    fn check_in<T: Lane, const W: usize>(
        &self,
        configuration: &Configuration,
        context: &Context,
    ) -> Checked<()> {
        let size = self.form.size();
        let too_close = |product: T| product.into() > self.form.bound;
        map_tiles((size, self.form.width()), W, context, |firsts| {
            let mut tile = Tile::<T, W>::new(self);
            for first in firsts.step_by(W) {
                tile.load(first);
                for seconds in pieces(first + 1..size, STRETCH) {
                    context.checkpoint()?;
                    if too_close(tile.largest(seconds.clone())) {
                        tile.keep(seconds.clone());
                        let ((i, j), _) =
                            tile.find_kept(seconds.start, too_close).expect("the largest is there");
                        configuration.check_pair(i, j)?;
                        return Err(Refusal::undecided("the verifier failed: two paths disagree"));
                    }
                }
            }
            Ok(())
        })
        .map(drop)
    }

    fn classes_in<T: Lane, const W: usize>(
        &self,
        context: &Context,
    ) -> Checked<Option<Vec<Class>>> {
        let size = self.form.size();
        let tallies = map_tiles((size, self.form.width()), W, context, |firsts| {
            let (mut tile, mut classes) = (Tile::<T, W>::new(self), BTreeMap::<T, Class>::new());
            for first in firsts.step_by(W) {
                tile.load(first);
                for seconds in pieces(first + 1..size, TALLIED) {
                    context.checkpoint()?;
                    tile.keep(seconds.clone());
                    let mut left: u64 = seconds.clone().map(|j| W.min(j - first) as u64).sum();
                    for (&product, class) in &mut classes {
                        let count = tile.count_kept(product);
                        (class.count, left) = (class.count + count, left - count);
                    }
                    while left > 0 {
                        let (pair, product) = tile
                            .find_kept(seconds.start, |product| !classes.contains_key(&product))
                            .expect("a pair is left");
                        let count = tile.count_kept(product);
                        classes.insert(product, Class { pair, count });
                        left -= count;
                        if classes.len() > MOST_CLASSES {
                            return Ok(None);
                        }
                    }
                }
            }
            Ok(Some(classes))
        })?;
        let tallies: Option<Vec<_>> = tallies.into_iter().collect();
        Ok(tallies.map(|tallies| tallies.into_iter().flat_map(BTreeMap::into_values).collect()))
    }
}
