"""What was noticed while a cohort was assembled. Plain data, stored with the results as JSON."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Exclusion:
    subject: str
    reason: str


@dataclass(frozen=True)
class Finding:
    """A choice that was made for the user or, with `warning`, something that they should look at."""

    text: str
    view: str = ""
    warning: bool = False


@dataclass
class Audit:
    excluded: list[Exclusion] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
