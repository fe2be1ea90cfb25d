"""A Diff as Markdown that suits a pull request's comment, and reads well in a terminal."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from toolc.design.descriptions import prose
from toolc.emit.markdown import code, text
from toolc.review.diff import Change, Diff
from toolc.review.findings import REWORDED

# A comment holds 65,536 characters. What is not breaking is only a sample of itself.
_BREAKING_CHARACTERS, _OTHER_CHARACTERS = 12_000, 2_500
_MOST_CAUSES = 5
_FEW_TOOLS, _MOST_TOOLS = 3, 20
_MANY_CHANGES = 100
_MOST_OPERATIONS = 40
_TOPICS = ("Tools", "Arguments", "Results", "New tools", "Wording")


def comment(diff: Diff) -> str:
    if not diff.changes and not (diff.operations_added or diff.operations_removed):
        return "Nothing changes for an agent."
    breaking = [change for change in diff.changes if change.breaking]
    sections = {
        "Breaking": [change for change in breaking if change.sure],
        "May be breaking": [change for change in breaking if not change.sure],
        "Other changes": [change for change in diff.changes if not change.breaking],
    }
    lines = list(_summary(diff, breaking))
    for title, changes in sections.items():
        lines += [f"\n### {title}"] if changes else []
        room = _BREAKING_CHARACTERS if title == "Breaking" else _OTHER_CHARACTERS
        for topic in _TOPICS:
            if own := [change for change in changes if _topic(change) == topic]:
                lines.append(f"\n**{topic}**\n")
                lines += _fitted(list(_by_cause(own, diff)), room)
    for verb in ("removed", "added"):
        keys = getattr(diff, f"operations_{verb}")
        lines += [f"\n### Operations {verb}\n"] if keys else []
        # Their tools are told of above, and the start of a long list says nothing.
        if len(keys) > _MOST_OPERATIONS:
            lines.append(f"{len(keys):,}; `toolc diff --json` lists them all.")
        else:
            lines += _fitted(list(map(code, keys)), _OTHER_CHARACTERS)
    return "\n".join(lines)


def _summary(diff: Diff, breaking: Sequence[Change]) -> Iterator[str]:
    others = len(diff.changes) - len(breaking)
    yield f"Changes for an agent: {len(breaking):,} breaking, {others:,} other."
    tools = {change.tool for change in breaking}
    if len(tools) > _MOST_CAUSES and None not in tools:
        listed = [name for name in diff.visible if name in tools]
        which = (
            f"Visible among them: {_some(listed, _MOST_TOOLS)}"
            if listed
            else "None is visible"
        )
        yield f"{len(tools):,} tools have a breaking change. {which}."
    gain = diff.tokens_after - diff.tokens_before
    yield f"Visible tools cost about {diff.tokens_after:,} tokens ({gain:+,})."
    if not diff.same_toolc:
        yield "Two versions of toolc built these, so a change may not be the API's."


def _topic(change: Change) -> str:
    if change.cause == REWORDED:
        return "Wording"
    if change.kind == "tool-added":
        return "New tools"
    match change.kind.partition("-")[0]:
        case "argument" | "type" | "enum" | "rule" | "default" | "lookup":
            return "Arguments"
        case "fields" | "result":
            return "Results"
    return "Tools"


def _by_cause(changes: Sequence[Change], diff: Diff) -> Iterator[str]:
    """Each cause once, and on one line those that touch the same tools.

    What touches a visible tool comes first, and then what touches the most.
    """
    touched: dict[str, set[str]] = defaultdict(set)
    for change in changes:
        touched[change.cause].add(change.tool or "")
    said: dict[str, set[str]] = defaultdict(set)
    for change in changes:
        is_common = len(touched[change.cause]) > _FEW_TOOLS
        said[change.cause if is_common else change.message].add(change.tool or "")
    visible, lines = {"", *diff.visible}, defaultdict(list)
    for words, tools in said.items():
        lines[*sorted(tools, key=lambda it: (it not in visible, it))].append(words)
    named = _FEW_TOOLS if diff.changes[_MANY_CHANGES:] else _MOST_TOOLS
    for key in sorted(lines, key=lambda it: (it[0] not in visible, -len(it))):
        rest = len(lines[key]) - _MOST_CAUSES
        shown = [*map(_escaped, lines[key][:_MOST_CAUSES]), f"{rest} more"]
        what = "; ".join(shown if rest > 0 else shown[:-1])
        if len(key) > _FEW_TOOLS:
            yield f"{len(key):,} tools: {what} ({_some(key, named)})"
        else:
            yield f"{_some(key, named)}: {what}"


def _some(tools: Sequence[str], most: int) -> str:
    shown = [code(tool) or "All tools" for tool in tools[:most]]
    return prose.series(shown + [f"{len(tools) - most} more"] * bool(tools[most:]))


def _fitted(items: Sequence[str], room: int) -> Iterator[str]:
    fitting = bisect(list(accumulate(len(item) + len("- \n") for item in items)), room)
    yield from (f"- {item}" for item in items[:fitting])
    if rest := len(items) - fitting:
        yield f"- …and {rest:,} more; `toolc diff --json` lists them all."


def _escaped(message: str) -> str:
    """Our messages quote names in backticks, but a name may hold one of its own."""
    parts = re.split(r"`([^`]*)`", message)
    # `code` escapes a bar for tables, and in a list the backslash would show.
    return "".join(
        code(part).replace("\\|", "|") if n % 2 else text(part)
        for n, part in enumerate(parts)
    )
