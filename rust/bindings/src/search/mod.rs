//! The native search loops, a module per problem. Each runs without the GIL.

use pyo3::prelude::*;

pub fn register(_module: &Bound<PyModule>) -> PyResult<()> {
    Ok(())
}
