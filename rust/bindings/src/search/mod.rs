//! The native search loops, a module per problem. Each runs without the GIL.

mod independent_set;
mod kakeya;
mod laguerre;
mod steps;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    independent_set::register(module)?;
    kakeya::register(module)?;
    laguerre::register(module)?;
    steps::register(module)?;
    Ok(())
}
