from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from brainbraid import Encoder, Kernel, Needs, SimilarityFusion, State, Subjects, Training, use

from .arrays import sigmoid
from .guidance import Guidance
from .scaling import fit_scaling, scale, unscale


class Mvae(Encoder):
    """A sparse autoencoder whose hidden features follow the subjects' similarity in the side views."""

    name = "mvae"

    hidden: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = (100,)
    mu: NonNegativeFloat = 0.2
    kernel: Kernel = use("rbf")
    fusion: SimilarityFusion = use("product")
    guidance: Literal["centred", "raw"] = "centred"
    sparsity: Annotated[float, Field(gt=0, lt=1)] = 0.1
    sparsity_weight: NonNegativeFloat = 0.1
    weight_decay: NonNegativeFloat = 3e-6
    rescale: bool = True
    finetune: bool = False
    epochs: PositiveInt = 100
    tolerance: PositiveFloat = 1e-3

    def needs(self) -> Needs:
        return Needs(side_views="optional")

    def fit(self, train: Training) -> State:
        from .objective import Penalties
        from .pretraining import Pretraining

        rng = np.random.default_rng(train.seed)
        scaling = fit_scaling(train, self.rescale)
        guidance = Guidance()
        if self.mu and train.side_views:
            sides = list(train.side_views.values())
            guidance = Guidance.of(
                sides, self.kernel, self.fusion, self.mu, self.guidance == "centred", rng, train.device
            )
        penalties = Penalties(self.weight_decay, self.sparsity, self.sparsity_weight)
        inputs, layers = scale(scaling, train), []
        for depth, units in enumerate(self.hidden, 1):
            training = Pretraining(inputs, units, penalties, guidance, rng, train.device)
            values = []
            for epoch, point in enumerate(training.steps()):
                values.append(point.value)
                train.journal.curve(epoch, f"layer {depth}", loss=point.value)
                if epoch == self.epochs or (
                    epoch >= 5 and values[-6] - values[-1] < 5 * self.tolerance * abs(values[0])
                ):
                    break
            layers.append(training.layer(point))
            inputs = sigmoid(inputs @ layers[-1]["weights"] + layers[-1]["bias"])
        return {"scaling": scaling, "layers": layers}

    def embed(self, state: State, subjects: Subjects) -> np.ndarray:
        values = scale(state["scaling"], subjects)
        for layer in state["layers"]:
            values = sigmoid(values @ layer["weights"] + layer["bias"])
        return values

    def reconstruct(self, state: State, subjects: Subjects) -> dict[str, np.ndarray]:
        values = self.embed(state, subjects)
        for layer in reversed(state["layers"]):
            values = sigmoid(values @ layer["decoder"] + layer["decoder_bias"])
        ends = np.cumsum([view.values.shape[1] for view in subjects.views.values()])
        parts = np.split(unscale(state["scaling"], values), ends[:-1], axis=1)
        return dict(zip(subjects.views, parts, strict=True))
