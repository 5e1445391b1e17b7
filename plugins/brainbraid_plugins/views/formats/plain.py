"""The fast path for rows that hold nothing but plainly written numbers.

scipy's Matrix Market reader converts text to numbers several times faster than `numpy.loadtxt`. It takes one
number a line and is not strict, so the rows are checked here and then rewritten for it.
"""

import io
from functools import cache

import numpy as np

NEWLINE = ord("\n")
NUMBER_CHARACTERS = b"0123456789+-.eE"
NOT_FINITE = (b"nan", b"NaN", b"NAN", b"inf", b"Inf", b"INF")


def parse_plain(lines: list[str], delimiter: str, width: int) -> np.ndarray | None:
    """Rows x `width`, or None if the lines need a closer look."""
    from scipy.io import mmread

    text = "\n".join(["", *lines, ""])
    if not text.isascii() or width < 1:
        return None
    cells = text.encode()
    if b"/" in cells:
        cells = cells.replace(b"n/a", b"nan")
    column = cells.translate(_separators(delimiter))
    if b"\0" in column:
        words = cells
        for word in NOT_FINITE:
            words = words.replace(word, b"0") if word[:1] in words else words
        if b"\0" in words.translate(_separators(delimiter)):
            return None
        column = cells.translate(_separators(delimiter, b"naifNAIF"))

    gaps = np.frombuffer(column, np.uint8) == NEWLINE
    starts, offset = gaps[:-1] > gaps[1:], 0
    for line in lines:
        if np.count_nonzero(starts[offset : (offset := offset + len(line) + 1)]) != width:
            return None
    header = b"%%%%MatrixMarket matrix array real general\n%d %d" % (width, len(lines))
    try:
        return mmread(io.BytesIO(header + column)).T
    except ValueError:
        return None


@cache
def _separators(delimiter: str, letters: bytes = b"") -> bytes:
    """A translation table: separators become line ends, and whatever cannot be in a number a zero byte."""
    separators = f"{delimiter} \t\n".encode()
    return bytes(
        NEWLINE if n in separators else n if n in NUMBER_CHARACTERS + letters else 0 for n in range(256)
    )
