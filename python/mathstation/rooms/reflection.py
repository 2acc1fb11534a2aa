"""The Reflection Chamber: thinking that costs model calls but no ticks."""

from __future__ import annotations

from mathstation.rooms.base import Action, Id, Refused, Room, Text, Visit
from mathstation.state.world import Stage


class Reflect(Action):
    """Think about your own prompt for some rounds before your next turn, with no actions."""

    prompt: Text
    rounds: Id = 2

    def apply(self, visit: Visit) -> str:
        most = visit.world.settings.turns.reflection_rounds
        if visit.agent.reflection:
            raise Refused("a turn can start only one reflection")
        if self.rounds > most:
            raise Refused(f"a reflection has at most {most} rounds")
        visit.agent.reflection = self.prompt, self.rounds
        return "Your reflection is above."


ROOM = Room("reflection", "Reflection Chamber", Stage.IMMATURE, [Reflect])
