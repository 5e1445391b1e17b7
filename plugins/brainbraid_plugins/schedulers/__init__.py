"""Rules for which view gets the next update."""

from brainbraid import Component, hookimpl

from .fair import LaggingFirst, ProportionalFair
from .fixed import Joint, RoundRobin


@hookimpl
def brainbraid_components() -> list[type[Component]]:
    return [Joint, RoundRobin, ProportionalFair, LaggingFirst]
