//! Not built yet: every certificate of this kind is undecided.

use super::Kind;
use crate::bound::UpperClaim;
use crate::verdict::Proof;
use crate::{Checked, Context, Refusal};

pub(crate) struct HardyLittlewood;

impl Kind for HardyLittlewood {
    const NAME: &'static str = "hardy-littlewood";
    type Claim = UpperClaim;
    type Witness = UpperClaim;

    fn check(_: &UpperClaim, _: &UpperClaim, _: &Context) -> Checked<Proof> {
        Err(Refusal::undecided("this kind has no verifier yet"))
    }
}
