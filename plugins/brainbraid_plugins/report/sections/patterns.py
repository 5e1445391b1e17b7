"""Which edges carry each method's prediction."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from brainbraid import Results
from brainbraid.report import Block, Callout, Details, File, Heading, Plot, Row, Shaded, Table, Text

from ..analysis.brainnet import edge_file, node_file
from ..analysis.edges import LISTED, TOP, directions, ranked_edges
from ..analysis.rows import featured, first_fold, ranked, targets, where
from ..analysis.verdict import tested
from ..plots.brain import draw_circle, draw_glass_brain
from ..plots.outline import fits
from ..wording import listed, number, scored

MOST_OPEN = 3
MOST_VIEWS = 3
MOST_PATTERNS = 6
MOST_EXPORTED = 50
INTRODUCTION = (
    f"The {TOP} edges that matter most to each method, over all folds. A wider line is more important. "
    f"Folds counts those in which an edge is among the top {TOP}; the fewer, the paler its line. These "
    "describe a model and are not tests of single edges: folds share training subjects, so an edge can "
    "recur by chance."
)


def patterns(results: Results) -> Iterator[Block]:
    if not len(results.patterns):
        return
    yield Text(INTRODUCTION)
    for target in targets(results):
        rows = where(results.patterns, target=target)
        methods = ranked(results, target, rows)
        drawn, scores = featured(results, methods), tested(results, target)
        for method in dict.fromkeys(drawn + methods[:MOST_EXPORTED]):
            edges = ranked_edges(results, method, target)
            yield from _files(results, f"edges-{target}-{method}", edges)
            if method not in drawn or edges.empty:
                continue
            score = scores.loc[method]
            title = f"{method}, for {target}" if len(targets(results)) > 1 else method
            title += f" ({scored(score['metric'], score['mean'])})"
            blocks = list(_explained(results, target, score, edges, where(rows, method=method)))
            place, shown = drawn.index(method), max(MOST_OPEN // len(targets(results)), 1)
            if place == shown:
                yield Heading(f"Other methods for {target}")
            yield from [Heading(title), *blocks] if place < shown else [Details(title, blocks)]
        if rest := [method for method in methods if method not in drawn]:
            yield Text(f"Not drawn, but in patterns.csv: {listed(rest, 4)}.")


def _files(results: Results, stem: str, edges: pd.DataFrame) -> Iterator[File]:
    yield File(f"{stem}.csv", edges)
    for view, rows in edges.groupby("view", sort=False):
        atlas, top = results.atlas(view), rows.head(TOP)
        yield File(f"{stem}-{view}.edge", edge_file(top, atlas))
        if atlas.coordinates is not None:
            yield File(f"{stem}-{view}.node", node_file(top, atlas))


def _explained(
    results: Results, target: str, score: pd.Series, edges: pd.DataFrame, stored: pd.DataFrame
) -> Iterator[Block]:
    method, meanings = score["method"], directions(results, target)
    if not score["beats_chance"]:
        yield Callout(f"{method} is not shown to beat chance, so these edges may be noise.", tone="warning")
    components = results.provenance["methods"][method]["components"]
    steps = [key.removeprefix("transform/") for key in components if key.startswith("transform/")]
    caption = f"Directions are those of transformed values ({', '.join(steps)})." if steps else ""
    for place, (view, rows) in enumerate(edges.groupby("view", sort=False)):
        atlas = results.atlas(view)
        draw = draw_glass_brain if fits(atlas.coordinates) else draw_circle
        picture = Plot(
            f"edges-{target}-{method}-{view}",
            partial(draw, rows.head(TOP), atlas, f"{method}: {view}", meanings),
            caption,
        )
        table = _edges_table(rows.head(LISTED), atlas.names, meanings)
        row = Row([picture, table] if place < MOST_VIEWS else [table])
        yield Details(f"The same in {view}", [row]) if place else row
    if stored["pattern"].nunique() > 1:
        yield Details("The patterns behind these edges", [_patterns_table(first_fold(stored))])


def _edges_table(edges: pd.DataFrame, names: tuple[str, ...], meanings: tuple[str, str]) -> Table:
    def name(region: int) -> str:
        return f"{names[region]} [{region + 1}]" if names.count(names[region]) > 1 else names[region]

    table = {
        "#": edges["rank"],
        "Edge": [f"{name(a)} \u2013 {name(b)}" for a, b in edges[["index_a", "index_b"]].to_numpy()],
        "Importance": [Shaded(number(v, signed=True, digits=2), -0.7 * v) for v in edges["importance"]],
        "Folds": [f"{count} of {total}" for count, total in edges[["folds", "of_folds"]].to_numpy()],
    }
    repeated = any(names.count(names[region]) > 1 for region in {*edges["index_a"], *edges["index_b"]})
    caption = f"Positive: {meanings[0]}. Negative: {meanings[1]}."
    return Table(pd.DataFrame(table), caption + " A repeated name has its region's number." * repeated)


def _patterns_table(stored: pd.DataFrame) -> Table:
    supports = [column for column in stored.dropna(axis=1, how="all") if column.startswith("support_")]
    records = []
    for _, rows in stored[stored["rank"] <= MOST_PATTERNS].groupby("rank"):
        head = rows.iloc[0]
        edges = [
            f"{a} \u2013 {b} ({'+' if weight > 0 else chr(0x2212)})"
            for a, b, weight in rows[["region_a", "region_b", "weight"]].to_numpy()
        ]
        records.append(
            {
                "Pattern": head["pattern"],
                "View": head["view"],
                "Edges": listed(edges, 4),
                "Score": head["score"],
            }
            | {
                f"In {c.removeprefix('support_')}": "" if pd.isna(head[c]) else f"{head[c]:.0%}"
                for c in supports
            }
        )
    caption = (
        "The best patterns of the first fold, scored on the encoder's own scale. All are in patterns.csv."
    )
    return Table(pd.DataFrame(records), caption + " Shares are of training subjects." * bool(supports))
