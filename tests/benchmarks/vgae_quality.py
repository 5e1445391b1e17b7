"""VGAE and its paper's baselines against 32 principal components and the full linear model.

python tests/benchmarks/vgae_quality.py nki|abide|simulated [METHOD ...] [--repeats N] [--jobs N]
"""

import argparse

import cohorts

import brainbraid

ENCODERS = {
    "linear": "edges",
    "vgae": "vgae",
    "untrained": {"use": "vgae", "epochs": 1, "learning_rate": 1e-12},
    "unwhitened": {"use": "vgae", "whitening": 0},
    "flatten": {"use": "vgae", "readout": "flatten"},
    **{name: {"use": "vgae", "fusion": name} for name in ("max", "concat", "attention")},
    **{name: {"use": "vgae", "scheduler": name} for name in ("joint", "round_robin", "lagging_first")},
    "paper": {
        "use": "vgae",
        "readout": "mean",
        "decoder": "inner_product",
        "fusion": "max",
        "self_weight": None,
        "epochs": 100,
        "learning_rate": 1e-4,
    },
    **{name: name for name in ("mvnmf", "mvsc", "dmgcn")},
}


def results(study, names, repeats, jobs):
    encoders = {"pca": {"use": "pca", "dim": 32}} | {name: ENCODERS[name] for name in names}
    transforms = {"transforms": {"dti": ["log1p"]}} if study == "nki" else {}
    methods = {name: {"encoder": encoder, **transforms} for name, encoder in encoders.items()}
    evaluation = {"folds": 5, "repeats": repeats, "baseline": "pca"}
    if study == "simulated":
        return brainbraid.evaluate(brainbraid.simulate(seed=11).cohort, methods, evaluation, jobs=jobs)
    cohort = cohorts.nki() if study == "nki" else cohorts.abide("aal", "cc200", "ho")
    return brainbraid.run({"cohort": cohort, "methods": methods, "evaluation": evaluation}, jobs=jobs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["nki", "abide", "simulated"])
    parser.add_argument("methods", nargs="*", default=["linear", "vgae"], help=", ".join(ENCODERS))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=0)
    given = parser.parse_args()
    found = results(given.study, given.methods, given.repeats, given.jobs)
    print(found, found.comparisons.round(3).to_string(index=False), sep="\n\n")
    print(found.timings.groupby("method")["seconds"].median().round(1).to_string())
    if len(found.diagnostics):
        measures = found.diagnostics.fillna({"view": ""}).groupby(["method", "measure", "view"])["value"]
        print(measures.agg(["min", "mean"]).round(3).to_string())
