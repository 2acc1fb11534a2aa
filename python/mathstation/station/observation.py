"""What an agent sees at the start of a turn. Its size does not depend on the size of the run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from mathstation.rooms import ROOMS, offered
from mathstation.rooms.archive import verified
from mathstation.runtime.models import forms
from mathstation.runtime.prose import clipped, one_line, quoted
from mathstation.state.world import Agent, Stage, World
from mathstation.station import lifecycle

_MOST_MESSAGES = 100


def observe(world: World, agent: Agent, outcomes: Sequence[str], pages: Mapping[str, int]) -> str:
    """Builds the observation for `world.tick`. Delivered messages and help are marked as seen."""
    sections = {
        f"# Tick {world.tick}": _standing(world, agent),
        "## Messages": "\n\n".join([*lifecycle.notices(world, agent), *_inbox(world, agent)]),
        "## Your last turn": "\n".join(outcomes),
        "## Actions now open to you": _new_actions(world, agent),
    }
    for name, page in (pages or {agent.room: 1}).items():
        room, parts = ROOMS[name], []
        if name not in agent.helped:
            agent.helped.append(name)
            parts.append(room.help(world.settings))
        if pages:
            parts.append(room.view(world, agent, page))
        sections[f"## {room.title}"] = "\n\n".join(filter(None, parts))
    shown = [f"{heading}\n{text}" for heading, text in sections.items() if text]
    return "\n\n".join([*shown, f"You are in the {ROOMS[agent.room].title}."])


def _standing(world: World, agent: Agent) -> str:
    stage, age = world.stage(agent), f"age {world.age(agent)} of {world.settings.life.lifespan}"
    lines = [f"You are {agent.name}, {age}, {stage.name.lower()}."]
    if agent.role:
        lines.append(f"Your role: {one_line(agent.role)}")
    if agent.note:
        lines.append(f"Your standing note:\n{quoted(agent.note)}")
    if stage >= Stage.MATURE:
        best = world.archive.best
        lines.append(f"The archive has {len(world.archive)} papers.")
        lines.append(f"Its best is {verified(best)}" if best else "The main track has no result.")
        peers = [a.name for a in world.roster if a is not agent and world.stage(a) >= Stage.MATURE]
        lines.append(f"Other mature agents: {', '.join(peers[:20]) or 'none'}.")
    return "\n".join(lines)


def _inbox(world: World, agent: Agent) -> list[str]:
    """The oldest messages that fit. The others wait."""
    room, delivered = world.settings.turns.message_characters, list[str]()
    query = "SELECT id, text FROM inbox WHERE agent = ? ORDER BY id LIMIT ?"
    for id, text in world.db.rows(query, agent.id, _MOST_MESSAGES):
        if delivered and len(text) > room:
            return [*delivered, "More messages are waiting."]
        delivered.append(clipped(text, room))
        room -= len(text)
        world.db.execute("DELETE FROM inbox WHERE id = ?", id)
    return delivered


def _new_actions(world: World, agent: Agent) -> str:
    """Tools describe themselves. A schema is not shown to the model that it constrains."""
    model, stage = world.settings.model_at(agent.seat), world.stage(agent)
    if model is None or model.uses_tools or agent.described == stage:
        return ""
    known = () if agent.described is None else offered(Stage(agent.described))
    agent.described = stage
    return "\n".join(forms.signature(action) for action in offered(stage) if action not in known)
