"""The subjects of a study, joined across views and ready to be split into folds."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from brainbraid.cohort.audit import Audit
from brainbraid.data.subjects import Confounds
from brainbraid.data.target import Target
from brainbraid.data.view_data import ViewData


@dataclass(frozen=True, eq=False)
class Cohort:
    """A row per subject, or per visit when there are sessions. Every array is in the same row order."""

    ids: np.ndarray
    """The person of each row, as text. An id repeats only across sessions."""
    views: dict[str, ViewData]
    targets: dict[str, Target]
    groups: np.ndarray
    """Rows with the same number are never split across folds: one person's visits, one family."""
    confounds: Confounds = field(default_factory=Confounds)
    sessions: np.ndarray | None = None
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    """The participants table's cells as text, "" where missing. `fold_column` is looked up here."""
    minmax_targets: tuple[str, ...] = ()
    """Regression targets whose errors are reported on [0, 1]."""
    simulated: bool = False
    audit: Audit = field(default_factory=Audit)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def connectomes(self) -> dict[str, ViewData]:
        return {name: view for name, view in self.views.items() if view.regions is not None}

    @property
    def tables(self) -> dict[str, ViewData]:
        return {name: view for name, view in self.views.items() if view.regions is None}
