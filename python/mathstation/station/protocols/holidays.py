"""Holidays, with a prompt towards loose thinking, and tips on some working ticks."""

from __future__ import annotations

from collections.abc import Iterator

from mathstation.agents import deck, prompt
from mathstation.state.world import Agent, World


def notices(world: World, agent: Agent) -> Iterator[str]:
    rules = world.settings.holidays
    if agent.lineage is None:
        return
    if world.on_holiday(agent):
        yield prompt("holiday", theme=world.rng("holiday", agent.id).choice(deck("holiday_themes")))
    elif rules.tips and rules.working_ticks(world.tick) % rules.tips == 0:
        yield f"Tip: {world.rng('tip', agent.id).choice(deck('tips'))}"
