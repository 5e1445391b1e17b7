"""Picking rows out of the result tables."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from brainbraid import InputError, Results, did_you_mean

CHANCE = {"auc": 0.5, "r": 0.0}
MOST_FEATURED = 6
MOST_FEATURED_IN_ALL = 12


def where(table: pd.DataFrame, **values: Any) -> pd.DataFrame:
    for column, value in values.items():
        table = table[table[column] == value]
    return table


def first_fold(table: pd.DataFrame) -> pd.DataFrame:
    return table if table.empty else where(table, repeat=table["repeat"].iloc[0], fold=table["fold"].iloc[0])


def targets(results: Results) -> dict[str, dict[str, Any]]:
    """Each target's `task`, `classes` and `metric`."""
    return results.provenance["targets"]


def chosen(name: str | None, options: Collection[str], what: str) -> str:
    """The name if it is among the options, and the first option for None."""
    if not options:
        raise InputError(f"These results have no {what}.")
    if name is not None and name not in options:
        raise InputError(f"'{name}' is no {what} in these results. {did_you_mean(name, options)}")
    return next(iter(options)) if name is None else name


def chosen_target(results: Results, target: str | None) -> str:
    return chosen(target, targets(results), "target")


def board(results: Results, target: str, *, controls: bool = False) -> pd.DataFrame:
    """One target's leaderboard, best first, indexed by method."""
    rows = where(results.leaderboard, target=target).set_index("method", drop=False).rename_axis(None)
    return rows if controls else rows[~rows["control"].astype(bool)]


def ranked(results: Results, target: str, having: pd.DataFrame) -> list[str]:
    """The methods that have rows in a table, best first."""
    present = set(having["method"].unique())
    return [method for method in board(results, target).index if method in present]


def baseline(results: Results) -> str:
    return results.experiment["evaluation"]["baseline"]


def fold_count(results: Results, method: str) -> int:
    return len(where(results.timings, method=method))


def featured(results: Results, methods: list[str], most: int | None = None) -> list[str]:
    """Of methods listed best first, those worth a figure: the best, the baseline, then the most unlike."""
    about = results.provenance["methods"]
    encoders = {m: tuple(c for c in about[m]["components"] if c.startswith("encoder/")) for m in methods}
    best_of_encoder = {encoders[method]: method for method in reversed(methods)}.values()
    best_of_family = {about[method]["family"]: method for method in reversed(methods)}.values()
    wanted = (methods[:1], [baseline(results)], set(best_of_encoder), set(best_of_family))
    most = most or min(MOST_FEATURED, max(MOST_FEATURED_IN_ALL // len(targets(results)), 1))
    kept = sorted(methods, key=lambda method: [method not in group for group in wanted])[:most]
    return [method for method in methods if method in kept]


def site_left_out(results: Results) -> bool:
    """Whether the folds are the sites."""
    folds = {str(fold).casefold() for fold in results.timings["fold"].unique()}
    sites = {site.casefold() for site in results.cohort["sites"]}
    return bool(results.experiment["evaluation"]["fold_column"] and folds) and folds <= sites
