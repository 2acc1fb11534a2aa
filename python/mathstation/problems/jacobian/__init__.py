"""Counterexamples to the Jacobian conjecture."""
