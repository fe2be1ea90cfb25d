"""What a model reads about a tool and its arguments. Each sentence holds a fact."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from toolc.design import prose
from toolc.design.controls import is_clearable, is_text
from toolc.design.model import Argument, Draft
from toolc.design.neighbours import Neighbours, Source
from toolc.design.schemas import describe
from toolc.design.shapes import ShapeDesign
from toolc.evidence.plan import Step
from toolc.runtime.secrets import is_secret, mask
from toolc.spec.lists import entity_schema, rows_path
from toolc.spec.model import Api, Operation
from toolc.spec.resources import noun
from toolc.words import plural, snake, split

_LEAST_SENTENCES = 3
_MOST_OWN_SENTENCES = 3
_LONGEST_SAMPLE = 40
_SAMPLES = {"date-time": "2030-01-31T09:00:00Z", "date": "2030-01-31"}


class Descriptions:
    def __init__(
        self,
        api: Api,
        prefix: str,
        neighbours: Neighbours,
        shapes: Mapping[str, ShapeDesign | None],
    ) -> None:
        self._api, self._prefix = api, prefix
        self._neighbours, self._shapes = neighbours, shapes

    def tool(self, draft: Draft, *, brief: bool) -> str:
        written = draft.config.description or draft.workflow.description
        if written:
            parts = [prose.sentence(" ".join(prose.INVISIBLE.sub("", written).split()))]
            short = _LEAST_SENTENCES - len(prose.sentences(written))
            facts = [*self._cautions(draft), self._returns(draft, brief)][-short:]
            parts += facts if short > 0 else []
        else:
            parts = [
                *self._purpose(draft, brief),
                *self._cautions(draft),
                *self._alternatives(draft, brief),
                self._returns(draft, brief),
            ]
        if len(prose.sentences(" ".join(parts))) < _LEAST_SENTENCES:
            calls = [
                prose.clip(step.operation, 120) for step in draft.workflow.steps[:3]
            ]
            parts.append(f"Calls {prose.INVISIBLE.sub('', prose.series(calls))}.")
        return " ".join(parts)

    def _purpose(self, draft: Draft, brief: bool) -> Iterator[str]:
        op = draft.anchor
        title = self._title(op, draft)
        steps = draft.workflow.steps
        others = [s for s in steps if s is not draft.anchor_step]
        if writes := [s for s in steps if self._operation(s).effect != "read"][1:]:
            first = next(s for s in steps if self._operation(s).effect != "read")
            titles = [self._title(self._operation(s), draft) for s in (first, *writes)]
            later = [title[0].lower() + title[1:] for title in titles[1:]]
            yield f"{', then '.join(t.rstrip('.') for t in (titles[0], *later))}."
        elif always := [s for s in others if s.shown and not s.optional]:
            yield f"{title.rstrip('.')}, with {self._parts(draft, always)}."
        else:
            yield title
        if optional := [f"`{step.name}`" for step in others if step.optional]:
            yield f"`include` adds {prose.series(optional)}."
        if draft.origin == "operation":
            said = set(title.lower().rstrip(".").split())
            news = (s for s in prose.sentences(op.description) if _adds_to(said, s))
            if more := prose.opening(
                islice(news, _MOST_OWN_SENTENCES), 110 if brief else 320
            ):
                yield from [] if more.endswith("…") else [more]

    def _title(self, op: Operation, draft: Draft) -> str:
        said = prose.sentences(op.summary) or prose.sentences(op.description)
        if said and " " in said[0]:
            return prose.clip(said[0], 180)
        name = self._neighbours.plain.get(op.key, draft).name
        return prose.sentence(prose.spoken(name.removeprefix(f"{self._prefix}_")))

    def _parts(self, draft: Draft, steps: list[Step]) -> str:
        parts = prose.series([prose.spoken(step.name) for step in steps[:8]])
        if all(step.for_each for step in steps) and rows_path(draft.anchor) is not None:
            return f"the {parts} of each"
        return f"{'its' if rows_path(draft.anchor) is None else 'the'} {parts}"

    def _cautions(self, draft: Draft) -> Iterator[str]:
        if draft.anchor.deprecated:
            yield "Deprecated by the API."
        if any(step.wait for step in draft.workflow.steps):
            yield "Waits for the work to end, and reports its outcome."
        elif draft.effect != "read" and draft.anchor.success.statuses == ("202",):
            yield "The API accepts the request and does the work later."
        approval = draft.config.approval
        if draft.effect == "destructive" and approval is not False:
            yield "Destructive, so the user must approve it."
        elif approval:
            yield "The user must approve it."

    def _alternatives(self, draft: Draft, brief: bool) -> Iterator[str]:
        op = draft.anchor
        if draft.origin != "operation":
            plain = self._neighbours.plain.get(op.key)
            if plain and draft.wraps and len(draft.workflow.steps) > 1:
                alone = prose.spoken(draft.anchor_step.name)
                yield f"For the {alone} alone, use {plain.name}."
                return
        elif wider := self._neighbours.workflows.get(op.key):
            extra = [s for s in wider[0].workflow.steps if s.operation != op.key]
            if shown := [s for s in extra if s.shown and not s.optional]:
                yield f"To get {self._parts(wider[0], shown)} too, use {wider[0].name}."
                return
        for wanted, need in _needs(op, self._neighbours.role(op)):
            if sibling := self._neighbours.sibling(op, wanted):
                # The context that wraps a read is the tool that a model has at hand.
                wider = self._neighbours.workflows.get(sibling.anchor.key, [])
                best = wider[0] if wider and wider[0].effect == "read" else sibling
                yield f"{need}, use {best.name}."
                if brief:
                    return

    def _returns(self, draft: Draft, brief: bool) -> str:
        op, workflow = draft.anchor, draft.workflow
        if workflow.outputs:
            return f"Returns {prose.series(list(workflow.outputs)[:12])}."
        shape = self._shapes.get(op.key)
        many = rows_path(op) is not None and not draft.anchor_step.pick
        shown = list(shape.row if many else shape.item) if shape else []
        if not draft.anchor_step.shown or not shown:
            return self._returns_unshaped(draft)
        most = 5 if brief else 12
        # Where few can be named, plain words such as `labels` tell more than compounds.
        fields = _listed(
            sorted(shown, key=lambda n: "_" in n) if shown[most:] else shown, most
        )
        text = f"Returns rows of {fields}" if many else f"Returns {fields}"
        if shape and not brief:
            left_out = [
                name for name in (*shape.item, *shape.dropped) if name not in shown
            ]
            if left_out:
                text += f"; `detailed` adds {_listed(left_out, 3)}"
        return f"{text}."

    def _returns_unshaped(self, draft: Draft) -> str:
        op = draft.anchor
        if len(draft.workflow.steps) > 1:
            shown = [step.name for step in draft.workflow.steps if step.shown]
            return f"Returns {prose.series(shown[:12] or ['whether it worked'])}."
        if is_text(op):
            return "Returns the content as text, or describes it if it is binary."
        if rows_path(op) is not None:
            return f"Returns a list of {prose.spoken(plural(noun(op)))}."
        if op.success.media_type is None and op.effect != "read":
            return "Returns whether it worked."
        return "Returns the API's reply, whose fields the spec does not list."

    def _operation(self, step: Step) -> Operation:
        return self._api.operations[step.operation]


def _adds_to(said: set[str], sentence: str) -> bool:
    return len(set(sentence.lower().rstrip(".").split()) - said) > 2


def _needs(op: Operation, role: str) -> list[tuple[str, str]]:
    """Other jobs that a model may have in mind, by the role of the tool that does each."""
    one, many = prose.spoken(noun(op)), prose.spoken(plural(noun(op)))
    return {
        "list": [("get", f"For one {one} in full")],
        "get": [("list", f"To find {prose.with_article(noun(op))}")],
        "create": [("update", "To change one"), ("list", f"To see existing {many}")],
        "update": [("create", "To add a new one"), ("get", "To read it first")],
        "delete": [
            ("update", "To change it and keep it"),
            ("get", "To check it first"),
        ],
    }.get(role, [("get", f"To read the {one} first")])


def _listed(names: list[str], most: int) -> str:
    names = [
        prose.clip(prose.INVISIBLE.sub("", " ".join(n.split())), 32) for n in names
    ]
    return prose.series([*names[:most], "more"] if len(names) > most else names)


def argument(
    argument: Argument, source: Source | None, limit: int, *, encoded: bool
) -> str:
    parameter = argument.parameter
    if argument.lookup and argument.lookup.sends == "id":
        return _takes_name(argument, limit)
    text = parameter.description or parameter.schema.description or _implied(argument)
    parts = [describe(text, limit, encoded=encoded)]
    if parameter.deprecated and "deprecated" not in parts[0].lower():
        parts.insert(0, "Deprecated.")
    if argument.location == "lookup":
        parts.append("Needed only to look up a name.")
    if parameter.required and is_clearable(argument.operation, parameter):
        parts.append("Give it, or name it in clear_fields.")
    if source and limit:
        parts.append(f"The `{source.field}` from {source.tool}.")
    elif limit and not encoded and (sample := sample_of(argument)) is not None:
        parts += [] if str(sample) in parts[-1] else [f"Example: {sample}"]
    return " ".join(filter(None, parts))


def is_undescribed(argument: Argument) -> bool:
    parameter = argument.parameter
    return not (
        parameter.description or parameter.schema.description or argument.lookup
    )


def _implied(argument: Argument) -> str:
    """For a field that the spec describes only where it is returned, or nowhere."""
    op, name = argument.operation, argument.wire_name
    if name is None:
        return f"The whole {argument.location}."
    entity = entity_schema(op)
    if argument.location == "body" and entity and name in entity.properties:
        returned = entity.properties[name]
        alike = (
            returned.types == argument.parameter.schema.types and not returned.is_record
        )
        if alike and returned.description:
            return returned.description
    thing, words = prose.spoken(noun(op)), prose.spoken(snake(argument.name))
    if argument.location == "body" and op.effect != "read" and thing not in words:
        return f"The {thing}'s {words}."
    return f"Filter by {words}." if rows_path(op) is not None else f"The {words}."


def _takes_name(argument: Argument, limit: int) -> str:
    assert argument.lookup
    listing = argument.lookup.listing
    many = argument.parameter.schema.items is not None or argument.joined
    field = prose.spoken(listing.name_fields[0].rpartition(".")[2])
    thing = prose.spoken(listing.noun)
    takes = f"{thing} {plural(field)} or ids" if many else f"{thing} {field} or id"
    takes += ", separated by commas" if argument.joined else ""
    # The spec's own words stay where they tell more than that it is an id.
    said = prose.sentences(argument.parameter.description)
    more = [s for s in said if not {"id", "ids", "identifier", "uuid"} & set(split(s))]
    return f"{prose.opening(more, limit)} {prose.sentence(takes)}".lstrip()


def sample_of(argument: Argument) -> Any:
    parameter, schema = argument.parameter, argument.parameter.schema
    sample = schema.example if parameter.example is None else parameter.example
    if sample is None:
        sample = _SAMPLES.get(schema.format)
    if (
        schema.enum
        or isinstance(sample, bool)
        or not isinstance(sample, str | int | float)
    ):
        return None
    text = str(sample)
    plain = text.isprintable() and 0 < len(text) <= _LONGEST_SAMPLE
    secret = is_secret(parameter.name) or mask(text) != text
    return sample if plain and not secret else None
