"""The real cohorts, as the benchmarks read them from the folder that BRAINBRAID_DATA names."""

import os
from pathlib import Path


def abide(*atlases):
    stack = {"use": "stack", "triangle": "upper", "values": "correlation"}
    return {
        "root": str(Path(os.environ["BRAINBRAID_DATA"], "abide")),
        "table": "participants.tsv",
        "id": "participant_id",
        "missing": [-9999],
        "site": "SITE_ID",
        "targets": {"autism": {"column": "DX_GROUP", "positive": 1}},
        "views": {a: stack | {"path": f"{a}.npz", "regions": f"regions_{a}.tsv"} for a in atlases},
    }


def nki():
    stack = {"use": "stack", "triangle": "upper", "regions": "regions.tsv"}
    return {
        "root": str(Path(os.environ["BRAINBRAID_DATA"], "nki")),
        "table": "participants.tsv",
        "id": "Subject",
        "groups": "FAMILY_FAM_ID",
        "targets": {
            "sex": {"column": "Gender", "positive": "male"},
            "age": {"column": "Age", "task": "regression"},
        },
        "views": {
            "dti": stack | {"path": "dti.npz", "values": "counts"},
            "fmri": stack | {"path": "fmri.npz", "values": "correlation"},
        },
    }
