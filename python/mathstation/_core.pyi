from collections.abc import Callable
from os import PathLike
from typing import Any

__version__: str
FORMAT: int
KINDS: tuple[str, ...]

def encode(value: object, simplify: Callable[[Any], object]) -> bytes: ...
def schema() -> str: ...
def verify(
    source: bytes | str | PathLike[str],
    *,
    details: bool = False,
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> dict[str, Any]: ...
