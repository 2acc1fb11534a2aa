"""Every published certificate gets the verdict on record for it."""

import json

import pytest

import mathstation
from support import CORPUS, needs_corpus

pytestmark = needs_corpus

EXPECTED = json.loads((CORPUS / "expected.json").read_bytes()) if CORPUS.is_dir() else {}


@pytest.mark.parametrize(("name", "expected"), EXPECTED.items())
def test_verdict(name, expected):
    verdict = mathstation.verify(CORPUS / name)
    assert verdict.verdict == expected, verdict
