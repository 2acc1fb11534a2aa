"""Sidorenko's conjecture."""
