"""Both autoconvolution problems have the same picture."""

from mathstation.problems.autoconvolution_peak.plot import draw

__all__ = ["draw"]
