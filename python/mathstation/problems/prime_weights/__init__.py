"""Weights for Chebyshev's bound on the primes."""
