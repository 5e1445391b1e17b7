"""Held-out predictions against the truth."""

import numpy as np
from matplotlib.figure import Figure

from brainbraid import InputError, Results
from brainbraid.report import report_plot

from ..analysis.held_out import FALSE_POSITIVE_RATES, held_out, mean_roc
from ..analysis.rows import MOST_FEATURED, board, chosen, chosen_target, featured, targets, where
from ..wording import number, scored
from .panel import GREY, dot_size, dots, line, panel

MOST_VECTOR_POINTS = 1000
"""More points are drawn as a bitmap inside the SVG, which keeps its size bounded."""


@report_plot
def roc_curves(results: Results, methods: list[str] | None = None, target: str | None = None) -> Figure:
    """ROC curves averaged over folds and, with more than two classes, over each class against the rest."""
    target = chosen_target(results, target)
    if not (classes := targets(results)[target]["classes"]):
        raise InputError(f"'{target}' is continuous, so it has no ROC curve. Use `predicted_against_true`.")
    scores = board(results, target, controls=True)["mean"]
    methods = methods or featured(results, list(board(results, target).index), MOST_FEATURED)
    methods = [chosen(method, list(scores.index), "method") for method in methods]
    styles = {
        f"{method} ({number(scores[method]) or 'undefined'})": line(n) for n, method in enumerate(methods)
    }
    figure, axes = panel(f"ROC: {target}", "False positive rate", "True positive rate", styles, height=3.2)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    rows = held_out(results, target, methods)
    for method, style in zip(methods, styles.values(), strict=True):
        curve = mean_roc(where(rows, method=method), classes)
        axes.plot(np.append(0, FALSE_POSITIVE_RATES), np.append(0, curve), **style)
    axes.set(xlim=(-0.01, 1.01), ylim=(0, 1.01))
    return figure


@report_plot
def predicted_against_true(results: Results, method: str | None = None, target: str | None = None) -> Figure:
    """A continuous target's held-out predictions in the first repeat."""
    target = chosen_target(results, target)
    if targets(results)[target]["classes"]:
        raise InputError(f"'{target}' has classes, not values. Use `roc_curves`.")
    scores = board(results, target, controls=method is not None)["mean"]
    method = chosen(method, list(scores.index), "method")
    rows = where(held_out(results, target, [method]), repeat=0)
    title = f"{method}, {scored('r', scores[method])}"
    figure, axes = panel(title, f"True {target}", f"Predicted {target}", height=3.2)
    ends = [rows["truth"].min(), rows["truth"].max()]
    axes.plot(ends, ends, color=GREY, linewidth=0.8)
    style = dots(0, markersize=dot_size(len(rows)), rasterized=len(rows) > MOST_VECTOR_POINTS)
    axes.plot(rows["truth"], rows["score"], alpha=0.6, **style)
    return figure
