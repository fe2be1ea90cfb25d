"""A tool's full definition, spelled out as far as its budget of tokens allows."""

from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from heapq import heapify, heappop, heappush
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from toolc.design.arguments import controls
from toolc.design.arguments.folding import Json
from toolc.design.arguments.importance import by_importance, is_pinned, main_object
from toolc.design.arguments.overflow import overflow
from toolc.design.arguments.schemas import (
    Detail,
    SchemaWriter,
    Written,
    as_text,
    keeps_rules,
    record,
    type_of,
)
from toolc.design.changes import overwrites
from toolc.design.descriptions import arguments as argument_texts
from toolc.design.descriptions.shortening import has_syntax
from toolc.design.descriptions.tools import Descriptions
from toolc.design.endpoints import Wiring
from toolc.design.model import Argument, Draft, Tool
from toolc.design.related_tools import RelatedTools
from toolc.design.repeats import write_of
from toolc.design.shapes.entities import ShapeDesign, output_schema
from toolc.facts.creation import only_creates
from toolc.facts.model import Api, Operation
from toolc.frozen import replace
from toolc.openapi.schema import Schema
from toolc.runtime.providers.dialects import project
from toolc.runtime.providers.rules import OPENAI
from toolc.runtime.providers.schemas import translate
from toolc.runtime.tokens import estimate

_LADDER = (
    Detail(depth=3, text=240, nested_text=120, sketch=600, enum=700, main_sketch=2000),
    Detail(depth=2, text=160, nested_text=60, sketch=400, enum=500, main_sketch=2000),
    Detail(depth=2, text=60, nested_text=40, sketch=240, enum=300, main_sketch=2000),
    Detail(depth=1, text=60, nested_text=0, sketch=240, enum=300, main_sketch=2000),
    Detail(depth=0, text=60, nested_text=0, sketch=200, enum=200, main_sketch=2000),
    Detail(depth=0, text=40, nested_text=0, sketch=100, enum=140, main_sketch=700),
    Detail(depth=0, text=1, nested_text=0, sketch=100, enum=140, main_sketch=700),
    Detail(depth=0, text=0, nested_text=0, sketch=60, enum=60),
)
_LAST_RESORTS = _LADDER[-2:]
# Under the limit of 2,000 by the most that the estimate may fall short.
_LIMIT = 1650
_MOST_ARGUMENTS = _LIMIT // 8
"""More cannot fit, since a bare name and type take over 8 tokens."""
_LEFTOVERS_SKETCH = 1500
# No text has fewer ASCII characters to a token, so a smaller tool needs no count.
_SAFE_CHARACTERS = 1.6
_USUAL_CHARACTERS = 4
_FRAME_CHARACTERS = 500
_NO_ARGUMENTS = translate(record({}, []), OPENAI)


def tokens(definitions: list[Json]) -> int:
    """In the form that the surface's budget is set in."""
    return _tokens(msgspec.json.encode(definitions))


@lru_cache(maxsize=256)
def _tokens(definitions: bytes) -> int:
    """A tool is counted as it is fitted, as it is given a place, and in the report."""
    shown = project(msgspec.json.decode(definitions), "anthropic", strict=False)
    return _estimate(shown)


def _most_tokens(definition: Json) -> int:
    """In OpenAI's form, which is the wordiest. Exact only where it is over the limit."""
    about, schema = (
        [definition["name"], definition["description"]],
        definition["input_schema"],
    )
    # Counted apart, the arguments come to more than together, but many tools share them.
    bound = _estimate([*about, _NO_ARGUMENTS]) + sum(
        _argument_tokens(name, msgspec.json.encode(one))
        for name, one in schema["properties"].items()
    )
    return bound if bound <= _LIMIT else _estimate([*about, translate(schema, OPENAI)])


@lru_cache(maxsize=1 << 14)
def _argument_tokens(name: str, schema: bytes) -> int:
    alone = translate(record({name: msgspec.json.decode(schema)}, []), OPENAI)
    return _estimate([alone["properties"], name])


def _estimate(value: Any) -> int:
    return estimate(msgspec.json.encode(value).decode())


