"""The parts that need torch. `COPOCLayer` is public, for use in any network."""

from evidstat.core.errors import InputError

try:
    from evidstat.nn.copoc import COPOCLayer
except OSError as error:  # from the system's loader of libraries
    raise InputError(
        f"PyTorch, which CDA, the blend and COPOC need, cannot be loaded: {error}",
        "On Windows, install Microsoft's Visual C++ Redistributable. Or choose other `--methods`.",
        option="methods",
    ) from None

__all__ = ["COPOCLayer"]
