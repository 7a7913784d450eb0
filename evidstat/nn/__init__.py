"""The parts that need torch. `COPOCLayer` is public, for use in any network."""

from evidstat.nn.copoc import COPOCLayer

__all__ = ["COPOCLayer"]
