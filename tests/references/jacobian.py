"""The determinant by Bareiss's elimination over FLINT's polynomials."""

from fractions import Fraction

from flint import fmpq, fmpq_mpoly_ctx


def rational(number):
    return fmpq(*Fraction(number).as_integer_ratio())


def read(polynomials):
    ring = fmpq_mpoly_ctx.get(("x", len(polynomials)), "lex")
    return [
        sum((ring.from_dict({tuple(e): rational(c)}) for c, e in terms), ring.constant(0))
        for terms in polynomials
    ]


def determinant(polynomials):
    rows = [[p.derivative(v) for v in range(len(polynomials))] for p in read(polynomials)]
    sign, previous = 1, 1
    while rows:
        place = next((i for i, row in enumerate(rows) if row[0] != 0), None)
        if place is None:
            return rows[0][0]
        pivot, *above = rows.pop(place)
        rows = [
            [(pivot * a - first * b) / previous for a, b in zip(row, above, strict=True)]
            for first, *row in rows
        ]
        sign, previous = sign * (-1) ** place, pivot
    return sign * previous


def is_valid(polynomials, points, claimed):
    points = [tuple(map(rational, point)) for point in points]
    components = read(polynomials)
    return (
        len(set(points)) == len(points) >= 2
        and len({tuple(p(*point) for p in components) for point in points}) == 1
        and rational(claimed) != 0
        and determinant(polynomials) == rational(claimed)
    )
