"""The stacked encoder as fine-tuning sees it."""

from collections.abc import Sequence

import numpy as np

from brainbraid import MethodError, State, Training, inner_folds

from .arrays import sigmoid
from .span import Span

FOLDS = 5


class Network:
    """Acts on span coordinates. Each layer's input is centred, so new weights need no new biases."""

    def __init__(self, span: Span, layers: Sequence[State]) -> None:
        self.span = span
        self.matrices = [span.axes.T @ layers[0]["weights"], *(layer["weights"] for layer in layers[1:])]
        self.means, self.biases, self.inputs = [span.mean], [], [span.coordinates]
        for layer, matrix in zip(layers, self.matrices, strict=True):
            self.biases.append(layer["bias"] + self.means[-1] @ layer["weights"])
            active = sigmoid(self.inputs[-1] @ matrix + self.biases[-1])
            self.means.append(active.mean(axis=0))
            self.inputs.append(active - self.means[-1])
        self.variances = [float(values.var(axis=0).sum()) + 1e-20 for values in self.inputs]

    def forward(self, matrices: Sequence[np.ndarray], coordinates: np.ndarray) -> list[np.ndarray]:
        """The centred input of every hidden layer and of the output layer."""
        inputs = [coordinates]
        for matrix, bias, mean in zip(matrices, self.biases, self.means[1:], strict=True):
            inputs.append(sigmoid(inputs[-1] @ matrix + bias) - mean)
        return inputs

    def slopes(self, depth: int, centred: np.ndarray) -> np.ndarray:
        """Of the sigmoids whose outputs are the input of layer `depth`."""
        active = centred + self.means[depth]
        return active * (1 - active)

    def layers(self, matrices: Sequence[np.ndarray]) -> list[State]:
        """The hidden layers as the paper writes them, on uncentred values."""
        weights = [self.span.axes @ matrices[0], *matrices[1:]]
        return [
            {"weights": matrix, "bias": bias - mean @ matrix}
            for matrix, bias, mean in zip(weights, self.biases, self.means[:-1], strict=True)
        ]


def labelled_groups(train: Training) -> np.ndarray:
    return (np.arange(len(train)) if train.groups is None else train.groups)[train.labels.labelled]


def validation_folds(train: Training) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows to fit and to hold out, counted among the labelled subjects."""
    groups = labelled_groups(train)
    if len(np.unique(groups)) < 3:
        raise MethodError(
            "Fine-tuning MVAE needs labelled training subjects from at least three groups. "
            "Add some, or set `finetune: false`."
        )
    return inner_folds(train.labels.take(train.labels.labelled), groups, FOLDS, train.seed)
