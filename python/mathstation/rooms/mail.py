"""The Mail Room: threads that only their parties see."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from mathstation.rooms.base import Action, Id, Refused, Room, Text, Title, Visit, Words
from mathstation.rooms.threads import OPENS_AT, deliver, heading, view_of, visible
from mathstation.state import threads

_Names = Annotated[Words, Field(min_length=1)]


class Send(Action):
    """Write to other agents. It arrives whole in their next observation."""

    to: _Names
    title: Title
    content: Text

    def apply(self, visit: Visit) -> str:
        world, readers = visit.world, visit.find(self.to)
        words = self.title, self.content[:300]
        thread = threads.create(world, visit.agent, "mail", *words, [], self.content)
        for reader in readers:
            threads.mark(world.db, reader.id, thread["id"], member=True)
        deliver(world, thread, 1, readers)
        return f"Sent as Thread #{thread['id']}."


class Forward(Action):
    """Add agents to a mail thread."""

    thread: Id
    to: _Names

    def apply(self, visit: Visit) -> str:
        world, thread, readers = visit.world, visible(visit, self.thread), visit.find(self.to)
        if thread["room"] != "mail":
            raise Refused(f"thread {self.thread} is not mail")
        for reader in readers:
            threads.mark(world.db, reader.id, self.thread, member=True)
            world.tell(reader.id, f"{visit.agent.name} forwards mail: {heading(world, thread)}")
        return "Forwarded."


ROOM = Room("mail", "Mail Room", OPENS_AT["mail"], [Send, Forward], view_of("mail"))
