"""One call to a model: within the budget, and tried again while there is hope."""

from __future__ import annotations

import random
import threading
from collections.abc import Callable

from pydantic import BaseModel, ConfigDict, Field

from mathstation.runtime import Cancelled
from mathstation.runtime.budget import Budget
from mathstation.runtime.models.protocol import Model, ModelUnavailable, Reply, Request, TryAgain


class Retries(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    attempts: int = Field(7, ge=1, description="tries of one call before the run pauses")
    first_wait: float = Field(1, ge=0, description="seconds before the second try; it doubles")
    longest_wait: float = Field(120, ge=0, le=86_400, description="seconds between tries, at most")


def call(
    model: Model,
    request: Request,
    budget: Budget,
    retries: Retries,
    cancel: threading.Event,
    warn: Callable[[str], object],
) -> Reply:
    most, wait, attempt = model.most_cost(request), retries.first_wait, 0
    while True:
        attempt += 1
        try:
            with budget.reserve(most):
                if cancel.is_set():
                    raise Cancelled
                reply = model.complete(request)
                budget.charge(reply.cost)
                return reply
        except TryAgain as failure:
            if attempt == retries.attempts:
                raise ModelUnavailable(f"{model.name} failed {attempt} times: {failure}") from None
            # Agents that were refused together should not return together.
            pause = min(retries.longest_wait, max(failure.wait, wait * random.uniform(0.5, 1)))
            warn(f"{model.name}: {failure}; trying again in {pause:.0f} s")
            wait = min(2 * wait, retries.longest_wait)
            if cancel.wait(pause):
                raise Cancelled from None
