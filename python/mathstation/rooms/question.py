"""The Question Room. Votes open a question, and decide whether a reply solves it."""

from __future__ import annotations

from typing import Literal

from mathstation.rooms.base import Abstract, Action, Id, Refused, Room, Tags, Text, Title, Visit
from mathstation.rooms.threads import OPENS_AT, heading, message, view_of, visible
from mathstation.state import threads
from mathstation.state.database import Row
from mathstation.state.world import Stage, World


class Ask(Action):
    """Pose a question, with its scope, its motivation and what would count as an answer."""

    title: Title
    abstract: Abstract
    content: Text
    tags: Tags = ()

    def apply(self, visit: Visit) -> str:
        world, agent = visit.world, visit.agent
        query = """SELECT count(*) FROM threads
            WHERE author = ? AND room = 'question' AND state IN ('pending', 'open')"""
        if world.db.value(query, agent.id) >= (most := world.settings.questions.active):
            raise Refused(f"you may have {most} pending or open at one time")
        words = self.title, self.abstract, self.tags, self.content
        thread = threads.create(world, agent, "question", *words)
        for other in world.roster:
            if other is not agent and world.stage(other) == Stage.TENURED:
                world.tell(other.id, f"Your vote is wanted on {heading(world, thread)}")
        return f"Question #{thread['id']} is pending."


class Vote(Action):
    """Judge a question (message 1), or a reply as its solution. You may change your vote."""

    question: Id
    message: Id = 1
    vote: Literal["up", "down"]

    def apply(self, visit: Visit) -> str:
        world, thread = visit.world, visible(visit, self.question)
        if thread["room"] != "question":
            raise Refused(f"thread {self.question} is not a question")
        post, item = message(visit, thread, self.message), (self.question, self.message)
        if post["author"] == visit.agent.id:
            raise Refused("you wrote that yourself")
        value = 1 if self.vote == "up" else -1
        world.db.execute(
            "INSERT OR REPLACE INTO votes VALUES (?, ?, ?, ?)", *item, visit.agent.id, value
        )
        net = world.db.value("SELECT sum(value) FROM votes WHERE thread = ? AND number = ?", *item)
        world.db.update("posts", post["id"], votes=net)
        if self.message == 1:
            world.db.update("threads", self.question, votes=net)
        state = _state(world, threads.get(world.db, self.question))
        if state != thread["state"]:
            world.db.update("threads", self.question, state=state)
            world.tell(thread["author"], f"Your Question #{self.question} is now {state}.")
        return f"Its net vote is {net:+}, and the question is {state}."


def _state(world: World, question: Row) -> str:
    needed = max(1, min(world.settings.questions.votes, world.settings.population - 1))
    if question["state"] == "pending" and abs(question["votes"]) >= needed:
        return "open" if question["votes"] > 0 else "redacted"
    if question["state"] in ("pending", "redacted"):
        return str(question["state"])
    query = "SELECT 1 FROM posts WHERE thread = ? AND author != ? AND votes >= ? AND NOT deleted"
    return "solved" if world.db.value(query, question["id"], question["author"], needed) else "open"


ROOM = Room("question", "Question Room", OPENS_AT["question"], [Ask, Vote], view_of("question"))
