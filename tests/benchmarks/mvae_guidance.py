"""What guidance adds to AUC: default MVAE minus `mu: 0` on the same draws, as mean and standard error.

    OMP_NUM_THREADS=1 python tests/benchmarks/mvae_guidance.py simulated|abide [--no-finetune]

A draw is a new simulated cohort, or a new split of ABIDE's AAL correlations. ABIDE's draws of 250 and of 60
come from the 300 subjects who have an SRS score. Everyone not trained on is held out.
"""

import sys
from dataclasses import replace
from functools import cache

import numpy as np
from mvae_cohorts import with_side_views
from sklearn.metrics import roc_auc_score

from brainbraid import Subjects, Training, ViewData, installed, simulate

DESIGNS = [(250, 40, 20), (250, 250, 10), (60, 60, 20), (700, 700, 10)]
"""Training subjects, how many of them are labelled, and draws."""


def simulated(size, seed):
    cohort = simulate(size + 300, 40, noise=(1,), seed=seed).cohort
    return cohort.views["view1"], cohort.tables, cohort.targets["diagnosis"], np.arange(size + 300)


@cache
def whole_abide():
    cohort = with_side_views("abide")
    return cohort, replace(cohort.views["aal"], values=np.nan_to_num(cohort.views["aal"].values))


def abide(size, seed):
    (cohort, view), rng = whole_abide(), np.random.default_rng(seed)
    sides = cohort.tables | {"random": ViewData(rng.standard_normal((len(view), 4), np.float32), "features")}
    rows = rng.permutation(np.flatnonzero(sides["srs"].present | (size > 300)))
    return view, sides, cohort.targets["autism"], rows


def scores(source, size, labelled, seed, finetune):
    view, sides, target, rows = source(size, seed)
    train, test = rows[:size], rows[size:]
    known = replace(target, values=np.where(np.arange(size) < labelled, target.values[train], np.nan))
    ridge, found = installed().make("head", "ridge"), {}
    for name in ["mu: 0", *sides]:
        guides = {name: sides[name].take(train)} if name in sides else {}
        encoder = installed().make("encoder", "mvae", finetune=finetune, **({} if guides else {"mu": 0}))
        state, codes = encoder.fit_embed(
            Training({"view": view.take(train)}, side_views=guides, target=known, seed=seed)
        )
        embedding = encoder.embed(state, Subjects({"view": view.take(test)}))
        head = ridge.fit(codes[:labelled], known.take(known.labelled), np.arange(labelled), seed)
        found[name] = roc_auc_score(target.values[test], ridge.predict(head, embedding)[:, 1])
    return found


source, finetune = {"simulated": simulated, "abide": abide}[sys.argv[1]], "--no-finetune" not in sys.argv
for size, labelled, draws in DESIGNS:
    found = [scores(source, size, labelled, seed, finetune) for seed in range(1000, 1000 + draws)]
    plain = np.array([draw.pop("mu: 0") for draw in found])
    gains = {name: np.array([draw[name] for draw in found]) - plain for name in found[0]}
    cells = [
        f"{name} {gain.mean():+.3f} ({gain.std(ddof=1) / draws**0.5:.3f})" for name, gain in gains.items()
    ]
    print(
        f"{labelled} of {size} labelled, {draws} draws: mu 0 {plain.mean():.3f} |",
        " | ".join(cells),
        flush=True,
    )
