"""How disentangled the embedding is, and how fair to the views."""

import numpy as np
import torch
from torch import Tensor, nn

from brainbraid import Training
from brainbraid.training import seeded

from .objective import Objective

ACTIVE_VARIANCE = 0.01
CHUNK = 64


@torch.no_grad()
def record_measures(objective: Objective, train: Training) -> None:
    """Measure the trained model on the training subjects, without sampling noise."""
    journal, dim = train.journal, objective.options.dim
    means, relative = _means_and_relative_losses(objective)
    fused = objective.fusion(means, objective.present).cpu().double().numpy()
    active = fused[:, fused.var(axis=0) > ACTIVE_VARIANCE]
    journal.measure("active_latents", active.shape[1])
    journal.measure("total_correlation", total_correlation(active))
    journal.measure("relative_loss_spread", relative.std())
    shares = view_shares(objective.fusion, means, objective.present)
    for name, share, loss in zip(train.views, shares, relative, strict=True):
        journal.measure("embedding_share", share, name)
        journal.measure("relative_loss", loss, name)
    if not active.size:
        journal.note(
            f"None of VGAE's {dim} latents varies between subjects, so the embedding says little about them. "
            "Lower `beta`, or use the default `readout` and `decoder`.",
            warning=True,
        )


def total_correlation(latents: np.ndarray) -> float:
    """In nats, for a Gaussian with the latents' correlations; NaN with too few subjects or no latents."""
    if not 0 < latents.shape[1] < len(latents):
        return np.nan
    return float(-np.linalg.slogdet(np.atleast_2d(np.corrcoef(latents.T)))[1] / 2)


def view_shares(fusion: nn.Module, means: Tensor, present: Tensor) -> np.ndarray:
    """How much the embedding varies as each view is replaced by its average, as shares that sum to 1."""
    fused, changes = fusion(means, present), []
    for view, having in enumerate(present):
        muted = means.clone()
        muted[view] = means[view, having].mean(0)
        changes.append(float((fused - fusion(muted, present)).var(0).sum()))
    return np.array(changes) / (sum(changes) or np.nan)


def _means_and_relative_losses(objective: Objective) -> tuple[Tensor, np.ndarray]:
    dim, views, present = objective.options.dim, objective.views, objective.present
    means, errors = [], torch.zeros(len(views), device=present.device)
    with seeded(0):  # a batch draws noise, which is not used here
        for rows in torch.arange(present.shape[1], device=present.device).split(CHUNK):
            batch = objective.batch(rows)
            means.append(torch.stack([objective.encode(view, batch)[:, :dim] for view in range(len(views))]))
            fused = objective.fusion(means[-1], batch.present)
            for view, branch in enumerate(views):
                errors[view] += batch.views[view].squared_error(branch.decoder(fused))
    return torch.cat(means, dim=1), (errors / objective.baselines.sum(1)).cpu().numpy()
