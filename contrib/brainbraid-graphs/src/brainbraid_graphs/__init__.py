"""Encoders that treat a connectome as a graph."""

from brainbraid import Component, hookimpl

from .brainnetcnn import BrainNetCnn
from .measures import GraphMeasures


@hookimpl
def brainbraid_components() -> list[type[Component]]:
    return [BrainNetCnn, GraphMeasures]
