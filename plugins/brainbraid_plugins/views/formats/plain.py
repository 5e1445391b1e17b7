"""The fast path for rows that hold nothing but plainly written numbers.

scipy's Matrix Market reader converts text to numbers several times faster than `numpy.loadtxt`. It takes one
number a line and ignores whatever follows it, so the rows are rewritten for it and checked here.
"""

import io
import re
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np

GAP, POINT, MINUS, PLUS, EXPONENT = b"\n.-+e"
BLOCK = 120_000
"""Characters checked at a time, so that the work stays in the processor's cache."""
_NAN, _INF = (re.compile(rb"%b(?<=[\n-]...)(?=\n)" % word) for word in (b"nan", b"inf"))


def parse_plain(lines: list[str], delimiter: str, width: int) -> np.ndarray | None:
    """Rows x `width`, or None if the lines need a closer look."""
    from scipy.io import mmread

    stream = io.BytesIO()
    stream.write(b"%%%%MatrixMarket matrix array real general\n%d %d" % (width, len(lines)))
    step = max(1, BLOCK // max(1, len(lines[0])))
    for start in range(0, len(lines), step):
        block = lines[start : start + step]
        column = digits = "\n".join(["", *block, ""]).encode().translate(_one_a_line(delimiter))
        if b"n" in column:
            column = column.replace(b"n/a", b"nan")
            digits = _INF.sub(b"0.0", _NAN.sub(b"0.0", column))
        if width < 1 or not _well_formed(digits, block, width):
            return None
        stream.write(column)
    stream.seek(0)
    try:
        with _reader_threads().limit(limits=1):
            return mmread(stream).T
    except ValueError:
        return None


def _well_formed(column: bytes, lines: list[str], width: int) -> bool:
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
    usual = exponent is None or not (exponent[:-4] > (sign[1:-3] & gap[4:])).any()  # e-05, and then no more
    if not (usual and counts <= {0, width * len(lines)}):
        marks = text.compress(opening | point)
        if ((marks[:-1] >= marks[1:]) & (marks[1:] != GAP)).any():
            return False
    starts = (gap[:-1] > gap[1:]).view(np.uint8)
    offsets = list(accumulate((len(line) + 1 for line in lines[:-1]), initial=0))
    cells = np.add.reduceat(starts, offsets, dtype=np.uint8)  # modulo 256, which is fast; the total is exact
    return bool((cells == width % 256).all() and np.count_nonzero(starts) == width * len(lines))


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
