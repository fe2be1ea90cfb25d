"""For the report: what agents' use changed, and the config that would spare them an error."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from toolc.design.model import Draft, Toolset
from toolc.emit.markdown import code
from toolc.runtime.values import to_json
from toolc.workflows.inferred.lookups import listing_for
from toolc.workflows.mined.findings import Mistake

_MOST_MISTAKES = 10
_DESCRIBE = "Describe what it takes, with an example."
_HIDE = "If this credential may never call it, drop the tool."
_REMEDIES: dict[str, tuple[str, dict[str, Any]]] = {
    "invalid_arguments": (_DESCRIBE, {"description": "..."}),
    "bad_request": (_DESCRIBE, {"description": "..."}),
    "rejected": (_DESCRIBE, {"description": "..."}),
    "api_error": (_DESCRIBE, {"description": "..."}),
    "conflict": ("Say when it can be called.", {"description": "..."}),
    "precondition_failed": ("Say when it can be called.", {"description": "..."}),
    "not_found": ("Say where the value comes from.", {"description": "..."}),
    "unknown_name": ("Say where the name comes from.", {"description": "..."}),
    "ambiguous_name": ("If names repeat, take ids only.", {"lookup": False}),
    "forbidden": (_HIDE, {"drop": True}),
    "gone": ("If the route is dead, drop the tool.", {"drop": True}),
    "wrong_tool": ("Show the tool, so that it is called directly.", {"visible": True}),
    "read_only": ("If it only reads, say so.", {"effect": "read"}),
    "unknown_tool": ("Show the tools that agents expect, or name them as they do.", {}),
    "unauthorized": ("Check the credentials.", {}),
    "not_configured": ("Give the base URL, credential or context that it names.", {}),
    "rate_limited": ("The API limits these calls.", {}),
    "server_error": ("The API failed. `toolc probe` finds routes that always do.", {}),
    "timeout": ("Raise the toolbox's `timeout`.", {}),
}
"""By toolc's own codes. Any other word in a recording stays out of the report."""


def change_rows(toolset: Toolset) -> Iterator[tuple[str, str]]:
    lessons = toolset.mined.lessons
    for tool in toolset.tools:
        key = tool.draft.anchor.key
        if tool.visible and (searches := lessons.reached.get(key)):
            yield code(tool.name), f"Is visible. Searches that led to it: {searches}"
        if tool.draft.origin == "operation" and (fields := lessons.fields.get(key)):
            asked = ", ".join(f"{code(path)} ({n})" for path, n in fields.items())
            yield code(tool.name), f"Keeps fields that were asked for: {asked}"


def mistake_rows(toolset: Toolset) -> Iterator[tuple[str, ...]]:
    # An operation's own tool comes last, and so stands for it.
    tools = sorted(toolset.tools, key=lambda tool: tool.draft.origin == "operation")
    drafts = {tool.draft.anchor.key: tool.draft for tool in tools}
    counts: Counter[Mistake] = Counter()
    for mistake, count in sorted(toolset.mined.lessons.mistakes.items()):
        if mistake.error in _REMEDIES:
            counts[mistake] = count
    for mistake, count in counts.most_common(_MOST_MISTAKES):
        draft = drafts.get(mistake.operation)
        advice, setting = _remedy(mistake, draft, toolset)
        line = f"tools: {to_json({mistake.operation: setting})}" if setting else ""
        yield (
            code(draft.name if draft else ""),
            " about ".join(map(code, filter(None, (mistake.error, mistake.argument)))),
            str(count),
            f"{advice} {code(line)}".strip(),
        )


def _remedy(
    mistake: Mistake, draft: Draft | None, toolset: Toolset
) -> tuple[str, dict[str, Any]]:
    advice, setting = _REMEDIES[mistake.error]
    if draft is None:
        return advice, {}
    op, argument = draft.anchor, mistake.argument
    if mistake.error == "read_only" and not op.is_unsure_read:
        return "Where writes are refused, drop the tool.", {"drop": True}
    if mistake.error == "not_found" and not argument:
        argument = (
            next((n for where, n in reversed([*op.inputs]) if where == "path"), "")
            or ""
        )
        takes_name = any(it.lookup for it in draft.arguments)
        listing = listing_for(toolset.api, op.identifiers.get(argument, ""))
        if listing and not takes_name:
            advice, setting = "Let it take a name.", {"lookup": listing.operation}
    if argument and setting.keys() & {"description", "lookup"}:
        return advice, {"arguments": {argument: setting}}
    return advice, {} if "lookup" in setting else setting
