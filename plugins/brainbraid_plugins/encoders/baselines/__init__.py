"""The multi-view methods that the VGAE paper compares itself with."""

from brainbraid import Component, hookimpl

from .dmgcn import Dmgcn
from .mvnmf import Mvnmf
from .mvsc import Mvsc


@hookimpl
def brainbraid_components() -> list[type[Component]]:
    return [Mvnmf, Mvsc, Dmgcn]
