"""Edge lists: two nodes and, optionally, a weight on each line."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from brainbraid import InputError, Matrix, Regions, check_regions, decimal_mark, parse_number

from .plain import parse_plain
from .text import Layout, is_word, read_lines

SUFFIXES = (".edgelist", ".edges", ".ncol")
HEADINGS = {"source", "from", "i", "node1", "node_1", "row", "src", "u", "roi1", "region1"}


@dataclass(frozen=True, eq=False)
class EdgeList:
    ends: np.ndarray
    """Edges x 2: whole numbers, or names."""
    weights: np.ndarray

    def matrix(self, nodes: np.ndarray) -> Matrix:
        """An edge listed one way only is undirected. One that is not listed is 0."""
        first, second = np.searchsorted(nodes, self.ends.astype(nodes.dtype)).T
        values, listed = np.zeros((len(nodes), len(nodes))), np.zeros((len(nodes), len(nodes)), bool)
        values[first, second], listed[first, second] = self.weights, True
        if (clash := np.abs(values[first, second] - self.weights) > 0).any():
            one, other = self.ends[clash.argmax()]
            raise InputError(
                f"The edge from {one} to {other} is listed twice, with different weights. Keep one."
            )
        if not np.triu(listed & listed.T, 1).any():
            values = np.where(listed, values, values.T)
        return Matrix(values, Regions(tuple(map(str, nodes))) if nodes.dtype.kind == "U" else None)


def is_edge_list(file: Path) -> bool:
    if file.suffix.lower() in SUFFIXES:
        return True
    if file.suffix.lower() not in ("", ".txt", ".csv", ".tsv"):
        return False
    lines = [line for line in read_lines(file) if line[1][0] not in "#%"]
    if len(lines) < 5 or (layout := Layout.of(lines)).width not in (2, 3):
        return False
    return all(
        cell.strip().isdigit() or is_word(cell) for cell in layout.split(lines[len(lines) // 2][1])[:2]
    )


def read_edge_list(file: Path) -> EdgeList:
    lines = [line for line in read_lines(file) if line[1][0] not in "#%"]
    if not lines:
        raise InputError("It lists no edges.")
    layout = Layout.of(lines)
    last = layout.split(lines[-1][1])
    while len(lines) > 1 and _is_heading([cell.strip() for cell in layout.split(lines[0][1])], last):
        lines = lines[1:]
    if layout.width not in (2, 3):
        raise InputError(f"An edge list has two nodes and a weight on each line, not {layout.width} cells.")
    values = parse_plain([line for _, line in lines], layout.delimiter, layout.width)
    if values is not None and (values[:, :2] % 1 == 0).all():
        return EdgeList(
            values[:, :2].astype(int), values[:, 2] if layout.width == 3 else np.ones(len(values))
        )
    rows = [[cell.strip() for cell in layout.split(line)] + ["1"] * (layout.width == 2) for _, line in lines]
    mark = decimal_mark(row[-1] for row in rows) or "."
    weights = [parse_number(row[2], mark) if len(row) == 3 and all(row[:2]) else None for row in rows]
    if None in weights:
        number, line = lines[weights.index(None)]
        raise InputError(f"Line {number}, '{line[:40]}', is not two nodes and a weight. It may be truncated.")
    ends = np.array([row[:2] for row in rows])
    return EdgeList(ends.astype(int) if np.char.isdigit(ends).all() else ends, np.array(weights, dtype=float))


def _is_heading(cells: list[str], last: list[str]) -> bool:
    return (
        cells[0].casefold() in HEADINGS
        or (any(map(is_word, cells[-1:] + cells[:1])) and not any(map(is_word, last)))
        or (len(last) == 3 and (len(cells) != 3 or is_word(cells[2]) or not cells[1]))
    )


def all_nodes(lists: Iterable[EdgeList], count: int | None) -> np.ndarray:
    """The nodes of a whole view, since one subject's list leaves out any node that has no edge.

    Numbers start at 0 if any list has a node 0, and otherwise at 1.
    """
    nodes = np.unique(np.concatenate([np.unique(edges.ends) for edges in lists]))
    if nodes.dtype.kind == "U" or len(nodes) == count or nodes[-1] >= 2 * len(nodes):  # names, or atlas codes
        check_regions(len(nodes))
        return nodes
    first = min(int(nodes[0]), 1)
    size = max(int(nodes[-1]) - first + 1, count or 0)
    check_regions(size)
    return np.arange(first, first + size)
