"""Kissing configurations."""
