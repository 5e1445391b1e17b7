"""Start at the optimum of the model's linear part, which is known in closed form."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .decoders import NOISE_VARIANCE
from .network import Network

EXACT_UP_TO = 1500
POWER_STEPS = 8
SMALLEST_VARIANCE = 0.05


@torch.no_grad()
def start_at_principal_components(network: Network, coded: Sequence[Tensor], dim: int, beta: float) -> None:
    """With a linear encoder and the mean as fusion, the summed loss is that of probabilistic PCA.

    A component that explains variance `e` per view then has posterior variance beta * noise / e, and its
    mean has the rest of the prior's variance of 1.
    """
    values, scores = _leading_components(list(zip(network.balance, coded, strict=True)), dim)
    count, views, found = len(scores), len(coded), len(values)
    posterior = (beta * NOISE_VARIANCE * count * views / values).clamp(1e-4, 1 - SMALLEST_VARIANCE)
    coefficients = scores * ((1 - posterior) * count).sqrt() * views / values
    for branch, weight, entries in zip(network.views, network.balance, coded, strict=True):
        encoder = branch.encoder
        assert encoder.shortcut is not None and encoder.readout is not None
        encoder.shortcut[:found] = weight * coefficients.T @ entries / encoder.shortcut_gain
        for unused in (encoder.readout, encoder.mean.bias, *encoder.log_variance.parameters()):
            unused.zero_()
        encoder.log_variance.bias[:found] = posterior.log()


def _leading_components(blocks: Sequence[tuple[float, Tensor]], dim: int) -> tuple[Tensor, Tensor]:
    """Up to `dim` eigenvalues and eigenvectors of the centred, weighted sum of the blocks' Gram matrices."""
    count, device = len(blocks[0][1]), blocks[0][1].device
    basis = None
    if count <= EXACT_UP_TO:
        gram = torch.stack([weight * (block @ block.T) for weight, block in blocks]).sum(0).double()
        gram = gram - gram.mean(0) - gram.mean(1, keepdim=True) + gram.mean()
    else:
        image = torch.randn(count, 2 * dim + 16).to(device)
        for _ in range(POWER_STEPS):
            span = torch.linalg.qr(image - image.mean(0)).Q
            image = torch.stack([block @ (weight * span.T @ block).T for weight, block in blocks]).sum(0)
        basis, gram = span, (span.T @ image).double()
    values, vectors = (part.flip(-1)[..., :dim].float() for part in torch.linalg.eigh(gram))
    keep = values > 1e-5 * values[0]
    scores = vectors[:, keep] if basis is None else basis @ vectors[:, keep]
    # Eigenvectors come with arbitrary signs, which `max` fusion would turn into different results.
    return values[keep], scores * scores.pow(3).sum(0).sign().add(0.5).sign()
