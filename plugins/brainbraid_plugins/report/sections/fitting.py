"""What happened inside the fits: embeddings, training curves, choices, measurements, notes and time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import pandas as pd

from brainbraid import Results
from brainbraid.report import Block, Details, Heading, Interval, Items, Plot, Row, Table, Text

from .. import plots
from ..analysis.rows import MOST_FEATURED, featured, ranked, targets, where
from ..plots.training import history
from ..wording import counted, listed
from .layout import MOST_ROWS, folded, per_target

ACROSS = 3


@per_target(
    "The first two principal components of each method's embedding, in the first fold. Held-out subjects are "
    "solid. Training subjects are pale: a method that saw their labels can separate them by memory."
)
def embedding(results: Results, target: str) -> Iterator[Block]:
    methods = featured(results, ranked(results, target, where(results.embedding, target=target)))
    colourings: list[Literal["label", "site"]] = ["label"]
    if len(results.cohort["sites"]) > 1 and target == next(iter(targets(results))):
        colourings.append("site")

    def maps(some: list[str], ways: list[Literal["label", "site"]]) -> Row:
        return Row(
            Plot(
                f"embedding-{target}-{method}-by-{by}",
                partial(plots.embedding_map, results, method, target, by),
            )
            for method in some
            for by in ways
        )

    if methods:
        yield from (maps(methods[:ACROSS], [by]) for by in colourings)
    if rest := methods[ACROSS:]:
        yield Details(f"Maps of {listed(rest)}", [maps(rest, colourings)])


def training(results: Results) -> Iterator[Block]:
    done: list[str] = []
    for target in targets(results):
        methods = [m for m in ranked(results, target, history(results, target, "loss")) if m not in done]
        if methods:
            which = f", for {target} where labels are used" * (len(targets(results)) > 1)
            yield Text(f"Loss during training in the first fold{which}. Every fold is in history.csv.")
            yield Row(list(_curves(results, target, methods)))
        done += methods


def _curves(results: Results, target: str, methods: list[str]) -> Iterator[Plot]:
    views = history(results, target, "turns").groupby("method")["view"].nunique()
    scheduled = [method for method in methods if views.get(method, 0) > 1]
    for method in sorted(featured(results, methods, MOST_FEATURED), key=lambda name: name not in scheduled):
        caption = "The band is one standard deviation across views." if method in scheduled else ""
        yield Plot(f"training-{method}", partial(plots.training_curves, results, method, target), caption)
        if method in scheduled:
            draw = partial(plots.scheduler_turns, results, method, target)
            yield Plot(f"turns-{method}", draw, "How the scheduler shared the updates.")
    if len(scheduled) > 1:
        draw = partial(plots.view_spread, results, scheduled[:MOST_FEATURED], target)
        yield Plot("spread-across-views", draw, "Lower means that the views are fitted more evenly.")


@dataclass(frozen=True)
class Note:
    text: str
    methods: list[str]
    fits: int


def grouped_notes(results: Results, *, warnings: bool) -> list[Note]:
    """Notes that differ only in their numbers, as between folds, are given once."""
    rows = results.notes[results.notes["warning"].astype(bool) == warnings]
    notes = []
    for _, same in rows.groupby([re.sub(r"\b\d[\d.,]*", "", text) for text in rows["text"]], sort=False):
        fits = len(same.drop_duplicates(["method", "target", "repeat", "fold"]))
        varies = " (The numbers differ between fits: see notes.csv.)" * (same["text"].nunique() > 1)
        notes.append(Note(same["text"].iloc[0] + varies, list(same["method"].unique()), fits))
    return notes


def fit_details(results: Results) -> Iterator[Block]:
    about = results.provenance["methods"]
    methods = [method for method in about if not about[method]["control"]]
    if len(timings := results.timings[results.timings["method"].isin(methods)]):
        yield _run_times(timings, results.provenance["run"]["threads"])
    keys = ["method", "target"] if len(targets(results)) > 1 else ["method"]
    if len(results.choices):
        chosen = results.choices.groupby([*keys, "option"], sort=False)["value"].agg(_tally).reset_index()
        yield Heading("Chosen inside the training folds")
        yield Table(chosen.head(MOST_ROWS).rename(columns=str.capitalize), "Every choice is in choices.csv.")
    if notes := grouped_notes(results, warnings=False):
        yield Heading("Notes from the methods")
        yield Items([f"{listed(note.methods, 3)}: {note.text}" for note in notes[:MOST_ROWS]])
    if len(results.diagnostics):
        measures = results.diagnostics.groupby([*keys, "measure", "view"], sort=False)["value"]
        table = measures.agg(mean="mean", lowest="min", highest="max").reset_index()
        yield folded("Diagnostics", table.rename(columns=str.capitalize), "diagnostics.csv", "Over folds.")


def _run_times(timings: pd.DataFrame, threads: int) -> Table:
    seconds = timings.groupby("method")["seconds"].agg(["median", "min", "max", "sum"]).sort_values("median")
    table = {
        "Method": seconds.index,
        "Seconds a fold": seconds["median"],
        "Fastest to slowest fold": [Interval(*row) for row in seconds[["median", "min", "max"]].to_numpy()],
        "Total": [f"{total:,.1f} s" for total in seconds["sum"]],
    }
    caption = f"Median time to fit and predict, on {counted(threads, 'thread')}. Shared work counts in full."
    return Table(pd.DataFrame(table), caption)


def _tally(values: pd.Series) -> str:
    counts, numbers = values.astype(str).value_counts(), pd.to_numeric(values, errors="coerce")
    if numbers.notna().all() and counts.index.str.len().max() > 8:  # fitted, not picked from a list
        return f"{numbers.mean():.3g} on average ({numbers.min():.3g} to {numbers.max():.3g})"
    return listed(f"{value} in {counted(count, 'fold')}" for value, count in counts.items())
