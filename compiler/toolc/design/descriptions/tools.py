"""What a model reads about a tool and its arguments. Each sentence holds a fact."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice

from toolc.design.arguments.controls import is_text
from toolc.design.descriptions import prose
from toolc.design.descriptions.openings import own_account
from toolc.design.model import Draft
from toolc.design.related_tools import RelatedTools
from toolc.design.shapes.entities import ShapeDesign
from toolc.facts.model import Api, Operation
from toolc.facts.paging import paging_slots
from toolc.facts.paths import own_verbs
from toolc.facts.resources import noun, spelled
from toolc.facts.rows import entity_schema
from toolc.facts.verbs import UPDATING
from toolc.words import plural, singular, split
from toolc.workflows.control import certain_steps
from toolc.workflows.model import Input, Step

_LEAST_SENTENCES = 3
DEPRECATED = "Deprecated by the API."
_MOST_OWN_SENTENCES = 3
# Some gateways refuse a longer description.
_MOST_CHARACTERS = 1024
_PREAMBLE = re.compile(
    r"^(?:This (?:API )?(?:API|call|endpoint|method|operation) (?=(?!is |has |does )\w+s )"
    r"|This (?:API|call|endpoint|method|operation) (?:can be|is) used to "
    r"|Use this (?:API )?(?:API|call|endpoint|method|operation) to )"
)
# The block of code that such a sentence leads into is not shown.
_LEADS_INTO_CODE = re.compile(
    r"\bfollowing(?: \w+){0,2} (?:command|example|request|snippet)s?\.$"
)
_NEEDS = {
    "list": [("get", "For one {one} in full")],
    "get": [("list", "To find {any}")],
    "create": [("update", "To change one"), ("list", "To see existing {many}")],
    "update": [("create", "To add a new one"), ("get", "To read it first")],
    "delete": [("update", "To change it and keep it"), ("get", "To check it first")],
    "": [("get", "To read the {one} first")],
}
"""By a tool's role, other jobs that a model may have in mind, and the role for each."""


