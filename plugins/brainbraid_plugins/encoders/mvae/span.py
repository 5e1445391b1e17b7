"""The span of the centred training subjects. Weight decay keeps the best encoder weights inside it."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

MAX_RANK = 2000


@dataclass(frozen=True)
class Span:
    """Centred inputs as `coordinates @ axes.T`, along their principal axes, largest first."""

    mean: np.ndarray
    axes: np.ndarray
    coordinates: np.ndarray
    variances: np.ndarray

    @classmethod
    def of(cls, inputs: np.ndarray, rng: np.random.Generator, max_rank: int = MAX_RANK) -> "Span":
        """Exact up to `max_rank` subjects or features. Past that, the leading axes by a randomised sketch."""
        mean = inputs.mean(axis=0, dtype=float).astype(inputs.dtype)
        centred = inputs - mean
        if centred.shape[1] <= min(len(centred), max_rank):
            axes = _principal(centred.T @ centred)[1]
        elif len(centred) <= max_rank:
            axes = _row_space(centred)
        else:
            sketch = rng.standard_normal((max_rank, len(centred)), inputs.dtype) @ centred
            subjects = _row_space((centred @ _row_space(sketch)).T)
            axes = _row_space(subjects.T @ centred)
        coordinates = centred @ axes
        return cls(mean, axes, coordinates, np.square(coordinates).mean(axis=0))


def _row_space(rows: np.ndarray) -> np.ndarray:
    """The right singular vectors, as columns."""
    squares, vectors = _principal(rows @ rows.T)
    return rows.T @ (vectors / np.sqrt(squares))


def _principal(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues that stand clear of rounding error, largest first, and their vectors."""
    values, vectors = eigh(gram, driver="evd", overwrite_a=True, check_finite=False)
    keep = np.flatnonzero(values > 100 * np.finfo(gram.dtype).eps * values[-1])[::-1]
    return values[keep], vectors[:, keep]
