"""How often does the headline claim a finding when the connectomes say nothing about any target?

python tests/benchmarks/report_headline.py [--cohorts N] [--seed N] [--subjects N] [--repeats N] [--targets N]
"""

import argparse
from dataclasses import replace

import numpy as np
from scipy.stats import binomtest

import brainbraid
from brainbraid.report import Callout
from brainbraid_plugins.report.analysis.rows import CHANCE, board
from brainbraid_plugins.report.sections.summary import summary

VIEWS = 6


def claims(seed, subjects, repeats, targets):
    """Whether the headline claims a finding, and whether a best row's uncorrected p-value would have."""
    cohort = brainbraid.simulate(subjects, 12, noise=[1.0] * VIEWS, effect=0, separation=0, seed=seed).cohort
    cohort = replace(cohort, views=cohort.connectomes, targets=dict(list(cohort.targets.items())[:targets]))
    # A view each, so that the methods are nearly independent: the hardest case for picking the best.
    methods = {view: {"views": [view]} for view in cohort.views}
    results = brainbraid.evaluate(
        cohort, methods, {"repeats": repeats, "controls": False, "seed": seed}, jobs=0
    )
    best = [board(results, target).iloc[0] for target in cohort.targets]
    return (
        any(isinstance(block, Callout) and block.tone == "finding" for block in summary(results)),
        any(row["p_chance"] <= 0.05 and row["mean"] > CHANCE[row["metric"]] for row in best),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"cohorts": 300, "seed": 1000, "subjects": 80, "repeats": 1, "targets": 2}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    seeds = range(given.seed, given.seed + given.cohorts)
    found = [claims(seed, given.subjects, given.repeats, given.targets) for seed in seeds]
    for name, count in zip(("headline", "uncorrected"), np.sum(found, axis=0), strict=True):
        low, high = binomtest(count, given.cohorts).proportion_ci()
        print(f"{name}: {count} of {given.cohorts}, {count / given.cohorts:.1%} ({low:.1%} to {high:.1%})")
