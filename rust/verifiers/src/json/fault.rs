//! A fault in a document, which gathers its path as it travels outwards.

use std::fmt::{self, Display};

use serde::de;

use crate::Refusal;
use crate::numbers::abridged;

/// Boxed, so that the results passed around the hot loops stay small.
#[derive(Debug)]
pub(super) struct Fault(Box<Parts>);

#[derive(Debug)]
struct Parts {
    message: String,
    path: String,
    refusal: fn(String) -> Refusal,
}

impl Fault {
    #[cold]
    pub fn malformed(message: impl Display) -> Self {
        Fault::new(message, Refusal::malformed)
    }

    #[cold]
    pub fn undecided(message: impl Display) -> Self {
        Fault::new(message, Refusal::undecided)
    }

    fn new(message: impl Display, refusal: fn(String) -> Refusal) -> Self {
        Fault(Box::new(Parts { message: message.to_string(), path: String::new(), refusal }))
    }

    #[cold]
    pub fn in_element(mut self, index: usize) -> Self {
        self.0.path.insert_str(0, &format!("[{index}]"));
        self
    }

    #[cold]
    pub fn in_field(mut self, key: &str) -> Self {
        self.0.path.insert_str(0, &format!(".{}", abridged(key).escape_debug()));
        self
    }

    /// `before` is the document up to the fault.
    pub fn into_refusal(self, before: &str) -> Refusal {
        let line = before.bytes().filter(|&byte| byte == b'\n').count() + 1;
        let column = before.rsplit('\n').next().map_or(0, |start| start.chars().count()) + 1;
        let Parts { message, path, refusal } = *self.0;
        let path = abridged(path.trim_start_matches('.'));
        let separator = if path.is_empty() { "" } else { ": " };
        refusal(format!("{path}{separator}{message} (line {line}, column {column})"))
    }
}

impl Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.message)
    }
}

impl std::error::Error for Fault {}

// Text from the file is quoted and cut short, so that it cannot pose as a line of output.
impl de::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Fault::malformed(message)
    }

    fn missing_field(key: &'static str) -> Self {
        Fault::malformed(format_args!("missing key {key:?}"))
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        let (key, known) = (abridged(key), known.join(", "));
        Fault::malformed(format_args!("unknown key {key:?}; the keys are {known}"))
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        let (word, known) = (abridged(word), known.join(", "));
        Fault::malformed(format_args!("{word:?} is not one of {known}"))
    }

    fn invalid_length(length: usize, expected: &dyn de::Expected) -> Self {
        Fault::malformed(format_args!("the list has {length} entries; expected {expected}"))
    }
}
