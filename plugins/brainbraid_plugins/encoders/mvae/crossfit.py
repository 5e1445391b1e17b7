"""Handing the head embeddings of its training subjects that do not already contain their labels.

A fine-tuned network separates its own training subjects far better than new ones. A head fitted on those
embeddings would choose too small a penalty and be overconfident. So a labelled training subject, recognised by
a few random projections of its input, is given its out-of-fold embedding instead.
"""

import numpy as np
from scipy.spatial import KDTree

from brainbraid import State

PROBES = 16
TOLERANCE = 1e-3
"""Relative to the spread of the subjects: far above rounding error, far below any two different scans."""


def remember(inputs: np.ndarray, rows: np.ndarray, embedding: np.ndarray, rng: np.random.Generator) -> State:
    probes = rng.standard_normal((inputs.shape[1], PROBES), np.float32)
    marks = inputs @ probes
    radius = TOLERANCE * float(np.sqrt(marks.var(axis=0).sum()))
    return {"probes": probes, "marks": marks[rows], "radius": radius, "embedding": embedding}


def substitute(known: State, inputs: np.ndarray, embedding: np.ndarray) -> np.ndarray:
    distance, nearest = KDTree(known["marks"]).query(
        inputs @ known["probes"], distance_upper_bound=known["radius"]
    )
    found = np.isfinite(distance)
    embedding[found] = known["embedding"][nearest[found]]
    return embedding
