"""Every fact of a tool, each with the entries of toolc.yaml that would set it."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from toolc.design.model import Builtin, Draft, Tool, Toolset
from toolc.design.repeats import write_of
from toolc.facts.model import Api, Fact, Facts, Source
from toolc.facts.overrides import as_config, stated

_BUILT_IN = "It is built in, to reach other tools."
_ANY_WRITE = "It may run any write, and each is repeated as its own tool is."
_ALWAYS_FOR_A_LIST = ("rows", "paging")
# What could go wrong, the worst first. A value counts where only that one is a risk.
_RISKS = (
    ("effect", "read"),
    ("write", "sets"),
    ("paging",),
    ("rows",),
    ("update", "patches"),
)
_SAFE_EITHER_WAY = ("effect", "write", "update", "identifiers", "visible")


class ToolFact(Struct, frozen=True):
    tool: str
    name: str
    value: Any
    """As toolc.yaml spells it."""
    source: Source
    reason: str
    sure: bool
    keys: tuple[str, ...]
    """Of the entries of `tools` that set it."""

    @property
    def override(self) -> dict[str, Any]:
        return {"tools": {key: {self.name: self.value} for key in self.keys}}

    @property
    def override_line(self) -> str:
        setting = f"{{{self.name}: {json.dumps(self.value, ensure_ascii=False)}}}"
        entries = (
            f"{json.dumps(key, ensure_ascii=False)}: {setting}" for key in self.keys
        )
        return f"tools: {{{', '.join(entries)}}}"

    @property
    def danger(self) -> int:
        """Lowest where a wrong guess would do the most harm."""
        for rank, (name, *value) in enumerate(_RISKS):
            if self.name == name and value in ([], [self.value]):
                return rank
        return len(_RISKS) + _SAFE_EITHER_WAY.index(self.name)

    @property
    def is_risky(self) -> bool:
        """Whether a wrong guess could change data, or give a wrong answer."""
        # Where nothing was guessed, the runtime looks at the reply, and says its doubts.
        is_guess = not self.sure and self.value not in (None, False)
        return is_guess and self.danger < len(_RISKS)


def tool_facts(toolset: Toolset) -> list[ToolFact]:
    found = [fact for tool in toolset.tools for fact in _of_tool(toolset.api, tool)]
    return found + [fact for it in toolset.builtins for fact in _of_builtin(it)]


def _of_builtin(builtin: Builtin) -> Iterator[ToolFact]:
    tool, effect = builtin.definition["name"], builtin.definition["effect"]
    values = {"name": tool, "effect": effect, "visible": builtin.visible}
    for name, value in (
        values | ({} if effect == "read" else {"write": "adds"})
    ).items():
        fact = Fact.of_spec(value, _ANY_WRITE if name == "write" else _BUILT_IN)
        if any(getattr(it.config, name) is not None for it in builtin.entries):
            fact = stated(value, builtin.entries, name)
        keys = (builtin.usual_name,)
        yield ToolFact(tool, name, value, fact.source, fact.reason, True, keys)


def _of_tool(api: Api, tool: Tool) -> Iterator[ToolFact]:
    draft, op = tool.draft, tool.draft.anchor
    plain = draft.origin == "operation"
    own = (op.key if plain else draft.renamed_from or draft.name,)

    def of(name: str, fact: Fact[Any], value: Any, keys: tuple[str, ...]) -> ToolFact:
        return ToolFact(
            tool.name, name, value, fact.source, fact.reason, fact.sure, keys
        )

    yield of("name", _name(draft), draft.name, own)
    yield of("visible", tool.visibility, tool.visible, own)
    if not plain:
        effect, steps = _workflow_effect(api, draft)
        yield of("effect", effect, effect.value, (*own, *steps))
        if (write := write_of(api, draft)).value:
            # A workflow is no milder than its steps, so they are set with it.
            adding = (k for k in draft.operations if api.operations[k].write == "adds")
            yield of("write", write, write.value, (*own, *adding))
    may_list = op.rows is not None or (op.effect == "read" and not op.facts.rows.sure)
    for name in Facts.__struct_fields__:
        fact: Fact[Any] = getattr(op.facts, name)
        is_set = fact.source == "config" and name != "write"
        said = is_set or (name in _ALWAYS_FOR_A_LIST and may_list)
        if (fact.value or said) and (plain or name not in ("effect", "write")):
            yield of(name, fact, as_config(name, fact.value), (op.key,))


def _name(draft: Draft) -> Fact[str]:
    if draft.config.name:
        return stated(draft.name, draft.entries, "name")
    reason = (
        "It is the workflow's declared name."
        if draft.workflow.name
        else "It was made from the spec's words, and a rebuild keeps it."
    )
    return Fact.of_spec(draft.name, reason)


def _workflow_effect(api: Api, draft: Draft) -> tuple[Fact[str], list[str]]:
    """Also the operations whose own effect must be set with it, to change or settle it."""
    calls = [api.operations[key] for key in draft.operations]
    deciding = [op for op in calls if op.effect == draft.effect]
    unsure = [op for op in deciding if not op.facts.effect.sure]
    keys = [op.key for op in (unsure if draft.effect == "read" else deciding)]
    # One step that surely writes makes a write; only every step makes a read.
    if not unsure or (draft.effect != "read" and unsure != deciding):
        if draft.config.effect == draft.effect:
            return stated(draft.effect, draft.entries, "effect"), keys
        reason = f"Its strongest step is a {draft.effect}."
        return Fact.of_spec(draft.effect, reason), keys
    reason = f"It calls {unsure[0].key}. {unsure[0].facts.effect.reason}"
    return Fact.guessed(draft.effect, reason), keys
