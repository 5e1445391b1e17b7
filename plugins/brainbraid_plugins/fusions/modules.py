"""The latent fusions as torch modules. A subject with no view at all gets zeros."""

import torch
from torch import Tensor, nn


class MeanOfViews(nn.Module):
    def forward(self, latents: Tensor, present: Tensor) -> Tensor:
        return _mean(latents, present)


class MaxOfViews(nn.Module):
    def forward(self, latents: Tensor, present: Tensor) -> Tensor:
        largest = latents.where(present[..., None], -torch.inf).amax(0)
        return largest.where(present.any(0)[:, None], 0)


class ProjectedViews(nn.Module):
    def __init__(self, views: int, width: int) -> None:
        super().__init__()
        self.projection = nn.Parameter(torch.eye(width).repeat(views, 1, 1))

    def forward(self, latents: Tensor, present: Tensor) -> Tensor:
        filled = latents.where(present[..., None], _mean(latents, present))
        return (filled @ self.projection).mean(0)


class AttendedViews(nn.Module):
    def __init__(self, views: int, width: int, hidden: int) -> None:
        super().__init__()
        self.keys = nn.Linear(width, hidden)
        self.queries = nn.Parameter(torch.zeros(views, hidden, 1))
        self.preference = nn.Parameter(torch.zeros(views, 1, 1))

    def forward(self, latents: Tensor, present: Tensor) -> Tensor:
        latents = latents.where(present[..., None], 0)
        scores = self.keys(latents).tanh() @ self.queries + self.preference
        weights = scores.where(present[..., None], torch.finfo(scores.dtype).min).softmax(0)
        return (weights * latents).sum(0)


def _mean(latents: Tensor, present: Tensor) -> Tensor:
    return latents.where(present[..., None], 0).sum(0) / present.sum(0).clamp(min=1)[:, None]
