//! The dot products of one tile with later vectors, a vector to a lane.
//!
//! Lanes wrap. That is harmless: a finished product is right modulo the lane's size, and lies
//! within the lane's range by the choice of its type. The loops are plain, and are compiled once
//! for each instruction set that `Arch` may pick.

use std::ops::Range;

use super::Tables;
use crate::vectors::vectorized;

pub(super) trait Lane: Copy + Ord + Send + Into<i32> {
    /// Stands where there is no pair. No product is this low.
    const NONE: Self;

    fn wrapped(value: i32) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
}

macro_rules! lanes {
    ($($type:ty)+) => {$(
        impl Lane for $type {
            const NONE: Self = <$type>::MIN;

            #[inline(always)]
            fn wrapped(value: i32) -> Self {
                value as Self
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
        }
    )+};
}
lanes!(i8 i16 i32);

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line<T, const W: usize>([T; W]);

impl<T: Lane, const W: usize> Line<T, W> {
    #[inline(always)]
    fn zero() -> Self {
        Line([T::wrapped(0); W])
    }

    #[inline(always)]
    fn merge(&mut self, other: &Self, merge: impl Fn(T, T) -> T) {
        for lane in 0..W {
            self.0[lane] = merge(self.0[lane], other.0[lane]);
        }
    }
}

pub(super) struct Tile<'a, T, const W: usize> {
    tables: &'a Tables<'a>,
    first: usize,
    /// The tile's right vectors, place by place.
    places: Vec<Line<T, W>>,
    /// Each pattern's share of the products.
    shares: Vec<Line<T, W>>,
    kept: Vec<Line<T, W>>,
}

impl<'a, T: Lane, const W: usize> Tile<'a, T, W> {
    pub fn new(tables: &'a Tables<'a>) -> Self {
        let places = vec![Line::zero(); tables.form.width()];
        let shares = vec![Line::zero(); tables.patterns.list.len()];
        Tile { tables, first: 0, places, shares, kept: Vec::new() }
    }

    /// Makes this the tile that starts at vector `first`.
    pub fn load(&mut self, first: usize) {
        let Tables { form, patterns, arch } = self.tables;
        self.first = first;
        for (lane, row) in (first..form.size()).take(W).enumerate() {
            form.right(row, |place, part| self.places[place].0[lane] = T::wrapped(part));
        }
        vectorized(
            *arch,
            #[inline(always)]
            || {
                for (share, pattern) in self.shares.iter_mut().zip(&patterns.list) {
                    let mut sum = Line::<T, W>::zero();
                    for place in pattern.places.clone() {
                        let value = T::wrapped(patterns.value(pattern, place));
                        sum.merge(&self.places[place], |sum, part| sum.plus(part.times(value)));
                    }
                    *share = sum;
                }
            },
        );
    }

    /// Hands over the products of each vector j of `seconds` with the tile's vectors before j.
    #[inline(always)]
    fn multiply(&self, seconds: Range<usize>, mut take: impl FnMut(&Line<T, W>)) {
        let (patterns, shares) = (&self.tables.patterns, &self.shares[..]);
        let choices = &patterns.choices[seconds.start * patterns.groups..];
        for (j, choices) in seconds.zip(choices.chunks_exact(patterns.groups)) {
            let mut sum = Line::<T, W>::zero();
            for &choice in choices {
                sum.merge(&shares[usize::from(choice)], T::plus);
            }
            if j - self.first < W {
                let mut partial = sum;
                partial.0[j - self.first..].fill(T::NONE);
                take(&partial);
            } else {
                take(&sum);
            }
        }
    }

    pub fn largest(&self, seconds: Range<usize>) -> T {
        vectorized(
            self.tables.arch,
            #[inline(always)]
            || {
                let mut largest = Line([T::NONE; W]);
                self.multiply(
                    seconds,
                    #[inline(always)]
                    |products| largest.merge(products, T::max),
                );
                largest.0.into_iter().fold(T::NONE, T::max)
            },
        )
    }

    /// Keeps the products with `seconds`, for `count_kept` and `find_kept`.
    pub fn keep(&mut self, seconds: Range<usize>) {
        let mut kept = std::mem::take(&mut self.kept);
        kept.clear();
        vectorized(
            self.tables.arch,
            #[inline(always)]
            || {
                self.multiply(
                    seconds,
                    #[inline(always)]
                    |products| kept.push(*products),
                )
            },
        );
        self.kept = kept;
    }

    /// For at most 127 kept vectors.
    pub fn count_kept(&self, product: T) -> u64 {
        vectorized(
            self.tables.arch,
            #[inline(always)]
            || {
                let mut counts = Line::<T, W>::zero();
                for line in &self.kept {
                    counts.merge(line, |count, x| count.plus(T::wrapped((x == product).into())));
                }
                counts.0.into_iter().fold(0_i32, |sum, count| sum.wrapping_add(count.into())) as u64
            },
        )
    }

    /// The first kept pair whose product is `wanted`. `start` is the first kept vector.
    pub fn find_kept(
        &self,
        start: usize,
        wanted: impl Fn(T) -> bool,
    ) -> Option<((usize, usize), T)> {
        (start..).zip(&self.kept).find_map(|(j, line)| {
            let lane = line.0.iter().position(|&product| product != T::NONE && wanted(product))?;
            Some(((self.first + lane, j), line.0[lane]))
        })
    }
}
