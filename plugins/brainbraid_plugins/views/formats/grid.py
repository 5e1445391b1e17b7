"""Telling a grid's numbers from the labels and titles round them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from brainbraid import Matrix, Regions


def labelled(values: np.ndarray, names: Sequence[str] | None, square: bool = True) -> Matrix:
    """Labels that only count the regions, from 0 or from 1, give their order and no names."""
    if names is None:
        return Matrix(values)
    for start in (0, 1) if names[0].isdigit() else ():
        if set(names) == set(map(str, range(start, start + len(names)))) and values.shape[1] == len(names):
            order = np.argsort([int(name) for name in names])
            return Matrix(
                values[np.ix_(order, order)] if square and len(values) == len(order) else values[:, order]
            )
    return Matrix(values, Regions(tuple(names)))


def with_labels(values: np.ndarray, columns: list[str] | None, rows: list[str] | None) -> Matrix:
    """A square matrix. Labels that are numbers are still in `values`, and show only by its shape."""
    height, width = values.shape
    if rows is None and width == height + 1 and _counts_up(values[:, 0]):
        rows, values, columns = _names(values[:, 0]), values[:, 1:], columns and columns[-height:]
    elif columns is None and height == width + 1 and (_counts_up(values[0]) or _same(values[0], rows, 1)):
        columns, values, rows = _names(values[0]), values[1:], rows and rows[1:]
    elif columns is None and rows is None and height == width > 2 and _has_numbered_margins(values):
        columns, rows, values = _names(values[0, 1:]), _names(values[1:, 0]), values[1:, 1:]
    elif rows is None and width == height + 1 and _same(values[:, 0], columns, -height):
        rows, values, columns = _names(values[:, 0]), values[:, 1:], columns and columns[-height:]
    if rows and columns and rows != columns and sorted(rows) == sorted(set(columns)):
        position = {name: number for number, name in enumerate(rows)}
        return labelled(values[[position[name] for name in columns]], columns)
    return labelled(values, rows or columns)


def series_with_labels(values: np.ndarray, columns: list[str] | None) -> Matrix:
    """Time points x regions, without a column that counts the time points."""
    if columns is None and len(values) > 2:
        first = values[0, 1:] if np.isnan(values[0, 0]) else values[0]
        if _counts_up(first) and (first[-1] - first[0] == len(first) - 1 or (values[1] % 1 > 0).any()):
            columns, values = [""] * (values.shape[1] - len(first)) + _names(first), values[1:]
    steps = np.diff(values[:, 0])
    if len(steps) > 1 and steps[0] > 0 and np.allclose(steps, steps[0], rtol=1e-3):
        columns, values = columns and columns[1:], values[:, 1:]
    return labelled(values, columns, square=False)


def _has_numbered_margins(values: np.ndarray) -> bool:
    """A blank corner, and the same whole numbers along the top and down the side.

    Counts with a blank diagonal look alike, but are then blank all along it.
    """
    top, side = values[0, 1:], values[1:, 0]
    distinct = _whole(top) and len(set(top)) == len(top) and set(top) == set(side)
    blank_diagonal = np.isnan(values.diagonal()).all()
    return bool(
        np.isnan(values[0, 0]) and distinct and (not blank_diagonal or (np.abs(np.diff(top)) == 1).all())
    )


def _whole(line: np.ndarray) -> bool:
    return bool(np.isfinite(line).all() and (line % 1 == 0).all())


def _counts_up(line: np.ndarray) -> bool:
    return len(line) > 1 and _whole(line) and bool((np.diff(line) > 0).all())


def _same(line: np.ndarray, names: list[str] | None, start: int) -> bool:
    return names is not None and _whole(line) and sorted(_names(line)) == sorted(names[start:])


def _names(line: np.ndarray) -> list[str]:
    return [str(int(number)) for number in line]
