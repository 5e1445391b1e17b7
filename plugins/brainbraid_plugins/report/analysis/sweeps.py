"""Rows that differ in a few options only."""

import json
from collections import defaultdict
from typing import Any

import pandas as pd

from brainbraid import Results

from .rows import board


def sweeps(results: Results, target: str) -> dict[str, pd.DataFrame]:
    """For each method with `vary`, its leaderboard rows in the order written, with their `varied` options."""
    rows, families = board(results, target), defaultdict(list)
    about = results.provenance["methods"]
    for method in about:
        if about[method]["varied"] and method in rows.index:
            families[about[method]["family"]].append(method)
    return {
        family: rows.loc[methods].assign(varied=[about[method]["varied"] for method in methods])
        for family, methods in families.items()
        if len(methods) > 1
    }


def numeric_option(sweep: pd.DataFrame) -> str | None:
    """The varied option with the most values among those that are all numbers."""
    values = {option: [varied[option] for varied in sweep["varied"]] for option in sweep["varied"].iloc[0]}
    numeric = {o: len(set(v)) for o, v in values.items() if all(type(each) in (int, float) for each in v)}
    return max((o for o in numeric if numeric[o] > 1), key=numeric.__getitem__, default=None)


def settings(options: dict[str, Any]) -> str:
    """As YAML would have it."""
    return json.dumps(options, ensure_ascii=False).replace('"', "")[1:-1]


def side_view_ablations(results: Results, target: str) -> list[pd.DataFrame]:
    """Groups of leaderboard rows that differ only in their `side_views`, the fewest first."""
    rows, groups = board(results, target), defaultdict(list)
    about = results.provenance["methods"]
    for method in rows.index:
        written = results.experiment["methods"][about[method]["family"]] | about[method]["varied"]
        groups[settings({k: v for k, v in written.items() if k not in ("side_views", "vary")})].append(method)
    tables = [rows.loc[g].assign(side_views=[about[m]["side_views"] for m in g]) for g in groups.values()]
    return [
        table.sort_values("side_views", key=lambda views: views.map(len), kind="stable")
        for table in tables
        if table["side_views"].map(frozenset).nunique() > 1
    ]
