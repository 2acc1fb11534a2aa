"""The known results in `records.json`, and how a valid verdict compares with them.

Every record is a lower or an upper bound on a problem's optimum. Those on a kind's own side are
results to match; those on the other side are limits that no valid result may pass.

`mathstation verify` imports this module, so it avoids `fractions` and `typing`.
"""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Mapping
    from typing import Any, Literal

    from mathstation.verifiers import Verdict

    Record = dict[str, Any]

with open(os.path.join(os.path.dirname(__file__), "records.json"), "rb") as _file:
    _DATA = json.load(_file)

AS_OF: str = _DATA["as_of"]
_STATION = "the Station"

# Each takes the kind's parameters in their listed order.
_FORMULAS: dict[str, Callable[..., int]] = {
    "4n - 1": lambda n: 4 * n - 1,
    "floor((2p^3 + 7p^2 + 3)/8)": lambda p, d: (2 * p**3 + 7 * p**2 + 3) // 8,
    "p(p + 1)/2 + (p - 1)/2": lambda p, d: (p * p + 2 * p - 1) // 2,
    "ceil(p^d/(2 - 1/p)^(d - 1))": lambda p, d: -(-(p ** (2 * d - 1)) // (2 * p - 1) ** (d - 1)),
}


class Comparison:
    """How a valid result stands against the listed ones."""

    def __init__(self, relation: str, text: str, record: Record) -> None:
        self.relation = relation
        """`behind`, `matches`, `optimal`, `ahead` or `contradiction`."""
        self.text = text
        self.record = record
        """The listed result that `text` is about."""

    @property
    def contradiction(self) -> bool:
        return self.relation == "contradiction"

    def as_dict(self) -> dict[str, Any]:
        return {**vars(self), "contradiction": self.contradiction}

    def __str__(self) -> str:
        return self.text


def problem(kind: str) -> dict[str, Any]:
    """The statement, goal, parameters and records of a kind."""
    entry = dict(_DATA["kinds"][kind])
    entry["records"] = _DATA["kinds"][entry.pop("records_of", kind)]["records"]
    return entry


def goal(kind: str) -> Literal["max", "min"]:
    """Whether a larger or a smaller value is better."""
    return "max" if problem(kind)["goal"] == "max" else "min"


def track(verdict: Verdict) -> Hashable:
    """Equal for two valid verdicts exactly when their values can be compared."""
    entry = problem(str(verdict.kind))
    return (verdict.kind, *_parameters(entry, verdict.details).values())


def improves(new: Verdict, old: Verdict) -> bool:
    """Whether both are valid and on one track, and `new` has the strictly better value."""
    if not (new.valid and old.valid and track(new) == track(old)):
        return False
    return _order(str(new.value), str(old.value)) == (1 if goal(str(new.kind)) == "max" else -1)


def listed(kind: str, parameters: Mapping[str, Any]) -> list[Record]:
    """The records that hold at these parameters, each with its `value` there."""
    entry = problem(kind)
    given = _parameters(entry, parameters)
    found = []
    for record in entry["records"]:
        if not all(_meets(given[name], test) for name, test in record.get("when", {}).items()):
            continue
        if "formula" in record:
            value = str(_FORMULAS[record["formula"]](*map(int, given.values())))
        else:
            value = record.get("value") or record["table"].get(",".join(given.values()))
        if value is not None:
            about = {key: record[key] for key in ("side", "who", "source", "date")}
            found.append({"value": value, **about, "status": record.get("status", "published")})
    return found


def compare(verdict: Verdict) -> Comparison | None:
    """How a valid verdict compares. None if it is not valid, or if nothing listed bears on it."""
    if not verdict.valid or verdict.kind is None or verdict.kind not in _DATA["kinds"]:
        return None
    entry = problem(verdict.kind)
    value = str(verdict.value)
    sign, own_side = (1, "lower") if entry["goal"] == "max" else (-1, "upper")
    records = listed(verdict.kind, verdict.details)
    results = [record for record in records if record["side"] == own_side]
    limits = [record for record in records if record["side"] != own_side]

    passed = [limit for limit in limits if sign * _order(value, limit["value"]) > 0]
    for status in ("published", "unconfirmed", "conjecture"):
        for limit in passed:
            if limit["status"] == status:
                return _past_limit(limit)

    best = tightest(results)
    proved = [limit for limit in limits if limit["status"] == "published"]
    reached = next((limit for limit in proved if _order(value, limit["value"]) == 0), None)
    if best is None:
        if reached is None:
            return None
        text = f"optimal: it meets the bound {_cited(reached)}; no earlier example is listed"
        return Comparison("optimal", text, reached)

    standing = sign * _standing(value, best["value"])
    if standing > 0:
        text = (
            f"better than the best listed result, {_cited(best)}; "
            f"the list is of {AS_OF}, so look for newer work"
        )
        return Comparison("ahead", text, best)
    if standing == 0:
        rounded = "" if _order(value, best["value"]) == 0 else " to its published digits"
        text = f"matches the best listed result{rounded}, {_cited(best)}"
        if reached is None:
            return Comparison("matches", text, best)
        return Comparison("optimal", f"{text}, which is optimal", best)
    text = f"short of the best listed result, {_cited(best)}"
    for record in results:
        beside = sign * _standing(value, record["value"])
        if record["who"] == _STATION and beside >= 0:
            text = f"{'passes' if beside else 'matches'} {_STATION}'s {record['value']}, but {text}"
    return Comparison("behind", text, best)


def tightest(bounds: list[Record]) -> Record | None:
    """Among bounds from one side. A tie goes to the first."""
    best = None
    for bound in bounds:
        sign = 1 if bound["side"] == "lower" else -1
        if best is None or sign * _order(bound["value"], best["value"]) > 0:
            best = bound
    return best


def ratio(text: str) -> tuple[int, int]:
    """The numerator and positive denominator of a verdict's value, however long it is."""
    top, slash, bottom = text.lstrip("-").partition("/")
    whole, _, places = top.partition(".")
    numerator = _integer(whole + places) * (-1 if text.startswith("-") else 1)
    return numerator, _integer(bottom) if slash else 10 ** len(places)


def _integer(digits: str) -> int:
    half = len(digits) // 2
    if half < 300:  # Python may be set to refuse more than 640 digits.
        return int(digits)
    return int(_integer(digits[:-half]) * 10**half + _integer(digits[-half:]))


def _order(left: str, right: str) -> int:
    (a, b), (c, d) = ratio(left), ratio(right)
    return (a * d > c * b) - (a * d < c * b)


def _standing(value: str, published: str) -> int:
    """Like `_order`, but 0 when rounding the published figure could explain the difference."""
    (a, b), (c, d) = ratio(value), ratio(published)
    if "." in published:
        return 0 if abs(a * d - c * b) < b else _order(value, published)
    # A verdict's own value is rounded at the 30th place.
    return 0 if abs(a * d - c * b) * 10**30 < b * d and d > 1 else _order(value, published)


def _parameters(entry: Mapping[str, Any], details: Mapping[str, Any]) -> dict[str, str]:
    given = {**entry.get("defaults", {}), **details}
    return {name: str(given.get(name)) for name in entry["parameters"]}


def _meets(value: str, test: Mapping[str, Any]) -> bool:
    if "in" in test:
        return value in map(str, test["in"])
    low, high = (str(test.get(end, value)) for end in ("from", "to"))
    return _order(low, value) <= 0 <= _order(high, value)


def _cited(record: Record) -> str:
    doubt = ", unconfirmed" if record["status"] == "unconfirmed" else ""
    return f"{record['value']} ({record['who']}, {record['date']}{doubt})"


def _past_limit(limit: Record) -> Comparison:
    bound = f"{limit['side']} bound {_cited(limit)}"
    if limit["status"] == "conjecture":
        text = f"would refute the conjectured {bound}; check it independently before relying on it"
        return Comparison("ahead", text, limit)
    text = f"CONTRADICTS the known {bound}: that bound or this verifier is wrong; please report it"
    return Comparison("contradiction", text, limit)
