//! Claims that bound a real constant: the one comparison, and the safe way to print it.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Checked;
use crate::numbers::{Number, RBig, Rounding, abridged, exact_text, rounded_text};
use crate::verdict::{Proof, require};

/// Decimal places in a statement.
const SHOWN_PLACES: usize = 12;
/// Decimal places in a verdict's value, which is exact if that takes no more characters.
const VALUE_PLACES: usize = 30;

/// The claim that a constant is at most `upper_bound`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct UpperClaim {
    pub upper_bound: Number,
}

/// The claim that a constant is at least `lower_bound`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct LowerClaim {
    pub lower_bound: Number,
}

/// A claimed bound that the witness has been found to meet.
pub(crate) struct Bound {
    witnessed: RBig,
    claimed: RBig,
    /// The direction in which a bound weakens, and so stays true.
    safe: Rounding,
}

impl Bound {
    /// Invalid unless `witnessed` ≤ `claimed`. `quantity` names the former in the reason.
    pub fn upper(quantity: &str, witnessed: RBig, claimed: &Number) -> Checked<Bound> {
        let claimed = claimed.to_rational();
        require!(witnessed <= claimed, "{}", shortfall(quantity, &witnessed, &claimed));
        Ok(Bound { witnessed, claimed, safe: Rounding::Up })
    }

    /// Invalid unless `witnessed` ≥ `claimed`. `quantity` names the former in the reason.
    pub fn lower(quantity: &str, witnessed: RBig, claimed: &Number) -> Checked<Bound> {
        let claimed = claimed.to_rational();
        require!(witnessed >= claimed, "{}", shortfall(quantity, &witnessed, &claimed));
        Ok(Bound { witnessed, claimed, safe: Rounding::Down })
    }

    /// `theorem` writes the statement around the claimed bound. The proof's value is the best
    /// bound that the witness proves.
    pub fn proof(&self, theorem: impl FnOnce(&str) -> String) -> Proof {
        let claimed = shown(&self.claimed, VALUE_PLACES, self.safe);
        let witnessed = shown(&self.witnessed, SHOWN_PLACES, self.safe);
        let mut statement = theorem(&claimed);
        if witnessed != claimed && !self.is_weaker_than_claim(&witnessed) {
            statement += &format!(" (the witness proves {witnessed})");
        }
        let value = shown(&self.witnessed, VALUE_PLACES, self.safe);
        let value =
            if self.is_weaker_than_claim(&value) { exact_text(&self.claimed) } else { value };
        Proof::new(statement, value)
    }

    fn is_weaker_than_claim(&self, text: &str) -> bool {
        text.parse().map_or(true, |bound: Number| match self.safe {
            Rounding::Up => bound.to_rational() > self.claimed,
            Rounding::Down => bound.to_rational() < self.claimed,
        })
    }
}

/// The exact value if it is about as short as the rounded one would be.
pub(crate) fn shown(value: &RBig, places: usize, rounding: Rounding) -> String {
    let short = value.denominator().as_words().len() <= 2;
    let exact = short.then(|| exact_text(value)).filter(|text| text.len() <= places + 2);
    exact.unwrap_or_else(|| rounded_text(value, places, rounding))
}

/// Rounds away from the claim, and finely enough to show on which side of it the value lies.
fn shortfall(quantity: &str, witnessed: &RBig, claimed: &RBig) -> String {
    let (side, away) = match witnessed > claimed {
        true => ("above", Rounding::Up),
        false => ("below", Rounding::Down),
    };
    let claimed = abridged(&exact_text(claimed));
    let witnessed = abridged(&shown(witnessed, claimed.len().clamp(SHOWN_PLACES, 50), away));
    format!("{quantity} is {witnessed}, {side} the claimed bound {claimed}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Verdict;

    fn upper(witnessed: &str, claimed: &str) -> Verdict {
        let bound = Bound::upper("the area", witnessed.parse().unwrap(), &claimed.parse().unwrap());
        Verdict::new(None, bound.map(|bound| bound.proof(|shown| format!("C <= {shown}"))))
    }

    #[test]
    fn printed_bounds_stay_true() {
        let third = "100000000000000000000000000000000001/300000000000000000000000000000000000";
        let verdict = upper(third, "0.34");
        assert_eq!(verdict.statement.unwrap(), "C <= 0.34 (the witness proves 0.333333333334)");
        assert_eq!(verdict.value.unwrap(), "0.333333333333333333333333333334");
        assert_eq!(upper(third, third).value.unwrap(), third);
        assert_eq!(upper("5/18", "5/18").statement.unwrap(), "C <= 5/18");
    }

    #[test]
    fn a_near_miss_is_invalid() {
        let reason = upper("1/3", "0.33333333333333333333").reason.unwrap();
        assert_eq!(reason, "the area is 1/3, above the claimed bound 0.33333333333333333333");
        assert!(Bound::lower("R", RBig::ONE, &"1.000000000000000000001".parse().unwrap()).is_err());
    }
}
