"""Two-block Paley colourings."""

from functools import partial

import numpy as np

from benchmarks.baselines.misc import check
from benchmarks.cases import Case, published
from mathstation.verifiers import certificate, encode

KIND = "book-ramsey"


def paley(n):
    """The red edges of a good colouring, as a matrix, if 2n − 1 is a prime ≡ 1 (mod 4)."""
    q = 2 * n - 1
    x = np.arange(q)
    differences = (x[:, None] - x) % q
    square = np.isin(differences, x[1:] ** 2 % q)
    return np.block([[square, square], [square, ~square & (differences > 0)]])


def adjacency(red):
    return (red[np.tril_indices(len(red), -1)].astype(np.uint8) + ord("0")).tobytes().decode()


def data(n):
    return encode(certificate(KIND, {"n": n}, {"adjacency": adjacency(paley(n))}))


def cases():
    yield from published(KIND, KIND, check)
    yield Case("paley-n505", KIND, partial(data, 505), check)
