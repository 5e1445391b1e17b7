"""Supervised models on top of an embedding."""

from brainbraid import Component, hookimpl

from .ridge import Ridge


@hookimpl
def brainbraid_components() -> list[type[Component]]:
    return [Ridge]
