import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import brainbraid
from brainbraid import Cohort, Progress, ViewData
from brainbraid.testing import contract_tests
from brainbraid_multimodal import Gower, GradientNorm

test_contracts = contract_tests("brainbraid-multimodal")


def mixed_table(rng, subjects):
    table = pd.DataFrame(
        {
            "age": rng.uniform(10, 80, subjects),
            "volume": rng.normal(1000, 100, subjects),
            "hand": rng.choice(["left", "right", "both"], subjects),
            "sex": rng.choice(["f", "m"], subjects),
        }
    )
    gaps = rng.random(table.shape) < 0.35
    gaps[:2] = False
    table.loc[:1, ["hand", "sex"]] = [["left", "f"], ["right", "m"]]
    return table.mask(gaps)


def plain_gower(one, other, reference):
    agreements = [
        float(one[name] == other[name])
        if name in ("hand", "sex")
        else max(1 - abs(one[name] - other[name]) / (reference[name].max() - reference[name].min()), 0)
        for name in reference
        if pd.notna(one[name]) and pd.notna(other[name])
    ]
    return np.mean(agreements) if agreements else np.nan


@given(st.integers(0, 1000))
def test_gower_matches_the_formula(seed):
    table = mixed_table(np.random.default_rng(seed), 9)
    view, reference = Cohort.from_arrays({"table": table}).views["table"], table[:6]
    records = table.to_dict("records")
    expected = np.array([[plain_gower(a, b, reference) for b in records[:6]] for a in records])
    expected[np.isnan(expected)] = np.nanmean(expected[:6][~np.eye(6, dtype=bool)])
    assert Gower().between(view, view.take(slice(6))) == pytest.approx(expected, abs=1e-4)


def test_gower_counts_an_unknown_category_as_disagreement():
    names = {"columns": ("hand=left", "hand=right"), "categories": ("hand", "hand")}
    reference, new = (ViewData(np.float32(v), "features", **names) for v in ([[1, 0], [0, 1]], [[0, 0]]))
    assert Gower().between(new, reference).tolist() == [[0, 0]]


def test_gradient_norm_serves_the_steepest_view_until_another_is_overdue():
    progress, served = Progress(3), []
    schedule = GradientNorm(patience=2).schedule(progress)
    for _ in range(9):
        served += next(schedule)
        progress.record(served[-1:], 0.0, [1.0, 5.0, 2.0][served[-1]])
    assert served == [0, 1, 2, 1, 1, 1, 1, 0, 1]


@pytest.mark.parametrize(
    ("encoder", "option", "ours", "built_in"),
    [
        ({"use": "mvae", "hidden": [8], "finetune": False}, "kernel", "gower", "rbf"),
        ({"use": "gmsv", "top_k": 10}, "kernel", "gower", "rbf"),
        ({"use": "vgae", "epochs": 4, "dim": 4, "hidden": [4]}, "scheduler", "gradient_norm", "round_robin"),
    ],
)
def test_they_steer_built_in_encoders(encoder, option, ours, built_in):
    cohort = brainbraid.simulate(40, 12, effect=0.12).cohort
    method = {
        "encoder": encoder,
        "side_views": ["clinical", "unrelated"] if option == "kernel" else [],
        "vary": {f"encoder.{option}": [ours, built_in]},
    }
    results = brainbraid.evaluate(
        cohort,
        {"m": method | {"targets": ["diagnosis"]}},
        {"folds": 2, "repeats": 1, "controls": False, "agreement": {"permutations": 0}},
        jobs=0,
    )
    assert not results.failures
    scores = results.predictions.pivot(index="subject", columns="method", values="score")
    assert not np.allclose(scores[f"m[{option}={ours}]"], scores[f"m[{option}={built_in}]"])
