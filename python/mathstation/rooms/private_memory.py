"""Private Memory: threads that a lineage hands down."""

from __future__ import annotations

from mathstation.rooms.base import Action, Room, Tags, Text, Title, Visit
from mathstation.rooms.threads import OPENS_AT, view_of
from mathstation.state import threads


class Note(Action):
    """Start a thread in Private Memory, for you and your descendants."""

    title: Title
    content: Text
    tags: Tags = ()

    def apply(self, visit: Visit) -> str:
        words = self.title, self.content[:300], self.tags, self.content
        return (
            f"Kept as Thread #{threads.create(visit.world, visit.agent, 'private', *words)['id']}."
        )


ROOM = Room("private", "Private Memory", OPENS_AT["private"], [Note], view_of("private"))
