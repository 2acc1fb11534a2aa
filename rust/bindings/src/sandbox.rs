//! The sandbox.

use std::path::PathBuf;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

/// Confines this process for good.
#[pyfunction]
pub fn confine(readable: Vec<PathBuf>, writable: Vec<PathBuf>) -> PyResult<()> {
    mathstation_sandbox::confine(&readable, &writable)
        .map_err(|error| PyOSError::new_err(error.to_string()))
}
