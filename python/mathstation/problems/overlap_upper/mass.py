"""Gives a rounded profile the exact mass that the verifier requires."""

UNIT = 10**18


def with_exact_mass(units: list[int]) -> list[int]:
    """Heights in 0..UNIT that sum to half their number times UNIT, as near as can be to `units`.

    What is missing is shared in proportion to the room that each cell has, so none leaves its
    range, as it could under plain rescaling.
    """
    missing = len(units) * UNIT // 2 - sum(units)
    if missing < 0:
        return [UNIT - unit for unit in with_exact_mass([UNIT - unit for unit in units])]
    room = len(units) * UNIT - sum(units)
    raised = [unit + (UNIT - unit) * missing // room for unit in units]
    # The lowest cell is at most half full, and the remainder is below the number of cells.
    raised[raised.index(min(raised))] += len(units) * UNIT // 2 - sum(raised)
    return raised


def as_decimals(units: list[int]) -> list[int | str]:
    return [f"0.{unit:018}".rstrip("0") if 0 < unit < UNIT else unit // UNIT for unit in units]
