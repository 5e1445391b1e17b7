"""One look for every figure, whatever the user's matplotlib settings are."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from brainbraid.results.results import Results

P = ParamSpec("P")

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's palette for colour-blind readers, without its yellow, which is faint on white."""

PANEL_INCHES = 3.6
"""Shown at its natural size, a panel fills a phone, and three fit across a laptop."""

SIMULATED = "Simulated data"
SHAPE = re.compile(r'<path d="[^"]*|<use xlink:href="[^"]*" x="[^"]*" y="[^"]*')
SURPLUS_DIGITS = re.compile(r"(?<=\.\d\d)\d+|\s+(?=\n)")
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
    from matplotlib import style

    with style.context(["default", STYLE]), warnings.catch_warnings():
        # The reader's browser sets the text, so matplotlib's fonts need not have every script.
        warnings.filterwarnings("ignore", message=".*(Glyph|does not support).*")
        yield


def report_plot(draw: Callable[Concatenate[Results, P], Figure]) -> Callable[Concatenate[Results, P], Figure]:
    """For a plot that users also call themselves: it then looks as it does in the report."""

    @wraps(draw)
    def decorated(results: Results, /, *arguments: P.args, **options: P.kwargs) -> Figure:
        return drawn(results, partial(draw, results, *arguments, **options))

    return decorated


def drawn(results: Results, draw: Callable[[], Figure]) -> Figure:
    """In the report's style, and marked if the data are simulated, as a figure travels without its page."""
    with styled():
        figure = draw()
        if results.cohort["simulated"] and not any(text.get_text() == SIMULATED for text in figure.texts):
            width, height = figure.get_size_inches()
            figure.text(1 - 0.03 / width, 0.03 / height, SIMULATED, ha="right", size=6, color="#6b7480")
    return figure


def new_figure(height: float = 2.8, width: float = PANEL_INCHES) -> Figure:
    """An empty figure, in inches, that pyplot does not track."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def svg_bytes(figure: Figure) -> bytes:
    """The same figure gives the same bytes."""
    text = io.StringIO()
    figure.savefig(text, format="svg", dpi=200, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    # Laid out for matplotlib's own wide font, text fits in whichever narrower one the reader has.
    svg = text.getvalue().replace("'DejaVu Sans', ", "")
    svg = SHAPE.sub(lambda shape: SURPLUS_DIGITS.sub("", shape[0]), svg)
    return NOT_XML.sub(" ", svg).encode()
