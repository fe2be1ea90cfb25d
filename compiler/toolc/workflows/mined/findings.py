"""What mining found in traces. `Mined()` is what a build without traces uses."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from toolc.diagnostics import Diagnostic
from toolc.openapi.schema import Schema
from toolc.workflows.model import Lookup, Workflow


class JudgedEdge(Struct, frozen=True):
    """Two operations that ran together, and what was decided about them."""

    source: str
    target: str
    together: int
    """Episodes with both."""
    episodes: int
    """Episodes with the source."""
    flows: tuple[str, ...]
    """Where the target's arguments came from, such as `path.ref <- head.sha`."""
    verdict: str
    """Stable and kebab-case."""
    why: str
    """A sentence with the counts."""

    def __str__(self) -> str:
        """As the `mined` section of toolc.yaml names it."""
        return f"{self.source} -> {self.target}"


class Candidate(Struct, frozen=True):
    """A workflow that the traces suggest, with too little evidence to emit it."""

    name: str
    why: str
    yaml: str
    """A whole toolc.yaml that declares it."""


class Mistake(NamedTuple):
    operation: str
    """Empty if the call named no tool of the package."""
    error: str
    argument: str


class Lessons(Struct, frozen=True):
    """What agents did with an earlier build's tools, beside sending requests."""

    reached: Mapping[str, int] = {}
    """By operation, the searches that led to its tool."""
    fields: Mapping[str, Mapping[str, int]] = {}
    """By operation, the fields that were asked for more than once, and how often."""
    mistakes: Mapping[Mistake, int] = {}


class Mined(Struct, frozen=True):
    """Operations are named by key. Nothing here holds a value from a trace."""

    episodes: int = 0
    calls: int = 0
    """Calls that matched an operation."""
    unmatched: Mapping[str, int] = {}
    """The others, by method and path with every word blanked that the spec lacks."""
    workflows: tuple[Workflow, ...] = ()
    """At most one for an anchor."""
    lookups: tuple[Lookup, ...] = ()
    usage: Mapping[str, int] = {}
    """Episodes of use that are left once polls, steps and lookups are taken out."""
    workflow_usage: Mapping[str, int] = {}
    """Episodes of use, by anchor."""
    tool_use: Mapping[str, int] = {}
    """Episodes in which an earlier build's workflow tool was called, by anchor."""
    polls: frozenset[str] = frozenset()
    slashes: frozenset[tuple[str, str]] = frozenset()
    """Operations, and path parameters of theirs that were seen to hold a path."""
    bodies: Mapping[str, Schema] = {}
    """The structure of each operation's successful replies."""
    edges: tuple[JudgedEdge, ...] = ()
    near_misses: tuple[JudgedEdge, ...] = ()
    """Edges that are worth a decision, and that `mined.accept` could merge."""
    candidates: tuple[Candidate, ...] = ()
    refuted: tuple[Workflow, ...] = ()
    """Those that failed their replay, and are not among `workflows`."""
    lessons: Lessons = Lessons()
    stored: tuple[str, ...] = ()
    """The workflows and lookups as text, for the next build."""
    warnings: tuple[Diagnostic, ...] = ()
