"""The leaderboard, the differences from the baseline, and `vary` sweeps."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from brainbraid import Results
from brainbraid.report import Block, Details, Plot, Row, Table

from .. import plots
from ..analysis.rows import CHANCE, baseline, targets, where
from ..analysis.sweeps import numeric_option, settings, sweeps
from ..analysis.verdict import tested
from ..wording import metric_name, number, p_value
from .layout import intervals, per_target, positions

MOST_CURVES = 12


@per_target()
def leaderboard(results: Results, target: str) -> Iterator[Block]:
    rows, metric = tested(results, target), targets(results)[target]["metric"]
    rows = rows[rows["mean"].notna() | ~rows["control"].astype(bool)]  # a constant guess has no r
    table = scores_table(rows, metric, "Method", list(rows.index))
    table["Against chance, p"] = rows["p"].map(p_value).to_numpy()
    if rows["p_permuted"].notna().any():
        table["Permuted labels, p"] = rows["p_permuted"].map(p_value).to_numpy()
    caption = (
        f"Held-out {metric_name(metric)}; the dashed line is chance. p-values are two-sided and corrected."
    )
    controls = positions(rows["control"])
    yield Table(table, caption + " The control rows, in grey, use no connectome." * bool(controls), controls)
    yield Plot(f"leaderboard-{target}", partial(plots.leaderboard, results, target), shown=False)
    scores = where(results.scores, target=target)
    means = scores.groupby(["method", "metric"])["value"].mean().unstack()
    means = means.loc[rows.index, scores["metric"].unique()].rename(columns=metric_name)
    caption = "Means over the folds in which each is defined."
    yield Details("Every metric", [Table(means.rename_axis("Method").reset_index(), caption, controls)])


@per_target(
    "Every method met the same folds, so its difference from the baseline is taken fold by fold. "
    "That is a sharper test than whether two leaderboard intervals overlap."
)
def paired_differences(results: Results, target: str) -> Iterator[Block]:
    rows = tested(results, target).dropna(subset="gap")
    if (rows := rows[~rows["control"].astype(bool)]).empty:
        return
    table = {
        "Method": rows["method"],
        "Difference": [number(gap, signed=True) for gap in rows["gap"]],
        "95% interval": intervals(rows, 0.0, "gap gap_low gap_high"),
        "Corrected p": rows["p_baseline"].map(p_value),
    }
    metric = metric_name(targets(results)[target]["metric"])
    yield Table(
        pd.DataFrame(table), f"{metric} minus that of {baseline(results)}; right of the line is better."
    )
    yield Plot(f"differences-{target}", partial(plots.differences, results, target), shown=False)


@per_target(
    "Scores along the options that were varied, with 95% intervals. A value picked from these has seen the "
    "held-out subjects; tuning picks one without them."
)
def swept_options(results: Results, target: str) -> Iterator[Block]:
    found, metric = sweeps(results, target), targets(results)[target]["metric"]
    most = max(MOST_CURVES // len(targets(results)), 1)
    curved = [family for family, rows in found.items() if numeric_option(rows)][:most]
    if curved:
        yield Row(
            Plot(f"sweep-{target}-{name}", partial(plots.sweep, results, name, target)) for name in curved
        )
    for family, rows in found.items():
        if family not in curved and set(rows["varied"].iloc[0]) != {"side_views"}:  # those have a section
            yield Table(
                scores_table(rows, metric, f"Options of {family}", list(map(settings, rows["varied"])))
            )


def scores_table(rows: pd.DataFrame, metric: str, title: str, labels: list[str]) -> pd.DataFrame:
    scores = {
        metric_name(metric): rows["mean"].to_numpy(float),
        "95% interval": intervals(rows, CHANCE[metric]),
    }
    return pd.DataFrame({title: labels} | scores)
