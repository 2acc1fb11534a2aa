//! Symbolic regression: formulas, their fast evaluation, the fitting of their constants, and the
//! search for the formula behind a table.
//!
//! Everything here is floating point. It proposes laws, and proves nothing.

mod algebra;
mod arithmetic;
mod elementary;
mod evaluate;
pub mod fitting;
mod kernels;
mod parallel;
mod parse;
mod print;
mod program;
pub mod search;
mod tree;

pub use evaluate::{Column, Evaluator};
pub use parse::{ParseError, is_name, parse};
pub use tree::{Expr, Formula, Function, Operator};
