"""Delimited numbers, with or without labels, titles and comment lines."""

from __future__ import annotations

import csv
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from brainbraid import InputError, Matrix, check_regions, decimal_mark, parse_number, read_sheets, read_text

from .grid import series_with_labels, with_labels
from .plain import parse_plain

Line = tuple[int, str]
MOST_LABEL_COLUMNS = 3
_SPACED_DECIMAL_COMMAS = re.compile(r"\d,\d+ +-?\d")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    """A space stands for any run of white space."""
    width: int

    @classmethod
    def of(cls, lines: list[Line]) -> Layout:
        """Judged by lines from the middle, which titles and notes do not reach."""
        middle = [line for _, line in lines[max(0, len(lines) // 2 - 1) :][:3]]
        delimiter = next(
            (mark for mark in "\t;,|" if 2 * sum(mark in line for line in middle) > len(middle)), " "
        )
        if delimiter == "," and any(" " in line and _SPACED_DECIMAL_COMMAS.search(line) for line in middle):
            delimiter = " "
        widths = Counter(len(cls(delimiter, 0).split(line)) for line in middle)
        return cls(delimiter, max(widths, key=lambda width: (widths[width], width)))

    def split(self, line: str) -> list[str]:
        if '"' not in line:
            return line.split(None if self.delimiter == " " else self.delimiter)
        line = " ".join(line.split()) if self.delimiter == " " else line
        return next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))

    def is_numbers(self, line: str) -> bool:
        """Whether it is a row of the grid, and not a header, a title or a note."""
        cells = self.split(line)[: self.width][-8:]
        cells = [cell for cell in cells[min(2, len(cells) - 1) if self.width < 10 else 0 :] or cells]
        if line.lstrip().startswith(("#", "%")) or 2 * sum(map(is_word, cells)) > len(cells):
            return False
        first, *rest = self.split(line)
        return not is_word(first) or (len(rest) + 1 >= self.width and any(cell.strip() for cell in rest))


def is_word(cell: str) -> bool:
    return parse_number(cell.strip(), ".") is None and parse_number(cell.strip(), ",") is None


def read_lines(file: Path) -> list[Line]:
    """The lines that hold anything, numbered."""
    if file.suffix.lower() == ".xlsx":
        rows = next((rows for rows in read_sheets(file).values() if rows), [])
        width = max((len(row) for _, row in rows), default=0)
        lines = [(number, "\t".join(row + [""] * (width - len(row)))) for number, row in rows]
    else:
        lines = [(n, line) for n, line in enumerate(read_text(file).split("\n"), 1) if line.lstrip(" \t,;")]
    if not lines:
        raise InputError("The file is empty. Copy or export it again.")
    return lines


def read_grid(file: Path, square: bool) -> Matrix:
    lines = read_lines(file)
    data = [line for line in lines if line[1][0] not in "#%"] or lines
    layout = Layout.of(data)
    check_regions(min(layout.width, len(data)) - MOST_LABEL_COLUMNS if layout.width < 2004 else layout.width)
    start = next((n for n, (_, line) in enumerate(data) if layout.is_numbers(line)), None)
    if start is None:
        raise InputError(f"It holds no rows of numbers; line {lines[0][0]} starts '{lines[0][1][:40]}'.")
    if start + 2 < len(data) and data[start][1].startswith("data\tdata\t"):
        start += 2 if data[start + 1][1].startswith("data\t") else 1  # a connectogram's sizes, then its names
    stop = next(n for n in range(len(data), start, -1) if layout.is_numbers(data[n - 1][1]))
    body = data[start:stop]
    values, rows = _parse(body, layout)
    above = [line for number, line in lines[: len(lines) - len(body)] if number < body[0][0]]
    columns = _header(above[-1], layout, values.shape[1]) if above else None
    return with_labels(values, columns, rows) if square else series_with_labels(values, columns)


def _parse(body: list[Line], layout: Layout) -> tuple[np.ndarray, list[str] | None]:
    """The numbers, and each row's label if the rows have any."""
    sample = [layout.split(body[n][1]) for n in {0, len(body) // 2, len(body) - 1}]
    worded = [
        n for n in range(min(MOST_LABEL_COLUMNS, layout.width - 1)) if _is_label(n, sample, body, layout)
    ]
    skip = max(worded, default=-1) + 1
    # Some programs end every line with the delimiter.
    closed = layout.delimiter != " " and all(line.rstrip(" ").endswith(layout.delimiter) for _, line in body)
    width = layout.width - skip - closed
    names, texts = None, [line for _, line in body]
    if skip:
        cells = [layout.split(line) for line in texts]
        names = [row[min(skip, len(row)) - 1].strip() for row in cells]
        texts = ["\t".join(row[skip:]) for row in cells]
    values = parse_plain(texts, "\t" if skip else layout.delimiter, width)
    if values is None:
        values = _parse_cells(body, layout, skip)
        while (
            values.shape[1] > len(values) + (not skip) * (not closed) and closed
        ):  # blank columns at the end
            if any(layout.split(line)[skip + values.shape[1] - 1].strip() for _, line in body):
                break
            values = values[:, :-1]
    return values, names


def _is_label(column: int, sample: list[list[str]], body: list[Line], layout: Layout) -> bool:
    if not any(is_word(row[column]) for row in sample if column < len(row)):
        return False
    cells = [row[column] for _, line in body if column < len(row := layout.split(line))]
    return 2 * sum(map(is_word, cells)) > len(cells)


def _parse_cells(body: list[Line], layout: Layout, skip: int) -> np.ndarray:
    """Cell by cell: for blanks, quotes and decimal commas, and to say where a file is wrong."""
    rows = [[cell.strip() for cell in layout.split(line)] for _, line in body]
    mark = decimal_mark(cell for row in rows for cell in row[skip:])
    values = np.empty((len(rows), layout.width - skip))
    for n, ((number, _), row) in enumerate(zip(body, rows, strict=True)):
        if len(row) < layout.width or any(row[layout.width :]):
            raise InputError(
                f"Line {number} has {len(row)} cells, and other lines have {layout.width}. The file may be "
                "truncated, or a separator lost."
            )
        for column, cell in enumerate(row[skip : layout.width]):
            if mark is None and "," in cell and not is_word(cell):
                raise InputError(
                    f"Line {number}: '{cell}' could hold a decimal mark or a thousands mark. Save the file "
                    "with decimal points and no thousands marks."
                )
            if (value := parse_number(cell, mark or ".")) is None:
                raise InputError(
                    f"Line {number}, column {skip + column + 1}: '{cell}' is not a number like the rest. "
                    "Correct it, or write n/a."
                )
            values[n, column] = value
    return values


def _header(line: str, layout: Layout, width: int) -> list[str] | None:
    """The line above the numbers, if it has a name for each column."""
    cells = [cell.strip().lstrip("#%").strip() for cell in layout.split(line.lstrip("#% "))]
    while cells and not cells[-1]:
        cells.pop()
    comment = line[0] in "#%" and layout.delimiter == " " and line.count(line[0]) < width
    if comment or not width - 1 <= len(cells) <= width + MOST_LABEL_COLUMNS or not all(cells[1 - width :]):
        return None
    return ["", *cells][-width:]
