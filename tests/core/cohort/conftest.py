import numpy as np
import pytest

from brainbraid import InputError
from brainbraid.cohort.load import load_cohort
from brainbraid.cohort.spec import CohortSpec

UPPER = np.triu_indices(10, 1)


class Lab:
    """A folder with a participants table and a 10-region correlation matrix for each subject."""

    def __init__(self, folder, subjects=12):
        self.folder = folder
        rng = np.random.default_rng(0)
        self.ids = [f"sub-{number:02d}" for number in range(1, subjects + 1)]
        self.matrices = {id: np.corrcoef(rng.standard_normal((10, 40))).round(5) for id in self.ids}
        self.columns = {"id": self.ids, "dx": ["patient", "control"] * (subjects // 2)}
        self.table()
        for id, matrix in self.matrices.items():
            self.save(id, matrix)

    def table(self, **columns):
        self.columns = {**self.columns, **columns}
        rows = [self.columns, *zip(*self.columns.values(), strict=True)]
        self.write("people.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def save(self, id, matrix, view="fmri", names=None):
        rows = [[repr(float(value)) for value in row] for row in matrix]
        if names is not None:
            rows = [["", *names], *([name, *row] for name, row in zip(names, rows, strict=True))]
        self.write(f"{view}/{id}.csv", "".join(",".join(row) + "\n" for row in rows))

    def view(self, folder="fmri", **options):
        return {"use": "matrices", "path": f"{folder}/{{id}}.csv", **options}

    def edges(self, ids=None):
        return np.array([self.matrices[id][UPPER] for id in ids or self.ids], np.float32)

    def spec(self, **block):
        targets = {"dx": {"column": "dx", "positive": "patient"}}
        usual = {"table": "people.csv", "id": "id", "targets": targets, "views": {"fmri": self.view()}}
        return CohortSpec.model_validate({"root": str(self.folder), **usual, **block})

    def load(self, **block):
        return load_cohort(self.spec(**block))

    def refuses(self, message, **block):
        with pytest.raises(InputError, match=message) as caught:
            self.load(**block)
        return caught.value

    def findings(self, warning=None, **block):
        found = self.load(**block).audit.findings
        return "\n".join(finding.text for finding in found if warning in (None, finding.warning))


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture
def large_lab(tmp_path):
    return Lab(tmp_path, subjects=60)
