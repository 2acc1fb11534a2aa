"""Carries out the orders at the desk. Only the holder of the run's lock does."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from mathstation.state import RunError
from mathstation.state.database import Database
from mathstation.state.world import World
from mathstation.station import observation
from mathstation.station.branches import Plan
from mathstation.station.steering import orders
from mathstation.station.steering.desk import Desk


def due(db: Database) -> list[Path]:
    """During a multistart most orders wait, since its branches have different agents and papers."""
    return Desk(db).waiting(*(orders.URGENT if Plan.under_way(db) else orders.ALL.values()))


def attend(db: Database, load: Callable[[], World]) -> None:
    desk = Desk(db)
    for path in due(db):
        if order := desk.read(path, orders.ALL[path.suffix[1:]]):
            world = load()
            try:
                carry_out = order.prepare(world)
                with db.transaction():
                    desk.record(path, world.tick, outcome := carry_out())
                    world.log(outcome)
                    observation.refresh(world)
            except RunError as refusal:
                with db.transaction():
                    desk.record(path, world.tick, str(refusal), refused=True)
                    world.log(f"An order was refused: {refusal}")
            path.unlink(missing_ok=True)
