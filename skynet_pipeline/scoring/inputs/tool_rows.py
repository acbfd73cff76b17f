"""What is read from a tool's result file."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ToolRows:
    """One variant's results. Each row has `id`, `prediction` and a value for each metric.

    A value that the tool failed to produce is None, whatever the tool wrote in its place.
    """

    rows: list[dict[str, Any]]
    #: The metrics that could be the score.
    metrics: list[str]
    #: What went wrong, by the row's position. It never quotes the tool, which may quote the case.
    failures: dict[int, str] = field(default_factory=dict)
    #: What a reader of the score should know about how it was taken.
    notes: list[str] = field(default_factory=list)
    #: What sets this variant apart, in a file that holds several.
    label: str | None = None
