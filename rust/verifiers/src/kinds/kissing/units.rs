//! The vectors as floats of length 1, with a proved error. Below, u = 2^−53.
//!
//! Each row is within (d/2 + 128)·u of the true unit vector, in Euclidean distance. Only the
//! operations that IEEE 754 rounds correctly are used.

use dashu_int::ops::{BitTest, SquareRoot, UnsignedAbs};

use super::exact::Configuration;
use crate::numbers::{FLOAT_POWERS_OF_TEN, IBig, Number, Quadratic, UBig, power_of_ten};
use crate::{Checked, Context};

/// Numbers within this many binary places of 1 cannot overflow or underflow in `direct_row`.
const ORDINARY_BITS: usize = 200;
/// Binary places kept of a squared coordinate in `careful_row`.
const SQUARE_BITS: usize = 124;

/// The rows, one after another.
pub(super) fn unit_rows(configuration: &Configuration, context: &Context) -> Checked<Vec<f64>> {
    let root = |integer: &IBig| ratio(integer, &UBig::ONE).map(f64::sqrt);
    let stretches: Option<Vec<f64>> = configuration.weights.iter().map(root).collect();
    let roots = stretches.zip(root(configuration.ring.radicand()));
    let mut units = vec![0.0; configuration.size * configuration.dimension];
    for (index, row) in units.chunks_mut(configuration.dimension).enumerate() {
        if index % 256 == 0 {
            context.checkpoint()?;
        }
        if roots.as_ref().and_then(|roots| direct_row(configuration, index, roots, row)).is_none() {
            careful_row(configuration, index, row, context)?;
        }
    }
    Ok(units)
}

/// In floats throughout. `None` if a number is out of range, or if a + b√r cancels too much.
///
/// A coordinate is within 14u·m of the truth, where m = (|a| + |b|√r)·√w: 4u for a or b, 3u for
/// each root, and u for each operation. With |m| ≤ 4|row| the row is within 57u of its own length,
/// so its direction is within 114u. Scaling it to length 1 adds at most (d/2 + 4)·u.
fn direct_row(
    Configuration { entries, dimension, .. }: &Configuration,
    index: usize,
    (stretches, root): &(Vec<f64>, f64),
    row: &mut [f64],
) -> Option<()> {
    let (mut square, mut uncancelled) = (0.0, 0.0);
    for ((place, coordinate), stretch) in (index * dimension..).zip(&mut *row).zip(stretches) {
        let a = float(entries.rational.word(place))?;
        let b = float(entries.radical.word(place))? * root;
        let size = (a.abs() + b.abs()) * stretch;
        *coordinate = (a + b) * stretch;
        square += *coordinate * *coordinate;
        uncancelled += size * size;
    }
    let scale = 1.0 / f64::sqrt(square);
    row.iter_mut().for_each(|coordinate| *coordinate *= scale);
    (uncancelled <= 16.0 * square).then_some(())
}

/// Within 4u of the number, relatively; `None` unless it is zero or of ordinary size.
#[inline(always)]
fn float(number: Result<i32, &Number>) -> Option<f64> {
    match number {
        Ok(word) => Some(word.into()),
        Err(&Number::Decimal { digits, exponent: 0 }) => Some(digits as f64),
        Err(&Number::Decimal { digits, exponent: exponent @ -22..0 }) => {
            Some(digits as f64 / FLOAT_POWERS_OF_TEN[exponent.unsigned_abs() as usize])
        }
        Err(number) => long_float(number),
    }
}

fn long_float(number: &Number) -> Option<f64> {
    let (numerator, exponent, denominator) = number.parts();
    let power = power_of_ten(exponent.unsigned_abs() as usize);
    let denominator = denominator.cloned().unwrap_or(UBig::ONE);
    match exponent < 0 {
        true => ratio(&numerator, &(denominator * power)),
        false => ratio(&(&*numerator * power), &denominator),
    }
}

/// As `float`, for a quotient.
fn ratio(numerator: &IBig, denominator: &UBig) -> Option<f64> {
    let size = numerator.unsigned_abs();
    if size.is_zero() {
        return Some(0.0);
    }
    if size.bit_len().abs_diff(denominator.bit_len()) >= ORDINARY_BITS {
        return None;
    }
    // The top 128 bits, and the number of bits dropped. `as` rounds to nearest.
    let leading = |integer: &UBig| {
        let dropped = integer.bit_len().saturating_sub(128);
        u128::try_from(integer >> dropped).ok().map(|top| (top as f64, dropped as i64))
    };
    let ((top, up), (bottom, down)) = (leading(&size)?, leading(denominator)?);
    let quotient = top / bottom * f64::from_bits(((1023 + up - down) as u64) << 52);
    Some(if *numerator < IBig::ZERO { -quotient } else { quotient })
}

/// From each squared coordinate w·x²/N, found in integers to within 2^−122.
///
/// A coordinate is then within 2^−61 plus 2u of its size, and the row within (2 + √d/256)·u.
fn careful_row(
    configuration: &Configuration,
    index: usize,
    row: &mut [f64],
    context: &Context,
) -> Checked<()> {
    let (exact, ring) = (configuration.row(index)?, &configuration.ring);
    for ((coordinate, x), weight) in row.iter_mut().zip(&exact.entries).zip(&configuration.weights)
    {
        context.checkpoint()?;
        let (numerator, denominator) =
            ring.quotient(&ring.product(&x.scaled(weight), x), &exact.norm);
        let Quadratic { rational, radical } = numerator.scaled(&(IBig::ONE << SQUARE_BITS));
        let root = (&radical * &radical * ring.radicand()).unsigned_abs().sqrt();
        let square = (rational + radical.signum() * root) / denominator;
        let square = u128::try_from(square.max(IBig::ZERO)).expect("w·x² is at most N");
        let size = (square as f64 / (1_u128 << SQUARE_BITS) as f64).sqrt();
        *coordinate = if ring.sign(x).is_lt() { -size } else { size };
    }
    Ok(())
}
