"""Which views get the next update."""

from typing import ClassVar

from brainbraid.components.base import Component


class Scheduler(Component):
    """Chooses views from numbers alone."""

    kind: ClassVar[str] = "scheduler"
