"""Both autoconvolution problems have the same witness."""

from mathstation.problems.autoconvolution_peak.importer import SETTINGS, propose

__all__ = ["SETTINGS", "propose"]
