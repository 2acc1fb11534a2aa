"""What keeps a long run fruitful. Each protocol is a module, on one or both of the tick's hooks."""

from __future__ import annotations

from mathstation.state.world import Agent, World
from mathstation.station.protocols import holidays, meta_reflection, ruts, stagnation, supervisor


def end_tick(world: World) -> None:
    """Runs inside the tick's transaction, once its actions and jobs have been applied."""
    for protocol in (ruts, stagnation, supervisor):
        protocol.end_tick(world)


def notices(world: World, agent: Agent) -> list[str]:
    """What an agent with a model is told as `world.tick` begins."""
    protocols = (supervisor, meta_reflection, holidays) if agent.has_model else ()
    return [text for protocol in protocols for text in protocol.notices(world, agent)]
