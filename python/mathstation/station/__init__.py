"""The Station: a community of agents, its clock, and its archive of verified results."""

from mathstation.station.api import Station
from mathstation.station.status import Status

__all__ = ["Station", "Status"]