class Descriptions:
    def __init__(
        self,
        api: Api,
        prefix: str,
        related: RelatedTools,
        shapes: Mapping[str, ShapeDesign | None],
    ) -> None:
        self._api, self._prefix = api, prefix
        self._related, self._shapes = related, shapes

    def tool(self, draft: Draft, *, brief: bool) -> str:
        written = draft.config.description or draft.workflow.description
        if written:
            parts = [prose.as_written(written)]
            if parts[0][-1:].isalnum():
                parts[0] += "."
            short = _LEAST_SENTENCES - len(prose.sentences(written))
            facts = [*self._cautions(draft), self._returns(draft, brief)][-short:]
            parts += facts if short > 0 else []
        else:
            purpose = list(self._purpose(draft))
            facts = [
                *self._cautions(draft),
                *self._alternatives(draft, brief),
                self._returns(draft, brief),
            ]
            room = _MOST_CHARACTERS - len(" ".join(purpose + facts)) - 2
            details = _details(draft, purpose[0], room, brief)
            parts = [*purpose, *details, *facts]
            if details and _is_restated(parts):
                del parts[0]
        if len(_opening(*parts)) < _LEAST_SENTENCES:
            calls = [prose.plain(s.operation, 120) for s in draft.workflow.steps[:3]]
            calls += ["more"] if draft.workflow.steps[3:] else []
            parts.append(f"Calls {prose.series(calls)}.")
        return " ".join(parts)

    def _purpose(self, draft: Draft) -> Iterator[str]:
        op = draft.anchor
        title = self._title(op, draft)
        steps = draft.workflow.steps
        others = [s for s in steps if s is not draft.anchor_step]
        certain = certain_steps(draft.workflow)
        if perhaps := [step for step in steps if step.name not in certain]:
            always = [step for step in steps if step.name in certain]
            sure, unsure = (
                "; ".join(dict.fromkeys(self._deed(step, draft) for step in group[:8]))
                for group in (always, perhaps)
            )
            yield (
                f"{sure}, then as needed: {unsure}."
                if sure
                else f"As needed: {unsure}."
            )
        elif (deeds := self._deeds(draft))[1:]:
            first, *rest = (self._deed(step, draft) for step in deeds)
            later = (text[:1].lower() + text[1:] for text in rest)
            yield f"{', then '.join([first, *later])}."
        elif always := [s for s in others if s.shown and not s.optional]:
            yield f"{title.rstrip('.')}, with {self._parts(draft, always)}."
        else:
            yield title
        if optional := [f"`{step.name}`" for step in others if step.optional]:
            yield f"`include` adds {prose.series(optional)}."

    def _deeds(self, draft: Draft) -> Sequence[Step]:
        """Where outputs are the result, no step comes `with` another."""
        writes, workflow = self._writes(draft), draft.workflow
        return workflow.steps[:8] if workflow.outputs and not writes else writes

    def _title(self, op: Operation, draft: Draft) -> str:
        said = own_account(op)
        # A framework makes "Countries Get" of a function's name, and ours is the better.
        if (
            said
            and op.method == "GET"
            and said[0].istitle()
            and said[0].endswith(" Get.")
        ):
            said = ()
        if said and (" " in said[0] or not said[0].isascii()):
            return prose.clip(_without_preamble(said[0]), prose.WHOLE_SENTENCE)
        name = self._related.plain.get(op.key, draft).name
        return prose.sentence(prose.spoken(name.removeprefix(f"{self._prefix}_")))

    def _deed(self, step: Step, draft: Draft) -> str:
        title = self._title(self._operation(step), draft).rstrip(".")
        rows = step.for_each and step.for_each.rows
        return (
            f"{title} for each of `{rows.name}`" if isinstance(rows, Input) else title
        )

    def _quoted(self, op: Operation, draft: Draft) -> str:
        """A step by its title, whose grammar is the spec's and fits no sentence."""
        return f'"{prose.clip(self._title(op, draft).rstrip("."), 60)}"'

    def _parts(self, draft: Draft, steps: list[Step]) -> str:
        parts = prose.series([prose.spoken(step.name) for step in steps[:8]])
        if all(step.for_each for step in steps) and draft.anchor.rows is not None:
            return f"the {parts} of each"
        return f"{'its' if draft.anchor.rows is None else 'the'} {parts}"

    def _cautions(self, draft: Draft) -> Iterator[str]:
        if draft.anchor.deprecated:
            yield DEPRECATED
        if any(step.wait for step in draft.workflow.steps):
            yield "Waits for the work to end, and reports its outcome."
        elif draft.effect != "read" and draft.anchor.success.statuses == ("202",):
            yield "The API accepts the request and does the work later."
        for endpoint in [it for it in draft.writes if it.merge][:1]:
            reads = endpoint.target and endpoint.target.role == "updated"
            unread = endpoint.merge and endpoint.merge.unread
            kept = (
                f"Fields left out are kept{' if a read shows them' if unread else ''}."
            )
            yield kept if reads else "Clears fields left out."
        if draft.anchor.method == "PUT" and _sets_a_list(draft):
            yield "A list that is given replaces the whole of the old one."
        approval = draft.config.approval
        if draft.skips:
            yield f"Prefer {draft.skips[0]}: this skips its checks, so the user must approve it."
        elif draft.effect == "destructive" and approval is not False:
            yield "Destructive, so the user must approve it."
        elif approval:
            yield "The user must approve it."
        elif approval is None and any(endpoint.deletes for endpoint in draft.writes):
            yield "To delete needs the user's approval."

    def _alternatives(self, draft: Draft, brief: bool) -> Iterator[str]:
        op = draft.anchor
        if draft.origin != "operation":
            plain = self._related.plain.get(op.key)
            if plain and draft.wraps and len(draft.workflow.steps) > 1:
                alone = f"the {prose.spoken(draft.anchor_step.name)}"
                if op.effect != "read":
                    alone = self._quoted(op, draft)
                yield f"For {alone} alone, use {plain.name}."
                return
        elif wider := self._related.workflows.get(op.key):
            extra = [s for s in wider[0].workflow.steps if s.operation != op.key]
            if writes := [o for o in map(self._operation, extra) if o.effect != "read"]:
                others = prose.series([self._quoted(o, draft) for o in writes[:3]])
                yield f"To do it together with {others}, use {wider[0].name}."
                return
            if shown := [s for s in extra if s.shown and not s.optional]:
                yield f"To get {self._parts(wider[0], shown)} too, use {wider[0].name}."
                return
        role = self._related.role(op)
        for wanted, need in _NEEDS[role] if role or op.effect != "read" else ():
            if sibling := self._related.sibling(op, wanted):
                # The context that wraps a read is the tool that a model has at hand.
                wider = self._related.workflows.get(sibling.anchor.key, [])
                best = wider[0] if wider and wider[0].effect == "read" else sibling
                yield f"{_about(need, sibling.anchor)}, use {best.name}."
                if brief:
                    return

    def _returns(self, draft: Draft, brief: bool) -> str:
        op, workflow = draft.anchor, draft.workflow
        if workflow.outputs:
            return f"Returns {prose.series(list(workflow.outputs)[:12])}."
        # The author's words have not named the parts, as a title of ours would have.
        is_authored = draft.config.description or workflow.description
        if is_authored and sum(step.shown for step in workflow.steps) > 1:
            return self._returns_unshaped(draft)
        shape = self._shapes.get(op.key)
        many = op.rows is not None and not draft.anchor_step.pick
        shown = list(shape.row if many else shape.item) if shape else []
        is_one_of_many = workflow.control and workflow.steps[1:]
        if (
            is_one_of_many
            or not draft.anchor_step.shown
            or not shown
            or self._writes(draft)[1:]
        ):
            return self._returns_unshaped(draft)
        most = 5 if brief else 12
        # Where few can be named, plain words such as `labels` tell more than compounds,
        # but for the first, by which a record is known.
        plain = sorted(shown[1:], key=lambda name: "_" in name)
        fields = _listed([shown[0], *plain] if shown[most:] else shown, most)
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
        if op.rows is not None:
            row = entity_schema(op)
            bare = row and row.types in (("boolean",), ("integer",), ("number",))
            kind = row.types[0] if row and bare else noun(op)
            return f"Returns a list of {prose.spoken(plural(kind))}."
        if op.success.media_type is None and op.effect != "read":
            return "Returns whether it worked."
        return "Returns the API's reply, whose fields the spec does not list."

    def _writes(self, draft: Draft) -> list[Step]:
        return [s for s in draft.workflow.steps if self._operation(s).effect != "read"]

    def _operation(self, step: Step) -> Operation:
        return self._api.operations[step.operation]


