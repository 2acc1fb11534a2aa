"""An agent with a language model: one turn of its dialogue."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from mathstation.agents import deck, prompt
from mathstation.agents.session import Session
from mathstation.rooms import ACTIONS, ROOMS, Action, exit, offered
from mathstation.rooms.base import constants
from mathstation.runtime.models import (
    CHARACTERS_PER_TOKEN,
    ContextOverflow,
    Message,
    ModelSettings,
    Reply,
    Request,
    forms,
    system,
    user,
)
from mathstation.runtime.prose import clipped, unmarked
from mathstation.state.world import Agent, World

_LONGEST_ROLE = 2000


@dataclass
class Turn:
    actions: list[Action | str]
    """A text stands for an action that could not be read."""
    transcript: list[tuple[int, Message]] = field(default_factory=list)
    """The messages to append, each with its epoch."""
    context_tokens: int = 0
    bequest: str = ""
    """The role that a departing agent leaves to its descendant."""


def charter(world: World, model: ModelSettings) -> str:
    """The system prompt. It never changes, so that providers can cache it."""
    manner = prompt("act_by_tools" if model.uses_tools else "act_by_json")
    return prompt("charter", problem=problem(world), manner=manner, **constants(world.settings))


def dialogue(world: World, agent: Agent) -> list[Message]:
    query = "SELECT message FROM dialogue WHERE agent = ? AND epoch = ? ORDER BY id"
    return [json.loads(message) for (message,) in world.db.rows(query, agent.id, agent.epoch)]


def in_plain_text(messages: Iterable[Message]) -> list[Message]:
    """A dialogue that any model can take over: it has no calls, and no signed reasoning."""

    def plain(message: Message) -> Message:
        calls = (call["function"] for call in message.get("tool_calls", ()))
        lines = [message["content"], *(f"[{c['name']} {c['arguments']}]" for c in calls)]
        return {"role": message["role"], "content": "\n".join(lines)}

    return [plain(message) for message in messages if message["role"] != "tool"]


def problem(world: World) -> str:
    return f"{world.task.statement()}\n\n{unmarked(world.settings.statement)}".strip()


class Researcher:
    """Holds a copy of the dialogue for one turn. It only ever grows, until it is compacted."""

    def __init__(
        self, session: Session, agent: Agent, charter: str, history: list[Message]
    ) -> None:
        self._session, self._world, self._agent = session, session.world, agent
        model = self._world.settings.model_at(agent.seat)
        assert model is not None
        self._model = model
        self._offered = offered(self._world.stage(agent), agent.post)
        self._charter, self._messages, self._epoch = system(charter), list(history), agent.epoch
        self._preface = ""
        self._turn = Turn([], context_tokens=agent.context_tokens)

    def take_turn(self) -> Turn:
        world, agent, turn = self._world, self._agent, self._turn
        if agent.reflection:
            theme, rounds = agent.reflection
            self._say(prompt("reflect", theme=theme, rounds=rounds))
            for number in range(2, rounds + 1):
                self._say(prompt("reflect_again", number=number, rounds=rounds))
        if agent.meta_reflects:
            self._hear_the_critic()
        reply = self._say(agent.observation, acting=True)
        turn.actions = forms.read_actions(reply, ACTIONS, world.settings.turns.actions)
        exits = exit.confirms(world, agent) and exit.Exit() in turn.actions
        if agent.lineage and not agent.supervisor and (exits or world.is_last_turn(agent)):
            turn.bequest = self._say(prompt("bequest")).text.strip()[:_LONGEST_ROLE]
        return turn

    def interview(self) -> str:
        """Its answer, which the dialogue will not keep."""
        return self._say(prompt("interview")).text.strip()

    def _hear_the_critic(self) -> None:
        settings, rng = self._world.settings, self._world.rng("critic", self._agent.id)
        critic, rounds = settings.model_for("critic"), settings.meta_reflection.rounds
        assert critic is not None
        texts = [prompt("critic", theme=rng.choice(deck("critic_themes")), rounds=rounds)]
        texts += [prompt("critic_again", number=n, rounds=rounds) for n in range(2, rounds + 1)]
        for text in texts:
            if critic == self._model:
                self._say(text)
                continue

            def request(messages: list[Message], text: str = text) -> Request:
                return Request([self._charter, *in_plain_text(messages), user(text)])

            if heard := self._ask_of_the_newest(critic, request):
                words = heard[1].text.strip() or "..."
                self._append([user(text), {"role": "assistant", "content": words}])
                self._turn.context_tokens += len(text + words) // CHARACTERS_PER_TOKEN

    def _ask_of_the_newest(
        self, model: ModelSettings, request: Callable[[list[Message]], Request]
    ) -> tuple[Message, Reply] | None:
        """Drops the older half of the dialogue until the model takes it."""
        messages = self._messages
        while messages:
            asked = request(messages)
            try:
                return asked.messages[-1], self._session.ask(model, asked)
            except ContextOverflow:
                messages = _newer_half(messages)
        return None

    def _request(self, messages: list[Message], text: str, acting: bool) -> Request:
        most = self._world.settings.turns.actions
        offer = forms.offer(self._offered, self._model, most, acting)
        return Request([self._charter, *messages, user(self._preface + text)], **offer)

    def _say(self, text: str, *, acting: bool = False) -> Reply:
        context = self._session.services.model(self._model).context_tokens
        expected = self._turn.context_tokens + len(text) // CHARACTERS_PER_TOKEN
        if self._messages and expected <= self._world.settings.turns.compaction * context:
            request = self._request(self._messages, text, acting)
            try:
                return self._heard(request.messages[-1], self._session.ask(self._model, request))
            except ContextOverflow:
                context = min(context, max(expected, 1000))
        if self._messages:
            self._compact(context)
        reply, sent = self._session.ask_fitting(self._model, self._request([], text, acting))
        return self._heard(sent[-1], reply)

    def _heard(self, asked: Message, reply: Reply) -> Reply:
        self._append([asked, *forms.as_messages(reply, self._model.uses_tools)])
        self._turn.context_tokens, self._preface = reply.cost.tokens, ""
        return reply

    def _append(self, exchange: list[Message]) -> None:
        self._messages += exchange
        self._turn.transcript += [(self._epoch, message) for message in exchange]

    def _compact(self, context: int) -> None:
        """Restarts the dialogue from the agent's own summary, and what it must not lose."""
        heard = self._ask_of_the_newest(
            self._model, lambda messages: self._request(messages, prompt("compact"), False)
        )
        summary = self._heard(*heard).text if heard else ""
        room = context * CHARACTERS_PER_TOKEN // 4
        kept = {"protected": clipped(self._protected(), room), "summary": clipped(summary, room)}
        self._messages, self._epoch = [], self._epoch + 1
        self._preface = prompt("restart", **kept) + "\n\n"

    def _protected(self) -> str:
        world, agent = self._world, self._agent
        items = [] if self._model.uses_tools else [*map(forms.signature, self._offered)]
        query = "SELECT text FROM announcements WHERE agent = ?"
        items += [f"\n{text}" for (text,) in world.db.rows(query, agent.id)]
        for room in (ROOMS[name] for name in agent.helped if name in ROOMS):
            items.append(f"\n## {room.title}\n{room.help(world.settings, agent)}")
        return "\n".join([*items, world.task.manual() if "read_task" in agent.last else ""])


def _newer_half(messages: list[Message]) -> list[Message]:
    starts = [index for index, message in enumerate(messages) if message["role"] == "user"]
    return messages[starts[len(starts) // 2] :] if len(starts) > 1 else []
