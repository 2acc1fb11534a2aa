//! Enclosures of real functions.

use mathstation_verifiers::numbers::{IBig, RBig, UBig};
use mathstation_verifiers::real;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError, PyZeroDivisionError};
use pyo3::prelude::*;
use pyo3::types::PyInt;

/// A function at this precision takes about a second, and cannot be interrupted.
const MOST_BITS: usize = 1 << 16;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Enclosure>()
}

fn precision(bits: i64) -> PyResult<usize> {
    let least = real::Enclosure::LEAST_BITS;
    usize::try_from(bits).ok().filter(|bits| (least..=MOST_BITS).contains(bits)).ok_or_else(|| {
        PyValueError::new_err(format!("bits is {bits}, and must be from {least} to {MOST_BITS}"))
    })
}

/// Integers cross in hexadecimal, since Python limits the length of decimal text.
fn to_rational(value: &Bound<PyAny>) -> PyResult<RBig> {
    let ratio = value.getattr("as_integer_ratio").map_err(|_| {
        PyTypeError::new_err(format!(
            "expected an int, float or Fraction, not {}",
            value.get_type()
        ))
    })?;
    let (above, below): (Bound<PyInt>, Bound<PyInt>) = ratio.call0()?.extract()?;
    let hex = |part: Bound<PyInt>| part.call_method1("__format__", ("x",))?.extract::<String>();
    match (IBig::from_str_radix(&hex(above)?, 16), UBig::from_str_radix(&hex(below)?, 16)) {
        (Ok(above), Ok(below)) if !below.is_zero() => Ok(RBig::from_parts(above, below)),
        _ => Err(PyValueError::new_err("the denominator must be positive")),
    }
}

fn to_fraction<'py>(py: Python<'py>, value: &RBig) -> PyResult<Bound<'py, PyAny>> {
    let integer = |hex: String| py.get_type::<PyInt>().call1((hex, 16));
    let above = integer(format!("{:x}", value.numerator()))?;
    let below = integer(format!("{:x}", value.denominator()))?;
    py.import("fractions")?.call_method1("Fraction", (above, below))
}

/// An interval, rounded outwards to `bits` significant bits, that holds the true value.
#[pyclass(frozen, module = "mathstation._core")]
struct Enclosure(real::Enclosure);

#[pymethods]
impl Enclosure {
    #[new]
    #[pyo3(signature = (lower, upper = None, *, bits))]
    fn new(lower: &Bound<PyAny>, upper: Option<&Bound<PyAny>>, bits: i64) -> PyResult<Self> {
        let bits = precision(bits)?;
        let (lower, upper) = (to_rational(lower)?, to_rational(upper.unwrap_or(lower))?);
        if lower > upper {
            return Err(PyValueError::new_err("the lower end is above the upper end"));
        }
        let [lower, upper] = [lower, upper].map(|end| real::Enclosure::from_rational(&end, bits));
        Ok(Enclosure(lower.hull(&upper)))
    }

    #[staticmethod]
    fn pi(bits: i64) -> PyResult<Self> {
        Ok(Enclosure(real::Enclosure::pi(precision(bits)?)))
    }

    #[getter]
    fn lower<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_fraction(py, &self.0.lower())
    }

    #[getter]
    fn upper<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_fraction(py, &self.0.upper())
    }

    #[getter]
    fn bits(&self) -> usize {
        self.0.bits()
    }

    fn __neg__(&self) -> Self {
        Enclosure(-&self.0)
    }

    fn __abs__(&self) -> Self {
        Enclosure(self.0.abs())
    }

    fn __add__(&self, other: &Self) -> Self {
        Enclosure(&self.0 + &other.0)
    }

    fn __sub__(&self, other: &Self) -> Self {
        Enclosure(&self.0 - &other.0)
    }

    fn __mul__(&self, other: &Self) -> Self {
        Enclosure(&self.0 * &other.0)
    }

    fn __truediv__(&self, other: &Self) -> PyResult<Self> {
        let fault = || PyZeroDivisionError::new_err("the divisor may be zero");
        self.0.checked_div(&other.0).map(Enclosure).ok_or_else(fault)
    }

    fn powi(&self, exponent: i64) -> PyResult<Self> {
        let fault = || PyValueError::new_err("the power may be undefined or out of range");
        self.0.powi(exponent).map(Enclosure).ok_or_else(fault)
    }

    fn sqrt(&self) -> PyResult<Self> {
        let fault = || PyValueError::new_err("the argument of sqrt may be negative");
        self.0.sqrt().map(Enclosure).ok_or_else(fault)
    }

    fn exp(&self) -> PyResult<Self> {
        let fault = || PyOverflowError::new_err("the argument of exp may be above 2^20");
        self.0.exp().map(Enclosure).ok_or_else(fault)
    }

    fn log(&self) -> PyResult<Self> {
        let fault = || PyValueError::new_err("the argument of log may be zero or negative");
        self.0.ln().map(Enclosure).ok_or_else(fault)
    }

    fn sin(&self) -> Self {
        Enclosure(self.0.sin())
    }

    fn cos(&self) -> Self {
        Enclosure(self.0.cos())
    }
}
