//! The bank of the Kakeya needle finder.

use mathstation_searchers::kakeya_needle::Search;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// A bank of placements of n triangles. A shape is its corners and n times its area.
#[pyclass]
pub struct NeedleSearch {
    n: usize,
    search: Search,
}

#[pymethods]
impl NeedleSearch {
    #[new]
    fn new(n: usize, seed: u64) -> PyResult<Self> {
        if !(1..=1 << 16).contains(&n) {
            return Err(PyValueError::new_err("the search needs 1 to 65,536 triangles"));
        }
        Ok(Self { n, search: Search::new(n, seed) })
    }

    fn narrow(&mut self, capacity: usize, spacing: f32) {
        self.search.narrow(capacity, spacing);
    }

    fn offer(&mut self, py: Python, corners: Vec<f32>) -> PyResult<()> {
        if corners.len() != self.n || !corners.iter().all(|corner| corner.is_finite()) {
            return Err(PyValueError::new_err(format!("a shape is {} finite corners", self.n)));
        }
        py.detach(|| self.search.offer(corners));
        Ok(())
    }

    fn evolve(&mut self, py: Python, trials: usize) {
        py.detach(|| self.search.evolve(trials));
    }

    fn shapes(&self) -> Vec<(Vec<f32>, f64)> {
        self.search.shapes().map(|shape| (shape.corners.clone(), shape.area)).collect()
    }

    fn finest(&mut self, py: Python) -> Option<(Vec<f32>, f64)> {
        py.detach(|| self.search.finest()).map(|shape| (shape.corners, shape.area))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<NeedleSearch>()
}
