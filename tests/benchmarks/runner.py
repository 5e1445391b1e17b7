"""The runner through the real command.

python tests/benchmarks/runner.py jobs    speed-up of --jobs 2, and the share of time outside the fits
python tests/benchmarks/runner.py kill    SIGKILL at 20 random moments, resuming each time
"""

import json
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pandas as pd

COMMAND = Path(sys.executable).with_name("brainbraid")


def write_experiment(folder, subjects, regions, repeats):
    cohort = {
        "targets": {"diagnosis": {"column": "diagnosis", "positive": "patient"}},
        "views": {"brain": {"use": "simulated", "subjects": subjects, "regions": regions}},
    }
    # Each row has a transform of its own, so no work is shared and the timings add up to the time spent fitting.
    methods = {
        "linear": {"transforms": ["tangent"], "vary": {"transforms.tangent.shrinkage": [0.1, 0.2, 0.3, 0.4]}}
    }
    evaluation = {"repeats": repeats, "controls": False}
    (folder / "study.yaml").write_text(
        json.dumps({"cohort": cohort, "methods": methods, "evaluation": evaluation})
    )


def run(folder, out, jobs, kill_after=None):
    """Seconds taken, or None if it was killed first."""
    start = perf_counter()
    command = [COMMAND, "run", "study.yaml", "--out", out, "--jobs", str(jobs), "--no-report"]
    try:
        subprocess.run(
            command,
            cwd=folder,
            timeout=kill_after,
            check=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
    except subprocess.TimeoutExpired:
        return None
    return perf_counter() - start


def same_predictions(folder, one, other):
    return (folder / one / "predictions.csv").read_bytes() == (
        folder / other / "predictions.csv"
    ).read_bytes()


def jobs(folder):
    write_experiment(folder, 600, 100, 8)
    one, two = run(folder, "one", 1), run(folder, "two", 2)
    timings = pd.read_csv(folder / "one/timings.csv")["seconds"]
    print(f"{len(timings)} tasks: {one:.1f} s with one job, {two:.1f} s with two: {one / two:.2f}x")
    print(f"outside the fits, start-up and reading included: {1 - timings.sum() / one:.1%}")
    print(
        f"same predictions: {same_predictions(folder, 'one', 'two')}; finished run again: {run(folder, 'two', 2):.1f} s"
    )


def kill(folder):
    write_experiment(folder, 200, 60, 30)
    run(folder, "whole", 2)
    moments, stored = random.Random(0), []
    for _ in range(20):
        if run(folder, "broken", 2, kill_after=moments.uniform(0.3, 3.0)) is None:
            stored.append(len(list(folder.glob("broken/tasks/[!.]*"))))
    run(folder, "broken", 2)
    print(f"killed {len(stored)} times, with these numbers of tasks stored: {stored}")
    print(f"same predictions as an unbroken run: {same_predictions(folder, 'whole', 'broken')}")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        {"jobs": jobs, "kill": kill}[sys.argv[1]](Path(name))
