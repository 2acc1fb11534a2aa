"""A tick. All thinking happens at once on the last committed state; then one transaction acts.

The thinking is every agent's turn, and the jobs that were queued in the previous tick. Whatever it
pays for is in the journal at once, so a tick that is cut short costs nothing to play again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from mathstation.agents import coder, direct, finder, guesser, reviewer, surveyor
from mathstation.agents.researcher import Researcher, Turn, charter, dialogue
from mathstation.agents.searcher import Searcher
from mathstation.agents.session import Services, Session
from mathstation.rooms import Visit, perform
from mathstation.runtime import Cancelled, together
from mathstation.runtime.models import Message
from mathstation.runtime.prose import clipped
from mathstation.state.database import Database
from mathstation.state.world import Agent, Job, World
from mathstation.station import lifecycle, protocols
from mathstation.station.observation import advance
from mathstation.station.steering.turns import Turns

Effect = Callable[[World], None]
_WORKERS = {
    "certificate": direct.check_certificate,
    "code": direct.run_code,
    "coder": coder.run,
    "finder": finder.run,
    "guess": guesser.run,
    "review": reviewer.run,
    "survey": surveyor.run,
}


@contextmanager
def logging_events(db: Database, log: Callable[[str], object]) -> Iterator[None]:
    """Passes on the events that are committed inside."""
    last = db.value("SELECT max(id) FROM events") or 0
    yield
    for event in db.rows("SELECT * FROM events WHERE id > ?", last):
        log(f"tick {event['tick']}: {event['text']}")


class Clock:
    """Plays ticks. After an exception it must be dropped, since its memory may be ahead."""

    def __init__(
        self,
        world: World,
        services: Services,
        waiting: Callable[[], object] = lambda: None,
        log: Callable[[str], object] = lambda line: None,
    ) -> None:
        self.world, self._services, self._waiting, self._log = world, services, waiting, log
        self._charters = {model: charter(world, model) for model in world.settings.models}
        self._histories: dict[int, list[Message]] = {}

    def play(self, await_seats: Callable[[], Turns] | None = None) -> None:
        """People think while the models do, so the seats are awaited last."""
        if self._services.halt.is_set():
            raise Cancelled
        world = self.world
        jobs, roster = world.jobs(), list(world.roster)
        thinkers = [agent for agent in roster if agent.has_model]
        turns = {a.id: Searcher(world, a).take_turn() for a in roster if a.is_searcher}
        tasks = [*map(self._thinking, thinkers), *map(self._working, jobs)]
        done = together.run(tasks, self._services.halt, self._waiting)
        turns |= {agent.id: turn for agent, turn in zip(thinkers, done, strict=False)}
        seats = await_seats() if await_seats else None
        with logging_events(world.db, self._log), world.db.transaction():
            turns |= seats.take() if seats else {}
            acting = [agent for agent in roster if agent.id in turns]
            # Jobs are still listed while agents act, so that they count as running.
            visits = {agent.id: self._act(agent, turns[agent.id]) for agent in acting}
            self._finish(jobs, done[len(thinkers) :])
            for agent in acting:
                if agent.leaving or world.is_last_turn(agent):
                    lifecycle.depart(world, agent, turns[agent.id].bequest)
                    self._histories.pop(agent.id, None)
            protocols.end_tick(world)
            advance(world, visits)
        if seats:
            seats.clear()

    def drain(self) -> None:
        """Does the queued jobs, with no turns and no tick."""
        jobs = self.world.jobs()
        done = together.run(list(map(self._working, jobs)), self._services.halt, self._waiting)
        with self.world.db.transaction():
            self._finish(jobs, done)
            for agent in self.world.roster:
                self.world.save(agent)

    def _finish(self, jobs: Sequence[Job], effects: Sequence[Effect]) -> None:
        for job, effect in zip(jobs, effects, strict=True):
            self.world.db.execute("DELETE FROM jobs WHERE id = ?", job.id)
            effect(self.world)

    def _thinking(self, agent: Agent) -> Callable[[], Turn]:
        world, model = self.world, self.world.settings.model_at(agent.seat)
        assert model is not None
        if agent.id not in self._histories:
            self._histories[agent.id] = dialogue(world, agent)
        session = Session(world, self._services, agent.in_journal, agent.id, "researcher")
        return Researcher(
            session, agent, self._charters[model], self._histories[agent.id]
        ).take_turn

    def _working(self, job: Job) -> Callable[[], Effect]:
        session = Session(self.world, self._services, f"job {job.id}", job.agent, job.kind)
        return partial(_WORKERS[job.kind], session, job)

    def _act(self, agent: Agent, turn: Turn) -> tuple[list[str], dict[str, int]]:
        """Applies a turn. Returns its outcomes, and the rooms that it visited."""
        world = self.world
        history = self._histories.get(agent.id, [])
        for epoch, message in turn.transcript:
            if epoch != agent.epoch:
                history.clear()
            agent.epoch = epoch
            history.append(message)
            world.add_to_dialogue(agent, message)
        agent.context_tokens, agent.reflection = turn.context_tokens, None
        agent.meta_reflects, agent.last["turn"] = False, world.tick
        visit, outcomes = Visit(world, agent, world.stage(agent), {}), []
        # A message of the greatest length must still fit, with its heading.
        most = world.settings.turns.outcome_characters * 5 // 4
        for action in turn.actions:
            text = action if isinstance(action, str) else f"{action.verb}: {perform(action, visit)}"
            outcomes.append(f"- {clipped(text, most)}")
        lifecycle.settle_offer(world, agent)
        return outcomes, visit.pages
