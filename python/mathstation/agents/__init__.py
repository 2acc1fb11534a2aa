"""Those who think: researchers, built-in searchers, and the coder, reviewer and surveyor.

They all read the state that the last tick committed, from many threads, and change none of it.
What they return is applied when the tick commits.
"""

from __future__ import annotations

from functools import cache
from importlib import resources
from string import Template


@cache
def _template(name: str) -> Template:
    return Template((resources.files(__package__) / "prompts" / f"{name}.md").read_text("utf-8"))


def prompt(name: str, /, **values: object) -> str:
    """The text in prompts/NAME.md. A variable that is not given raises."""
    return _template(name).substitute(values).strip()
