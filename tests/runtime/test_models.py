"""The model client and the budget, through litellm and a loopback endpoint."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from endpoint import HANG, OVERFLOW, Raw, completion, error, serving
from mathstation.runtime.budget import Budget, BudgetSpent, Caps, Cost
from mathstation.runtime.models import (
    ContextOverflow,
    LiteModel,
    ModelSettings,
    ModelUnavailable,
    Request,
    Retries,
    call,
    system,
    user,
)

HELLO = Request([system("Be brief."), user("Hello")])
QUICKLY = Retries(attempts=3, first_wait=0.001, longest_wait=0.01)


def ask(answers, name="local", budget=None, **settings):
    """Returns the reply, and the requests that it took."""
    pending = iter(answers)
    with serving(lambda _: next(pending)) as server:
        model = LiteModel(ModelSettings(name=name, api_base=server.url, **settings))
        budget = budget or Budget(Caps(), Cost())
        return call(model, HELLO, budget, QUICKLY, threading.Event(), print), server.requests


@pytest.mark.parametrize(
    "failure",
    [
        error(429, "slow down", Retry_After=1),
        error(500, "oops"),
        error(503, "loading"),
        Raw(200, '{"choices": [{"mess'),
        Raw(200, '{"choices": []}'),
        Raw(200, "<html>"),
        Raw(200, ""),
        HANG,
    ],
)
def test_passing_failures_are_tried_again(failure):
    reply, requests = ask([failure, "Hi"], timeout=3)
    assert (reply.text, len(requests)) == ("Hi", 2)


def test_failures_that_last_name_their_cause():
    with pytest.raises(ModelUnavailable, match=r"failed 3 times.*on fire"):
        ask([error(500, "on fire")] * 3)
    with pytest.raises(ModelUnavailable, match=r"refused.*no such model"):
        ask([error(404, "no such model")])


@pytest.mark.parametrize(
    "answer", [OVERFLOW, error(400, "request (9000 tokens) exceeds the available context size")]
)
def test_overflow_is_told_apart(answer):
    with pytest.raises(ContextOverflow):
        ask([answer])


def test_keys_are_sent_but_never_come_back(monkeypatch):
    monkeypatch.setenv("MINE", key := "sk-canary-123456")
    reply, requests = ask([completion(key, [(key, {"a": key})])], api_key_env="MINE")
    assert requests[0]["authorization"] == f"Bearer {key}"
    assert "canary" not in reply.model_dump_json()
    with pytest.raises(ModelUnavailable) as refusal:
        ask([error(401, f"Incorrect key: {key}")], api_key_env="MINE")
    assert "canary" not in str(refusal.value)
    monkeypatch.delenv("MINE")
    with pytest.raises(ModelUnavailable, match=r"\$MINE"):
        ask([], api_key_env="MINE")


def test_every_reply_has_a_cost():
    million = completion("Hi", usage=(1_000_000, 1))
    given, unknown = ask([million], price=(2, 0))[0], ask([million])[0]
    assert (given.usd, given.price_assumed) == (2, False)
    assert (round(unknown.usd), unknown.price_assumed) == (5, True)
    assert ask([million], price=(0, 0))[0].usd == 0
    listed = ask([million], name="openai/gpt-4o-mini")[0]
    assert 0 < listed.usd < 1
    assert not listed.price_assumed
    assert ask([completion("x" * 300, usage=None)])[0].output_tokens == 100


def test_anthropic_requests_ask_for_caching():
    usage = {"input_tokens": 5, "output_tokens": 1}
    body = {"id": "1", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    body |= {"content": [{"type": "text", "text": "Hi"}], "stop_reason": "max_tokens"}
    reply, [request] = ask([Raw(200, json.dumps(body))], name="anthropic/some-model")
    assert (reply.text, reply.cut_off) == ("Hi", True)
    assert "cache_control" in request["system"][0]
    assert "cache_control" in request["messages"][-1]["content"][-1]
    assert HELLO.messages == [system("Be brief."), user("Hello")]


def test_a_call_that_could_pass_the_budget_is_not_made():
    with pytest.raises(BudgetSpent, match=r"\$0.01"):
        ask([], budget=Budget(Caps(usd=0.01), Cost()))
    with pytest.raises(BudgetSpent, match="1,000 tokens"):
        ask([], budget=Budget(Caps(tokens=1000), Cost()), price=(0, 0))


def test_concurrent_calls_fill_the_budget_and_never_pass_it():
    budget = Budget(Caps(tokens=100), Cost(tokens=10))

    def spend(_):
        try:
            with budget.reserve(Cost(tokens=30)):
                threading.Event().wait(0.002)
                budget.charge(Cost(tokens=10))
        except BudgetSpent:
            return 0
        return 10

    with ThreadPoolExecutor(16) as pool:
        assert sum(pool.map(spend, range(40))) == 70


def test_an_unlisted_price_stays_assumed_unless_the_endpoint_bills():
    cached = json.loads(completion("Hi").body)
    cached["usage"]["prompt_tokens_details"] = {"cached_tokens": 90}
    for _ in range(2):
        reply, _ = ask([Raw(200, json.dumps(cached))], "unheard-of")
        assert (reply.usd, reply.price_assumed) == (pytest.approx(750e-6), True)
    billed = completion("Hi")
    billed.headers["x-litellm-response-cost"] = "0.5"
    assert ask([billed], "unheard-of")[0].usd == 0.5


def test_a_large_population_is_heard_at_once():
    everyone = threading.Barrier(110, timeout=60)
    with serving(lambda _: str(everyone.wait())) as server, ThreadPoolExecutor(110) as pool:
        model = LiteModel(ModelSettings(name="local", api_base=server.url))
        assert len({reply.text for reply in pool.map(model.complete, [HELLO] * 110)}) == 110
