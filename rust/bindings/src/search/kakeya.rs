//! Kakeya searches. A set is a boolean array with an axis of length p for each coordinate.

use mathstation_searchers::kakeya::{self, Incidence, Space};
use numpy::{PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

type Set<'py> = PyReadonlyArrayDyn<'py, bool>;
type NewSet<'py> = PyResult<Bound<'py, PyArrayDyn<bool>>>;

fn space_of(set: &Set) -> PyResult<Space> {
    match set.shape().first() {
        Some(&prime) if prime > 1 => Ok(Space { prime, dimension: set.ndim() }),
        _ => Err(PyValueError::new_err("a set needs an axis of length 2 or more")),
    }
}

fn read(set: &Set, space: Space) -> PyResult<Vec<bool>> {
    if set.shape() != vec![space.prime; space.dimension] {
        let Space { prime, dimension } = space;
        return Err(PyValueError::new_err(format!("the set is not in F_{prime}^{dimension}")));
    }
    Ok(set.as_array().iter().copied().collect())
}

fn run(py: Python<'_>, space: Space, search: impl FnOnce() -> Vec<bool> + Send) -> NewSet<'_> {
    PyArray1::from_vec(py, py.detach(search)).reshape(vec![space.prime; space.dimension])
}

#[pyfunction]
fn kakeya_layer<'py>(
    covered: Set<'py>,
    oblique: bool,
    temperature: f64,
    sweeps: usize,
    seed: u64,
) -> NewSet<'py> {
    let space = space_of(&covered)?;
    let set = read(&covered, space)?;
    run(covered.py(), space, || kakeya::fit_layer(space, &set, oblique, temperature, sweeps, seed))
}

#[pyfunction]
fn kakeya_transversals(members: Set) -> NewSet {
    let space = space_of(&members)?;
    let set = read(&members, space)?;
    run(members.py(), space, || kakeya::transversals(space, &set))
}

/// The lines of one space, and the local searches that need them.
#[pyclass(module = "mathstation._core")]
struct KakeyaLines(Incidence);

#[pymethods]
impl KakeyaLines {
    #[new]
    fn new(py: Python, prime: usize, dimension: usize) -> PyResult<Self> {
        if !Self::fits(prime, dimension) {
            return Err(PyValueError::new_err("the space is too large to list its lines"));
        }
        Ok(Self(py.detach(|| Incidence::new(Space { prime, dimension }))))
    }

    #[staticmethod]
    fn fits(prime: usize, dimension: usize) -> bool {
        let sane = prime > 1 && (1..=32).contains(&dimension);
        sane && prime.checked_pow(dimension as u32).is_some()
            && Incidence::fits(Space { prime, dimension })
    }

    fn anneal<'py>(
        &mut self,
        fixed: Set<'py>,
        members: Set<'py>,
        temperature: f64,
        sweeps: usize,
        seed: u64,
    ) -> NewSet<'py> {
        let (py, space) = (fixed.py(), self.0.space());
        let (fixed, members) = (read(&fixed, space)?, read(&members, space)?);
        run(py, space, || kakeya::anneal(&mut self.0, &fixed, &members, temperature, sweeps, seed))
    }

    fn swap<'py>(
        &mut self,
        fixed: Set<'py>,
        members: Set<'py>,
        steps: usize,
        seed: u64,
    ) -> NewSet<'py> {
        let (py, space) = (fixed.py(), self.0.space());
        let (fixed, members) = (read(&fixed, space)?, read(&members, space)?);
        run(py, space, || kakeya::swap(&mut self.0, &fixed, &members, steps, seed))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(kakeya_layer, module)?)?;
    module.add_function(wrap_pyfunction!(kakeya_transversals, module)?)?;
    module.add_class::<KakeyaLines>()
}
