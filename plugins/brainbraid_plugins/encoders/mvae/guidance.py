"""From side views to the Laplacian in the guidance term."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from brainbraid import Kernel, SimilarityFusion, ViewData

from .arrays import Array, library, on_device

MAX_BLOCK = 2000


@dataclass(frozen=True)
class Guidance:
    """mu times the Laplacian of the fused similarity, as diagonal blocks. No blocks: no guidance."""

    blocks: Sequence[tuple[np.ndarray, Array]] = ()
    strength: float = 0.0
    """The size of the term's curvature in the activations, for the preconditioner."""

    @classmethod
    def of(
        cls,
        side_views: Sequence[ViewData],
        kernel: Kernel,
        fusion: SimilarityFusion,
        mu: float,
        centred: bool,
        rng: np.random.Generator,
        device: str = "cpu",
        max_block: int = MAX_BLOCK,
    ) -> Guidance:
        """Past `max_block` subjects, pairs are taken within random blocks, so cost grows linearly."""
        count = len(side_views[0])
        blocks, strength = [], 0.0
        for rows in np.array_split(rng.permutation(count), -(-count // max_block)):
            similarity = fusion.similarities(np.stack([kernel.among(view.take(rows)) for view in side_views]))
            if centred:
                similarity = _contrast(similarity) / count
            else:
                similarity = similarity * (count - 1) / (len(rows) - 1)
            laplacian = mu * (np.diag(similarity.sum(axis=1)) - similarity)
            if laplacian.any():
                blocks.append((rows, on_device(laplacian.astype(np.float32), device)))
                strength = mu if centred else count * float(np.abs(laplacian.diagonal()).mean())
        return cls(blocks, strength)

    def laplacian_times(self, hidden: Array) -> Array:
        product = library(hidden).zeros_like(hidden)
        for rows, laplacian in self.blocks:
            product[rows] = laplacian @ hidden[rows]
        return product


def _contrast(similarity: np.ndarray) -> np.ndarray:
    """Double-centred and of unit Frobenius norm; zero if every pair is equally alike."""
    contrast = similarity - similarity.mean(axis=0)
    contrast -= contrast.mean(axis=1, keepdims=True)
    norm = np.linalg.norm(contrast)
    return contrast / norm if norm > 1e-9 * np.linalg.norm(similarity) else np.zeros_like(contrast)
