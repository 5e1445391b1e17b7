"""Reference scores on the fixed folds of the real cohorts."""

import pytest

from brainbraid import run


def test_the_linear_model_reproduces_the_reference_scores_on_abide(real_data):
    cohort = {
        "root": str(real_data / "abide"),
        "table": "participants.tsv",
        "id": "participant_id",
        "missing": [-9999],
        "targets": {"autism": {"column": "DX_GROUP", "positive": 1}},
        "views": {"aal": {"use": "stack", "path": "aal.npz", "triangle": "upper", "values": "correlation"}},
    }
    methods = {"correlations": {}, "tangent": {"transforms": ["tangent"]}}
    results = run({"cohort": cohort, "methods": methods, "evaluation": {"fold_column": "fold"}}, jobs=0)
    scores = results.leaderboard.set_index("method")["mean"]
    assert scores["correlations"] == pytest.approx(0.715, abs=0.008)
    assert scores["tangent"] == pytest.approx(0.730, abs=0.008)
