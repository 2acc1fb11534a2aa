//! Exact products of integer polynomials, in time quasi-linear in length × coefficient size.
//!
//! A polynomial is its coefficients, lowest first. Zeros at either end are kept.
//!
//! The product is found modulo enough primes to determine it. Coefficients too long for the
//! primes are first cut into pieces, which become the coefficients of a longer polynomial.

mod digits;
mod field;
mod transform;

use dashu_int::Sign;
use pulp::Arch;

use crate::numbers::{IBig, UBig, size_bits};
use crate::verdict::limit;
use crate::{Checked, Context};
use digits::{Digits, Limbs};
use field::{MOST_PRIMES, primes_for};

/// Bytes of working memory for one product.
pub const MEMORY: usize = 3 << 29;

/// With a factor this short, multiplying term by term is quicker.
const SCHOOLBOOK_LENGTH: usize = 8;
/// Words in a piece of a long coefficient.
const PIECE_WORDS: usize = 4;
/// Coefficients put together between two checkpoints.
const CHECKPOINT_COEFFICIENTS: usize = 1 << 10;

/// The `a.len() + b.len() − 1` coefficients of a·b, or none if a factor has none.
///
/// Passing one slice twice squares it, which is quicker. Undecided past [`MEMORY`].
pub fn product(a: &[IBig], b: &[IBig], context: &Context) -> Checked<Vec<IBig>> {
    Product::new(a, b, context)?.into_coefficients(context)
}

/// A product that answers some questions more quickly than it could list its coefficients.
pub(crate) struct Product(Form);

enum Form {
    Listed(Vec<IBig>),
    Digits(Digits),
}

impl Product {
    pub fn new(a: &[IBig], b: &[IBig], context: &Context) -> Checked<Product> {
        Product::on(Arch::new(), a, b, context).map(Product)
    }

    fn on(arch: Arch, a: &[IBig], b: &[IBig], context: &Context) -> Checked<Form> {
        if a.is_empty() || b.is_empty() {
            return Ok(Form::Listed(Vec::new()));
        }
        let squaring = std::ptr::eq(a, b);
        let a = Factor::new(a);
        let b = if squaring { a } else { Factor::new(b) };
        let length = a.terms.len() + b.terms.len() - 1;
        if a.bits == 0 || b.bits == 0 {
            return Ok(Form::Listed(vec![IBig::ZERO; length]));
        }
        if a.terms.len().min(b.terms.len()) <= SCHOOLBOOK_LENGTH {
            let bytes = length.saturating_mul(size_of::<IBig>() + (a.bits + b.bits) / 8);
            limit!(bytes, MEMORY, "bytes for a polynomial product");
            return schoolbook(a.terms, b.terms, context).map(Form::Listed);
        }
        // By Cauchy–Schwarz no coefficient exceeds the product of the norms. One bit is the sign's.
        let primes = primes_for((a.square_norm_bits + b.square_norm_bits).div_ceil(2) + 1);
        if primes <= MOST_PRIMES {
            let whole = Layout { piece_words: a.bits.max(b.bits).div_ceil(64), stride: 1, primes };
            return whole.multiply(a, b, arch, context).map(Form::Digits);
        }
        let pieces = |factor: Factor| factor.bits.div_ceil(64 * PIECE_WORDS);
        let terms = a.terms.len().min(b.terms.len()) * pieces(a).min(pieces(b));
        let layout = Layout {
            piece_words: PIECE_WORDS,
            stride: pieces(a) + pieces(b) - 1,
            primes: primes_for(2 * 64 * PIECE_WORDS + terms.ilog2() as usize + 2),
        };
        layout.assemble(&layout.multiply(a, b, arch, context)?, length, context).map(Form::Listed)
    }

    fn into_coefficients(self, context: &Context) -> Checked<Vec<IBig>> {
        let digits = match self.0 {
            Form::Listed(coefficients) => return Ok(coefficients),
            Form::Digits(digits) => digits,
        };
        let (mut coefficients, mut scratch) = (Vec::with_capacity(digits.length()), Vec::new());
        for index in 0..digits.length() {
            if index % CHECKPOINT_COEFFICIENTS == 0 {
                context.checkpoint()?;
            }
            coefficients.push(digits.coefficient(index, &mut scratch));
        }
        Ok(coefficients)
    }

    /// The first place of the largest coefficient, and its value. The product must have one.
    pub fn maximum(&self) -> (usize, IBig) {
        match &self.0 {
            Form::Listed(coefficients) => {
                let largest = coefficients.iter().enumerate().rev().max_by_key(|(_, value)| *value);
                largest.map(|(place, value)| (place, value.clone())).expect("a coefficient")
            }
            Form::Digits(digits) => {
                let place = digits.place_of_maximum();
                (place, digits.coefficient(place, &mut Vec::new()))
            }
        }
    }

