"""Every encoder, transform and reader at nine cohort sizes, through the CLI and the Python API.

    python tests/benchmarks/scale.py FOLDER [--cap SECONDS] [--only encoder/pca reader ...]
    python tests/benchmarks/scale.py FOLDER --fold linear mvae vgae

A cell is one fresh single-threaded process, measured in CPU seconds and peak memory. An encoder or transform is
fitted on all subjects (`fit`); a reader loads and audits them (`check`). CLI cells count everything; API cells
start after imports and, for a fit, with the cohort in memory. A cell past the cap is recorded as such, and so are
the larger ones. FOLDER keeps the data (8 GB) and the cells; rows already there are not run again unless
named by --only. --fold runs one fold of 10,000 subjects at 200 regions, with no cap.
"""

import argparse
import json
import os
import resource
import signal
import subprocess
import sys
import time
from itertools import product
from pathlib import Path

SIZES = list(product((100, 1000, 10_000), (90, 200, 400)))
READERS = ["stack", "text", "npy", "matlab", "matlab73", "cifti", "graphml", "edgelist", "timeseries"]
COMMAND = str(Path(sys.executable).with_name("brainbraid"))
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}


def experiment(kind, name):
    view = {"use": "stack", "path": "stack.npz", "triangle": "upper"}
    if kind == "reader" and name != "stack":
        view = {"use": "timeseries" if name == "timeseries" else "matrices", "path": f"{name}/{{id}}.*"}
    if name == "log1p":
        view["values"] = "weights"
    cohort = {"table": "people.csv", "id": "id", "site": "site", "covariates": ["age"]}
    cohort |= {"targets": {"diagnosis": {"column": "diagnosis"}}}
    cohort |= {
        "views": {"brain": view, "clinic": {"use": "table", "columns": ["score1", "score2", "score3"]}}
    }
    method = {
        "encoder": {"encoder": name, "side_views": ["clinic"] if name in ("mvae", "gmsv") else []},
        "transform": {"transforms": [name], "encoder": "first_edges"},
        "reader": {},
        "fold": {"preset": "linear"}
        if name == "linear"
        else {"encoder": name, "side_views": ["clinic"] * (name == "mvae")},
    }[kind]
    return {"cohort": cohort, "methods": {"it": method}, "evaluation": {"repeats": 1, "controls": False}}


NEXT_TO_NOTHING = '''
from brainbraid import Encoder

class FirstEdges(Encoder):
    """Costs next to nothing, so that a transform is timed alone."""
    name = "first_edges"
    def fit(self, train): return {}
    def embed(self, state, subjects): return subjects.features()[:, :4]
'''


def in_python(kind, file):
    """Runs in the child, and prints the CPU seconds of the part that is timed."""
    from dataclasses import replace

    import brainbraid

    brainbraid.installed().load_file(Path(file).with_name("plugin.py"))
    read, fit, run = brainbraid.read_cohort, brainbraid.fit, brainbraid.run
    start = time.process_time()
    if kind == "fold":
        plan = brainbraid.check(file)
        print(run(replace(plan, folds=plan.folds[:1]), jobs=0), file=sys.stderr)
    else:
        cohort = read(file)
    if kind in ("encoder", "transform"):
        start = time.process_time()
        fit(cohort, json.loads(Path(file).read_text())["methods"]["it"])
    print(time.process_time() - start)


