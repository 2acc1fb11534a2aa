"""The discretised Kakeya needle."""
