"""For encoders written in torch: the view-scheduled training loop, and the small parts around it.

This imports torch, so import it inside `fit` and `embed`, or from a module that only they import.
"""

from brainbraid.training.adam import Adam
from brainbraid.training.graphs import mean_graph, normalised, propagate
from brainbraid.training.loop import ViewModel, default_epochs, require_finite, train_views
from brainbraid.training.tensors import restored, seeded, tensor, weights

__all__ = [
    "Adam",
    "ViewModel",
    "default_epochs",
    "mean_graph",
    "normalised",
    "propagate",
    "require_finite",
    "restored",
    "seeded",
    "tensor",
    "train_views",
    "weights",
]
