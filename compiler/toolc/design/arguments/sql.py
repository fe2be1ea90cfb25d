"""The `sql` argument: which tools take it, over which rows, and where it is explained."""

from collections.abc import Sequence

from toolc.design.arguments.folding import Json
from toolc.design.model import Draft, Tool
from toolc.facts.model import Api
from toolc.frozen import replace
from toolc.runtime.tools.functions import own_argument
from toolc.runtime.values import compact
from toolc.workflows.model import Field, Step

_HOW = (
    " It is SQLite, and only its answer returns: use it to count, sum, group or rank."
    ' A nested field is "a.b"; for a list in a row, json_each(tags).'
)


def sql_argument(draft: Draft, api: Api) -> Json:
    """Over the anchor's rows, or else over the only list in the result."""
    if draft.effect != "read":
        return {}
    parts = _parts(draft)
    lists = {key: it for key, it in parts.items() if _gives_rows(draft, api, it)}
    anchors = [key for key, step in lists.items() if step is draft.anchor_step]
    if not (anchors or len(lists) == 1):
        return {}
    part = next(iter(anchors or lists))
    subject = f"all {part}" if len(parts) > 1 else "the whole list"
    step = lists[part]
    # Any other step's rows may follow from an earlier list, which must be whole too.
    only = step.operation if step is draft.anchor_step and not step.for_each else None
    schema = {
        "type": "string",
        "description": f"SELECT ... FROM rows, over {subject}.",
        "x-unset": "",
        "x-rows": compact({"part": part or None, "operation": only}) or {},
    }
    return {own_argument("sql", [it.name for it in draft.arguments]): schema}


def explained_once(tools: Sequence[Tool]) -> list[Tool]:
    """In the first visible tool that takes it. `read_only` hides an unsure one."""
    takers = [
        (tool, name)
        for tool in tools
        if tool.visible
        for name, schema in tool.definition["input_schema"]["properties"].items()
        if "x-rows" in schema
    ]
    if not takers:
        return list(tools)
    first, name = min(takers, key=lambda it: "unsure" in it[0].definition)
    schema = first.definition["input_schema"]
    short = schema["properties"][name]
    told = {name: short | {"description": short["description"] + _HOW}}
    whole = {"input_schema": schema | {"properties": schema["properties"] | told}}
    longer = replace(first, definition=first.definition | whole)
    return [longer if tool is first else tool for tool in tools]


def _parts(draft: Draft) -> dict[str, Step]:
    """The steps that the result shows whole, by their key in it. A lone one has none."""
    steps = {step.name: step for step in draft.workflow.steps}
    if outputs := draft.workflow.outputs:
        fields = {k: v for k, v in outputs.items() if isinstance(v, Field)}
        return {key: steps[it.step] for key, it in fields.items() if not it.path}
    shown = {name: it for name, it in steps.items() if it.shown}
    apart = {name: it for name, it in shown.items() if not _is_joined(it, shown)}
    return apart if len(apart) > 1 else dict(zip([""], apart.values(), strict=False))


def _is_joined(step: Step, shown: dict[str, Step]) -> bool:
    rows = step.for_each.rows if step.for_each else None
    if not isinstance(rows, Field) or rows.path or rows.step not in shown:
        return False
    return not (shown[rows.step].pick or shown[rows.step].for_each)


def _gives_rows(draft: Draft, api: Api, step: Step) -> bool:
    op = api.operations[step.operation]
    # A read whose answer the spec does not describe may turn out to be a list.
    may_list = step is draft.anchor_step and op.facts.rows.value is not None
    is_list = may_list or op.rows is not None or step.for_each or step.where
    return bool(is_list) and not (step.pick or step.search or step.optional)
