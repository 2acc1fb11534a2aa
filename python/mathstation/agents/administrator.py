"""The administrator: chooses the branch of a multistart that goes on, and guides it."""

from __future__ import annotations

from collections.abc import Sequence

from pydantic import BaseModel

from mathstation.agents import prompt
from mathstation.agents.researcher import problem
from mathstation.agents.session import Session
from mathstation.runtime.models import ModelSettings, Request, system, user


class Choice(BaseModel):
    guidance: str = ""
    branch: int


def choose(session: Session, model: ModelSettings, reports: Sequence[str]) -> Choice | None:
    """Each report is a message of its own, so that a small context shortens them all alike."""
    rules = prompt("administrator", problem=problem(session.world), branches=len(reports))
    request = Request([system(rules), *map(user, reports)])
    return session.ask_for(model, request, Choice, lambda choice: 0 < choice.branch <= len(reports))
