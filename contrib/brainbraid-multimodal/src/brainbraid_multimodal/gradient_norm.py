from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from brainbraid import Progress, Scheduler


class GradientNorm(Scheduler):
    """Serves the view whose gradient was longest at its latest update, where a step promises the most.

    This is the Gauss-Southwell rule of block coordinate descent, with each view's weights as a block.
    """

    name = "gradient_norm"
    citation = (
        "Nutini, Schmidt, Laradji, Friedlander and Koepke (2015). Coordinate descent converges faster with "
        "the Gauss-Southwell rule than random selection. ICML."
    )
    uses_gradient_norms = True

    patience: Annotated[float, Field(ge=1)] = 3
    """A view that has waited this many times the number of views, in steps, is served next."""

    def schedule(self, progress: Progress) -> Iterator[Sequence[int]]:
        while True:
            yield progress.overdue(self.patience) or [int(progress.gradient_norm.argmax())]
