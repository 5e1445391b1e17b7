"""The fast path for rows that hold nothing but plainly written numbers.

scipy's Matrix Market reader converts text to numbers several times faster than `numpy.loadtxt`. It takes one
number a line and ignores whatever follows it, so the rows are rewritten for it and checked here.
"""

import io
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

GAP, POINT, MINUS, PLUS, EXPONENT = b"\n.-+e"


def parse_plain(lines: list[str], delimiter: str, width: int) -> np.ndarray | None:
    """Rows x `width`, or None if the lines need a closer look."""
    from scipy.io import mmread

    column = "\n".join(["", *lines, ""]).encode().translate(_one_a_line(delimiter))
    if b"/" in column:
        column = column.replace(b"n/a", b"nan")
    digits = column.replace(b"\nnan", b"\n0.0").replace(b"inf\n", b"0.0\n") if b"n" in column else column
    if width < 1 or not _well_formed(digits, list(map(len, lines)), width):
        return None
    header = b"%%%%MatrixMarket matrix array real general\n%d %d" % (width, len(lines))
    try:
        with _reader_threads().limit(limits=1):
            return mmread(io.BytesIO(header + column)).T
    except ValueError:
        return None


def _well_formed(column: bytes, lengths: list[int], width: int) -> bool:
    """Whether each line has `width` cells, and nothing follows the number in any cell."""
    if any(letter in column for letter in b"\0naif/"):
        return False
    text = np.frombuffer(column, np.uint8)
    gap, point, sign = text == GAP, text == POINT, text == MINUS
    exponent = text == EXPONENT if EXPONENT in column else None
    if PLUS in column:
        sign |= text == PLUS
    opening, unfinished = (gap, sign) if exponent is None else (gap | exponent, sign | exponent)
    if (sign[1:] > opening[:-1]).any() or (unfinished[:-1] & gap[1:]).any():
        return False
    # Where every cell is written alike, counting shows that none has a second point or exponent.
    counts = {np.count_nonzero(mark) for mark in (point, exponent) if mark is not None}
    if not counts <= {0, width * len(lengths)}:
        marks = text.compress(opening | point)
        if ((marks[:-1] >= marks[1:]) & (marks[1:] != GAP)).any():
            return False
    starts, ends = gap[:-1] > gap[1:], np.cumsum([0, *lengths]) + np.arange(len(lengths) + 1)
    return all(np.count_nonzero(starts[start:end]) == width for start, end in pairwise(ends.tolist()))


@cache
def _one_a_line(delimiter: str) -> bytes:
    """A translation table: to lower case, separators to line ends, and what no number holds to zero bytes."""
    separators, kept = f"{delimiter} \t\n".encode(), b"0123456789+-.enaif/"
    return bytes(
        GAP if code in separators else code if code in kept else 0 for code in bytes(range(256)).lower()
    )


@cache
def _reader_threads() -> Any:
    """Left alone, the reader starts a thread for every core, for each small file."""
    from scipy.io import mmread
    from threadpoolctl import ThreadpoolController

    mmread(io.BytesIO(b"%%MatrixMarket matrix array real general\n1 1\n0\n"))  # loads the library
    return ThreadpoolController().select(internal_api="scipy_mmio")
