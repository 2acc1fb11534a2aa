"""Benchmarks of symbolic regression."""
