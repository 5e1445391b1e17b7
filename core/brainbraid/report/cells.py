"""A DataFrame's cells as the page shows them."""

import re
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from brainbraid.report.blocks import Interval, Shaded

NUMERIC = re.compile(r"[<+\-\u2212]? ?\d[\d.,e+\-]*( ?%| s| (of|to) \S+)?|")
LONG_WORD = re.compile(r"\S{18}")
BLUE, ORANGE = "0,114,178", "213,94,0"


@dataclass(frozen=True)
class Cell:
    text: str
    tint: str = ""
    marks: tuple[float, ...] = ()
    """An interval's value, ends and reference, in percent of the cell's width."""


@dataclass(frozen=True)
class Column:
    title: str
    kind: str
    """Its CSS classes. Only a `long` column may break within a word."""
    cells: list[Cell]


def columns_of(frame: pd.DataFrame) -> list[Column]:
    return [_column(str(title), values.tolist()) for title, values in frame.items()]


def _column(title: str, values: list[Any]) -> Column:
    if intervals := [value for value in values if isinstance(value, Interval)]:
        points = np.array([_points(interval) for interval in intervals])
        start, end = np.nanmin(points), np.nanmax(points)
        return Column(title, "interval", [_drawn(value, start, end - start or 1.0) for value in values])
    cells = [_cell(value) for value in values]
    kind = "number" if all(NUMERIC.fullmatch(cell.text) for cell in cells) else "text"
    if any(LONG_WORD.search(text) for text in (title, *(cell.text for cell in cells))):
        kind += " long"
    return Column(title, kind, cells)


def _points(interval: Interval) -> np.ndarray:
    """An estimate without an interval is a lone point."""
    ends = np.nan_to_num([interval.low, interval.high], nan=interval.value)
    return np.array([interval.value, *ends, interval.reference])


def _drawn(value: Any, start: float, span: float) -> Cell:
    if not isinstance(value, Interval) or np.isnan(value.value):
        return Cell("")
    ends = "" if np.isnan(value.low) else f"{_text(float(value.low))} to {_text(float(value.high))}"
    return Cell(ends, marks=tuple((3 + 94 * (_points(value) - start) / span).round(1).tolist()))


def _cell(value: Any) -> Cell:
    if not isinstance(value, Shaded):
        return Cell(_text(value))
    strength = min(abs(np.nan_to_num(value.shade)), 1)
    return Cell(value.text, f"rgba({BLUE if value.shade > 0 else ORANGE},{0.55 * strength:.2f})")


def _text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real) and not pd.isna(value):
        size = abs(float(value))
        digits = ",.0f" if size >= 1000 else ".2g" if 0 < size < 0.0005 else ".1f" if size >= 100 else ".3f"
        return format(value, digits).replace("-", "\u2212")
    return "" if pd.isna(value) is True else str(value)
