//! The basis of the sign uncertainty finders.

use mathstation_searchers::laguerre::Basis;
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

#[pyfunction]
fn laguerre_rows<'py>(
    py: Python<'py>,
    points: PyReadonlyArray1<'py, f64>,
    modes: usize,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let points = points.as_array().to_vec();
    let rows = py.detach(|| Basis::new(modes).rows(&points));
    PyArray1::from_vec(py, rows).reshape([points.len(), modes])
}

#[pyfunction]
fn laguerre_values<'py>(
    py: Python<'py>,
    points: PyReadonlyArray1<'py, f64>,
    coefficients: PyReadonlyArray1<'py, f64>,
) -> Bound<'py, PyArray1<f64>> {
    let (points, coefficients) = (points.as_array().to_vec(), coefficients.as_array().to_vec());
    let values = py.detach(|| Basis::new(coefficients.len()).values(&points, &coefficients));
    PyArray1::from_vec(py, values)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(laguerre_rows, module)?)?;
    module.add_function(wrap_pyfunction!(laguerre_values, module)?)
}
