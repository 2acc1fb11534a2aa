"""Keeps keys out of stored text. Endpoints quote the key that they refuse, and some echo it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

_SECRET_NAME = re.compile(r"(^|_)(API)?(KEY|TOKEN|SECRET|PASSWORD)(_|$)", re.IGNORECASE)
# Shorter values are placeholders such as "none", and also ordinary words.
_LEAST_LENGTH = 8


def redactor(*variables: str | None) -> Callable[[str], str]:
    """Blanks the values of these environment variables, and of any that is named like a key."""
    names = [name for name in os.environ if name in variables or _SECRET_NAME.search(name)]
    values = {os.environ[name].strip() for name in names}
    secrets = sorted((v for v in values if len(v) >= _LEAST_LENGTH), key=len, reverse=True)

    def redact(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "[key]")
        return text.encode(errors="replace").decode()  # SQLite refuses a lone surrogate.

    return redact
