//! Writes Python objects as JSON, so that whatever is verified is a certificate's own bytes.
//!
//! Python's `json` would do but for two things: it refuses integers of over 4,300 digits, and on
//! an array it takes longer than the verification.

use mathstation_verifiers::limits;
use mathstation_verifiers::numbers::IBig;
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

/// `simplify` turns an object of any other type into one nearer to JSON, or raises.
#[pyfunction]
pub fn encode<'py>(
    value: &Bound<'py, PyAny>,
    simplify: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyBytes>> {
    let mut encoder = Encoder { output: Vec::new(), simplify };
    encoder.value(value, 0)?;
    Ok(PyBytes::new(value.py(), &encoder.output))
}

struct Encoder<'a, 'py> {
    output: Vec<u8>,
    simplify: &'a Bound<'py, PyAny>,
}

impl<'py> Encoder<'_, 'py> {
    fn value(&mut self, value: &Bound<'py, PyAny>, depth: usize) -> PyResult<()> {
        if depth > limits::NESTING {
            return Err(PyValueError::new_err(format!(
                "nested more than {} deep",
                limits::NESTING
            )));
        }
        if value.is_exact_instance_of::<PyInt>() {
            match value.extract() {
                Ok(word) => self.word(word),
                Err(_) => self.text(&big_integer(value)?.to_string()),
            }
        } else if let Ok(list) = value.cast::<PyList>() {
            value.py().check_signals()?;
            self.joined(b"[]", list.iter(), |this, item| this.value(&item, depth + 1))?;
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            self.joined(b"[]", tuple.iter(), |this, item| this.value(&item, depth + 1))?;
        } else if let Ok(string) = value.cast::<PyString>() {
            self.string(string)?;
        } else if let Ok(float) = value.cast::<PyFloat>() {
            // The shortest decimal that names this float, as Python prints it. Anything that is
            // not finite goes in quotes, for the verifier to refuse with its place.
            match float.value() {
                finite if finite.is_finite() => self.text(&format!("{finite:?}")),
                other => self.text(&format!("\"{other}\"")),
            }
        } else if let Ok(dict) = value.cast::<PyDict>() {
            self.joined(b"{}", dict.copy()?.iter(), |this, (key, item)| {
                let fault = |_| PyTypeError::new_err(format!("the key {key} is not a string"));
                this.string(key.cast().map_err(fault)?)?;
                this.text(":");
                this.value(&item, depth + 1)
            })?;
        } else if let Ok(flag) = value.cast::<PyBool>() {
            self.text(if flag.is_true() { "true" } else { "false" });
        } else if value.is_none() {
            self.text("null");
        } else {
            let simpler = self.simplify.call1((value,))?;
            // `simplify` hands over an integer array as a memoryview of native 64-bit words.
            match simpler.cast::<pyo3::types::PyMemoryView>() {
                Ok(view) => {
                    let buffer = PyBuffer::<i64>::get(view)?;
                    self.array(&buffer.to_vec(value.py())?, buffer.shape())?;
                }
                Err(_) => self.value(&simpler, depth + 1)?,
            }
        }
        Ok(())
    }

    fn array(&mut self, words: &[i64], shape: &[usize]) -> PyResult<()> {
        match shape {
            [] | [_] => self.joined(b"[]", words.iter(), |this, &word| {
                this.word(word);
                Ok(())
            }),
            [count, inner @ ..] => {
                let size: usize = inner.iter().product();
                self.joined(b"[]", 0..*count, |this, i| {
                    this.array(&words[i * size..][..size], inner)
                })
            }
        }
    }

    fn joined<T>(
        &mut self,
        brackets: &[u8; 2],
        items: impl Iterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> PyResult<()>,
    ) -> PyResult<()> {
        self.output.push(brackets[0]);
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.output.push(b',');
            }
            write(self, item)?;
        }
        self.output.push(brackets[1]);
        Ok(())
    }

    fn string(&mut self, string: &Bound<PyString>) -> PyResult<()> {
        Ok(serde_json::to_writer(&mut self.output, string.to_str()?)
            .map_err(std::io::Error::from)?)
    }

    fn word(&mut self, word: i64) {
        match u8::try_from(word) {
            Ok(digit @ ..10) => self.output.push(b'0' + digit),
            _ => self.text(itoa::Buffer::new().format(word)),
        }
    }

    fn text(&mut self, text: &str) {
        self.output.extend_from_slice(text.as_bytes());
    }
}

/// A Python `int` of any size, by way of hexadecimal, which Python does not limit.
pub fn big_integer(value: &Bound<PyAny>) -> PyResult<IBig> {
    let hexadecimal: String = value.call_method1("__format__", ("x",))?.extract()?;
    IBig::from_str_radix(&hexadecimal, 16).map_err(|error| PyValueError::new_err(error.to_string()))
}
