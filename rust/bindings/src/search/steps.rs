//! The descent of the overlap and autoconvolution finders.

use mathstation_searchers::steps::{Landscape, Problem};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[pyclass(module = "mathstation._core")]
struct StepLandscape(Landscape);

#[pymethods]
impl StepLandscape {
    #[new]
    fn new(kind: &str, steps: usize) -> PyResult<Self> {
        let problem = match kind {
            "overlap-upper" => Problem::Overlap,
            "autoconvolution-peak" => Problem::Peak,
            "autoconvolution-flat" => Problem::Flat,
            _ => return Err(PyValueError::new_err(format!("{kind} is not about step functions"))),
        };
        Ok(StepLandscape(Landscape::new(problem, steps)))
    }

    fn descend<'py>(
        &mut self,
        py: Python<'py>,
        heights: PyReadonlyArray1<'py, f64>,
        sharpness: f64,
        evaluations: usize,
        memory: usize,
    ) -> PyResult<(Bound<'py, PyArray1<f64>>, f64)> {
        let (heights, steps) = (heights.as_array().to_vec(), self.0.steps());
        if heights.len() != steps {
            return Err(PyValueError::new_err(format!("{} heights, not {steps}", heights.len())));
        }
        let (heights, value) =
            py.detach(|| self.0.descend(&heights, sharpness, evaluations, memory));
        Ok((PyArray1::from_vec(py, heights), value))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<StepLandscape>()
}
