//! The sieve of the prime-weights finder.

use mathstation_searchers::prime_weights::peaks;
use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

type Peaks<'py> = (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<f64>>);

#[pyfunction]
fn roof_peaks(py: Python<'_>, terms: Vec<(u64, f64)>, period: u64) -> PyResult<Peaks<'_>> {
    let divides = |(key, _): &(u64, f64)| period.is_multiple_of(*key);
    if !(1..1 << 40).contains(&period) || !terms.iter().all(divides) {
        return Err(PyValueError::new_err("each key must divide the period, which is under 2^40"));
    }
    let found = py.detach(|| peaks(&terms, period));
    let (places, heights) = found.into_iter().map(|(x, height)| (x as i64, height)).unzip();
    Ok((PyArray1::from_vec(py, places), PyArray1::from_vec(py, heights)))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(roof_peaks, module)?)
}
