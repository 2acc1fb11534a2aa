//! Searches for small Kakeya sets in F_p^n.
//!
//! A set is a slice of p^n booleans, indexed in base p with the first coordinate leading.

mod anneal;
mod incidence;
mod layer;
mod space;
mod swaps;

pub use anneal::anneal;
pub use incidence::Incidence;
pub use layer::fit_layer;
pub use space::{Space, transversals};
pub use swaps::swap;
