"""A cap on money and on tokens, shared by concurrent calls."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field

from mathstation.runtime import Paused


class BudgetSpent(Paused):
    pass


class Caps(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    usd: float = Field(20, ge=0, description="dollars, over the whole run")
    tokens: int = Field(20_000_000, ge=0, description="input and output tokens, likewise")


@dataclass(frozen=True)
class Cost:
    usd: float = 0
    tokens: int = 0

    def __add__(self, other: Cost) -> Cost:
        return Cost(self.usd + other.usd, self.tokens + other.tokens)


class Budget:
    """A call starts only if the most that it could cost still fits beside those under way."""

    def __init__(self, caps: Caps, spent: Cost) -> None:
        self._caps, self._spent = caps, spent
        self._reserved: list[Cost] = []
        self._changed = threading.Condition()

    @contextmanager
    def reserve(self, most: Cost) -> Iterator[None]:
        """Waits for room, or raises `BudgetSpent`. Call `charge` inside, with the true cost."""
        with self._changed:
            while self._passed(sum(self._reserved, self._spent + most)):
                if cap := self._passed(self._spent + most):
                    raise BudgetSpent(
                        f"the next call could pass the budget of {cap}: "
                        f"${self._spent.usd:.2f} and {self._spent.tokens:,} tokens are spent, and "
                        f"it may take ${most.usd:.2f} and {most.tokens:,} tokens"
                    )
                self._changed.wait()
            self._reserved.append(most)
        try:
            yield
        finally:
            with self._changed:
                self._reserved.remove(most)
                self._changed.notify_all()

    def charge(self, cost: Cost) -> None:
        with self._changed:
            self._spent += cost

    def _passed(self, total: Cost) -> str | None:
        if total.usd > self._caps.usd:
            return f"${self._caps.usd:g} (--budget)"
        return (
            f"{self._caps.tokens:,} tokens (--tokens)" if total.tokens > self._caps.tokens else None
        )
