"""What surrounds each verifier: records, importers, finders and plots.

Each kind has a package here, named like it with underscores. Its parts are the modules
`importer`, `finder` and `plot`, loaded only when used because they need heavy libraries.
"""

from __future__ import annotations

from mathstation.verifiers import KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Literal


class ProblemError(ValueError):
    """A request that cannot be met, with a message that names the cause."""


def known_kind(name: str) -> str:
    """The kind that `name` spells, in any letter case and with either kind of dash."""
    kind = name.lower().replace("_", "-")
    if kind not in KINDS:
        raise ProblemError(f"unknown kind {name!r}; the kinds are {', '.join(KINDS)}")
    return kind


def _package(kind: str) -> str:
    return f"{__name__}.{known_kind(kind).replace('-', '_')}"


def page(kind: str) -> str:
    """The kind's page of the manual."""
    from importlib import resources

    return (resources.files(_package(kind)) / "page.md").read_text("utf-8")


def part(kind: str, name: Literal["importer", "finder", "plot"]) -> ModuleType:
    from importlib import import_module

    from mathstation.runtime.extras import needing

    module = f"{_package(kind)}.{name}"
    try:
        with needing("find"):
            return import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        raise ProblemError(f"{kind} has no {name}") from None
