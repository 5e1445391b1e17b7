"""The multi-view methods that the VGAE paper compares itself with."""

from brainbraid import Component, hookimpl


@hookimpl
def brainbraid_components() -> list[type[Component]]:
    return []
