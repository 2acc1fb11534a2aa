//! Decides certificates of mathematical constructions, exactly.
//!
//! [`verify`] takes the bytes of a certificate and returns one of four verdicts. It is
//! [`Status::Valid`] only when the witness proves the claim. Each module of [`kinds`] opens
//! with the theorem that its acceptance proves.
//!
//! ```
//! use mathstation_verifiers::{Status, verify};
//!
//! let hexagon = br#"{
//!     "format": 1, "kind": "kissing", "claim": {"dimension": 2, "size": 6},
//!     "witness": {"sqrt": 3, "vectors": [
//!         [2, 0], [1, [0, 1]], [-1, [0, 1]], [-2, 0], [-1, [0, -1]], [1, [0, -1]]
//!     ]}
//! }"#;
//! let verdict = verify(hexagon);
//! assert_eq!(verdict.status, Status::Valid);
//! assert!(verdict.statement.unwrap().starts_with("K(2) >= 6"));
//! ```

mod bound;
mod certificate;
mod context;
mod json;
pub mod kinds;
pub mod limits;
pub mod numbers;
pub mod polynomial;
pub mod real;
mod residues;
pub mod vectors;
mod verdict;

pub use certificate::{FORMAT, schema, verify, verify_file, verify_with};
pub use context::{Context, Observer, Options};
pub use verdict::{Checked, Refusal, Status, Verdict};
