//! The native search loops, a module per problem. Each runs without the GIL.

mod laguerre;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    laguerre::register(module)?;
    Ok(())
}