class _Budget(Struct, frozen=True):
    tokens: int
    count: Callable[[Json], int]
    rungs: Sequence[Detail]


_FULL = _Budget(_LIMIT, _most_tokens, _LADDER)
_BRIEF = _Budget(420, lambda definition: tokens([definition]), _LADDER[2:-2])
_WIDE = 560
"""A brief tool of more tokens than this tucks its lesser arguments away."""
_LEEWAY = 40
"""Further tokens that a rebuild spends to go on showing the same arguments."""
_LEAST_SHOWN = 4
_LEAST_TUCKED = 3


class Definer:
    def __init__(
        self,
        api: Api,
        prefix: str,
        related: RelatedTools,
        wirings: Mapping[str, Wiring],
        shapes: Mapping[str, ShapeDesign | None],
        shown: Mapping[str, set[str]],
    ) -> None:
        """`shown` has the arguments that each visible tool of the earlier build showed."""
        self._shown = shown
        self.writer = SchemaWriter()
        self._api, self._related = api, related
        self._wirings, self._shapes = wirings, shapes
        self._descriptions = Descriptions(api, prefix, related, shapes)
        self._briefs: dict[str, Json] = {}

    def full(self, draft: Draft) -> Tool:
        """Within the limit for any tool."""
        while len(draft.arguments) > _MOST_ARGUMENTS and (smaller := overflow(draft)):
            draft = smaller
        while True:
            definition, fits = self._fit(draft, _FULL)
            smaller = None if fits else overflow(draft)
            if smaller is None:
                return Tool(draft, definition)
            draft = smaller

    def brief(self, tool: Tool, most: int = _WIDE) -> Tool:
        """With the same arguments and fewer words, for a place on a crowded surface."""
        if tool.name not in self._briefs:
            self._briefs[tool.name] = self._fit(tool.draft, _BRIEF)[0]
        definition = self._briefs[tool.name]
        if tokens([definition]) > most:
            definition = self._narrowed(tool, definition, most)
        # A tool with very many arguments has already lost more than brevity would take.
        is_shorter = tokens([definition]) <= tokens([tool.definition])
        return Tool(tool.draft, definition) if is_shorter else tool

    def _narrowed(self, tool: Tool, brief: Json, most: int) -> Json:
        """With only the arguments that matter spelled out, and the rest tucked away.

        A new one takes the place of none that was shown, unless it is pinned.
        """
        earlier = self._shown.get(tool.name, set())
        staying = {
            a.name for a in tool.draft.arguments if is_pinned(a) or a.name in earlier
        }
        ranked = sorted(by_importance(tool.draft), key=lambda a: a.name not in staying)
        least = sum(map(is_pinned, ranked)) + _LEAST_SHOWN
        counts = range(least, len(ranked) - _LEAST_TUCKED + 1)
        # One that was whole stays so while it is only just too wide, in either measure.
        was_whole = earlier and len(ranked) - len(staying) < _LEAST_TUCKED
        is_near = len(counts) < _LEAST_TUCKED or tokens([brief]) <= most + _LEEWAY
        if not counts or (was_whole and is_near):
            return brief
        full, short = (
            it["input_schema"]["properties"] for it in (tool.definition, brief)
        )

        def showing(count: int) -> Json:
            rest = [a.name for a in ranked[count:]]
            lesser = {name: full[name] | {"x-tucked": True} for name in rest}
            schema = brief["input_schema"] | {"properties": short | lesser}
            return brief | {"input_schema": schema, "tucked": ", ".join(rest)}

        fitting = bisect(counts, most, key=lambda count: tokens([showing(count)]))
        count = counts[max(fitting - 1, 0)]
        if count < len(staying) <= counts[-1]:
            same = showing(len(staying))
            if tokens([same]) <= most + _LEEWAY:
                return same
        return showing(count)

    def _fit(self, draft: Draft, budget: _Budget) -> tuple[Json, bool]:
        """Takes detail from the largest argument, a rung at a time, until the tool fits."""
        frame = self._frame(draft, brief=budget is _BRIEF)
        rungs, arguments, main = budget.rungs, draft.arguments, main_object(draft)
        written = {
            a.name: self._argument(draft, a, rungs[0], a is main) for a in arguments
        }

        def turn(n: int, rung: int) -> tuple[int, bool, int, int, int]:
            argument = arguments[n]
            schema, size = astuple(written[argument.name])
            # Meaning goes only when all else has, and last where it gives a syntax.
            resort = rung if rungs[rung] in _LAST_RESORTS else 0
            text = schema.get("description", "")
            late = bool(resort) and (argument is main or has_syntax(text))
            # Every call depends on the detail of a required argument, or the main one.
            weight = size >> (argument.required or argument is main)
            return resort, late, -weight, n, rung

        left = [turn(n, 1) for n in range(len(arguments))]
        heapify(left)
        size = sum(one.size for one in written.values())
        room = budget.tokens * _USUAL_CHARACTERS
        while True:
            while size > room and left:
                *_, n, rung = heappop(left)
                argument = arguments[n]
                size -= written[argument.name].size
                written[argument.name] = self._argument(
                    draft, argument, rungs[rung], argument is main
                )
                size += written[argument.name].size
                if rung + 1 < len(rungs):
                    heappush(left, turn(n, rung + 1))
            definition = _assemble(frame, draft, written)
            if _surely_fits(definition, size, budget.tokens):
                return definition, True
            excess = budget.count(definition) - budget.tokens
            if excess <= 0 or not left:
                return definition, excess <= 0
            room = size - excess * _USUAL_CHARACTERS

    def _frame(self, draft: Draft, *, brief: bool) -> Json:
        op = draft.anchor
        added = controls.controls(draft, self._api, self._shapes)
        frame: Json = {
            "name": draft.name,
            "description": self._descriptions.tool(draft, brief=brief),
            "effect": draft.effect,
            "input_schema": record(added, [n for n in controls.REQUIRED if n in added]),
        }
        samples = {
            a.name: argument_texts.sample_of(a)
            for a in draft.arguments
            if a.required and not a.lookup
        }
        if example := {
            name: value for name, value in samples.items() if value is not None
        }:
            frame["example"] = example
        steps = (self._api.operations[step.operation] for step in draft.workflow.steps)
        writes = [step for step in steps if step.effect != "read"]
        is_mild = draft.effect == "write" and not any(it.deletes for it in draft.writes)
        if is_mild and writes and all(map(only_creates, writes)):
            frame["additive"] = True
        called = (self._api.operations[key] for key in draft.operations)
        if unsure := [call.key for call in called if call.is_unsure_read]:
            frame["unsure"] = unsure
        if len(draft.workflow.steps) == 1:
            many = op.rows is not None
            frame["output_schema"] = output_schema(self._shapes.get(op.key), many)
        shown = (self._api.operations[step.operation] for step in draft.workflow.steps)
        if any(map(_may_give_image, shown)):
            frame["images"] = True
        if draft.withheld:
            frame["withheld"] = list(draft.withheld)
        if write_of(self._api, draft).value == "sets":
            frame["idempotent"] = True
        return frame

    def _argument(
        self, draft: Draft, argument: Argument, detail: Detail, is_main: bool
    ) -> Written:
        schema = argument.parameter.schema
        if not is_main:
            detail = _lesser(detail)
        is_rest = (
            argument.wire_name is None
            and argument.slot not in argument.operation.inputs
        )
        if is_rest and schema.is_record:
            # Its outline is the only place where these fields are named.
            detail = replace(detail, sketch=_LEFTOVERS_SKETCH)
        elif argument.required and argument.location != "path" and detail.text:
            # Every call gives it, and its unit or format is often in a later sentence.
            detail = replace(detail, text=_LADDER[0].text)
        if schema.is_record and argument.location == "body" and argument.wire_name:
            detail = replace(detail, clears=controls.clears(draft, self._api))
        endpoint = self._wirings[argument.operation.key].endpoint
        if argument.location == "body" and endpoint.merge and endpoint.target:
            part = endpoint.merge.parts.get(argument.wire_name or "")
            detail = replace(
                detail,
                merges=bool(part and schema.is_record and (part.kept or part.found_at)),
            )
        encoded = argument.location == "body" and argument.wire_name in endpoint.base64
        source = None
        takes_name = argument.lookup and argument.lookup.sends == "id"
        if takes_name or encoded or _is_untyped_text(argument):
            schema = as_text(schema)
        elif argument.required:
            source = self._related.source(draft, argument, self._shapes)
        # One sample shows the form of all the tool's moments.
        invent = argument.required or bool(
            schema.format and _first_in_format(draft, schema.format) is argument
        )
        about = argument_texts.about(
            argument, source, detail.text, encoded=encoded, invent=invent
        )
        written = self.writer.write(schema, argument.name, about, detail, detail.depth)
        extra: Json = {"x-source": source.tool} if source else {}
        if argument_texts.goes_with_body(argument):
            extra["x-with-body"] = True
        if argument.location == "body" and _is_patch(argument.operation, schema):
            extra["x-patch"] = True
        default = argument.default
        # A model that is shown a default tends to send it.
        if (
            default is None
            and schema.default is not None
            and not (
                overwrites(argument.operation, argument.slot)
                or (endpoint.preview and endpoint.preview.slot == str(argument.slot))
            )
        ):
            default = schema.default
        if _can_show(default, written.schema, detail) and keeps_rules(schema, default):
            extra["default"] = default
        elif isinstance(default, (list, dict)):
            extra["x-default"] = default
        size = written.size + 2 * len(argument.name) + 24 * len(extra)
        if draft.withheld and is_rest and "contentSchema" in written.schema:
            others = {"propertyNames": {"not": {"enum": list(draft.withheld)}}}
            extra["contentSchema"] = written.schema["contentSchema"] | others
        if is_main and "contentSchema" in written.schema:
            extra["x-main"] = True
        if (
            whole := argument_texts.unabridged(argument)
        ) not in about and not takes_name:
            extra["x-description"] = whole
        return Written(written.schema | extra, size)


