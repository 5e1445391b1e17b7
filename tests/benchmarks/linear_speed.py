"""Tangent plus a tuned linear model on ABIDE CC200's fixed folds, against nilearn and scikit-learn. One thread each.

The peer is the quickest usual form of the protocol: ConnectivityMeasure on precomputed matrices, then
RidgeClassifierCV. `--folds N` stops it after N folds, and compares on those.
"""

import argparse
from dataclasses import replace
from time import perf_counter

import cohorts
import numpy as np
from nilearn.connectome import ConnectivityMeasure
from sklearn.base import BaseEstimator
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import brainbraid


class Precomputed(BaseEstimator):
    """nilearn starts from time series; this hands it the shrunk correlation matrix instead."""

    def fit(self, matrix):
        self.covariance_ = 0.7 * matrix + 0.3 * np.eye(len(matrix))
        return self


def ours(folds, permutations):
    start = perf_counter()
    evaluation = {"fold_column": "fold", "controls": False, "permutations": permutations}
    methods = {"linear": {"transforms": ["tangent"]}}
    plan = brainbraid.check({"cohort": cohorts.abide("cc200"), "methods": methods, "evaluation": evaluation})
    plan = replace(plan, folds=plan.folds[:folds])
    results = brainbraid.run(plan, jobs=1)
    return perf_counter() - start, results.leaderboard["mean"].item(), plan


def peer(plan):
    view, labels = plan.cohort.views["cc200"], plan.cohort.targets["autism"].values
    start, scores = perf_counter(), []
    matrices = np.nan_to_num(view.matrices(diagonal=1.0)).astype(float)
    for fold in plan.folds:
        tangent = ConnectivityMeasure(Precomputed(), kind="tangent", vectorize=True, discard_diagonal=True)
        train = tangent.fit_transform(list(matrices[fold.train]))
        model = RidgeClassifierCV(alphas=np.logspace(-1, 6, 19)).fit(train, labels[fold.train])
        scores.append(
            roc_auc_score(
                labels[fold.test], model.decision_function(tangent.transform(list(matrices[fold.test])))
            )
        )
    return perf_counter() - start, np.mean(scores)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--folds", type=int, default=5)
    count = parser.parse_args().folds
    seconds, auc, plan = ours(count, 0)
    print(f"brainbraid: {seconds:.1f} s, AUC {auc:.3f}", flush=True)
    print(f"1,000 permutations: {ours(count, 1000)[0] - seconds:.1f} s more", flush=True)
    with threadpool_limits(1):
        peer_seconds, peer_auc = peer(plan)
    print(
        f"nilearn + scikit-learn: {peer_seconds:.1f} s, AUC {peer_auc:.3f}; ratio {peer_seconds / seconds:.1f}x"
    )
