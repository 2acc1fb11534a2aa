//! The coordinates as they were read, at four bytes each where they are small integers.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use schemars::JsonSchema;
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};

use crate::json::{Cells, Inlined};
use crate::numbers::{Number, Part, PartVisitor};

/// A word from here up stands for a place in `long`. No file holds this many numbers.
const LONG: i32 = 1 << 30;

/// A list of numbers, continued by zeros.
#[derive(Default)]
pub(super) struct Numbers {
    words: Vec<i32>,
    long: Vec<Number>,
}

impl Numbers {
    #[inline(always)]
    fn push(&mut self, part: Part) {
        let number = match part {
            Part::Word(word) if word.unsigned_abs() < LONG as u64 => {
                return self.words.push(word as i32);
            }
            Part::Word(word) => word.into(),
            Part::Other(number) => number,
        };
        self.words.push(LONG + self.long.len() as i32);
        self.long.push(number);
    }

    /// A small integer, or else the number as it was written.
    #[inline(always)]
    pub fn word(&self, index: usize) -> Result<i32, &Number> {
        match self.words.get(index).copied().unwrap_or(0) {
            word @ LONG.. => Err(&self.long[(word - LONG) as usize]),
            word => Ok(word),
        }
    }

    pub fn get(&self, index: usize) -> Cow<'_, Number> {
        self.word(index).map_or_else(Cow::Borrowed, |word| Cow::Owned(i64::from(word).into()))
    }

    #[inline(always)]
    pub fn is_zero(&self, index: usize) -> bool {
        self.word(index).map_or_else(|number| number.sign().is_eq(), |word| word == 0)
    }

    /// Copies the numbers in `range` over the zeros in `target`, if all are small integers.
    #[inline]
    pub fn copy_words(&self, range: Range<usize>, target: &mut [i32]) -> bool {
        let end = range.end.min(self.words.len());
        let words = &self.words[range.start.min(end)..end];
        target[..words.len()].copy_from_slice(words);
        self.long.is_empty() || words.iter().all(|&word| word < LONG)
    }
}

/// Entry i is `rational[i]` + `radical[i]`·√r.
#[derive(Default)]
pub(crate) struct Entries {
    pub(super) rational: Numbers,
    pub(super) radical: Numbers,
    first_pair: Option<usize>,
}

impl Entries {
    /// The index of the first entry written as a pair.
    pub fn first_pair(&self) -> Option<usize> {
        self.first_pair
    }

    /// Whether every part is a small integer.
    pub fn are_words(&self) -> bool {
        self.rational.long.is_empty() && self.radical.long.is_empty()
    }
}

impl Cells for Entries {
    type Cell = Entry;

    #[inline(always)]
    fn push(&mut self, entry: Entry) {
        match entry {
            Entry::Rational(number) => self.rational.push(number),
            Entry::Pair(rational, radical) => {
                let index = self.rational.words.len();
                if self.radical.words.len() < index {
                    self.radical.words.resize(index, 0);
                }
                self.first_pair.get_or_insert(index);
                self.rational.push(rational);
                self.radical.push(radical);
            }
        }
    }
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
pub(crate) enum Entry {
    Rational(Part),
    Pair(Part, Part),
}

struct EntryVisitor;

impl<'de> Visitor<'de> for EntryVisitor {
    type Value = Entry;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number or a pair [a, b]")
    }

    #[inline(always)]
    fn visit_i64<E>(self, word: i64) -> Result<Entry, E> {
        Ok(Entry::Rational(Part::Word(word)))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Entry, E> {
        PartVisitor.visit_str(text).map(Entry::Rational)
    }

    #[inline(always)]
    fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> Result<Entry, A::Error> {
        let rational = pair
            .next_element_seed(Inlined::default())?
            .ok_or_else(|| de::Error::invalid_length(0, &self))?;
        let radical = pair
            .next_element_seed(Inlined::default())?
            .ok_or_else(|| de::Error::invalid_length(1, &self))?;
        Ok(Entry::Pair(rational, radical))
    }
}

impl<'de> Deserialize<'de> for Entry {
    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EntryVisitor)
    }
}
