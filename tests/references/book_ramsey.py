"""Counts pages by squaring each colour's matrix."""

import numpy as np


def overfull_edges(adjacency, n):
    """{(i, j): (colour, pages)} for the edges i < j that carry a forbidden book."""
    size = 4 * n - 2
    pairs = [(i, j) for j in range(size) for i in range(j)]
    edges = {}
    for colour, digit, book in ("red", "1", n - 1), ("blue", "0", n):
        matrix = np.zeros((size, size))
        for (i, j), found in zip(pairs, adjacency, strict=True):
            matrix[i, j] = matrix[j, i] = found == digit
        pages = matrix @ matrix
        for i, j in np.argwhere(np.triu(matrix * (pages >= book))):
            edges[i, j] = colour, int(pages[i, j])
    return edges
