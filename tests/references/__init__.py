"""Plain checkers, written from the definitions and independent of the Rust verifiers."""
