//! One module per kind of certificate. Each opens with the theorem that acceptance proves.

pub mod autoconvolution;
pub mod book_ramsey;
pub mod difference_basis;
pub mod hardy_littlewood;
pub mod jacobian;
pub mod kakeya;
pub mod kakeya_needle;
pub mod kissing;
pub mod kissing_shell;
pub mod ovals;
pub mod overlap_lower;
pub mod overlap_upper;
pub mod prime_weights;
pub mod regression;
pub mod sidorenko;
pub mod sign_obstruction;
pub mod sign_uncertainty;

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;

use crate::certificate::{check_as, schema_of};
use crate::verdict::Proof;
use crate::{Checked, Context};

pub(crate) const REGISTRY: &[Entry] = &[
    Entry::of::<autoconvolution::Flat>(),
    Entry::of::<autoconvolution::Peak>(),
    Entry::of::<book_ramsey::BookRamsey>(),
    Entry::of::<difference_basis::DifferenceBasis>(),
    Entry::of::<hardy_littlewood::HardyLittlewood>(),
    Entry::of::<jacobian::Jacobian>(),
    Entry::of::<kakeya::Kakeya>(),
    Entry::of::<kakeya_needle::KakeyaNeedle>(),
    Entry::of::<kissing::Kissing>(),
    Entry::of::<kissing_shell::KissingShell>(),
    Entry::of::<ovals::Ovals>(),
    Entry::of::<overlap_lower::OverlapLower>(),
    Entry::of::<overlap_upper::OverlapUpper>(),
    Entry::of::<prime_weights::PrimeWeights>(),
    Entry::of::<regression::Regression>(),
    Entry::of::<sidorenko::Sidorenko>(),
    Entry::of::<sign_obstruction::SignObstruction>(),
    Entry::of::<sign_uncertainty::SignUncertainty>(),
];

/// The names of all kinds.
pub fn names() -> impl Iterator<Item = &'static str> {
    REGISTRY.iter().map(|entry| entry.name)
}

/// A kind of certificate: its layout, and the check that decides it.
///
/// `Claim`, `Witness` and every struct inside them must deny unknown fields, because a key that
/// nothing reads would look verified.
pub(crate) trait Kind {
    const NAME: &'static str;
    type Claim: DeserializeOwned + JsonSchema;
    type Witness: DeserializeOwned + JsonSchema;

    fn check(claim: &Self::Claim, witness: &Self::Witness, context: &Context) -> Checked<Proof>;
}

pub(crate) struct Entry {
    pub name: &'static str,
    pub check: fn(&str, &Context) -> Checked<Proof>,
    pub schema: fn(&mut SchemaGenerator) -> serde_json::Value,
}

impl Entry {
    const fn of<K: Kind>() -> Self {
        Entry { name: K::NAME, check: check_as::<K>, schema: schema_of::<K> }
    }
}
