//! `overlap-lower`: a lower bound on Erdős's minimum-overlap constant μ.
//!
//! A *profile* is a measurable f: [−1, 1] → [0, 1] of integral 1. With g = 1 − f on [−1, 1], its
//! overlap is C(x) = ∫ f(t)·g(t + x) dt, and μ is the infimum of M = max C over all profiles.
//!
//! A *row* has a quadratic, atoms (ξ, α, β) with ξ, α > 0, and perhaps a kernel Λ with a constant
//! κ such that ∫ C·Λ ≥ κ for every profile (see `kernel.rs`). With s = sin(ξ)/ξ it defines
//!
//! ```text
//! G(x) = a0 + a1·x + a2·x²           − Σ (α·cos ξx + β·sin ξx) + Λ(x)
//! q(m) = a0 + a1·m + a2·(2/3 + m²/2) − Σ s²·(α + β²/α)         + κ
//! ```
//!
//! **Theorem.** Let the rows' intervals tile [0, 1], and let D be the integral of max(G, 0) over
//! [−2, 2]. If each row has q > 0 and q ≥ B·D throughout its interval, then μ ≥ B.
//!
//! *Proof.* C is the density of U − T, where T and U are independent with densities f and g. From
//! f + g = 1 we get EU = −ET and EU² + ET² = 2/3, so if C has mean m, its second moment is
//! 2/3 + m²/2. As f ≤ 1, |m| = 2·|ET| ≤ 1; reflecting f if need be, m lies in some row's interval.
//!
//! If ∫ f·e^(iξt) = u + iv, then ∫ g·e^(iξt) = 2s − u − iv, and so ∫ C·e^(iξx) has real part
//! s² − (u − s)² − v² and imaginary part −2sv. An atom's integral against C is therefore at most
//! α·s² − α·v² − 2β·s·v ≤ s²·(α + β²/α).
//!
//! Adding up, q(m) ≤ ∫ C·G ≤ M·D. As q(m) > 0, also D > 0, and M ≥ q(m)/D ≥ B. ∎
//!
//! Both q and D are enclosed from both sides, so a claim is invalid only if it really exceeds
//! some q/D. One that falls inside the enclosure is undecided.

mod bernstein;
mod cholesky;
mod integral;
mod kernel;
mod row;
mod semidefinite;
mod waves;

use schemars::JsonSchema;
use serde::Deserialize;

use self::row::{Row, RowLayout};
use super::Kind;
use crate::bound::{Bound, LowerClaim};
use crate::numbers::Rounding::{Down, Up};
use crate::numbers::{RBig, abridged, exact_text, rounded_text};
use crate::verdict::{Proof, limit, require};
use crate::{Checked, Context, Refusal};

const ROWS: usize = 10_000;
/// Atoms in all rows together.
const ATOMS: usize = 200_000;
/// The sum of [`integral::work`] over the rows.
const INTEGRAL_WORK: u64 = 1 << 31;
/// The sum of the cubes of the kernels' sizes.
const KERNEL_WORK: u64 = 1 << 39;

/// The precision of enclosures: their ends fit in two words.
const BITS: usize = 120;
/// Decimal places in details and reasons.
const PLACES: usize = 18;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Witness {
    /// Their intervals tile [0, 1], in order.
    rows: Vec<RowLayout>,
}

/// A real number lies between these.
struct Between {
    lower: RBig,
    upper: RBig,
}

fn check_tiling(rows: &[Row]) -> Checked<()> {
    let text = |end: &RBig| abridged(&exact_text(end));
    let mut reached = &RBig::ZERO;
    for Row { index, interval: [start, end], .. } in rows {
        let (from, to) = (|| text(start), || text(end));
        require!(start == reached, "row {index} starts at {}, not at {}", from(), text(reached));
        require!(start <= end, "row {index} ends at {}, before its start {}", to(), from());
        reached = end;
    }
    require!(reached.is_one(), "the intervals end at {}, not at 1", text(reached));
    Ok(())
}

pub(crate) struct OverlapLower;

impl Kind for OverlapLower {
    const NAME: &'static str = "overlap-lower";
    type Claim = LowerClaim;
    type Witness = Witness;

    fn check(claim: &LowerClaim, witness: &Witness, context: &Context) -> Checked<Proof> {
        let layouts = &witness.rows;
        require!(!layouts.is_empty(), "there are no rows");
        limit!(layouts.len(), ROWS, "rows");
        let atoms: usize = layouts.iter().map(RowLayout::atom_count).sum();
        limit!(atoms, ATOMS, "atoms");
        let cubes = layouts.iter().map(|layout| (layout.kernel_size() as u64).saturating_pow(3));
        let cubes = cubes.fold(0, u64::saturating_add);
        limit!(cubes, KERNEL_WORK, "matrix steps (the sum of the cubes of the kernels' sizes)");
        let read = |(index, layout)| Row::read(index, layout, context);
        let rows = layouts.iter().enumerate().map(read).collect::<Checked<Vec<_>>>()?;
        check_tiling(&rows)?;
        let work: u64 = rows.iter().map(integral::work).sum();
        limit!(work, INTEGRAL_WORK, "integration steps (cells times atoms)");

        let claimed = claim.lower_bound.to_rational();
        let (mut bounds, mut integrals) = (Vec::new(), Vec::new());
        for row in &rows {
            let index = row.index;
            if let Some(kernel) = &row.kernel {
                kernel.check_matrix(index, context)?;
            }
            let least = row.least_q(context)?;
            require!(
                least.upper > RBig::ZERO,
                "row {index} proves nothing: q is not positive on its whole interval, but falls to {}",
                abridged(&rounded_text(&least.upper, PLACES, Down))
            );
            let integral = integral::of_positive_part(row, context)?;
            if integral.lower > RBig::ZERO && least.upper < &claimed * &integral.lower {
                let quantity = format!("the bound from row {index}");
                Bound::lower(&quantity, least.upper / &integral.lower, &claim.lower_bound)?;
            }
            let positive = least.lower > RBig::ZERO && integral.upper > RBig::ZERO;
            bounds.push(positive.then(|| least.lower / &integral.upper));
            integrals.push(integral.upper);
        }

        let (index, weakest) =
            bounds.iter().enumerate().min_by_key(|&(_, b)| b).expect("rows exist");
        let ran_out = |what| Refusal::undecided(format!("precision ran out: row {index} {what}"));
        let weakest = weakest.clone().ok_or_else(|| ran_out("has q too close to 0".into()))?;
        let proved = || abridged(&rounded_text(&weakest, PLACES, Down));
        let bound = Bound::lower("", weakest.clone(), &claim.lower_bound).map_err(|_| {
            ran_out(format!("proves {}, and may or may not reach the claim", proved()))
        })?;
        let mut proof = bound
            .proof(|bound| format!("the minimum overlap constant satisfies mu >= {bound}"))
            .detail("rows", rows.len())
            .detail("atoms", atoms)
            .detail("weakest_row", index);
        if context.wants_details() {
            let bounds = bounds.iter().flatten().map(|bound| rounded_text(bound, PLACES, Down));
            let integrals = integrals.iter().map(|integral| rounded_text(integral, PLACES, Up));
            proof = proof
                .detail("row_bounds", bounds.collect::<Vec<_>>())
                .detail("integrals", integrals.collect::<Vec<_>>());
        }
        Ok(proof)
    }
}
