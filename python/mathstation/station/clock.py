"""A tick. All thinking happens at once on the last committed state; then one transaction acts.

The thinking is every agent's turn, and the jobs that were queued in the previous tick. Whatever it
pays for is in the journal at once, so a tick that is cut short costs nothing to play again.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial

from mathstation.agents import coder, finder, guesser, reviewer, surveyor
from mathstation.agents.researcher import Researcher, Turn, charter
from mathstation.agents.searcher import Searcher
from mathstation.agents.session import Services, Session
from mathstation.rooms import Visit, perform
from mathstation.runtime import together
from mathstation.runtime.models import Message
from mathstation.runtime.prose import clipped
from mathstation.state.world import Agent, Job, World
from mathstation.station import lifecycle
from mathstation.station.observation import observe

Effect = Callable[[World], None]
_WORKERS = {
    "coder": coder.run,
    "finder": finder.run,
    "guess": guesser.run,
    "review": reviewer.run,
    "survey": surveyor.run,
}


class Clock:
    """Plays ticks. After an exception it must be dropped, since its memory may be ahead."""

    def __init__(self, world: World, services: Services, waiting: Callable[[], object]) -> None:
        self.world, self._services, self._waiting = world, services, waiting
        self._charters = {model: charter(world, model) for model in world.settings.models}
        self._histories: dict[int, list[Message]] = {}

    def play(self) -> None:
        world = self.world
        jobs, roster = world.jobs(), list(world.roster)
        thinkers = [agent for agent in roster if not agent.is_searcher]
        turns = {a.id: Searcher(world, a).take_turn() for a in roster if a.is_searcher}
        tasks = [*map(self._thinking, thinkers), *map(self._working, jobs)]
        done = together.run(tasks, self._services.halt, self._waiting)
        turns |= {agent.id: turn for agent, turn in zip(thinkers, done, strict=False)}
        with world.db.transaction():
            # Jobs are still listed while agents act, so that they count as running.
            visits = {agent.id: self._act(agent, turns[agent.id]) for agent in roster}
            for job, effect in zip(jobs, done[len(thinkers) :], strict=True):
                world.db.execute("DELETE FROM jobs WHERE id = ?", job.id)
                effect(world)
            for agent in roster:
                lifecycle.depart_if_due(world, agent, turns[agent.id].bequest)
                if agent.died:
                    self._histories.pop(agent.id, None)
            advance(world, visits)

    def _thinking(self, agent: Agent) -> Callable[[], Turn]:
        world, model = self.world, self.world.settings.model_at(agent.seat)
        assert model is not None
        if agent.id not in self._histories:
            query = "SELECT message FROM dialogue WHERE agent = ? AND epoch = ? ORDER BY id"
            rows = world.db.rows(query, agent.id, agent.epoch)
            self._histories[agent.id] = [json.loads(message) for (message,) in rows]
        session = Session(world, self._services, f"agent {agent.id}", agent.id, "researcher")
        return Researcher(
            session, agent, self._charters[model], self._histories[agent.id]
        ).take_turn

    def _working(self, job: Job) -> Callable[[], Effect]:
        session = Session(self.world, self._services, f"job {job.id}", job.agent, job.kind)
        return partial(_WORKERS[job.kind], session, job)

    def _act(self, agent: Agent, turn: Turn) -> tuple[list[str], dict[str, int]]:
        """Applies a turn. Returns its outcomes, and the rooms that it visited."""
        world = self.world
        history = [] if agent.is_searcher else self._histories[agent.id]
        for epoch, message in turn.transcript:
            if epoch != agent.epoch:
                history.clear()
            agent.epoch = epoch
            history.append(message)
            place = {"agent": agent.id, "epoch": epoch, "tick": world.tick}
            world.db.insert("dialogue", message=json.dumps(message), **place)
        agent.context_tokens, agent.reflection = turn.context_tokens, None
        visit, outcomes = Visit(world, agent, world.stage(agent), {}), []
        # A message of the greatest length must still fit, with its heading.
        most = world.settings.turns.outcome_characters * 5 // 4
        for action in turn.actions:
            text = action if isinstance(action, str) else f"{action.verb}: {perform(action, visit)}"
            outcomes.append(f"- {clipped(text, most)}")
        lifecycle.settle_offer(world, agent)
        return outcomes, visit.pages


def advance(world: World, visits: dict[int, tuple[list[str], dict[str, int]]]) -> None:
    """Ends `world.tick`: fills the empty seats, and prepares what everyone sees next."""
    lifecycle.populate(world)
    world.db.set("tick", world.tick)
    world.tick += 1
    for agent in world.roster:
        outcomes, pages = visits.get(agent.id, ([], {}))
        if agent.lineage is None:
            pages = {**pages, "lobby": 1}
        agent.observation = observe(world, agent, outcomes, pages)
        world.save(agent)
