"""The multi-side-view guided autoencoder."""

from brainbraid import Component, hookimpl

from .encoder import Mvae


@hookimpl
def brainbraid_components() -> list[type[Component]]:
    return [Mvae]
