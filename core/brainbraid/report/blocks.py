"""What a section is made of. Every string is shown as text: no block takes markup."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from brainbraid.results.results import Results


@dataclass(frozen=True)
class Section:
    """One titled part of the page. It is left out if `build` gives no block."""

    title: str
    build: Callable[[Results], Iterable[Block]]
    order: float = 85
    """Sections are sorted by this. The built-in ones run from 0 (the summary) to 100 (the methods)."""


class Block:
    """The base of everything that a section can give."""


@dataclass(frozen=True)
class Heading(Block):
    text: str


@dataclass(frozen=True)
class Text(Block):
    """A paragraph."""

    text: str


@dataclass(frozen=True)
class Items(Block):
    """A bulleted list."""

    items: Sequence[str]


@dataclass(frozen=True)
class Callout(Block):
    """Something that the reader must not miss."""

    title: str
    text: str = ""
    tone: Literal["finding", "neutral", "warning"] = "neutral"


@dataclass(frozen=True)
class Facts(Block):
    """A row of a few large values, each under its label."""

    values: Mapping[str, str]


@dataclass(frozen=True)
class Table(Block):
    """Cells are text, numbers, `Interval` or `Shaded`. The index is not shown."""

    frame: pd.DataFrame
    caption: str = ""
    muted: Collection[int] = ()
    """Positions of rows to set in grey."""


@dataclass(frozen=True)
class Interval:
    """A cell that draws an estimate and its interval, on a scale that its column shares."""

    value: float
    low: float
    high: float
    reference: float = 0.0
    """Where to draw the line of no effect."""


@dataclass(frozen=True)
class Shaded:
    """A cell tinted from orange (-1) through white to blue (1)."""

    text: str
    shade: float


@dataclass(frozen=True)
class Plot(Block):
    """A matplotlib figure, shown in the page and saved as `figures/<name>.svg`."""

    name: str
    draw: Callable[[], Figure]
    caption: str = ""
    shown: bool = True
    """False only saves the file, for a figure that repeats a table."""


@dataclass(frozen=True)
class File(Block):
    """Saved in `figures/` and not shown. A DataFrame is written as CSV in which text stays text.

    For a simulated cohort the name gets the prefix `simulated-`.
    """

    name: str
    content: pd.DataFrame | bytes


@dataclass(frozen=True)
class Details(Block):
    """Blocks that stay folded until the reader opens them."""

    summary: str
    blocks: Iterable[Block]


@dataclass(frozen=True)
class Row(Block):
    """Plots and tables side by side, as far as the screen is wide enough."""

    blocks: Iterable[Block]
