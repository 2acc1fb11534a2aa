//! Not built yet: every certificate of this kind is undecided.

use super::Kind;
use crate::bound::UpperClaim;
use crate::verdict::Proof;
use crate::{Checked, Context, Refusal};

pub(crate) struct Flat;

impl Kind for Flat {
    const NAME: &'static str = "autoconvolution-flat";
    type Claim = UpperClaim;
    type Witness = UpperClaim;

    fn check(_: &UpperClaim, _: &UpperClaim, _: &Context) -> Checked<Proof> {
        Err(Refusal::undecided("this kind has no verifier yet"))
    }
}

pub(crate) struct Peak;

impl Kind for Peak {
    const NAME: &'static str = "autoconvolution-peak";
    type Claim = UpperClaim;
    type Witness = UpperClaim;

    fn check(_: &UpperClaim, _: &UpperClaim, _: &Context) -> Checked<Proof> {
        Err(Refusal::undecided("this kind has no verifier yet"))
    }
}
