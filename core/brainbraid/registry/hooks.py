"""The hooks that a plugin may implement. Hooks only register; classes do the work."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from brainbraid.cohort.cohort import Cohort
    from brainbraid.components.base import Component
    from brainbraid.report.blocks import Section

PROJECT = "brainbraid"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


class Hooks:
    @hookspec
    def brainbraid_components(self) -> Iterable[type[Component]]:
        """The component classes that this plugin provides."""
        raise NotImplementedError

    @hookspec
    def brainbraid_lineup(self, cohort: Cohort, inputs: list[str]) -> dict[str, Any]:
        """Methods to run when an experiment lists none, written as in the YAML `methods` block.

        Only the views named in `inputs` may be their inputs. Each can also be asked for as a `preset`.
        """
        raise NotImplementedError

    @hookspec(firstresult=True)
    def brainbraid_defaults(self) -> dict[str, Any]:
        """What the core uses where an experiment names nothing: `encoder`, `head`, `kernel`, `fusion`, `baseline`."""
        raise NotImplementedError

    @hookspec
    def brainbraid_report_sections(self) -> Iterable[Section]:
        """The sections that this plugin adds to every report. One that raises stops no other."""
        raise NotImplementedError