def measure(folder, kind, name, through, cap):
    file = folder / f"{kind}-{name}.yaml"
    file.write_text(json.dumps(experiment(kind, name)))
    (folder / "plugin.py").write_text(NEXT_TO_NOTHING)
    command = [sys.executable, __file__, "--child", kind, file]
    model = folder / f"model-{os.getpid()}"
    if through == "cli":
        action = ["check", file] if kind == "reader" else ["fit", file, "--method", "it", "--out", model]
        command = [COMMAND, *action, "--plugin", folder / "plugin.py"]

    def limit():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (cap, cap + 1))

    with (folder / f"output-{os.getpid()}").open("w+") as output:
        child = subprocess.Popen(command, env=ONE_THREAD, stdout=output, stderr=output, preexec_fn=limit)
        _, status, usage = os.wait4(child.pid, 0)
        output.seek(0)
        lines = output.read().splitlines()
    subprocess.run(["rm", "-rf", model], check=True)
    if os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGXCPU:
        return {"over": cap}
    if status:
        return {"refused" if lines and "at most" in lines[-1] else "failed": lines[-1:]}
    seconds = usage.ru_utime + usage.ru_stime if through == "cli" else float(lines[-1])
    return {
        "seconds": round(seconds, 2),
        "gigabytes": round(usage.ru_maxrss / 2**20, 2),
        "said": lines[-2:-1],
    }


def prepare(root, subjects, regions, reader=None):
    """In a child process, or this one's peak memory would be counted as each cell's."""
    folder = root / f"{subjects}x{regions}"
    folder.mkdir(parents=True, exist_ok=True)
    calls = [] if (folder / "people.csv").exists() else [f"write_cohort(folder, {subjects}, {regions})"]
    calls += [f"write_files(folder, {reader!r})"] if reader in READERS[1:] else []
    if calls:
        code = f"import sys, pathlib; from scale_files import *; folder = pathlib.Path(sys.argv[1]); {'; '.join(calls)}"
        subprocess.run(
            [sys.executable, "-c", code, folder], cwd=Path(__file__).parent, env=ONE_THREAD, check=True
        )
    return folder


def rows():
    listed = json.loads(subprocess.check_output([COMMAND, "plugins", "list", "--json"]))["components"]
    built_in = [c for c in listed if c["kind"] in ("encoder", "transform") and c["package"] == "brainbraid"]
    return [f"{c['kind']}/{c['name']}" for c in built_in] + [f"reader/{name}" for name in READERS]


def run_row(root, row, cap):
    kind, name = row.split("/")
    cells, stopped = {}, []
    for subjects, regions in SIZES:
        smaller = next((cell for s, r, cell in stopped if s <= subjects and r <= regions), None)
        folder = None if smaller else prepare(root, subjects, regions, name if kind == "reader" else None)
        cli = smaller or measure(folder, kind, name, "cli", cap)
        api = measure(folder, kind, name, "api", cap) if "seconds" in cli else cli
        stopped += [] if "seconds" in cli else [(subjects, regions, cli)]
        cells[f"{subjects}x{regions}"] = {"cli": cli, "api": api}
    return cells


def as_text(cell):
    cli, api = cell["cli"], cell["api"]
    if "seconds" not in cli:
        return f"> {cli['over']}" if "over" in cli else next(iter(cli))
    inner = f"{api['seconds']:.1f}" if "seconds" in api else "-"
    return f"{inner} / {cli['seconds']:.1f} / {cli['gigabytes']:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cap", type=int, default=15)
    parser.add_argument("--only", nargs="+", default=[])
    parser.add_argument("--fold", nargs="+", default=[])
    args = parser.parse_args()
    root = args.folder.resolve()
    for name in args.fold:
        print(name, measure(prepare(root, 10_000, 200), "fold", name, "api", 3600), flush=True)
    if args.fold:
        return
    (root / "cells").mkdir(parents=True, exist_ok=True)
    print("| API s / CLI s / GB | " + " | ".join(f"{s:,} x {r}" for s, r in SIZES) + " |\n|" + "---|" * 10)
    for row in rows():
        file = root / "cells" / f"{row.replace('/', '-')}.json"
        if row in args.only or row.split("/")[0] in args.only or not (args.only or file.exists()):
            file.write_text(json.dumps(run_row(root, row, args.cap)))
        if file.exists():
            print(
                f"| {row} | " + " | ".join(map(as_text, json.loads(file.read_text()).values())) + " |",
                flush=True,
            )


if __name__ == "__main__":
    in_python(*sys.argv[2:]) if sys.argv[1:2] == ["--child"] else main()
