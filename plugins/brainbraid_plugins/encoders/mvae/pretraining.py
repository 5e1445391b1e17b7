"""Training one guided autoencoder layer."""

from collections.abc import Iterator

import numpy as np

from brainbraid import Journal, State

from .arrays import on_device, sigmoid, to_numpy
from .guidance import Guidance
from .lbfgs import Point, descend
from .objective import Objective, Penalties
from .span import Span

WINDOW = 5


class Pretraining:
    def __init__(
        self,
        inputs: np.ndarray,
        units: int,
        penalties: Penalties,
        guidance: Guidance,
        rng: np.random.Generator,
        device: str = "cpu",
    ) -> None:
        self.span = Span.of(inputs, rng)
        self.objective = Objective(inputs, self.span, units, penalties, guidance, device)
        self.start = on_device(self._principal_start(rng), device)

    def steps(self) -> Iterator[Point]:
        return descend(self.objective, self.start)

    def run(self, epochs: int, tolerance: float, journal: Journal, name: str) -> State:
        """Train until the objective levels off."""
        values: list[float] = []
        for epoch, point in enumerate(self.steps()):
            values.append(point.value)
            journal.curve(epoch, name, loss=point.value)
            if epoch >= WINDOW and values[-1 - WINDOW] - point.value < WINDOW * tolerance * abs(point.value):
                break
            if epoch == epochs:
                journal.note(f"MVAE's {name} had not converged at `epochs: {epochs}`.", warning=True)
                break
        return self.layer(point)

    def layer(self, point: Point) -> State:
        """The weights and biases of the paper's network, which acts on uncentred values."""
        span = self.span
        encoder, decoder = self.objective.split(to_numpy(point.parameters))
        weights = span.axes @ encoder[:-1]
        activity = sigmoid(span.coordinates @ encoder[:-1] + encoder[-1]).mean(axis=0)
        return {
            "weights": weights,
            "bias": encoder[-1] - span.mean @ weights,
            "decoder": decoder[:-1].copy(),
            "decoder_bias": decoder[-1] - activity @ decoder[:-1],
        }

    def _principal_start(self, rng: np.random.Generator) -> np.ndarray:
        """The optimum if both sigmoids were straight: shrunken principal components, shared among the units."""
        span, objective = self.span, self.objective
        units, rho, decay = objective.units, objective.penalties.sparsity, objective.penalties.weight_decay
        slope = rho * (1 - rho) * objective.output_slope
        variances = span.variances[:units]
        gains = np.sqrt(np.maximum(1 - decay / (slope * variances), 0.01) / slope)
        gains /= max(np.sqrt(gains**2 @ variances / units), 1)  # keeps the units out of saturation
        encoder = np.zeros((len(span.variances) + 1, units), span.mean.dtype)
        encoder[: len(gains)] = gains[:, None] * np.linalg.qr(rng.standard_normal((units, len(gains))))[0].T
        drive = span.coordinates @ encoder[:-1]
        encoder[-1] = np.log(rho / (1 - rho)) * np.sqrt(1 + np.pi / 8 * drive.var(axis=0))

        hidden = sigmoid(drive + encoder[-1])
        objective.variance = float(hidden.var(axis=0).sum())
        hidden = (hidden - hidden.mean(axis=0)) * objective.output_slope
        gram = hidden.T @ hidden
        gram += np.eye(units) * (len(hidden) * decay + 1e-5 * gram.trace())
        decoder = np.linalg.solve(gram, hidden.T @ span.coordinates) @ span.axes.T
        mean = span.mean.clip(1e-3, 1 - 1e-3)
        return np.concatenate([encoder.ravel(), decoder.ravel(), np.log(mean / (1 - mean))])
