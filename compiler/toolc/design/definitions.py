"""A tool's full definition, spelled out as far as its budget of tokens allows."""

from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from heapq import heapify, heappop, heappush

from msgspec import Struct
from msgspec.structs import astuple

from toolc.design.arguments import controls
from toolc.design.arguments.folding import Json
from toolc.design.arguments.importance import by_importance, is_pinned, main_object
from toolc.design.arguments.overflow import overflow
from toolc.design.arguments.schemas import (
    Detail,
    Written,
    record,
)
from toolc.design.arguments.writing import ArgumentWriter
from toolc.design.costs import LIMIT, most_tokens, tokens
from toolc.design.descriptions import arguments as argument_texts
from toolc.design.descriptions.shortening import has_syntax
from toolc.design.descriptions.tools import Descriptions
from toolc.design.endpoints import Wiring
from toolc.design.model import Draft, Tool
from toolc.design.related_tools import RelatedTools
from toolc.design.repeats import write_of
from toolc.design.shapes.entities import ShapeDesign, output_schema
from toolc.facts.creation import only_creates
from toolc.facts.model import Api, Operation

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
_MOST_ARGUMENTS = LIMIT // 8
"""More cannot fit, since a bare name and type take over 8 tokens."""
# No text has fewer ASCII characters to a token, so a smaller tool needs no count.
_SAFE_CHARACTERS = 1.6
_USUAL_CHARACTERS = 4
_FRAME_CHARACTERS = 500


class _Budget(Struct, frozen=True):
    tokens: int
    count: Callable[[Json], int]
    rungs: Sequence[Detail]


_FULL = _Budget(LIMIT, most_tokens, _LADDER)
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
        self._api, self._shapes = api, shapes
        self._arguments = ArgumentWriter(api, related, wirings, shapes)
        self._descriptions = Descriptions(api, prefix, related, shapes)
        self._briefs: dict[str, Json] = {}

    def shared(self) -> dict[str, Json]:
        """The schemas that the folded arguments so far refer to."""
        return self._arguments.schemas.definitions.all()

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
            a.name: self._arguments.write(draft, a, rungs[0], a is main)
            for a in arguments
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
                written[argument.name] = self._arguments.write(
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
