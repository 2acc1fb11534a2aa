//! Asks, without fitting, how much of a residual one more column would explain.

use crate::kernels::{add_scaled, dot, vectorised};

/// Orthonormal vectors.
#[derive(Clone, Default)]
pub struct Basis(pub Vec<Vec<f64>>);

impl Basis {
    /// What is left of `vector` outside the span. A second pass removes the first one's rounding.
    pub fn reject(&self, mut vector: Vec<f64>) -> Vec<f64> {
        vectorised!(for unit in self.0.iter().chain(&self.0) {
            add_scaled(-dot(unit, &vector), unit, &mut vector);
        });
        vector
    }

    /// Extends the span, unless it holds `vector` already or `vector` is not finite.
    pub fn push(&mut self, vector: Vec<f64>) {
        let length = norm(&vector);
        let mut rest = self.reject(vector);
        let left = norm(&rest);
        if left > 1e-11 * length {
            rest.iter_mut().for_each(|x| *x /= left);
            self.0.push(rest);
        }
    }
}

pub fn norm(vector: &[f64]) -> f64 {
    vectorised!(dot(vector, vector)).sqrt()
}

pub fn times(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

#[derive(Clone, Copy)]
pub struct Gain {
    /// The share of the squared residual that would remain.
    pub remaining: f64,
    pub coefficient: f64,
}

/// The gain from each of `columns`, which lie end to end, when it is multiplied by `effect` and
/// fitted to `residual` together with `basis`.
pub fn screen(basis: &Basis, residual: &[f64], effect: &[f64], columns: &[f64]) -> Vec<Gain> {
    let residual = basis.reject(residual.to_vec());
    let total = norm(&residual).powi(2);
    let mut product = vec![0.0; effect.len()];
    let mut gains = Vec::with_capacity(columns.len() / effect.len());
    vectorised!(for column in columns.chunks_exact(effect.len()) {
        for ((product, effect), value) in product.iter_mut().zip(effect).zip(column) {
            *product = effect * value;
        }
        let whole = dot(&product, &product);
        let mut outside = whole;
        for unit in &basis.0 {
            outside -= dot(unit, &product).powi(2);
        }
        // The subtraction has cancelled, so do it on the vector.
        if outside < 1e-10 * whole {
            for unit in &basis.0 {
                add_scaled(-dot(unit, &product), unit, &mut product);
            }
            outside = dot(&product, &product);
        }
        let along = dot(&residual, &product);
        gains.push(if outside > 1e-19 * whole && total > 0.0 && whole.is_finite() {
            Gain {
                remaining: (1.0 - along * along / (outside * total)).max(1e-12),
                coefficient: along / outside,
            }
        } else {
            Gain { remaining: 1.0, coefficient: 0.0 }
        });
    });
    gains
}
