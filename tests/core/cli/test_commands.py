import json
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

from brainbraid import Results
from brainbraid.cli import main


def brainbraid(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("'--help'", {"numpy", "pydantic", "torch", "numba"}),
        ("'plugins', 'list'", {"torch", "numba", "sklearn"}),
    ],
)
def test_quick_commands_import_nothing_heavy(arguments, unwanted):
    code = (
        f"import sys, brainbraid.cli as c; c.main([{arguments}], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "brainbraid.cli" in loaded
    assert not unwanted & set(loaded.splitlines()[-1].split())


def test_the_demo_finds_the_planted_signal_and_says_that_it_is_simulated(tmp_path):
    finished = brainbraid("demo", "--out", tmp_path)
    assert finished.exit_code == 0, finished.output
    assert "(simulated data)" in finished.output
    assert (tmp_path / "results/report.html").exists()
    board = Results.load(tmp_path / "results").leaderboard.set_index("method")
    assert board.loc[["linear", "recommended", "mvae", "vgae", "gmsv"], "low"].min() > 0.55
    assert list(pd.read_csv(tmp_path / "results/scores.csv")) == [
        "method",
        "target",
        "repeat",
        "fold",
        "metric",
        "value",
    ]
    assert "patient (75, positive)" in brainbraid("check", tmp_path / "experiment.yaml").output

    (tmp_path / "experiment.yaml").write_text("# mine now")
    assert brainbraid("demo", "--out", tmp_path).exit_code == 2
    assert (tmp_path / "experiment.yaml").read_text() == "# mine now"


def test_plugins_are_listed_and_shown():
    listed = json.loads(brainbraid("plugins", "list", "--json").output)
    assert ("kernel", "rbf") in {(component["kind"], component["name"]) for component in listed["components"]}
    assert "bandwidth: median or dimension or number" in brainbraid("plugins", "show", "kernel/rbf").output
    assert "Did you mean 'rbf'" in brainbraid("plugins", "show", "kernel/rbff").output


@pytest.mark.parametrize("command", ["check", "report"])
def test_a_missing_file_exits_with_2(command, tmp_path):
    finished = brainbraid(command, tmp_path / "nothing")
    assert finished.exit_code == 2
    assert "nothing" in finished.output