def _details(draft: Draft, title: str, room: int, brief: bool) -> list[str]:
    """What the spec says beyond the title, unless of paging, which toolc takes over."""
    op = draft.anchor
    if draft.origin != "operation" or not op.description:
        return []
    said = _words(title)
    paged = [slot.name or "" for slot in paging_slots(op)]
    paged += [op.paging.next] if op.paging and op.paging.next else []
    marks = [name if len(split(name)) > 1 else f"`{name}`" for name in paged]
    news = (
        bare
        for sentence in prose.sentences(op.description)
        if len(_words(bare := _without_preamble(sentence)) - said) > 2
        and not any(map(sentence.__contains__, marks))
        and not _LEADS_INTO_CODE.search(sentence)
    )
    limit = min(room, 110 if brief else 320)
    more = prose.opening(islice(news, _MOST_OWN_SENTENCES), limit)
    whole = 0 < len(more) <= room and not more.endswith("…")
    return [more] if whole and more.count(". ") < _MOST_OWN_SENTENCES + 2 else []


def _sets_a_list(draft: Draft) -> bool:
    """Where the spec's own verb says so: some APIs add members with a PUT."""
    lists = [
        a for a in draft.arguments if a.location == "body" and a.parameter.schema.items
    ]
    if not lists or not own_verbs(draft.anchor) <= UPDATING | {"put"}:
        return False
    return any(a.wire_name is None for a in lists) or any(
        it.merge for it in draft.writes
    )


@lru_cache(maxsize=1 << 14)
def _without_preamble(sentence: str) -> str:
    return prose.sentence(_PREAMBLE.sub("", sentence))


@lru_cache(maxsize=1)
def _opening(*parts: str) -> tuple[str, ...]:
    """Enough sentences to tell whether one can be spared."""
    return tuple(islice(prose.each_sentence(" ".join(parts)), _LEAST_SENTENCES + 1))


def _is_restated(parts: list[str]) -> bool:
    """Whether the title can go, as the next sentence says all of it and enough is left."""
    title, *rest = _opening(*parts)
    if len(rest) < _LEAST_SENTENCES or not title.isascii():
        return False
    said, again = ([*map(singular, split(it))] for it in (title, rest[0]))
    return said[:1] == again[:1] and {*again, "a", "an", "the"}.issuperset(said)


def _words(sentence: str) -> set[str]:
    text = sentence.lower().rstrip(".")
    # Some scripts put no space between words.
    return set(text.split() if " " in text or text.isascii() else text)


def _about(need: str, op: Operation) -> str:
    if "{" not in need:
        return need
    thing = "_".join(spelled(split(noun(op)), op))
    one, many = prose.spoken(thing), prose.spoken(plural(thing))
    return need.format(one=one, many=many, any=prose.with_article(thing))


def _listed(names: list[str], most: int) -> str:
    shown = [prose.plain(name, 32) for name in names[:most]]
    return prose.series([*shown, "more"] if names[most:] else shown)
