"""The cohorts that the mining benchmarks share."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from brainbraid import Regions, Target, Training, ViewData, simulate

STUDIES = {
    "abide": ("participant_id", "DX_GROUP", 1, ["FIQ", "VIQ", "PIQ"]),
    "nki": ("Subject", "Gender", "male", ["WASI_FULL_4", "WASI_VERB", "WASI_PERF"]),
}


def training(values, labels, side):
    regions = Regions.numbered(round((1 + np.sqrt(1 + 8 * values.shape[1])) / 2))
    return Training(
        {"connectome": ViewData(values.astype(np.float32, copy=False), "weights", regions)},
        side_views={"side": ViewData(np.asarray(side, np.float32), "features")},
        target=Target(np.asarray(labels, float), ("other", "positive")),
    )


def real(name):
    """Such as `abide/aal`: everyone, with IQ scores as the side view and gaps as 0; and the fixed folds."""
    path = Path(os.environ["BRAINBRAID_DATA"]) / f"{name}.npz"
    key, label, positive, side = STUDIES[path.parent.name]
    stack = np.load(path)
    table = pd.read_csv(path.parent / "participants.tsv", sep="\t", na_values=[-9999], dtype={key: str})
    table = table.set_index(key).loc[stack["ids"]]
    return training(np.nan_to_num(stack["edges"]), table[label] == positive, table[side]), table[
        "fold"
    ].values


def simulated(subjects, regions, seed=0):
    """With `clinical` as the side view; and the simulation itself."""
    simulation = simulate(subjects, regions, noise=(1,), seed=seed)
    views, labels = simulation.cohort.views, simulation.cohort.targets["diagnosis"].values
    return training(views["view1"].values, labels, views["clinical"].values), simulation


def rows_of(train, rows):
    return Training(
        {name: view.take(rows) for name, view in train.views.items()},
        side_views={name: view.take(rows) for name, view in train.side_views.items()},
        target=train.target.take(rows),
    )
