"""Kissing configurations among the integer vectors of norm 4."""
