//! Rigorous real arithmetic.
