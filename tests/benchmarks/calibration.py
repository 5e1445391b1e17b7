"""How often each test rejects at the 5% level when the labels are random, and the AUC of tuned methods.

python tests/benchmarks/calibration.py [COHORTS_PER_DESIGN]
"""

import sys
from dataclasses import replace

import pandas as pd
from joblib import Parallel, delayed

import brainbraid

DESIGNS = {
    "balanced": {"subjects": 60},
    "56:21": {"subjects": 77, "positive_share": 56 / 77},
    "families": {"subjects": 60, "family_size": 3},
}
PLAIN = {"first": {"views": ["view1"]}, "second": {"views": ["view2"]}}
TUNED = {"tuned": {"encoder": "pca", "tune": {"encoder.dim": [2, 16]}}}


def trial(design, seed):
    cohort = brainbraid.simulate(regions=10, separation=0, seed=seed, **DESIGNS[design]).cohort
    cohort = replace(cohort, targets={"diagnosis": cohort.targets["diagnosis"]})
    shared = {"seed": seed, "controls": False}
    plain = brainbraid.evaluate(
        cohort, PLAIN, shared | {"permutations": 39, "agreement": {"permutations": 99}}, jobs=0
    )
    tuned = brainbraid.evaluate(
        cohort, TUNED, shared | {"repeats": 1, "agreement": {"permutations": 0}}, jobs=0
    )
    board = plain.leaderboard
    return {
        "design": design,
        "against baseline": plain.comparisons["p_holm"].min() <= 0.05,
        "against chance": board["p_chance_holm"].min() <= 0.05,
        "above chance": ((board["p_chance_holm"] <= 0.05) & (board["mean"] > 0.5)).any(),
        "permutation": plain.permutations["p_corrected"].min() <= 0.05,
        "side views": plain.side_views["p_corrected"].min() <= 0.05,
        "tuned AUC": tuned.leaderboard["mean"].item(),
    }


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    trials = Parallel(n_jobs=-1)(delayed(trial)(design, seed) for design in DESIGNS for seed in range(count))
    print(pd.DataFrame(trials).groupby("design", sort=False).mean().round(3).to_string())
