"""Encoders whose features are connected subgraphs."""

from brainbraid import Component, hookimpl

from .gmsv import Gmsv
from .gssc import Gssc
from .scored import Subgraphs


@hookimpl
def brainbraid_components() -> list[type[Component]]:
    return [Gssc, Gmsv, Subgraphs]
