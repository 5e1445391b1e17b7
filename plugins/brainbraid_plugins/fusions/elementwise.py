import numpy as np

from brainbraid import SimilarityFusion


class Product(SimilarityFusion):
    """Multiplies similarities: two subjects are alike only if every view says so."""

    name = "product"

    def similarities(self, stack: np.ndarray) -> np.ndarray:
        return stack.prod(axis=0)


class Mean(SimilarityFusion):
    """Averages over views."""

    name = "mean"

    def similarities(self, stack: np.ndarray) -> np.ndarray:
        return stack.mean(axis=0)


class Max(SimilarityFusion):
    """Takes the largest value over views, entry by entry."""

    name = "max"

    def similarities(self, stack: np.ndarray) -> np.ndarray:
        return stack.max(axis=0)
