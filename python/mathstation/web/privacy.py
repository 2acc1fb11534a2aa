"""Takes keys, endpoints and this machine's paths out of text that will be published."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from mathstation.runtime.secrets import redactor
from mathstation.state.settings import ROLES, Settings

# The run may have been made on another machine.
_USUAL_FOLDERS = ("home", "Users", "root", "tmp", "var", "usr", "opt", "mnt", "private", "scratch")


def scrubber(settings: Settings) -> Callable[[str], str]:
    roles = (getattr(settings, role) for role in ROLES)
    models = [model for model in (*settings.models, *roles) if model]
    redact = redactor(*(model.api_key_env for model in models))
    addresses = [settings.cluster, *(model.api_base for model in models)]
    bases = {address.rstrip("/") for address in addresses if address}
    hosts = {host for base in bases if re.search("[.:]", host := urlsplit(base).netloc)}
    endpoints = sorted(bases | hosts, key=len, reverse=True)
    tops = {*_USUAL_FOLDERS, *(folder.name for folder in Path("/").iterdir())}
    # A slash after a name or a closing bracket divides.
    path = re.compile(rf"(?<![\w)\]}}.])/(?:{'|'.join(map(re.escape, tops))})(?:/[\w.@+~-]+)+")

    def without_folders(found: re.Match[str]) -> str:
        name = found[0].rpartition("/")[2]
        return f"[path]/{name}" if re.fullmatch(r".+\.(py|json|csv|txt|npy)", name) else "[path]"

    def scrub(text: str) -> str:
        for endpoint in endpoints:
            text = text.replace(endpoint, "[endpoint]")
        return path.sub(without_folders, redact(text))

    return scrub
