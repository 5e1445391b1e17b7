"""One look for every figure, whatever the user's matplotlib settings are."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's palette for colour-blind readers, without its yellow, which is faint on white."""

PANEL_INCHES = 3.6
"""Shown at its natural size, a panel fills a phone, and three fit across a laptop."""

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
STYLE: dict[str, Any] = {
    "text.parse_math": False,  # a `$` in a name is a dollar
    "svg.fonttype": "none",  # text stays editable, and the files small
    "svg.hashsalt": "brainbraid",
    "font.size": 8.5,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.color": "#1c2430",
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.edgecolor": "#8a93a0",
    "axes.labelcolor": "#1c2430",
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": "#566070",
    "ytick.color": "#566070",
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "legend.fontsize": 8,
}


@contextmanager
def styled() -> Iterator[None]:
    """The report's style, as a `with` block or a decorator. A `Plot` is always drawn inside it."""
    from matplotlib import style

    with style.context(["default", STYLE]), warnings.catch_warnings():
        # The reader's browser sets the text, so matplotlib's fonts need not have every script.
        warnings.filterwarnings("ignore", message=".*(Glyph|does not support).*")
        yield


def new_figure(height: float = 2.8, width: float = PANEL_INCHES) -> Figure:
    """An empty figure, in inches, that pyplot does not track."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def svg_bytes(figure: Figure) -> bytes:
    """The same figure gives the same bytes."""
    text = io.StringIO()
    figure.savefig(text, format="svg", dpi=200, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    # Laid out for matplotlib's own wide font, text fits in whichever narrower one the reader has.
    return NOT_XML.sub(" ", text.getvalue().replace("'DejaVu Sans', ", "")).encode()
