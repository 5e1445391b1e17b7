"""Files -> one connectome or one feature vector per subject."""

from typing import ClassVar

from brainbraid.components.base import Component


class View(Component):
    """Reads one view of a cohort."""

    kind: ClassVar[str] = "view"
