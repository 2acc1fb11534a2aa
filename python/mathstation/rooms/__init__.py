"""The rooms, a module each. They change the run's state and queue jobs; they call no model."""

from mathstation.rooms.base import Action, Refused, Room, Visit
from mathstation.rooms.directory import ACTIONS, ROOMS, offered, perform

__all__ = ["ACTIONS", "ROOMS", "Action", "Refused", "Room", "Visit", "offered", "perform"]
