"""What runs when an experiment names nothing."""

from typing import Any

from brainbraid import Cohort, hookimpl


@hookimpl
def brainbraid_defaults() -> dict[str, Any]:
    return {"encoder": "edges", "head": "ridge", "kernel": "rbf", "fusion": "product", "baseline": "linear"}


@hookimpl
def brainbraid_lineup(cohort: Cohort) -> dict[str, Any]:
    tables = list(cohort.tables)
    return {
        "linear": {},
        "mvae": {"encoder": "mvae", "side_views": tables},
        "gmsv": {"encoder": "gmsv", "side_views": tables},
        "vgae": {"encoder": "vgae"},
    }
