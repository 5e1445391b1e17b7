"""Scores recomputed from held-out predictions.

Each fold has its own model, so subjects are compared only with others of their fold: pooling folds would
score the differences between models. As on the leaderboard, a person weighs 1 however many visits they have.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from brainbraid import Results

from .rows import ranked, targets, where

FOLD = ["method", "repeat", "fold"]
FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)


def held_out(results: Results, target: str, methods: list[str]) -> pd.DataFrame:
    """Predictions with a `weight`, and with numbers for truth if the target is continuous."""
    rows = where(results.predictions, target=target)
    rows = rows[rows["method"].isin(methods)]
    visits = rows.groupby([*FOLD, "subject"])["subject"].transform("size") if "session" in rows else 1.0
    kind = str if targets(results)[target]["classes"] else float
    return rows.assign(weight=1 / visits, truth=rows["truth"].astype(kind))


def mean_roc(rows: pd.DataFrame, classes: list[str]) -> np.ndarray:
    """One method's true positive rate at each of FALSE_POSITIVE_RATES, averaged over folds and classes."""
    curves, weights = [], rows["weight"].to_numpy()
    folds = rows.groupby(FOLD).indices.values()
    for positive, scores in _against_the_rest(rows, classes):
        for fold in folds:
            _, level = np.unique(-scores[fold], return_inverse=True)
            hits, alarms = (
                np.append(0, np.bincount(level, weights[fold] * side).cumsum())
                for side in (positive[fold], ~positive[fold])
            )
            if hits[-1] and alarms[-1]:
                curves.append(np.interp(FALSE_POSITIVE_RATES, alarms / alarms[-1], hits / hits[-1]))
    return np.mean(curves, axis=0) if curves else np.full(len(FALSE_POSITIVE_RATES), np.nan)


def site_scores(results: Results, target: str) -> pd.DataFrame:
    """`method`, `site`, `subjects` and `value`: the main metric among each site's held-out subjects."""
    rows = held_out(results, target, ranked(results, target, results.predictions))
    keys = [key for key in ("subject", "session") if key in rows]
    # An outside cohort may reuse ids. Its subjects come last, and are the ones held out.
    rows = rows.merge(results.subjects[[*keys, "site"]].drop_duplicates(keys, keep="last"), on=keys)
    sites = rows.groupby(["method", "site"])
    site, cell = sites.ngroup().to_numpy(), rows.groupby([*FOLD, "site"]).ngroup().to_numpy()
    weights = rows["weight"].to_numpy()
    with np.errstate(invalid="ignore", divide="ignore"):
        if classes := targets(results)[target]["classes"]:
            each = [_auc(*pair, weights, cell, site) for pair in _against_the_rest(rows, classes)]
            values = np.mean(each, axis=0)
        else:
            values = _correlation(rows["truth"].to_numpy(), rows["score"].to_numpy(), weights, cell, site)
    return sites["subject"].nunique().rename("subjects").reset_index().assign(value=values)


def _against_the_rest(rows: pd.DataFrame, classes: list[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    columns = {classes[1]: "score"} if len(classes) == 2 else {label: f"score_{label}" for label in classes}
    for label, column in columns.items():
        yield (rows["truth"] == label).to_numpy(), rows[column].to_numpy(float)


def _auc(
    positive: np.ndarray, scores: np.ndarray, weights: np.ndarray, cell: np.ndarray, site: np.ndarray
) -> np.ndarray:
    """For each site, the share of its cells' case-control pairs that are in the right order."""
    sides = pd.DataFrame({"cases": weights * positive, "controls": weights * ~positive})
    levels = sides.groupby([site, cell, scores]).sum()
    controls = levels["controls"].groupby(level=1)
    right = levels["cases"] * (controls.cumsum() - levels["controls"] / 2)
    pairs = levels["cases"] * controls.transform("sum")
    return (right.groupby(level=0).sum() / pairs.groupby(level=0).sum()).to_numpy()


def _correlation(
    truth: np.ndarray, scores: np.ndarray, weights: np.ndarray, cell: np.ndarray, site: np.ndarray
) -> np.ndarray:
    """For each site, Pearson's r after centring within its cells. Two points always give 1 or -1, so NaN."""
    first = np.unique(cell, return_index=True)[1][cell]
    shifted = (values - values[first] for values in (truth, scores))  # a constant becomes exactly 0
    x, y = (v - (np.bincount(cell, weights * v) / np.bincount(cell, weights))[cell] for v in shifted)
    xy, xx, yy = (np.bincount(site, weights * product) for product in (x * y, x * x, y * y))
    freedom = np.bincount(site, first != np.arange(len(cell)))
    return np.where(freedom > 1, xy / np.sqrt(xx * yy), np.nan)
