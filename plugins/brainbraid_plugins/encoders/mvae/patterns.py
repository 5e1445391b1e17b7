"""Connectivity patterns: the first-layer units that tell the classes apart best."""

import numpy as np

from brainbraid import Pattern, Training

from .scaling import by_view

UNITS = 3
EDGES = 50


def unit_patterns(
    weights: np.ndarray, inputs: np.ndarray, active: np.ndarray, train: Training
) -> list[Pattern]:
    """Units are ranked by the gap in mean activation between classes, and edges by their part in that gap.

    An edge's part is its weight times its own difference between the classes. The weight alone would also
    show edges that the unit needs only for reconstruction, or to cancel noise.
    """
    outcomes = train.labels.columns()
    outcomes -= outcomes.mean(axis=0)
    # Regression slopes: for a class, its mean minus the mean of the rest.
    contrasts = (outcomes / np.maximum(np.square(outcomes).sum(axis=0), 1e-30)).T.astype(np.float32)
    gaps, differences = contrasts @ (active - active[0]), contrasts @ (inputs - inputs[0])
    found = []
    for rank, unit in enumerate(np.argsort(-np.abs(gaps).max(axis=0), kind="stable")[:UNITS], 1):
        widest = np.abs(gaps[:, unit]).argmax()
        gap = gaps[widest, unit]
        parts = np.maximum(np.sign(gap) * weights[:, unit] * differences[widest], 0)
        for name, edges in by_view(np.copysign(parts, differences[-1]), train).items():
            if train.views[name].regions and edges.any():
                score = abs(gap) * np.abs(edges).sum() / parts.sum()
                count = min(EDGES, int(np.count_nonzero(edges)))
                found.append(Pattern.strongest(f"unit {rank}", name, edges, score, count))
    return sorted(found, key=lambda pattern: -pattern.score)
