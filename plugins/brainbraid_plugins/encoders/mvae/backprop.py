"""The paper's fine-tuning: a logistic layer on top, and backpropagation through every layer."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.special import log_softmax

from brainbraid import State, Training

from .arrays import inner
from .network import Network, validation_folds

RATE = 0.25
"""The step, as a share of the largest stable one. Small steps let early stopping choose finely."""
PATIENCE = 10

Parameters = list[np.ndarray]
"""The weights of every layer from the first to the output, then the output's bias."""


def backpropagate(network: Network, train: Training, epochs: int) -> list[State]:
    """One copy of the network for each inner fold trains in step with the one kept, and says when to stop."""
    rows, folds = train.labels.labelled, validation_folds(train)
    inputs, truth = network.inputs[0][rows], train.labels.columns()[rows]
    if not train.labels.classes:
        truth = (truth - truth.mean()) / (truth.std() or 1)
    truth = truth.astype(np.float32)
    model = Supervised(network, logistic=bool(train.labels.classes))
    runs = [model.descend(inputs[kept], truth[kept]) for kept, _ in folds]
    lowest, best_epoch = np.inf, 0
    for epoch, (whole, *copies) in enumerate(
        islice(zip(model.descend(inputs, truth), *runs, strict=True), epochs), 1
    ):
        losses = [
            model.loss(c, inputs[held], truth[held])[0] for c, (_, held) in zip(copies, folds, strict=True)
        ]
        loss = float(np.mean(losses))
        train.journal.curve(epoch, "fine-tuning", loss=loss)
        if loss < lowest:
            lowest, best_epoch, best = loss, epoch, whole
        if epoch >= best_epoch + PATIENCE:
            break
    return network.layers(best[:-2])


class Supervised:
    """The network under an output layer: softmax with cross-entropy, or linear with squared error."""

    def __init__(self, network: Network, logistic: bool) -> None:
        self.network, self.logistic = network, logistic
        largest = [
            network.span.variances[0],
            *(np.linalg.norm(x, 2) ** 2 / len(x) for x in network.inputs[1:]),
        ]
        self.rate = RATE * (2 if logistic else 1) / float(np.divide(largest, network.variances).sum())

    def loss(
        self, parameters: Parameters, coordinates: np.ndarray, truth: np.ndarray
    ) -> tuple[float, np.ndarray, list[np.ndarray]]:
        """The mean loss, its gradient in the output scores, and every layer's input."""
        inputs = self.network.forward(parameters[:-2], coordinates)
        scores, count = inputs[-1] @ parameters[-2] + parameters[-1], len(truth)
        if not self.logistic:
            return inner(scores - truth, scores - truth) / (2 * count), (scores - truth) / count, inputs
        logs = log_softmax(scores, axis=1)
        return -inner(logs, truth) / count, (np.exp(logs) - truth) / count, inputs

    def gradient(
        self, parameters: Parameters, coordinates: np.ndarray, truth: np.ndarray
    ) -> tuple[float, Parameters, list[float]]:
        """The loss, its gradient, and for each matrix the factor that puts the layers on an equal footing.

        A layer moves the output in proportion to its input's variance and to the gain of the layers above it.
        Without dividing by both, only the output layer would learn before training is stopped.
        """
        loss, error, inputs = self.loss(parameters, coordinates, truth)
        at_output = inner(error, error)
        gradient, factors = [error.sum(axis=0)], [0.5 / self.rate]
        for depth in reversed(range(len(inputs))):
            arrived = inner(error, error) * self.network.variances[depth]
            gradient.insert(0, inputs[depth].T @ error)
            factors.insert(0, at_output / arrived if arrived else 0.0)
            if depth:
                error = error @ parameters[depth].T * self.network.slopes(depth, inputs[depth])
        return loss, gradient, factors

    def descend(self, coordinates: np.ndarray, truth: np.ndarray) -> Iterator[Parameters]:
        """Nesterov's method, one full batch a step."""
        bias = np.log(truth.mean(axis=0) + 1e-6) if self.logistic else truth.mean(axis=0)
        output = np.zeros((len(self.network.means[-1]), len(bias)), bias.dtype)
        current = previous = [*self.network.matrices, output, bias]
        rate, last, run = self.rate, np.inf, 0
        while True:
            ahead = [now + run / (run + 3) * (now - was) for now, was in zip(current, previous, strict=True)]
            loss, gradient, factors = self.gradient(ahead, coordinates, truth)
            rate, run = (rate, run + 1) if loss <= last else (rate / 2, 0)
            last, previous = loss, current
            current = [p - rate * f * g for p, f, g in zip(ahead, factors, gradient, strict=True)]
            yield current
