"""What passes between an agent and a model. Messages have the form of OpenAI's chat API."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from pydantic import BaseModel

from mathstation.runtime import Paused
from mathstation.runtime.budget import Cost

Message = dict[str, Any]
CHARACTERS_PER_TOKEN = 3


def system(text: str) -> Message:
    return {"role": "system", "content": text}


def user(text: str) -> Message:
    return {"role": "user", "content": text}


class ContextOverflow(Exception):
    """The request is longer than the model takes."""


class TryAgain(Exception):
    """A failure that may pass: a rate limit, a server's error, a timeout."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class ModelUnavailable(Paused):
    """A failure that will not pass by itself, or has not."""


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    tools: Sequence[dict[str, Any]] = ()
    text_only: bool = False
    """Forbids calls. The tools are still sent, so that a cached prefix stays valid."""
    schema: dict[str, Any] | None = None
    """A JSON Schema for the reply."""


class ToolCall(BaseModel):
    id: str
    name: str
    arguments: str


class Reply(BaseModel):
    text: str = ""
    tool_calls: list[ToolCall] = []
    thinking: list[dict[str, Any]] = []
    """Signed reasoning, which some providers require back unchanged."""
    cut_off: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float = 0
    price_assumed: bool = False

    @property
    def cost(self) -> Cost:
        return Cost(self.usd, self.input_tokens + self.output_tokens)


@runtime_checkable
class Model(Protocol):
    """`LiteModel` is the usual one. It is called from many threads."""

    name: str

    @property
    def context_tokens(self) -> int: ...

    def complete(self, request: Request) -> Reply:
        """One attempt. May raise `TryAgain`, `ContextOverflow` or `ModelUnavailable`."""

    def most_cost(self, request: Request) -> Cost:
        """What to set aside before the attempt."""
