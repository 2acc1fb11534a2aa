//! The search for a heavy independent set, on a graph in compressed sparse rows.

use mathstation_searchers::independent_set::{Graph, search};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

#[pyfunction]
fn independent_set<'py>(
    starts: PyReadonlyArray1<'py, i32>,
    neighbours: PyReadonlyArray1<'py, i32>,
    weights: PyReadonlyArray1<'py, i32>,
    enough: i32,
    steps: u32,
    seed: u64,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let graph = Graph {
        starts: starts.as_slice()?,
        neighbours: neighbours.as_slice()?,
        weights: weights.as_slice()?,
    };
    let py = starts.py();
    Ok(PyArray1::from_vec(py, py.detach(|| search(&graph, enough, steps, seed))))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(independent_set, module)?)
}
