"""What was found, in plain words, and every reason for doubt."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from brainbraid import Results
from brainbraid.report import Block, Callout, Details, Facts, Text

from ..analysis.rows import CHANCE, baseline, board, site_left_out, targets
from ..analysis.verdict import LEVEL, Verdict, verdict
from ..wording import counted, listed, number, p_equals, scored, span
from .cohort import finding_text
from .fitting import grouped_notes

MOST_OPEN = 4
CONFOUNDS = "control: site and covariates"


def summary(results: Results) -> Iterator[Block]:
    yield _facts(results)
    for target in targets(results):
        if found := verdict(results, target):
            yield _headline(results, target, found)
            yield from _controls(target, found)
        else:
            yield Callout(f"No method has a result for {target}.", _why_not(results, target), "warning")
    audit = [Callout("Audit", finding_text(f), "warning") for f in results.cohort["findings"] if f["warning"]]
    failed = [Callout(f"{name} failed", message, "warning") for name, message in results.failures.items()]
    doubts = [
        Callout(f"{listed(note.methods, 3)}: warning in {counted(note.fits, 'fit')}", note.text, "warning")
        for note in grouped_notes(results, warnings=True)
    ]
    for kind, callouts in (("audit warning", audit), ("failed method", failed), ("fit warning", doubts)):
        yield from callouts[:MOST_OPEN]
        if rest := callouts[MOST_OPEN:]:
            yield Details(counted(len(rest), f"more {kind}"), rest)
    yield Text(f"{_correction(results)} {_audit(results, len(audit))}".strip())


def _why_not(results: Results, target: str) -> str:
    if len(board(results, target)):
        return "Its score is undefined in every fold."
    meant = any(target in results.provenance["methods"][name]["targets"] for name in results.failures)
    return "Every method failed." if meant else "None lists it among its targets."


def _facts(results: Results) -> Facts:
    cohort, evaluation = results.cohort, results.experiment["evaluation"]
    folds, repeats = results.timings["fold"].nunique(), evaluation["repeats"]
    design = counted(folds or evaluation["folds"], "fold") + f" \u00d7 {repeats}" * (repeats > 1)
    facts = {
        "Simulated subjects" if cohort["simulated"] else "Subjects": f"{cohort['subjects']:,}",
        "Sites": f"{len(cohort['sites']):,}",
        "Connectome views": str(sum(view["regions"] is not None for view in cohort["views"].values())),
        "Methods": str(sum(not row["control"] for row in results.provenance["methods"].values())),
        "Scored on": "an outside cohort"
        if evaluation["test_cohort"]
        else "each site left out"
        if site_left_out(results)
        else design,
    }
    return Facts({label: value for label, value in facts.items() if value != "0"})


def _headline(results: Results, target: str, found: Verdict) -> Callout:
    best = found.best
    name, chance = best["method"], CHANCE[best["metric"]]
    interval = f" (95% interval {span(best['low'], best['high'])})" * bool(np.isfinite(best["low"]))
    evidence = f"corrected {p_equals(best['p'])}"
    if np.isfinite(best["p_permuted"]):
        evidence += f"; with permuted labels, corrected {p_equals(best['p_permuted'])}"
    score = f"{scored(best['metric'], best['mean'])}{interval}, against {chance:g} by chance ({evidence})."
    simulated = " in this simulated cohort" * results.cohort["simulated"]
    if best["beats_chance"]:
        title = f"{name} predicts {target} better than chance{simulated}."
        alone = len(board(results, target)) == 1
        text = (
            f"It scores {score}"
            if alone
            else f"It has the best score, {score} {_versus(results, target, best)}"
        )
        return Callout(title, text, "finding")
    text = f"The best score is that of {name}: {score}"
    if found.runners_up:
        title = f"{listed(found.runners_up, 3)} predicted {target} better than chance{simulated}."
        return Callout(title, f"{text} That is too unsteady to count, unlike these lower scores.", "finding")
    title = f"No method is shown to predict {target} better than chance{simulated}."
    return Callout(title, f"{text} That does not show that there is no effect.")


def _versus(results: Results, target: str, best: pd.Series) -> str:
    name = baseline(results)
    if best["method"] == name:
        return "It is itself the baseline: no other method improves on it."
    if np.isnan(best["gap"]):
        return f"The baseline, {name}, has no result to compare it with."
    theirs = f"{name} ({number(board(results, target).loc[name, 'mean'])})"
    evidence = (
        f"the difference is {number(best['gap'], signed=True)} (corrected {p_equals(best['p_baseline'])})"
    )
    if best["beats_baseline"]:
        return f"It also beats the baseline, {theirs}: {evidence}."
    return f"It is not shown to beat the baseline, {theirs}: {evidence}."


def _controls(target: str, found: Verdict) -> Iterator[Callout]:
    best = found.best
    for rival, rows in ((True, found.rivals), (False, found.informative)):
        for name, mean in rows["mean"].items():
            what, confounds = name.removeprefix("control: ").capitalize(), name == CONFOUNDS
            if not rival and not confounds:
                continue
            how = (
                f"{'about as' if mean < best['mean'] else 'at least as'} well as {best['method']}"
                if rival
                else "above chance"
            )
            meaning = (
                "A score may reflect who was scanned where, or the covariates, rather than the brain. "
                "See whether it survives the deconfound or combat transform, or leaving each site out."
                if confounds
                else "For prediction alone, those tables may be enough."
            )
            yield Callout(
                f"{what} alone predict {target} {how}.",
                f"With no connectome they reach {scored(best['metric'], mean)}. {meaning}",
                "warning" if confounds else "neutral",
            )


def _correction(results: Results) -> str:
    if not (methods := len({m for target in targets(results) for m in board(results, target).index})):
        return ""
    count = len(targets(results))
    choices = [counted(methods, "method")] * (methods > 1) + [counted(count, "target")] * (count > 1)
    if not choices:
        return f"Claims are made at the {LEVEL:.0%} level."
    return (
        f"Claims are made at the {LEVEL:.0%} level, corrected for choosing among {' and '.join(choices)}. "
        "Scores and intervals are not corrected, so the best score is likely to be a little optimistic."
    )


def _audit(results: Results, warnings: int) -> str:
    left_out = len(results.cohort["excluded"])
    flagged = "" if warnings else "The audit of the data flagged nothing."
    return flagged + f" Left out of the cohort: {left_out:,}, listed under Cohort." * bool(left_out)
