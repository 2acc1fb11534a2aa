"""Ramsey numbers of books."""
