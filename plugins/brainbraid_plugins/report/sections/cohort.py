"""Who is in, who is out and why, and what the audit noticed."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from brainbraid import Results
from brainbraid.report import Block, File, Heading, Items, Table, Text

from ..analysis.rows import targets
from ..wording import counted, listed
from .layout import folded

MOST_REASONS = 10


def cohort(results: Results) -> Iterator[Block]:
    audit = results.cohort
    yield Text(description(results))
    yield Items([f"{name}: {_target(target)}" for name, target in audit["targets"].items()])
    yield Table(pd.DataFrame([_view(name, view) for name, view in audit["views"].items()]))
    if audit["sites"]:
        yield folded("Subjects per site", _sites(results), "subjects.csv")
    if audit["gaps"]:
        gaps = [(gap["view"], gap["subject"], listed(gap["regions"])) for gap in audit["gaps"]]
        table = pd.DataFrame(gaps, columns=["View", "Subject", "Regions"])
        yield folded(f"Regions with no signal, in {counted(len(gaps), 'connectome')}", table, "cohort.json")
    if audit["excluded"]:
        yield Heading("Left out")
        yield from _exclusions(pd.DataFrame(audit["excluded"]))
    if notes := [finding_text(finding) for finding in audit["findings"] if not finding["warning"]]:
        yield Heading("Notes from the audit")
        yield Items(notes)


def description(results: Results) -> str:
    audit = results.cohort
    text = counted(audit["subjects"], "simulated subject" if audit["simulated"] else "subject")
    text += f" with {counted(audit['rows'], 'session')}" * (audit["rows"] > audit["subjects"])
    text += f" in {counted(audit['groups'], 'group')}" * (audit["groups"] < audit["subjects"])
    text += f" from {counted(len(audit['sites']), 'site')}" * bool(audit["sites"])
    text += ", counting the outside test cohort" * bool(results.experiment["evaluation"]["test_cohort"])
    left_out = f"{len(audit['excluded']):,} more" if audit["excluded"] else "no one"
    return f"The cohort has {text}; {left_out} {'were' if len(audit['excluded']) > 1 else 'was'} left out."


def finding_text(finding: dict[str, Any]) -> str:
    return f"{finding['view']}: {finding['text']}" if finding["view"] else finding["text"]


def _target(target: dict[str, Any]) -> str:
    classes = [
        f"{count:,} with the label {label}" + " (the positive class)" * (label == target["positive"])
        for label, count in target["classes"].items()
    ]
    low, high = target["range"] or (0, 0)
    text = listed(classes, 20) or f"{counted(target['labelled'], 'value')} from {low:.4g} to {high:.4g}"
    return text + f"; {target['unlabelled']:,} unlabelled" * bool(target["unlabelled"]) + "."


def _view(name: str, view: dict[str, Any]) -> dict[str, Any]:
    size = counted(view["regions"], "region") if view["regions"] else counted(view["features"], "column")
    gaps = {"Subjects with gaps": view["subjects_with_gaps"], "Subjects without it": len(view["absent"])}
    return {"View": name, "Values": view["kind"], "Size": size} | gaps


def _sites(results: Results) -> pd.DataFrame:
    subjects, (name, target) = results.subjects, next(iter(targets(results).items()))
    by_site, labels = subjects.groupby("site"), subjects[f"target_{name}"]
    columns = {"Subjects": by_site["subject"].nunique()}
    for label in target["classes"]:
        columns[f"{name}: {label}"] = (
            subjects["subject"].where(labels == label).groupby(subjects["site"]).nunique()
        )
    if not target["classes"]:
        columns[f"Mean {name}"] = by_site[f"target_{name}"].mean()
    return pd.DataFrame(columns).rename_axis("Site").reset_index()


def _exclusions(excluded: pd.DataFrame) -> Iterator[Block]:
    reasons = excluded["reason"].value_counts()
    if len(reasons) > MOST_REASONS:
        others = pd.Series({"other reasons": reasons.iloc[MOST_REASONS - 1 :].sum()})
        reasons = pd.concat([reasons.iloc[: MOST_REASONS - 1], others])
    yield Table(pd.DataFrame({"Reason": reasons.index, "Count": reasons.to_numpy()}))
    yield folded("Everyone left out", excluded.rename(columns=str.capitalize), "cohort.json")
    yield File("excluded.csv", excluded)
