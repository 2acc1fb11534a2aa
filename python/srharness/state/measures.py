"""Correlations, and the precision of a column."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from srharness.arrays import Floats

_DOUBLE, _SINGLE = 1e-14, 3e-7
_SAMPLE, _SMALL_SHARE = 200, 0.1


def ranks(values: Floats) -> Floats:
    """From 0 to 1. Equal values share their mean rank."""
    order = np.argsort(values)
    ordered = values[order]
    edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    ranked = np.empty(len(values))
    ranked[order] = np.repeat((edges[:-1] + edges[1:]) / (2 * len(values)), np.diff(edges))
    return ranked


def unit(values: Floats) -> Floats:
    """Centred and of length 1, so that a dot product is a correlation. A constant gives zeros."""
    centred = values / (np.abs(values).max() or 1)
    centred -= centred.mean()
    length = np.linalg.norm(centred)
    scaled: Floats = centred / length if length > 1e-14 * len(values) ** 0.5 else 0 * centred
    return scaled


class Correlator:
    """Correlates any vector with some fixed ones, whose ranks are worked out once."""

    def __init__(self, vectors: Sequence[Floats]) -> None:
        self.ranks = [ranks(vector) for vector in vectors]
        self.units = np.array([unit(vector) for vector in vectors])
        self._rank_units = np.array([unit(ranked) for ranked in self.ranks])

    def __call__(self, vector: Floats) -> tuple[Floats, Floats]:
        """Pearson's and Spearman's coefficient with each."""
        return self.units @ unit(vector), self._rank_units @ unit(ranks(vector))


def precision(values: Floats) -> float:
    """The relative error that rounding alone explains. Short numbers are taken to be exact."""
    sample = values[:_SAMPLE]
    digits = max(
        len(np.format_float_scientific(abs(x), trim="-").split("e")[0]) - 1 for x in sample
    )
    if digits < 5 or (sample == np.round(sample)).all():
        return _DOUBLE
    with np.errstate(over="ignore"):
        single = (sample == sample.astype(np.float32)).all()
    return max(10.0 ** (1 - digits), _SINGLE if single else _DOUBLE)


def least_rounding(values: Floats) -> float:
    """The error to allow even near 0: that of a small value, or a fixed last decimal place."""
    relative, sizes = precision(values), np.abs(values[values != 0])
    if not len(sizes):
        return 0.0
    texts = (np.format_float_positional(size, trim="-") for size in sizes[:_SAMPLE])
    places = max(len(text.partition(".")[2]) for text in texts)
    last_place = 10.0**-places if relative > _DOUBLE else 0.0
    return max(relative * float(np.quantile(sizes, _SMALL_SHARE)), last_place)


def rounding_floor(values: Floats, precision: float) -> float:
    """The mean squared error that rounding alone explains."""
    return float(min(precision**2 * np.mean(values**2), 1e-6 * values.var()))
