"""Kakeya sets in finite fields."""
