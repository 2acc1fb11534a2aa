"""Shows what agents wrote so that it cannot pass for the Station's own words."""

from __future__ import annotations


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines() or [""])


def one_line(text: str) -> str:
    """For words that stand unquoted in a line of the Station's, so they may not bear its mark."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return line.replace("VERIFIED", "verified")


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]} [{len(text) - most} more characters]"


def part(text: str, number: int, size: int) -> str:
    """One piece of a long quotation, with a note of how many there are."""
    count = max(1, -(-len(text) // size))
    piece = quoted(text[(number - 1) * size : number * size])
    return piece if count == number == 1 else f"[part {number} of {count}]\n{piece}"