@cache
def _lesser(detail: Detail) -> Detail:
    return replace(detail, main_sketch=0)


def _first_in_format(draft: Draft, form: str) -> Argument | None:
    return next((a for a in draft.arguments if a.parameter.schema.format == form), None)


def _can_show(default: Any, shown: Json, detail: Detail) -> bool:
    if default in (None, "") or isinstance(default, list | dict):
        return False
    kind = shown.get("type", "")
    fits = type_of(default, kind) == kind and len(str(default)) <= detail.enum
    return fits and "contentSchema" not in shown


def _is_patch(op: Operation, schema: Schema) -> bool:
    """Whether a null inside the value removes a member."""
    merges = op.method == "PATCH" or (op.body and "merge-patch" in op.body.media_type)
    return bool(merges) and "object" in schema.types


def _is_untyped_text(argument: Argument) -> bool:
    """Outside a body everything is sent as text, so a value of no type is text."""
    schema = argument.parameter.schema
    vague = not (schema.types or schema.variants)
    return vague and argument.wire_name is not None and argument.location != "body"


def _surely_fits(definition: Json, size: int, budget: int) -> bool:
    properties = definition["input_schema"]["properties"].values()
    size += len(definition["description"]) + _FRAME_CHARACTERS
    if size > budget * _SAFE_CHARACTERS:
        return False
    for one in properties:
        if "properties" in one.get("items", one):
            return False
        if not one.get("description", "").isascii():
            return False
    return bool(definition["description"].isascii())


def _may_give_image(op: Operation) -> bool:
    answer, schema = op.success.media_type or "", op.success.schema
    is_data = schema is not None and schema.types != ("string",)
    is_any_file = answer.startswith(("application/octet-stream", "*/*")) and not is_data
    return answer.startswith("image/") or is_any_file


def _assemble(frame: Json, draft: Draft, written: Mapping[str, Written]) -> Json:
    added = frame["input_schema"]
    properties = {name: one.schema for name, one in written.items()}
    required = [a.name for a in draft.arguments if a.required] + added.get(
        "required", []
    )
    return frame | {"input_schema": record(properties | added["properties"], required)}
