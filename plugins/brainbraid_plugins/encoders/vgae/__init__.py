"""The multi-view variational graph autoencoder."""

from brainbraid import Component, hookimpl

from .encoder import Vgae


@hookimpl
def brainbraid_components() -> list[type[Component]]:
    return [Vgae]
