"""The contributed components on ABIDE's fixed folds.

python tests/benchmarks/contrib_abide.py OUT [JOBS]
"""

import sys

from cohorts import abide

import brainbraid

if __name__ == "__main__":
    cohort = abide("aal")
    cohort["views"]["clinical"] = {
        "use": "table",
        "columns": ["FIQ", "VIQ", "PIQ", "AGE_AT_SCAN", "SEX"],
        "categorical": ["SEX"],
    }
    guided = {"side_views": ["clinical"]}
    methods = {
        "linear": {},
        "brainnetcnn": {"encoder": "brainnetcnn"},
        "graph_measures": {"encoder": "graph_measures"},
        "mvae": guided | {"encoder": "mvae"},
        "gmsv": guided | {"encoder": "gmsv"},
        "mvae_gower": guided | {"encoder": {"use": "mvae", "kernel": "gower"}},
        "gmsv_gower": guided | {"encoder": {"use": "gmsv", "kernel": "gower"}},
    }
    experiment = {
        "cohort": cohort,
        "methods": methods,
        "evaluation": {"fold_column": "fold", "controls": False},
    }
    results = brainbraid.run(experiment, sys.argv[1], jobs=int(sys.argv[2]) if sys.argv[2:] else 0)
    seconds = results.timings.groupby("method")["seconds"].mean()
    print(results.leaderboard.set_index("method")[["mean", "low", "high"]].join(seconds).round(3))
    print("failed:", results.failures or "none")
