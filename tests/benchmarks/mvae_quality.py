"""MVAE against the linear model on the same features and folds, over five repeats of five folds.

    OMP_NUM_THREADS=1 python tests/benchmarks/mvae_quality.py abide|abide-tangent|nki [ROW ...]

The standard error, over the repeats' differences, shows the effect of reshuffling and not of new subjects.
"""

import sys

from mvae_cohorts import with_side_views

from brainbraid import evaluate

STUDIES = {
    "abide": ("abide", {"views": ["aal"]}, ["iq", "volumes"]),
    "abide-tangent": ("abide", {"views": ["aal"], "transforms": ["tangent"]}, ["iq", "volumes"]),
    "nki": ("nki", {"views": ["dti", "fmri"], "transforms": {"dti": ["log1p"]}}, ["iq"]),
}
ROWS = {"mvae": {}, "ae": {"mu": 0}, "no-finetune": {"finetune": False}, "backprop": {"finetune": "backprop"}}

name, inputs, sides = STUDIES[sys.argv[1]]
methods = {"linear": inputs | {"encoder": "edges"}} | {
    row: inputs | {"side_views": sides, "encoder": {"use": "mvae", **ROWS[row]}}
    for row in sys.argv[2:] or ROWS
}
results = evaluate(with_side_views(name), methods, {"folds": 5, "repeats": 5, "seed": 0}, jobs=0)
scores = results.scores[results.scores.metric.isin(["auc", "r", "r2"])]
for (target, metric), some in scores.groupby(["target", "metric"]):
    table = some.pivot_table("value", "repeat", "method")
    for method in methods:
        gap = table[method] - table["linear"]
        print(f"{target} {metric} {method:12} {table[method].mean():.3f} {gap.mean():+.3f} ({gap.sem():.3f})")
