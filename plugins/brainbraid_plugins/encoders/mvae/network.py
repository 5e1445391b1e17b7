"""The stacked encoder with an output layer on top, and backpropagation through it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from brainbraid import State

from .arrays import Array, inner, library, on_device, sigmoid, to_numpy
from .span import Span

RATE = 0.25
"""The step, as a share of the largest stable one. Smaller steps let early stopping choose more finely."""
TAU = 1.0

Matrices = list[Array]
"""The weights of every layer from the first to the output, then the output's bias."""


class Network:
    """Acts on span coordinates. Each layer's input is centred, so the hidden biases need no training."""

    def __init__(
        self, span: Span, layers: Sequence[State], baseline: np.ndarray, logistic: bool, device: str = "cpu"
    ) -> None:
        """`baseline` is the output bias that fits the labels best on its own."""
        self.span, self.logistic = span, logistic
        matrices = [span.axes.T @ layers[0]["weights"], *(layer["weights"] for layer in layers[1:])]
        means, biases, inputs = [span.mean], [], [span.coordinates]
        for layer, matrix in zip(layers, matrices, strict=True):
            biases.append(layer["bias"] + means[-1] @ layer["weights"])
            active = sigmoid(inputs[-1] @ matrix + biases[-1])
            means.append(active.mean(axis=0))
            inputs.append(active - means[-1])
        matrices += [np.zeros((len(means[-1]), len(baseline)), baseline.dtype), baseline]
        self.start, self.means, self.biases = (
            [on_device(values, device) for values in arrays] for arrays in (matrices, means, biases)
        )
        spectra = [span.variances, *(np.linalg.eigvalsh(x.T @ x / len(x)) for x in inputs[1:])]
        self.variances = [float(spectrum.sum()) + 1e-30 for spectrum in spectra]
        steepest = sum(float(s.max()) / v for s, v in zip(spectra, self.variances, strict=True))
        self.rate = RATE * (2 if logistic else 1) / steepest

    def forward(self, matrices: Matrices, coordinates: Array) -> tuple[list[Array], Array]:
        """Every layer's centred input, and the output scores."""
        inputs = [coordinates]
        for matrix, bias, mean in zip(matrices[:-2], self.biases, self.means[1:], strict=True):
            inputs.append(sigmoid(inputs[-1] @ matrix + bias) - mean)
        return inputs, inputs[-1] @ matrices[-2] + matrices[-1]

    def loss(self, scores: Array, truth: Array) -> tuple[float, Array]:
        """Cross-entropy or half the squared error, summed over subjects, and its gradient in the scores."""
        if not self.logistic:
            return inner(scores - truth, scores - truth) / 2, scores - truth
        xp = library(scores)
        logs = scores - xp.amax(scores, axis=1, keepdims=True)
        logs -= xp.log(xp.exp(logs).sum(axis=1, keepdims=True))
        return -inner(logs, truth), xp.exp(logs) - truth

    def backward(self, matrices: Matrices, coordinates: Array, truth: Array) -> tuple[float, Matrices, list]:
        """The mean loss, its gradient, and for each matrix the factor that puts all on an equal footing.

        A layer moves the output in proportion to its input's variance and to the gain of the layers above
        it. Without dividing by both, only the output layer would learn before training is stopped.
        """
        inputs, scores = self.forward(matrices, coordinates)
        loss, error = self.loss(scores, truth)
        error /= len(truth)
        at_output = inner(error, error)
        gradient, factors = [error.sum(axis=0)], [0.5 / self.rate]
        for depth in reversed(range(len(inputs))):
            arrived = inner(error, error) * self.variances[depth]
            gradient.insert(0, inputs[depth].T @ error)
            factors.insert(0, at_output / arrived * (TAU if depth == 0 else 1) if arrived else 0.0)
            if depth:
                active = inputs[depth] + self.means[depth]
                error = error @ matrices[depth].T * active * (1 - active)
        return loss / len(truth), gradient, factors

    def descend(self, coordinates: Array, truth: Array) -> Iterator[Matrices]:
        """Nesterov's method, one full batch a step. It fits strong directions first, as a ridge path does."""
        current = previous = self.start
        rate, last, run = self.rate, np.inf, 0
        while True:
            ahead = [now + run / (run + 3) * (now - was) for now, was in zip(current, previous, strict=True)]
            loss, gradient, factors = self.backward(ahead, coordinates, truth)
            rate, run = (rate, run + 1) if loss <= last else (rate / 2, 0)
            last, previous = loss, current
            current = [m - rate * f * g for m, f, g in zip(ahead, factors, gradient, strict=True)]
            yield current

    def layers(self, matrices: Matrices) -> list[State]:
        """The hidden layers as the paper writes them, on uncentred values."""
        weights = [to_numpy(matrix) for matrix in matrices[:-2]]
        weights[0] = self.span.axes @ weights[0]
        return [
            {"weights": matrix, "bias": to_numpy(bias) - to_numpy(mean) @ matrix}
            for matrix, bias, mean in zip(weights, self.biases, self.means[:-1], strict=True)
        ]
