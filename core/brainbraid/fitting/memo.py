"""Keeps recent results of one split, so that shared work is done once."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Any, TypeVar

T = TypeVar("T")
MOST_BYTES = 3 << 29


@dataclass
class _Kept:
    value: Any
    size: int
    seconds: float
    charged: bool = True


class Memo:
    """Least recently used entries go first once 1.5 GB is held. The newest always stays."""

    def __init__(self) -> None:
        self._kept: dict[str, _Kept] = {}
        self.borrowed_seconds = 0.0
        """The cost of work that the current task took over from earlier ones, so that timings stay fair."""

    def start_task(self) -> None:
        self.borrowed_seconds = 0.0
        for kept in self._kept.values():
            kept.charged = False

    def get(self, key: str, compute: Callable[[], T], size: Callable[[T], int]) -> T:
        if kept := self._kept.pop(key, None):
            self.borrowed_seconds += 0 if kept.charged else kept.seconds
            kept.charged = True
        else:
            start = perf_counter()
            value = compute()
            kept = _Kept(value, size(value), perf_counter() - start)
        while self._kept and kept.size + sum(other.size for other in self._kept.values()) > MOST_BYTES:
            del self._kept[next(iter(self._kept))]
        self._kept[key] = kept
        return kept.value
