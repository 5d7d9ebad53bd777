"""What a job is told. It is apart from the planner, whose code must not enter every job's key."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

RESULTS = Path("results")


@dataclass(frozen=True)
class JobSpec:
    label: str
    output: str
    arguments: dict[str, Any]
    files: dict[str, str]  # the user's, with their digests
    code: str  # identifies the user's code that runs, if any does
    lists_reads: bool  # whether `files` is meant to hold all that the code rests on
    content: str | None  # the digest that the result must have, if that is its key
    source_stamp: str  # of qrl, when the key was made
