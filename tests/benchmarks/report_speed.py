"""The time and size of reports, each built by `brainbraid report` in a fresh process.

BRAINBRAID_DATA=... python tests/benchmarks/report_speed.py FOLDER [abide] [subjects] [regions]

Results are kept in FOLDER, so only the first call trains anything.
"""

import os
import resource
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import brainbraid

DIMENSIONS = (2, 4, 8, 16, 32)
# Separately named methods on every view get the most figures that a report draws.
SIX_METHODS = {"linear": {}} | {f"pca{dim}": {"encoder": {"use": "pca", "dim": dim}} for dim in DIMENSIONS}


def abide(out):
    data = Path(os.environ["BRAINBRAID_DATA"]).resolve() / "abide"
    views = {
        atlas: {
            "use": "stack",
            "triangle": "upper",
            "path": f"{data}/{atlas}.npz",
            "regions": f"{data}/regions_{atlas}.tsv",
        }
        for atlas in ("aal", "cc200", "ho")
    }
    cohort = {
        "table": f"{data}/participants.tsv",
        "id": "participant_id",
        "site": "SITE_ID",
        "targets": {"autism": {"column": "DX_GROUP", "positive": 1}},
        "views": views,
    }
    experiment = {"cohort": cohort, "methods": SIX_METHODS, "evaluation": {"fold_column": "fold"}}
    brainbraid.run(experiment, out, jobs=0, report=False)


def simulated(out, subjects, regions, methods):
    cohort = brainbraid.simulate(subjects, regions, sites=20).cohort
    cohort = replace(cohort, views=cohort.connectomes)
    brainbraid.evaluate(cohort, methods, {"repeats": 1}, out=out, jobs=0, report=False)


THIRTY_METHODS = {"linear": {"vary": {"head.penalty": [1.5**n for n in range(-15, 15)]}}}
CASES = {
    "abide": abide,
    "subjects": lambda out: simulated(out, 10_000, 12, THIRTY_METHODS),
    "regions": lambda out: simulated(out, 60, 400, SIX_METHODS),
}

if __name__ == "__main__":
    for case in sys.argv[2:] or CASES:
        folder = Path(sys.argv[1]) / case
        if not (folder / "provenance.json").exists():
            CASES[case](folder)
        start, before = perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([Path(sys.executable).with_name("brainbraid"), "report", folder], check=True)
        wall, cpu = perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        megabytes = (folder / "report.html").stat().st_size / 1e6
        print(f"{case}: {wall:.1f} s ({cpu:.1f} s of CPU), {megabytes:.1f} MB")
