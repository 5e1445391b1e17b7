"""Supervised fine-tuning, stopped by cross-validation among the labelled training subjects."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from brainbraid import MethodError, State, Training

from .arrays import on_device, to_numpy
from .network import Network
from .span import Span

FOLDS = 5
PATIENCE = 5


def finetune(
    span: Span, layers: Sequence[State], train: Training, epochs: int, rng: np.random.Generator
) -> tuple[list[State], np.ndarray]:
    """The fine-tuned layers, and each labelled subject's embedding by a copy that never saw its label.

    One copy of the network for each inner fold trains in step with the copy that is kept.
    """
    target, rows = train.labels, train.labels.labelled
    groups = np.arange(len(train)) if train.groups is None else train.groups
    folds = inner_folds(target.values[rows], groups[rows], rng)
    truth = target.columns()[rows]
    if target.classes:
        baseline = np.log(truth.mean(axis=0) + 1e-9)
    else:
        truth, baseline = (truth - truth.mean()) / (truth.std() or 1), np.zeros(1)
    network = Network(span, layers, baseline.astype(np.float32), bool(target.classes), train.device)
    inputs = on_device(span.coordinates[rows], train.device)
    truth = on_device(truth.astype(np.float32), train.device)

    held_out = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    kept = [np.flatnonzero(folds != fold) for fold in np.unique(folds)]
    runs = [network.descend(inputs[some], truth[some]) for some in [*kept, slice(None)]]
    lowest, best_epoch = np.inf, 0
    for epoch, (*copies, whole) in enumerate(islice(zip(*runs, strict=True), epochs), 1):
        passes = [network.forward(copy, inputs[some]) for copy, some in zip(copies, held_out, strict=True)]
        losses = [
            network.loss(scores, truth[some])[0] for (_, scores), some in zip(passes, held_out, strict=True)
        ]
        loss = sum(losses) / len(truth)
        train.journal.curve(epoch, "fine-tuning", loss=loss)
        if loss < lowest:
            lowest, best_epoch, best, tops = loss, epoch, whole, [seen[-1] for seen, _ in passes]
        if epoch >= best_epoch + PATIENCE:
            break
    train.journal.measure("finetuning_epochs", best_epoch)
    embedding = np.vstack([to_numpy(top + network.means[-1]) for top in tops])
    return network.layers(best), embedding[np.argsort(np.concatenate(held_out))]


def inner_folds(labels: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Deal whole groups out in the order of their labels, which stratifies classes and numbers alike."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise MethodError(
            "Fine-tuning MVAE needs labelled training subjects from at least two groups. Set `finetune: false`."
        )
    order = np.lexsort((rng.random(len(sizes)), np.bincount(group, labels) / sizes))
    return (np.argsort(order) % FOLDS)[group]
