"""A kernel for mixed clinical tables and a scheduler for several connectomes."""

from brainbraid import Component, hookimpl

from .gower import Gower
from .gradient_norm import GradientNorm


@hookimpl
def brainbraid_components() -> list[type[Component]]:
    return [Gower, GradientNorm]
