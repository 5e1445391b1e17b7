"""What the miners find: AUC by pattern size on real cohorts, and planted edges on simulated ones.

BRAINBRAID_DATA=... OMP_NUM_THREADS=1 python tests/benchmarks/mining_quality.py
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from mining_cohorts import real, rows_of, simulated
from sklearn.metrics import roc_auc_score

from brainbraid import installed

SEEDS = range(100, 120)


def auc(encoder, train, test):
    head, state = installed().make("head", "ridge"), encoder.fit(train)
    fitted = head.fit(encoder.embed(state, train), train.target, np.arange(len(train)), 0)
    return roc_auc_score(test.target.values, head.predict(fitted, encoder.embed(state, test))[:, 1])


def planted_share(encoder, train, planted):
    """Among the first ten different edges in the ranked patterns."""
    patterns = encoder.patterns(encoder.fit(train), train, np.zeros(len(train)))
    ranked = list(dict.fromkeys(edge for pattern in patterns for edge in pattern.edges))
    return np.isin(ranked[:10], planted).mean()


def by_size():
    for name in ("abide/aal", "abide/cc200", "nki/dti", "nki/fmri"):
        everyone, folds = real(name)
        splits = [(rows_of(everyone, folds != fold), rows_of(everyone, folds == fold)) for fold in range(5)]
        encoders = {f"gssc {n}": installed().make("encoder", "gssc", max_edges=n) for n in (1, 2, 3, 5)}
        encoders |= {other: installed().make("encoder", other) for other in ("gmsv", "edges")}
        means = {label: np.mean([auc(e, *split) for split in splits]) for label, e in encoders.items()}
        print(name, "AUC:", ", ".join(f"{label}: {mean:.3f}" for label, mean in means.items()))


def recovery(subjects, regions):
    gssc, gmsv = installed().make("encoder", "gssc"), installed().make("encoder", "gmsv")
    paper = installed().make("encoder", "gmsv", side_weight=1)
    shares = defaultdict(list)
    for seed in SEEDS:
        train, simulation = simulated(subjects, regions, seed)
        labels = np.where(np.arange(subjects) < 16, train.target.values, np.nan)
        few = replace(train, target=replace(train.target, values=labels))
        unrelated = replace(few, side_views={"side": simulation.cohort.views["unrelated"]})
        for label, encoder, given in [
            ("gssc", gssc, train),
            ("gmsv", gmsv, train),
            ("gmsv, 16 labels, no side view", gmsv, replace(few, side_views={})),
            ("gmsv, 16 labels, informative side view", gmsv, few),
            ("gmsv, 16 labels, informative side view of weight 1", paper, few),
            ("gmsv, 16 labels, unrelated side view", gmsv, unrelated),
        ]:
            shares[label].append(planted_share(encoder, given, simulation.planted))
    for label, values in shares.items():
        error = np.std(values, ddof=1) / np.sqrt(len(values))
        print(f"{subjects} x {regions}, planted share, {label}: {np.mean(values):.2f} +/- {error:.2f}")


if __name__ == "__main__":
    recovery(120, 30)
    recovery(200, 90)
    by_size()
