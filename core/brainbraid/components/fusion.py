"""Several similarities or latents -> one. A fusion says which it suits by the classes it inherits."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from brainbraid.components.base import Component

if TYPE_CHECKING:
    from torch import nn


class Fusion(Component):
    """Inherit from `SimilarityFusion`, `LatentFusion` or both."""

    kind: ClassVar[str] = "fusion"


class SimilarityFusion(Fusion):
    """Fuses subject-by-subject similarities."""

    @abstractmethod
    def similarities(self, stack: np.ndarray) -> np.ndarray:
        """Views x subjects x subjects -> subjects x subjects."""


class LatentFusion(Fusion):
    """Fuses the latents of several views, and may have weights of its own."""

    @abstractmethod
    def latents(self, views: int, width: int) -> nn.Module:
        """A module called as `(latents, present)`: views x batch x width and views x batch -> batch x width.

        The latents of a view that a subject lacks (`present` is False) must not affect the result.
        """
