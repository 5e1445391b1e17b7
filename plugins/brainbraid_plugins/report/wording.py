"""Numbers and lists as they read in a sentence."""

from collections.abc import Iterable

import numpy as np

CODES = ("true", "false", "positive", "negative")
METRICS = {"auc": "AUC", "r": "r", "f1": "F1", "mse": "MSE", "mae": "MAE", "r2": "R\u00b2"}


def metric_name(metric: str) -> str:
    return METRICS.get(metric, metric.replace("_", " ").capitalize())


def number(value: float, signed: bool = False, digits: int = 3) -> str:
    if np.isnan(value):
        return ""
    return format(value, f"{'+' * signed}z.{digits}f").replace("-", "\u2212")


def scored(metric: str, value: float) -> str:
    return f"{metric_name(metric)}{' =' if metric == 'r' else ''} {number(value) or 'undefined'}"


def class_name(target: str, label: str) -> str:
    """A code such as `1` or `yes` means nothing without its target."""
    return label if sum(map(str.isalpha, label)) > 3 and label.lower() not in CODES else f"{target} = {label}"


def span(low: float, high: float) -> str:
    return "" if np.isnan(low) else f"{number(low)} to {number(high)}"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p)


def p_equals(p: float) -> str:
    return "p undefined" if np.isnan(p) else f"p {'= ' * bool(p >= 0.001)}{p_value(p)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (int(count) != 1)}"


def listed(names: Iterable[str], most: int = 6) -> str:
    shown = list(names)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def shortened(name: str, length: int) -> str:
    """On one line, without its middle if need be, as names tend to differ at their ends."""
    name, head = " ".join(name.split()), (length - 1) // 2
    return name if len(name) <= length else f"{name[:head]}\u2026{name[head + 1 - length :]}"
