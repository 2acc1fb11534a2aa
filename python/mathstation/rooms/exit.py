"""The Exit. Leaving takes two turns, with a round of reflection between them."""

from __future__ import annotations

from mathstation.rooms.base import Action, Room, Visit
from mathstation.rooms.reflection import require_no_reflection
from mathstation.state.world import Agent, Stage, World

_PROMPT = (
    "You have asked to leave. What is unfinished, what could you still do that a newcomer could "
    "not, and is all that your descendant needs in Private Memory?"
)


class Exit(Action):
    """Leave the Station for good. It takes effect if you send it again on your next turn."""

    posts = ("researcher", "supervisor")

    def apply(self, visit: Visit) -> str:
        world, agent = visit.world, visit.agent
        if confirms(world, agent):
            agent.leaving = True
            return "You have left."
        require_no_reflection(agent)
        agent.last["exit"], agent.reflection = world.tick, (_PROMPT, 1)
        return "Send exit again in this turn to leave. Anything else means that you stay."


def confirms(world: World, agent: Agent) -> bool:
    return agent.last.get("exit") == world.tick - 1


ROOM = Room("exit", "Exit", Stage.TENURED, [Exit])
