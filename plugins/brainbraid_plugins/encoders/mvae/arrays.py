"""One body of training code for two devices: it calls only what numpy and torch spell alike."""

from typing import Any

import numpy as np

Array = Any
"""A numpy array on the CPU, a torch tensor elsewhere."""


def on_device(values: np.ndarray, device: str) -> Array:
    if device == "cpu":
        return values
    import torch

    return torch.as_tensor(values, device=device)


def to_numpy(values: Array) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.cpu().numpy()


def library(values: Array) -> Any:
    if isinstance(values, np.ndarray):
        return np
    import torch

    return torch


def sigmoid(values: Array) -> Array:
    return 0.5 + 0.5 * library(values).tanh(0.5 * values)


def inner(first: Array, second: Array) -> float:
    return float(first.reshape(-1) @ second.reshape(-1))
