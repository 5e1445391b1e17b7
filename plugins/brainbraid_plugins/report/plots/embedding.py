"""Subjects in the plane of an embedding's first two principal components."""

from typing import Literal

import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from brainbraid import Results
from brainbraid.report import report_plot

from ..analysis.rows import chosen, chosen_target, ranked, targets, where
from ..wording import class_name
from .panel import GREY, MOST_SERIES, dot_size, dots, panel

BANDS = 4
MOST_POINTS = 1000


@report_plot
def embedding_map(
    results: Results,
    method: str | None = None,
    target: str | None = None,
    by: Literal["label", "site"] = "label",
) -> Figure:
    """The first fold: held-out subjects solid, training subjects pale."""
    target = chosen_target(results, target)
    points = where(results.embedding, target=target)
    method = chosen(method, ranked(results, target, points), "method with an embedding")
    points = where(points, method=method).merge(results.subjects, on="row")
    sampled = f" ({MOST_POINTS:,} of {len(points):,}, at random)" if len(points) > MOST_POINTS else ""
    points = points.sample(min(len(points), MOST_POINTS), random_state=0)
    by_site = chosen(by, ["label", "site"][: 1 + bool(results.cohort["sites"])], "colouring") == "site"
    values = points["site" if by_site else f"target_{target}"]
    if by_site or targets(results)[target]["classes"]:
        sizes = pd.Series(
            results.cohort["sites"] if by_site else results.cohort["targets"][target]["classes"]
        )
        named = sizes.index[sizes.rank(method="first", ascending=False) <= MOST_SERIES]
        styles = {name: dots(n) for n, name in enumerate(named)}
    else:
        values, ordered = _bands(values)
        shades = colormaps["viridis"]
        styles = {band: dots(n, color=shades(0.85 * n / (BANDS - 1))) for n, band in enumerate(ordered)}
    if not (known := values.isin(list(styles))).all():
        rest = "other sites" if by_site else "unlabelled" if (values[~known] == "").all() else "others"
        values, styles = values.where(known, rest), styles | {rest: dots(0, color=GREY, marker="X")}
    classes = [] if by_site else targets(results)[target]["classes"]
    legend = {class_name(target, name) if name in classes else name: style for name, style in styles.items()}
    title = f"{method}, by {'site' if by_site else target}"
    figure, axes = panel(title, f"Component 1{sampled}", "Component 2", legend)
    size = dot_size(len(points))
    x, y, solid = points["x"].to_numpy(), points["y"].to_numpy(), points["held_out"].to_numpy(bool)
    for part, alpha in ((~solid, 0.25), (solid, 0.95)):
        for name, style in styles.items():
            rows = part & (values == name).to_numpy()
            axes.plot(x[rows], y[rows], **style)[0].set(markersize=size, alpha=alpha)
    axes.set(xticks=[], yticks=[])
    return figure


def _bands(values: pd.Series) -> tuple[pd.Series, list[str]]:
    """Each value's quartile, named by its range, and those names in order."""
    band = (values.rank(method="min", pct=True) * BANDS - 1e-9) // 1
    ends = values.groupby(band).agg(["min", "max"])
    names = {n: f"{low:.4g} to {high:.4g}" for n, low, high in ends.itertuples()}
    return band.map(names).fillna(""), list(names.values())
