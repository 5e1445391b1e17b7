"""Connectivity patterns: the first-layer units that tell the classes apart best."""

import numpy as np

from brainbraid import Pattern, Training

UNITS = 3


def unit_patterns(
    weights: np.ndarray, inputs: np.ndarray, active: np.ndarray, train: Training
) -> list[Pattern]:
    """Units are ranked by the gap in mean activation between classes, and edges by their part in that gap."""
    outcome = train.labels.columns()[:, -1]
    centred = outcome - outcome.mean()
    slope = (centred / (centred @ centred or 1)).astype(np.float32)  # for 0/1, a difference of means
    gaps, differences = slope @ active, slope @ inputs
    ends = np.cumsum([view.values.shape[1] for view in train.views.values()])[:-1]
    found = []
    for rank, unit in enumerate(np.argsort(-np.abs(gaps), kind="stable")[:UNITS], 1):
        parts = np.maximum(np.sign(gaps[unit]) * weights[:, unit] * differences, 0)
        signed = np.split(np.sign(differences) * parts, ends)
        for (name, view), edges in zip(train.views.items(), signed, strict=True):
            if view.regions and edges.any():
                score = abs(gaps[unit]) * np.abs(edges).sum() / parts.sum()
                count = min(50, np.count_nonzero(edges))
                found.append(Pattern.strongest(f"unit {rank}", name, edges, score, int(count)))
    return sorted(found, key=lambda pattern: -pattern.score)
