"""Those who think: researchers, built-in searchers, and the coder, reviewer and surveyor.

They all read the state that the last tick committed, from many threads, and change none of it.
What they return is applied when the tick commits.
"""

from __future__ import annotations

from mathstation.runtime.prose import text_file


def prompt(name: str, /, **values: object) -> str:
    return text_file(__name__, f"prompts/{name}", **values)


def deck(name: str) -> list[str]:
    """The paragraphs of a prompt, from which one is drawn."""
    return prompt(name).split("\n\n")
