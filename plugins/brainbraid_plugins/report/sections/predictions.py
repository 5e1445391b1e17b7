"""Held-out predictions: curves, confusions, and scores within each site."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from brainbraid import Results
from brainbraid.report import Block, File, Plot, Row, Shaded, Table, Text

from .. import plots
from ..analysis.held_out import held_out, site_scores
from ..analysis.rows import CHANCE, MOST_FEATURED, board, featured, targets
from ..wording import class_name, counted, metric_name, number
from .layout import MOST_ROWS, per_target


@per_target()
def predictions(results: Results, target: str) -> Iterator[Block]:
    methods, classes = list(board(results, target).index), targets(results)[target]["classes"]
    if not classes:
        yield Row(
            Plot(
                f"predicted-{target}-{method}",
                partial(plots.predicted_against_true, results, method, target),
                "Held-out subjects, first repeat. The line is a perfect prediction.",
            )
            for method in featured(results, methods, 3 if len(targets(results)) <= 4 else 1)
        )
        return
    what = (
        f"Detecting {class_name(target, classes[1])}" if len(classes) == 2 else "Each class against the rest"
    )
    draw = partial(plots.roc_curves, results, target=target)
    roc = Plot(f"roc-{target}", draw, f"{what}, averaged over folds. The numbers are AUCs.")
    yield Row([roc, _confusion(results, target, methods[0], classes)])


def _confusion(results: Results, target: str, method: str, classes: list[str]) -> Table:
    rows = held_out(results, target, [method])
    counts = rows.groupby(["truth", rows["prediction"].astype(str)])["weight"].sum().unstack()
    counts = counts.reindex(index=classes, columns=classes).fillna(0)
    shares = counts.div(counts.sum(axis=1), axis=0).dropna()
    table = shares.map(lambda share: Shaded(f"{share:.0%}", share)).add_prefix("Called ")
    caption = f"What {method} called the held-out subjects of each class."
    return Table(table.rename_axis("Truth").reset_index(), caption)


@per_target(
    "The held-out score among subjects of one site, where telling sites apart earns nothing. "
    "Small sites are noisy."
)
def sites(results: Results, target: str) -> Iterator[Block]:
    if len(results.cohort["sites"]) < 2:
        return
    scores, metric = site_scores(results, target), targets(results)[target]["metric"]
    yield File(f"sites-{target}.csv", scores.assign(metric=metric))
    defined = scores.dropna(subset="value")
    if small := scores["site"].nunique() - defined["site"].nunique():
        yield Text(f"No score is defined at {counted(small, 'site')}, for want of subjects who differ.")
    if (sizes := defined.groupby("site")["subjects"].max().nlargest(MOST_ROWS)).empty:
        return
    methods, chance = featured(results, list(board(results, target).index), MOST_FEATURED), CHANCE[metric]
    values = scores.pivot(index="site", columns="method", values="value").loc[sizes.index, methods]
    cells = values.map(lambda value: Shaded(number(value, digits=2), (value - chance) / (1 - chance)))
    table = pd.concat([sizes.index.to_series(name="Site"), sizes.rename("Subjects"), cells], axis=1)
    yield Table(
        table,
        f"{metric_name(metric)}, comparing subjects of the same site and fold. Blue is above chance, orange "
        "below.",
    )
