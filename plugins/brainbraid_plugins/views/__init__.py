"""Files -> one connectome or one feature vector per subject."""

from brainbraid import Component, hookimpl

from .abide import Abide
from .matrices import Matrices
from .simulated import Simulated
from .stack import Stack
from .table import TableView
from .timeseries import TimeSeries


@hookimpl
def brainbraid_components() -> list[type[Component]]:
    return [Matrices, Stack, TimeSeries, TableView, Simulated, Abide]
