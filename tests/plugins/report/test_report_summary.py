from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from brainbraid import ViewData
from brainbraid.cohort.audit import Audit, Finding
from brainbraid.report import Callout, Text
from brainbraid_plugins.report.sections.summary import summary

METHODS = {"linear": {}, "other": {"views": ["view1"]}}


@pytest.fixture(scope="module")
def one(run, cohort_of):
    return run(cohort_of("diagnosis"), METHODS, controls=False)


def staged(results, mean=0.8, p=0.001, gap=0.1, p_gap=0.001, linear_p=0.5):
    """The results with `other` on top, and with the given statistics for every target."""
    where = [{"target": name, "metric": t["metric"]} for name, t in results.provenance["targets"].items()]
    rows = [("other", mean, p), ("linear", mean - gap, linear_p)]
    board = [
        w | {"method": m, "mean": v, "low": v - 0.1, "high": v + 0.1, "p_chance_holm": q, "control": False}
        for w in where
        for m, v, q in rows
    ]
    gaps = [w | {"method": "other", "difference": gap, "low": 0, "high": 1, "p_holm": p_gap} for w in where]
    return replace(results, leaderboard=pd.DataFrame(board), comparisons=pd.DataFrame(gaps))


def callouts(results, tone=None):
    found = [block for block in summary(results) if isinstance(block, Callout)]
    return [f"{block.title} {block.text}" for block in found if tone in (None, block.tone)]


def test_a_clear_winner_is_named_with_both_claims(one):
    (claim,) = callouts(staged(one), "finding")
    assert claim.startswith("other predicts diagnosis better than chance in this simulated cohort.")
    assert "AUC 0.800" in claim and "also beats the baseline, linear (0.700)" in claim
    assert "not shown to beat the baseline" in callouts(staged(one, p_gap=0.06))[0]


@pytest.mark.parametrize("statistics", [{"p": 0.051}, {"p": np.nan}, {"mean": 0.3, "linear_p": 0.001}])
def test_no_claim_without_evidence_in_the_right_direction(one, statistics):
    (words,) = callouts(staged(one, **statistics))
    assert words.startswith("No method is shown to predict diagnosis") and "beats" not in words


def test_a_steady_runner_up_is_not_hidden_by_an_unsteady_winner(one):
    (claim,) = callouts(staged(one, p=0.2, linear_p=0.01), "finding")
    assert claim.startswith("linear predicted diagnosis better than chance")


def test_several_targets_raise_the_bar_and_say_so(one, run, cohort_of):
    two = run(cohort_of("diagnosis", "severity"), METHODS, controls=False)
    assert callouts(staged(one, p=0.03), "finding") and not callouts(staged(two, p=0.03), "finding")
    assert len(callouts(staged(two, p=0.02), "finding")) == 2
    assert any("among 2 methods and 2 targets" in b.text for b in summary(two) if isinstance(b, Text))


@pytest.mark.parametrize(("count", "p", "claimed"), [(99, 0.01, True), (99, 0.2, False), (9, 0.1, True)])
def test_a_permutation_test_that_could_have_agreed_must(one, count, p, claimed):
    test = pd.DataFrame([{"method": "other", "target": "diagnosis", "permutations": count, "p_corrected": p}])
    results = replace(staged(one), permutations=test)
    assert bool(callouts(results, "finding")) == claimed
    assert f"with permuted labels, corrected p = {p:.3f}" in callouts(results)[0]


def test_a_covariate_that_does_as_well_is_pointed_out(run, cohort_of):
    cohort = cohort_of("diagnosis", "severity", subjects=90, effect=0.15, separation=3)
    severity = cohort.targets.pop("severity")
    assert not callouts(run(cohort, folds=5), "warning")
    age = ViewData(severity.values[:, None].astype("f"), "features", columns=("age",))
    (warning,) = callouts(
        run(replace(cohort, confounds=replace(cohort.confounds, covariates=age))), "warning"
    )
    assert (
        warning.startswith("Site and covariates alone predict diagnosis") and "as well as linear" in warning
    )


def test_audit_warnings_and_doubts_about_fits_reach_the_top(run, cohort_of):
    audit = Audit(findings=[Finding("Two scans are copies.", "view1", True), Finding("Only a note.")])
    results = run(replace(cohort_of("diagnosis"), audit=audit), controls=False)
    notes = results.timings.assign(
        target="", warning=True, text=[f"Stopped after {n}." for n in (5, 70, 900)]
    )
    first, second = callouts(replace(results, notes=notes), "warning")
    assert "view1: Two scans are copies." in first
    assert second.startswith("linear: warning in 3 fits Stopped after 5.")


def test_a_target_that_the_baseline_or_every_method_skips(run, cohort_of):
    methods = {"linear": {"targets": ["stage"]}, "other": {"targets": ["severity"]}}
    results = run(cohort_of("diagnosis", "severity", "stage", effect=0.15), methods, folds=5, controls=False)
    skipped, severity, _ = callouts(results)
    assert "None lists it" in skipped and severity.startswith("other predicts severity")
    assert "baseline" not in severity
