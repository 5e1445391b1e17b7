import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML

from brainbraid import simulate
from brainbraid.cli import main


class Study:
    """A simulated cohort as files: 48 subjects in `train/`, and 12 with nothing but connectomes in `new/`."""

    def __init__(self, root):
        self.root, self.cohort = root, simulate(60, 12, effect=0.12).cohort
        views, targets = self.cohort.views, self.cohort.targets
        self.table = pd.DataFrame(
            {
                "id": self.cohort.ids,
                "diagnosis": np.array(targets["diagnosis"].classes)[targets["diagnosis"].values.astype(int)],
                "severity": targets["severity"].values,
                "site": self.cohort.confounds.site,
                "age": self.cohort.confounds.covariates.values[:, 0],
                "hand": ["left", "right", "right"] * 20,
                "family": np.arange(60) // 2,
                **dict(zip(views["clinical"].columns, views["clinical"].values.T, strict=True)),
            }
        )
        self.regions = pd.DataFrame(views["view1"].regions.coordinates, columns=list("xyz"))
        self.regions.insert(0, "name", views["view1"].regions.names)
        stack = {"use": "stack", "regions": "regions.csv", "values": "correlation"}
        self.block = {
            "table": "participants.csv",
            "id": "id",
            "site": "site",
            "groups": "family",
            "covariates": ["age", "hand"],
            "include": {"diagnosis": ["control", "patient"]},
            "targets": {"diagnosis": {"column": "diagnosis", "positive": "patient"}},
            "views": {
                "rest": stack | {"path": "rest.npz"},
                "task": stack | {"path": "task.npz"},
                "clinical": {"use": "table", "columns": list(views["clinical"].columns)},
            },
        }
        self.train = self.write("train", slice(48), self.table.columns)
        self.new = self.write("new", slice(48, None), ["id"])

    def write(self, name, rows, columns, order=slice(None), **block):
        """The training cohort's YAML beside files of these subjects, columns and order of regions."""
        (folder := self.root / name).mkdir(exist_ok=True)
        self.table[list(columns)][rows].to_csv(folder / "participants.csv", index=False)
        self.regions.iloc[order].to_csv(folder / "regions.csv", index=False)
        for file, view in (("rest", "view1"), ("task", "view2")):
            matrices = self.cohort.views[view].matrices(1.0)[rows][:, order][:, :, order]
            np.savez(folder / f"{file}.npz", ids=self.cohort.ids[rows], matrices=matrices)
        YAML().dump({"cohort": self.block | block}, folder / "cohort.yaml")
        return folder / "cohort.yaml"

    def experiment(self, **methods):
        YAML().dump(
            {"cohort": self.block, "methods": methods}, file := self.train.with_name("experiment.yaml")
        )
        return file


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


@pytest.fixture
def cli():
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
