"""Difference bases."""
