"""The built-in sections of the report."""

from brainbraid import hookimpl
from brainbraid.report import Section, Table


@hookimpl
def brainbraid_report_sections() -> list[Section]:
    return [Section("Leaderboard", lambda results: [Table(results.leaderboard)], 10)]
