"""The Administrative Counter: requests to the person who runs the Station."""

from __future__ import annotations

from mathstation.rooms.base import Action, Room, Text, Visit, listing
from mathstation.runtime.prose import clipped, one_line
from mathstation.state.world import Agent, Stage, World


class RequestHuman(Action):
    """Tell the operator about a fault or a need. The run does not wait for the answer."""

    text: Text

    def apply(self, visit: Visit) -> str:
        world, agent = visit.world, visit.agent
        id = world.db.insert("requests", tick=world.tick, agent=agent.id, text=self.text)
        world.log(
            f"{agent.name} asks the operator (request {id}): {clipped(one_line(self.text), 200)}"
        )
        return f"Request {id} is filed."


def _view(world: World, agent: Agent, page: int) -> str:
    size = world.settings.turns.page
    query = (
        "SELECT id, text, answer FROM requests WHERE agent = ? ORDER BY id DESC LIMIT ? OFFSET ?"
    )
    rows = world.db.rows(query, agent.id, size + 1, (page - 1) * size)
    lines = [
        f"Request {id} ({'answered' if answer else 'open'}): {clipped(one_line(text), 100)}"
        for id, text, answer in rows
    ]
    return listing(lines, page, size, "You have filed no request.")


ROOM = Room("administrative", "Administrative Counter", Stage.IMMATURE, [RequestHuman], _view)
