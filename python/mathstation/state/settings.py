"""Every constant of a run. `mathstation run --print-config` shows them as TOML."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from mathstation.runtime.budget import Caps
from mathstation.runtime.models import ModelSettings, Retries
from mathstation.runtime.sandbox import Limits
from mathstation.runtime.settings import explained, merged
from mathstation.state import RunError

SEARCHER = "searcher"
"""The name, in a roster, of the built-in agent that has no language model."""


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _count(default: int, description: str, least: int = 0, most: int = 10**9) -> Any:
    return Field(default, ge=least, le=most, description=description)


def _share(default: float, description: str) -> Any:
    return Field(default, ge=0, le=1, description=description)


def _seconds(default: float, description: str) -> Any:
    return Field(default, gt=0, le=10**6, description=description)


class Life(_Section):
    maturity: int = _count(40, "the age that opens the archive and the social rooms")
    tenure: int = _count(100, "the age that opens the Question Room and the Exit")
    lifespan: int = _count(200, "the age of the last turn", 2)
    warning: int = _count(10, "ticks of notice before that")
    idle: int = _count(10, "ticks without an experiment before a reminder", 1)
    theorists: float = _share(0.2, "the share of newcomers that are theorists")
    fresh_starts: float = _share(0.2, "the share of newcomers that are offered no lineage")
    no_lineage_utility: float = Field(-5, description="the utility of offering none")
    tick_utility: float = Field(-0.01, description="a lineage's utility per tick lived")
    strong_score: int = _count(8, "the review score that adds to a lineage's utility")


class Turns(_Section):
    actions: int = _count(10, "actions in one turn", 1, 100)
    reflection_rounds: int = _count(5, "rounds of one reflection", 1, 100)
    message_characters: int = _count(75_000, "messages in one observation; the rest wait", 1000)
    outcome_characters: int = _count(20_000, "what one action may show", 1000)
    page: int = _count(15, "entries in a listing", 1, 1000)
    chat_ticks: int = _count(5, "how long the Common Room keeps what is said", 1)
    compaction: float = Field(0.85, gt=0, le=1, description="the share of a context to fill")


class Research(_Section):
    active: int = _count(2, "experiments that one agent may have running", 1)
    coders: int = _count(8, "coders at work at one time", 1)
    runs: int = _count(5, "official runs for one experiment", 1)
    probes: int = _count(5, "short trial runs for one experiment")
    probe_seconds: float = _seconds(20, "wall time of one of those")
    guess_seconds: float = _seconds(5, "the search for a formula that fits some values")
    check_seconds: float = _seconds(60, "wall time of a user's own checker")
    theorist_wait: int = _count(10, "ticks between a theorist's experiments")
    reading_wait: int = _count(5, "ticks between turns that read code or stored files")
    storage_mb: int = _count(64, "the size of a lineage's files, and of the shared ones")
    storage_files: int = _count(500, "their number")
    resources: list[str] = Field([], description="files that experiments find under task/")


class Papers(_Section):
    pass_mark: int = _count(6, "the review score, out of 10, that publishes", 1, 10)
    cooldown: int = _count(20, "ticks between one author's papers")
    words: int = _count(20_000, "the longest paper", 1)
    surveys: int = _count(1, "surveys that one agent may have running")
    surveyors: int = _count(2, "surveyors at work at one time", 1)


class Questions(_Section):
    votes: int = _count(3, "net votes that decide; at most the other agents' number", 1)
    active: int = _count(1, "pending or open questions that one agent may have")


class Searchers(_Section):
    maturity: int = _count(4, "their age of maturity, if less than life.maturity")
    first_seconds: float = _seconds(1.5, "the first search; it doubles after each that fails")
    seconds_per_tick: float = _seconds(0.05, "the search time that each earns; raise it to go deep")
    side_tracks: float = _share(0.25, "the share of later searches on related tracks")


class Settings(_Section):
    problem: str = Field(description="a kind, a table, or a Python file with a checker")
    parameters: dict[str, Any] = Field({}, description="the main track's, as for --set")
    related: list[dict[str, Any]] | None = Field(None, description="replaces the related tracks")
    statement: str = Field("", description="added to the problem's own statement")
    ticks: int = _count(200, "the tick to stop at")
    seed: int = _count(0, "fixes every random choice of the Station", most=2**63)
    population: int = _count(6, "agents alive at one time; they take the models in turn", 1, 1000)
    models: list[ModelSettings] = Field([], description="none means built-in searchers")
    coder: ModelSettings | None = Field(None, description="default: the first model")
    reviewer: ModelSettings | None = Field(None, description="default: the first model")
    surveyor: ModelSettings | None = Field(None, description="default: the first model")
    unconfined: bool = Field(False, description="run models' code with no sandbox")
    budget: Caps = Caps()
    retries: Retries = Retries()
    sandbox: Limits = Limits()
    life: Life = Life()
    turns: Turns = Turns()
    research: Research = Research()
    papers: Papers = Papers()
    questions: Questions = Questions()
    searchers: Searchers = Searchers()

    @model_validator(mode="after")
    def _everyone_has_a_seat(self) -> Self:
        if len(self.models) > self.population:
            raise ValueError(f"{len(self.models)} models need a population of at least as many")
        return self

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise RunError(explained(error)) from None

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """These settings with `changes`, in which a section need not be whole."""
        return self.read(merged(self.model_dump(), changes))

    def model_at(self, seat: int) -> ModelSettings | None:
        """None for a built-in searcher."""
        model = self.models[seat % len(self.models)] if self.models else None
        return None if model is None or model.name == SEARCHER else model

    def model_for(self, role: str) -> ModelSettings | None:
        """The model of the coder, the reviewer or the surveyor."""
        choices = [getattr(self, role), *self.models]
        return next((model for model in choices if model and model.name != SEARCHER), None)

    @property
    def has_model_agents(self) -> bool:
        return any(model.name != SEARCHER for model in self.models)


def in_full(given: Mapping[str, Any]) -> dict[str, Any]:
    """Spells out a budget that is a number of dollars, and a model that stands for a list."""
    full = dict(given)
    if not isinstance(full.get("budget", {}), Mapping | Caps):
        full["budget"] = {"usd": full["budget"]}
    if not isinstance(full.get("models", []), list | tuple):
        full["models"] = [full["models"]]
    return full
