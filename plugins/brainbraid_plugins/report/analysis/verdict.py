"""What may be claimed about a target, given that its best method was picked after seeing the scores.

The stored p-values are two-sided and corrected over methods. Here they are multiplied by the number of
targets, and count only in the favourable direction.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from brainbraid import Results

from .rows import CHANCE, board, targets, where

LEVEL = 0.05
GAP_COLUMNS = {"": "difference", "_low": "low", "_high": "high"}


@dataclass(frozen=True, eq=False)
class Verdict:
    best: pd.Series
    """The best method's row of `tested`."""
    runners_up: list[str]
    """The other methods that beat chance."""
    rivals: pd.DataFrame
    """Control rows that reach the best method's interval."""
    informative: pd.DataFrame
    """The other control rows that beat chance."""


def tested(results: Results, target: str) -> pd.DataFrame:
    """The leaderboard with the p-values and decisions that the whole report uses."""
    rows, count = board(results, target, controls=True), len(targets(results))
    versus = where(results.comparisons, target=target).set_index("method").reindex(rows.index)
    shuffled = where(results.permutations, target=target).set_index("method").reindex(rows.index)

    def corrected(p: pd.Series) -> pd.Series:
        return (p.astype(float) * count).clip(upper=1)

    rows = rows.assign(
        p=corrected(rows["p_chance_holm"]),
        p_permuted=corrected(shuffled["p_corrected"]),
        p_baseline=corrected(versus["p_holm"]),
        **{f"gap{end}": versus[name].astype(float) for end, name in GAP_COLUMNS.items()},
    )
    above = rows["mean"].astype(float) > CHANCE[targets(results)[target]["metric"]]
    # A permutation test can veto a claim, unless it has too few permutations ever to reach the level.
    decisive = corrected(1 / (shuffled["permutations"].astype(float) + 1)) <= LEVEL
    vetoed = decisive & (rows["p_permuted"] > LEVEL)
    beats_chance = above & (rows["p"] <= LEVEL) & ~vetoed
    beats_baseline = beats_chance & (rows["gap"] > 0) & (rows["p_baseline"] <= LEVEL)
    return rows.assign(beats_chance=beats_chance, beats_baseline=beats_baseline)


def verdict(results: Results, target: str) -> Verdict | None:
    """None if no method has a score."""
    rows = tested(results, target).dropna(subset="mean")
    is_control = rows["control"].astype(bool)
    methods, controls = rows[~is_control], rows[is_control]
    if methods.empty:
        return None
    best, others = methods.iloc[0], methods.iloc[1:]
    controls = controls[controls["mean"] > CHANCE[best["metric"]] + 1e-9]
    # Where nothing was found, the interval reaches down to chance and would take in every control.
    bar = np.fmin(best["low"], best["mean"]) if best["beats_chance"] else best["mean"]
    rival = (controls["mean"] >= bar) & (best["beats_chance"] | controls["beats_chance"])
    return Verdict(
        best,
        list(others.index[others["beats_chance"]]),
        controls[rival],
        controls[~rival & controls["beats_chance"]],
    )
