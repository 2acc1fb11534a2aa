"""Prints verdicts, for people and for programs."""

from __future__ import annotations

import json

from mathstation.problems import records
from mathstation.runtime.command import printable as printable
from mathstation.verifiers import Verdict


def print_verdict(file: str, verdict: Verdict, *, details: bool = False) -> None:
    print(printable(f"{file}: {verdict}"))
    if comparison := records.compare(verdict):
        print(printable(f"  {comparison}"))
    if details:
        for name, value in verdict.details.items():
            print(printable(f"  {name.replace('_', ' ')}: {value}"))


def print_json(file: str, verdict: Verdict) -> None:
    fields = {"file": file, **verdict.as_dict()}
    if comparison := records.compare(verdict):
        fields["details"] = {**verdict.details, "record": comparison.as_dict()}
    print(json.dumps(fields))
