"""A Diff as Markdown that suits a pull request's comment, and reads well in a terminal."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from toolc.emit.markdown import code, text
from toolc.review.diff import Change, Diff

# A comment holds 65,536 characters, and ours has four sections.
_SECTION_CHARACTERS = 15_000
_MOST_CHANGES = 5


def comment(diff: Diff) -> str:
    breaking = [change for change in diff.changes if change.breaking]
    others = [change for change in diff.changes if not change.breaking]
    if not diff.changes and not (diff.operations_added or diff.operations_removed):
        return "Nothing changes for an agent."
    gain = diff.tokens_after - diff.tokens_before
    lines = [
        f"Changes for an agent: {len(breaking)} breaking, {len(others)} other.",
        f"Visible tools cost about {diff.tokens_after:,} tokens ({gain:+,}).",
        *_section("Breaking", list(_by_tool(breaking))),
        *_section("Other changes", list(_by_tool(others))),
        *_section("Operations removed", list(map(code, diff.operations_removed))),
        *_section("Operations added", list(map(code, diff.operations_added))),
    ]
    return "\n".join(lines)


def _section(title: str, items: Sequence[str]) -> Iterator[str]:
    ends = accumulate(len(item) + len("- \n") for item in items)
    fitting = bisect(list(ends), _SECTION_CHARACTERS)
    if items:
        yield f"\n### {title}\n"
        yield from (f"- {item}" for item in items[:fitting])
    if rest := len(items) - fitting:
        yield f"- …and {rest} more; `toolc diff --json` lists them all."


def _by_tool(changes: Sequence[Change]) -> Iterator[str]:
    for tool, group in groupby(changes, key=lambda change: change.tool):
        messages = [_escaped(change.message) for change in group]
        rest = len(messages) - _MOST_CHANGES
        shown = messages[:_MOST_CHANGES] + ([f"{rest} more"] if rest > 0 else [])
        yield f"{code(tool) if tool else 'All tools'}: {'; '.join(shown)}"


def _escaped(message: str) -> str:
    """Our messages quote names in backticks, but a name may hold one of its own."""
    parts = re.split(r"`([^`]*)`", message)
    return "".join((code if n % 2 else text)(part) for n, part in enumerate(parts))
