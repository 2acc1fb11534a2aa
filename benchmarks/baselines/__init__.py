"""The fastest exact Python checkers that we could write, on NumPy, BLAS and FLINT.

They are the speed peers of the Rust verifiers, and share no code with them. Never slow them down.
"""
