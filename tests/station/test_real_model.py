"""A real model takes part. `scripts/local-model scripts/test` serves it."""

import os
import re
import time
import urllib.request

import pytest

from mathstation import Station
from stations import PLANE, query

ADDRESS = os.environ.get("MATHSTATION_TEST_MODEL")


def wait_for_the_server():
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(600):
        try:
            return opener.open(f"{ADDRESS.removesuffix('/v1')}/health").close()
        except OSError:
            time.sleep(0.2)
    pytest.fail("the local model did not start")


@pytest.mark.skipif(not ADDRESS, reason="no local model is served")
def test_its_actions_parse_and_are_applied(tmp_path):
    wait_for_the_server()
    model = {"name": "openai/smol", "api_base": ADDRESS, "price": (0, 0), "temperature": 0}
    model |= {"context_tokens": 8192, "output_tokens": 400, "longest_text": 60}
    station = Station(
        "kakeya", PLANE, directory=tmp_path, models=[model], population=1, turns={"actions": 2}
    )
    status = station.run(3)
    assert (status.tick, status.paused, status.spent) == (3, None, 0)
    assert status.tokens > 2000
    said = [message for (message,) in query(tmp_path, "SELECT message FROM dialogue")]
    feedback = [m.split("## Your last turn")[1] for m in said if "## Your last turn" in m]
    assert len(feedback) == 2
    assert "could not be read" not in feedback[0]
    assert "was not done" not in feedback[0]
    # What it chooses depends on the processor's rounding, but each choice has an outcome.
    assert re.search(r"- (ascend_new: You are|goto: You are in|help: \w)", "".join(feedback))