    /// 2·Σ c_k² + Σ c_k·c_(k+1) over the coefficients c_k.
    pub fn energy(&self, context: &Context) -> Checked<IBig> {
        let coefficients = match &self.0 {
            Form::Listed(coefficients) => coefficients,
            Form::Digits(digits) => return digits.energy(context),
        };
        let mut sum = IBig::ZERO;
        for (place, value) in coefficients.iter().enumerate() {
            context.progress(place as f64 / coefficients.len() as f64)?;
            sum += value * ((value << 1) + coefficients.get(place + 1).unwrap_or(&IBig::ZERO));
        }
        Ok(sum)
    }
}

fn schoolbook(a: &[IBig], b: &[IBig], context: &Context) -> Checked<Vec<IBig>> {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let mut sums = vec![IBig::ZERO; a.len() + b.len() - 1];
    for (place, term) in long.iter().enumerate().filter(|(_, term)| !term.is_zero()) {
        context.checkpoint()?;
        sums[place..].iter_mut().zip(short).for_each(|(sum, other)| *sum += term * other);
    }
    Ok(sums)
}

/// A polynomial and how large its coefficients are.
#[derive(Clone, Copy)]
struct Factor<'a> {
    terms: &'a [IBig],
    /// Every coefficient is below 2^`bits` in size.
    bits: usize,
    /// Their squares sum to less than 2^`square_norm_bits`.
    square_norm_bits: usize,
}

impl<'a> Factor<'a> {
    fn new(terms: &'a [IBig]) -> Self {
        // The squares so far sum to at most weight·4^bits/2^62. Each step rounds up.
        let (mut bits, mut weight) = (0, 1_u128);
        for term in terms {
            let length = size_bits(term);
            if length > bits {
                weight = (weight >> (2 * (length - bits)).min(62)) + 1;
                bits = length;
            }
            weight += u128::from(1_u64 << (62 - 2 * (bits - length).min(31)));
        }
        let square_norm_bits = (2 * bits + weight.ilog2() as usize + 1).saturating_sub(62);
        Factor { terms, bits, square_norm_bits }
    }
}

/// Piece t of coefficient i goes to place i·`stride` + t. The stride leaves room for all the
/// pieces of a product of two coefficients.
struct Layout {
    piece_words: usize,
    stride: usize,
    primes: usize,
}

impl Layout {
    fn multiply(&self, a: Factor, b: Factor, arch: Arch, context: &Context) -> Checked<Digits> {
        let shape = |factor: Factor| {
            let pieces = factor.bits.div_ceil(64 * self.piece_words);
            let length = (factor.terms.len() - 1) * self.stride + pieces;
            (length, factor.bits.min(64 * self.piece_words))
        };
        let ((a_length, a_bits), (b_length, b_bits)) = (shape(a), shape(b));
        let bytes = (8 * (self.primes + 1))
            .saturating_mul(Digits::transform_length(a_length + b_length - 1))
            .saturating_add(Limbs::bytes(a_length, a_bits))
            .saturating_add(Limbs::bytes(b_length, b_bits));
        limit!(bytes, MEMORY, "bytes for a polynomial product");

        let cut = |factor: Factor| {
            let (length, bits) = shape(factor);
            let mut limbs = Limbs::zeros(length, bits);
            for (index, term) in factor.terms.iter().enumerate() {
                let ((sign, mut words), mut place) = (term.as_sign_words(), index * self.stride);
                while !words.is_empty() {
                    let (piece, rest) = words.split_at(self.piece_words.min(words.len()));
                    limbs.set(place, sign, piece);
                    (words, place) = (rest, place + 1);
                }
            }
            context.checkpoint().map(|()| limbs)
        };
        let other = if std::ptr::eq(a.terms, b.terms) { None } else { Some(cut(b)?) };
        Digits::product(&cut(a)?, other.as_ref(), self.primes, arch, context)
    }

    /// Adds up the overlapping pieces of each coefficient, those of each sign apart.
    fn assemble(&self, pieces: &Digits, length: usize, context: &Context) -> Checked<Vec<IBig>> {
        let (mut coefficients, mut words) = (Vec::with_capacity(length), Vec::new());
        for index in 0..length {
            context.progress(index as f64 / length as f64)?;
            // A piece of the product is under three pieces long.
            let mut sums = [(); 2].map(|()| vec![0; (self.stride + 2) * self.piece_words]);
            for piece in 0..self.stride {
                let sign = pieces.words(index * self.stride + piece, &mut words);
                let sum = &mut sums[usize::from(sign == Sign::Negative)];
                add_words(&mut sum[piece * self.piece_words..], &words);
            }
            let [positive, negative] = sums.map(|sum| IBig::from(UBig::from_words(&sum)));
            coefficients.push(positive - negative);
        }
        Ok(coefficients)
    }
}

fn add_words(sum: &mut [u64], words: &[u64]) {
    let (mut place, mut carry) = (0, 0);
    while place < words.len() || carry > 0 {
        carry += u128::from(sum[place]) + u128::from(words.get(place).copied().unwrap_or(0));
        (sum[place], carry) = (carry as u64, carry >> 64);
        place += 1;
    }
}

#[cfg(test)]
mod tests;
