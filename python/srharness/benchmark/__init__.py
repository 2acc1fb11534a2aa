"""Runs the search on suites of known laws, and judges what it finds."""
