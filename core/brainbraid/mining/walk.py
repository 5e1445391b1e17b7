"""Runs the compiled search in short stretches, so that Ctrl-C works and the ranking can stay in Python."""

from collections.abc import Iterator

import numpy as np

from brainbraid.mining.criteria import Scoring
from brainbraid.mining.graphs import bitsets
from brainbraid.mining.subgraphs import NO_EDGE, Found
from brainbraid.mining.workspace import CANDIDATE, STATE, Harvest, Space, Stack

WORK_BETWEEN_PAUSES = 10_000_000


class Walk:
    """Passes over the patterns of one space. Each yields batches of the patterns that reach the floor."""

    def __init__(self, space: Space, scoring: Scoring, subjects: int, batch: int) -> None:
        self.space, self.scoring = space, scoring
        self.stack, self.harvest = Stack.empty(space, len(scoring.matrix)), Harvest.empty(space, batch)
        self.states = np.zeros(1, STATE)
        self.state = self.states[0]
        self.state["floor"], self.state["pause_at"] = -np.inf, WORK_BETWEEN_PAUSES
        self.stack.levels["count"][0] = subjects
        self.stack.supports[0] = bitsets(np.ones((1, subjects), bool))
        self.stack.rows[0] = scoring.matrix.sum(axis=1)

    @property
    def visited(self) -> int:
        return int(self.state["visited"])

    @property
    def exhaustive(self) -> bool:
        """Whether the latest pass left nothing out."""
        return not (self.state["spent"] or self.state["narrowed"])

    def raise_floor(self, score: float, size: int) -> None:
        self.state["floor"], self.state["floor_size"] = score, size

    def single_edges(self) -> Iterator[Found]:
        """Comes first: it scores every edge, whatever the budget, and fixes the order of the passes."""
        edges = len(self.space.holders)
        self.stack.candidates["edge"][:edges] = np.arange(edges)
        self.state["listed"] = self.state["budget"] = edges
        while self.state["unscored"] < edges:
            self._advance()
            yield self._collect()
        roots = self.stack.candidates[: self.stack.levels["stop"][0]]
        roots[:] = roots[np.argsort(-roots["score"], kind="stable")]

    def larger_patterns(self, breadth: float, budget: int) -> Iterator[Found]:
        """Grows each edge until `budget` patterns have been visited in all.

        A pattern's n-th best child inherits `breadth / (n + 0.5)` and is grown if that is at least 1.
        """
        top = self.stack.levels[0]
        roots = self.stack.candidates[: top["stop"]]
        self.stack.reach[:] = np.nan
        self.stack.reach[roots["edge"]] = roots["bound"]
        self.stack.degrees[:] = 0
        top["next"], top["breadth"] = 0, breadth
        self.state["depth"] = self.state["listed"] = self.state["spent"] = self.state["narrowed"] = 0
        self.state["budget"] = budget
        finished = False
        while not (finished or self.state["spent"]):
            finished = self._advance()
            if self.state["harvested"]:
                yield self._collect()

    def _advance(self) -> bool:
        from brainbraid.mining.compiled import advance

        needed = self.stack.levels["stop"][self.state["depth"]] + len(self.space.holders)
        if needed > len(self.stack.candidates):
            larger = np.zeros(2 * needed, CANDIDATE)
            larger[: len(self.stack.candidates)] = self.stack.candidates
            self.stack = self.stack._replace(candidates=larger)
        self.state["work"] = 0
        return advance(self.space, self.scoring, self.stack, self.harvest, self.states)

    def _collect(self) -> Found:
        found = self.harvest.found[: self.state["harvested"]]
        stems = self.harvest.stems[: self.state["stems"], : self.state["deepest"]]
        edges = np.column_stack([stems[found["stem"]], found["edge"].astype(np.int32)])
        edges.sort(axis=1)
        stems[:] = NO_EDGE
        self.state["harvested"] = self.state["stems"] = self.state["deepest"] = 0
        return Found(edges, found["score"].copy())
