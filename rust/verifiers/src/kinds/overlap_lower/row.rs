//! One row: its layout, its side conditions, and the least value of q.

use dashu_int::ops::BitTest;
use schemars::JsonSchema;
use serde::Deserialize;

use super::kernel::{Kernel, KernelLayout};
use super::{BITS, Between};
use crate::numbers::{IBig, Number, RBig, UBig};
use crate::real::{Enclosure, Phasor};
use crate::verdict::{limit, require};
use crate::{Checked, Context};

const FREQUENCY: u32 = 20_000;
/// Bits in the numerator and denominator of one number, as written.
const NUMBER_BITS: usize = 8192;
/// The most precision added for an atom whose charge is sensitive to its sine.
const EXTRA_BITS: i64 = 512;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(super) struct RowLayout {
    /// The means m that this row covers: [lo, hi].
    interval: [Number; 2],
    /// [a0, a1, a2].
    polynomial: [Number; 3],
    /// Triples [xi, alpha, beta].
    atoms: Vec<[Number; 3]>,
    kernel: Option<KernelLayout>,
}

impl RowLayout {
    pub fn atom_count(&self) -> usize {
        self.atoms.len()
    }

    pub fn kernel_size(&self) -> usize {
        self.kernel.as_ref().map_or(0, KernelLayout::size)
    }
}

/// Undecided if one of the numbers is too long to compute with.
pub(super) fn limit_lengths<'a>(numbers: impl IntoIterator<Item = &'a Number>) -> Checked<()> {
    for number in numbers {
        let (numerator, exponent, denominator) = number.parts();
        let power = exponent.unsigned_abs() as usize * 10 / 3;
        let bits = numerator.bit_len() + power + denominator.map_or(0, UBig::bit_len);
        limit!(bits, NUMBER_BITS, "bits in one number");
    }
    Ok(())
}

pub(super) struct Atom<'a> {
    written_frequency: &'a Number,
    pub frequency: Enclosure,
    pub alpha: Enclosure,
    pub beta: Enclosure,
}

/// An angle below 2^15, as a fraction of a turn times 2^128, to within 2^-94 of a turn.
pub(super) fn turns(angle: &Enclosure, pi: &Enclosure) -> u128 {
    let (units, _) = angle.checked_div(pi).expect("π is not zero").fixed(95);
    u128::try_from(units).expect("the angle is positive and small") << 32
}

/// How the sines in q are found.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sines {
    /// In one word, where that is about as precise as the first enclosure of D.
    Quick,
    Precise,
}

impl Atom<'_> {
    pub fn size(&self) -> Enclosure {
        &self.alpha + self.beta.abs()
    }

    /// s(ξ)²·(α + β²/α).
    fn charge(&self, pi: &Enclosure, sines: Sines) -> Enclosure {
        let weight = (self.alpha.square() + self.beta.square())
            .checked_div(&(&self.alpha * self.frequency.square()))
            .expect("α and ξ are positive");
        let sine = IBig::from(Phasor::of_turns(turns(&self.frequency, pi)).sin);
        let sine = Enclosure::around(&sine, &Phasor::ERROR.into(), -i64::from(Phasor::SCALE), BITS);
        // One word is too coarse where the weight dwarfs the atom: for ξ near a multiple of π.
        let top = |value: &Enclosure| value.magnitude().unwrap_or(0);
        let excess = top(&weight) - top(&self.alpha).max(self.beta.magnitude().unwrap_or(i64::MIN));
        if sines == Sines::Quick && excess + top(&sine) <= 6 {
            return sine.square() * weight;
        }
        let bits = BITS + excess.clamp(0, EXTRA_BITS) as usize;
        Enclosure::from_number(self.written_frequency, bits).sin().with_bits(BITS).square() * weight
    }
}

/// A row whose signs and sizes are in order.
pub(super) struct Row<'a> {
    pub index: usize,
    pub interval: [RBig; 2],
    pub polynomial: [RBig; 3],
    pub atoms: Vec<Atom<'a>>,
    /// The largest frequency, rounded up.
    pub top_frequency: u32,
    pub kernel: Option<Kernel<'a>>,
}

/// The least value of c0 + c1·x + c2·x² from `start` to `end`.
pub(super) fn quadratic_minimum([c0, c1, c2]: &[RBig; 3], [start, end]: &[RBig; 2]) -> RBig {
    let at = |x: &RBig| c0 + x * (c1 + x * c2);
    match *c2 > RBig::ZERO {
        true => at((&(-c1 / (c2 + c2))).clamp(start, end)),
        false => at(start).min(at(end)),
    }
}

impl<'a> Row<'a> {
    pub fn read(index: usize, layout: &'a RowLayout, context: &Context) -> Checked<Self> {
        let RowLayout { interval, polynomial, atoms, kernel } = layout;
        limit_lengths(interval.iter().chain(polynomial).chain(atoms.as_flattened()))?;
        let mut top_frequency = IBig::ZERO;
        let read_atom = |(place, [xi, alpha, beta]): (usize, &'a [Number; 3])| {
            for (name, value) in [("xi", xi), ("alpha", alpha)] {
                require!(
                    value.sign().is_gt(),
                    "atom {place} of row {index} has {name} = {value}, which is not positive"
                );
            }
            let [frequency, alpha, beta] =
                [xi, alpha, beta].map(|x| Enclosure::from_number(x, BITS));
            top_frequency = frequency.fixed(0).1.max(std::mem::take(&mut top_frequency));
            context.checkpoint()?;
            Ok(Atom { written_frequency: xi, frequency, alpha, beta })
        };
        let atoms = atoms.iter().enumerate().map(read_atom).collect::<Checked<_>>()?;
        limit!(top_frequency, IBig::from(FREQUENCY), "radians per unit in a frequency xi");
        Ok(Row {
            index,
            interval: interval.each_ref().map(Number::to_rational),
            polynomial: polynomial.each_ref().map(Number::to_rational),
            atoms,
            top_frequency: top_frequency.try_into().expect("it is limited"),
            kernel: kernel.as_ref().map(|kernel| Kernel::read(index, kernel)).transpose()?,
        })
    }

    /// The minimum of q over the row's interval, which must not be reversed.
    pub fn least_q(&self, sines: Sines, context: &Context) -> Checked<Between> {
        let [a0, a1, a2] = &self.polynomial;
        let credit = self.kernel.as_ref().map_or(RBig::ZERO, Kernel::credit);
        let constant = a0 + (a2 + a2) / RBig::from(3) + credit;
        let least = quadratic_minimum(&[constant, a1.clone(), a2 / RBig::from(2)], &self.interval);
        let (pi, mut charge) = (Enclosure::pi(BITS), Enclosure::from_integer(0, BITS));
        for atom in &self.atoms {
            charge = charge + atom.charge(&pi, sines);
            context.checkpoint()?;
        }
        Ok(Between { lower: &least - charge.upper(), upper: least - charge.lower() })
    }
}
