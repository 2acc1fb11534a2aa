//! The limits that hold for every kind. Each kind states its own beside its check.
//!
//! Nesting past its limit is malformed, since no certificate nests so. Anything else past a
//! limit is undecided.

/// Bytes in a certificate.
pub const FILE_BYTES: usize = 1 << 30;

/// Lists and objects inside one another.
pub const NESTING: usize = 64;

/// Characters in one number.
pub const NUMBER_LENGTH: usize = 200_000;

/// The size of a decimal exponent.
pub const EXPONENT: u64 = 10_000;

/// Exponents up to this size, which covers every float, do not count towards [`EXPONENT_SUM`].
pub const FREE_EXPONENT: u64 = 400;

/// The sum of the larger exponents in a file: a few bytes must not expand to gigabytes.
pub const EXPONENT_SUM: u64 = 10_000_000;

/// Bits in the least common multiple of a list's denominators, beyond those of the largest.
pub const DENOMINATOR_GROWTH_BITS: usize = 1 << 14;

/// Bits in a list's common denominator times the length of the list.
pub const CLEARED_BITS: usize = 1 << 31;
