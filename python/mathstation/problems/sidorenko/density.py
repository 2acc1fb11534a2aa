"""The density of a bipartite graph in a step graphon, with its gradient, in floating point."""

from __future__ import annotations

import math
from collections.abc import Sequence
from string import ascii_letters

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Vertices = tuple[int, ...]


class Density:
    """Sums out one vertex at a time, always one with the fewest neighbours.

    Each table is indexed by the steps of some vertices. The first are the edges, the next are
    constants, one for each vertex, and each of the rest is a product of two earlier ones.
    """

    def __init__(self, pattern: Sequence[Sequence[int]]) -> None:
        edges = [(left, -1 - right) for right, lefts in enumerate(pattern) for left in lefts]
        around: dict[int, set[int]] = {}
        for edge in edges:
            for vertex in edge:
                around.setdefault(vertex, set()).update(edge)
        constants = {vertex: len(edges) + place for place, vertex in enumerate(around)}
        self.edges, self._vertices = len(edges), len(around)
        self.width = 0
        """The most vertices that one product ranges over."""
        self._indices: list[Vertices] = [*edges, *((vertex,) for vertex in around)]
        self._products: list[tuple[int, int]] = []
        unused = list(range(len(edges)))
        while around:
            vertex = min(around, key=lambda vertex: len(around[vertex]))
            clique = around.pop(vertex)
            self.width = max(self.width, len(clique))
            for neighbour in clique - {vertex}:
                around[neighbour] = (around[neighbour] | clique) - {vertex}
            factors = [table for table in unused if vertex in self._indices[table]]
            factors.sort(key=lambda table: len(self._indices[table]))
            product = constants[vertex]
            for factor in factors:
                summed = {vertex} if factor == factors[-1] else set()
                kept = {*self._indices[product], *self._indices[factor]} - summed
                self._products.append((product, factor))
                product = len(self._indices)
                self._indices.append(tuple(sorted(kept)))
            unused = [table for table in unused if table not in factors] + [product]

    def __call__(self, matrix: Array) -> tuple[float, Array]:
        """The logarithm of the density, and its gradient. The entries must be positive."""
        steps = len(matrix)
        tables = [matrix] * self.edges + [np.full(steps, 1 / steps)] * self._vertices
        first, scales = len(tables), []
        for table, (a, b) in enumerate(self._products, first):
            product = self._contract(table, (a, tables[a]), (b, tables[b]))
            scales.append(product.max())  # Scaling keeps large graphs in range.
            tables.append(product / scales[-1])
        slopes: dict[int, Array] = {}
        for table in reversed(range(first, len(tables))):
            a, b = self._products[table - first]
            # A table that no product uses is the scaled density of a component, which is 1.
            slope = slopes.pop(table, np.ones(())) / scales[table - first]
            slopes[a] = self._contract(a, (table, slope), (b, tables[b]))
            slopes[b] = self._contract(b, (table, slope), (a, tables[a]))
        gradient = np.sum([slopes[edge] for edge in range(self.edges)], axis=0)
        return sum(map(math.log, scales)), gradient

    def _contract(self, result: int, a: tuple[int, Array], b: tuple[int, Array]) -> Array:
        """The product of two arrays indexed like their tables, summed down to `result`'s shape."""
        names = sorted({*self._indices[a[0]], *self._indices[b[0]]})
        axes = [
            "".join(ascii_letters[names.index(vertex)] for vertex in self._indices[table])
            for table in (a[0], b[0], result)
        ]
        # Planning a matrix product pays only for large tables.
        large = a[1].size + b[1].size > 5000
        return np.asarray(np.einsum("{},{}->{}".format(*axes), a[1], b[1], optimize=large))
