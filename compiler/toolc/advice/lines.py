"""A line for each operation, with as much detail as a budget of tokens allows.

Detail goes first to the operations that workflows for the purpose are likely to call.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from toolc.advice.catalog import Catalog, Input, Item
from toolc.design.arguments.folding import Json
from toolc.design.descriptions import prose
from toolc.runtime.tokens import estimate
from toolc.words import singular, snake, split

_MOST_NAMES, _MOST_FIELDS, _MOST_CHOICES = 8, 60, 14
_DEEPEST = 3
_LONGEST_INLINE = 60
_LONGEST_SUMMARY = 70
_SIGNS = {"integer": ":int", "number": ":number", "boolean": ":bool"}
_MARKUP = str.maketrans("<>`", "\u2039\u203a'")


class Detail(IntEnum):
    KEY = 0
    SUMMARY = 1
    NAMES = 2
    """Of its parameters."""
    FULL = 3
    """Their types and choices too, and the fields of its result."""


@dataclass
class Line:
    text: str
    types: dict[str, str] = field(default_factory=dict)
    """What it refers to by name: nested objects, and its result."""


def as_data(text: object, limit: int = 200) -> str:
    """Someone else's words, on one line, unable to close the block that they stand in."""
    return prose.plain(str(text), limit).translate(_MARKUP)


def stems(text: str) -> set[str]:
    """Cut short, so that `fails`, `failed` and `failure` meet."""
    return {singular(word)[:4] for word in split(text) if len(word) > 2}


def describe(
    catalog: Catalog, items: Sequence[Item], purpose: str, budget: int
) -> tuple[list[str], list[str]]:
    """The operations' lines, and those of the types that they refer to."""
    writer = _Writer(catalog)
    lines = {item.key: writer.line(item, Detail.KEY) for item in items}
    levels = dict.fromkeys(lines, Detail.KEY)
    types: dict[str, str] = {}
    spare = budget - sum(estimate(line.text) + 1 for line in lines.values())
    wanted = stems(purpose)
    ranked = sorted(items, key=lambda item: -_relevance(catalog, item, wanted))
    # Each round may spend this share of what is left.
    for detail, share in (
        (Detail.SUMMARY, 0.5),
        (Detail.FULL, 0.65),
        (Detail.NAMES, 1),
        (Detail.FULL, 1),
    ):
        floor = spare * (1 - share)
        for item in (it for it in ranked if levels[it.key] < detail):
            line = writer.line(item, detail)
            new = {name: it for name, it in line.types.items() if name not in types}
            cost = estimate(line.text) - estimate(lines[item.key].text)
            cost += sum(estimate(f"{name} = {it}\n") for name, it in new.items())
            if spare - cost >= floor:
                spare -= cost
                lines[item.key], levels[item.key] = line, detail
                types |= new
    defined = [f"{name} = {text}" for name, text in sorted(types.items())]
    return [line.text for line in lines.values()], defined


def _relevance(catalog: Catalog, item: Item, wanted: set[str]) -> float:
    about = stems(f"{item.path} {item.name} {item.summary}")
    fields = catalog.manifest.get("shapes", {}).get(item.shape, "")
    touches = stems(" ".join([fields, *(it.slot.name or "" for it in item.inputs)]))
    return (
        2 * min(len(wanted & about), 2)
        + 1.5 * bool(wanted & (touches | about))
        # Lists are what workflows are joined by.
        + 2 * item.is_list
        + bool(item.facts["effect"].value == "read")
        + bool(item.facts["visible"].value)
        - 0.2 * len(re.findall(r"/[^{]", item.path))
    )


class _Writer:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._names: dict[str, str] = {}
        """Of the nested objects, by their text."""
        items = catalog.items.values()
        uses = Counter(it.slot for item in items for it in item.inputs)
        self._usual = {s for s, n in uses.items() if n > max(10, 0.7 * len(items))}
        """Options such as `prettyPrint`, which tell no operation from another."""

    def line(self, item: Item, detail: Detail) -> Line:
        line = Line(as_data(item.key, 400) + _kind(item))
        if detail >= Detail.SUMMARY:
            line.text += f" {item.name}"
            if stems(item.summary) - stems(f"{item.key} {item.name} get read list the"):
                line.text += f' "{as_data(item.summary.rstrip("."), _LONGEST_SUMMARY)}"'
        if detail >= Detail.NAMES:
            line.text += self._inputs(item, detail, line)
        shapes = self._catalog.manifest.get("shapes", {})
        if detail == Detail.FULL and (fields := shapes.get(item.shape)):
            line.text += f" => {item.shape}"
            inner = (it for it in re.findall(r":(\w+)", fields) if shapes.get(it))
            for name in (item.shape, *inner):
                names = map(as_data, shapes[name].split(", "))
                line.types[name] = _some(names, _MOST_FIELDS)
        return line

    def _inputs(self, item: Item, detail: Detail, line: Line) -> str:
        def shown(it: Input) -> bool:
            if it.slot.location == "path":
                return detail == Detail.FULL and (it.takes_name or "enum" in it.schema)
            is_own = (
                it.slot.location in ("query", "body") and it.slot not in self._usual
            )
            return it.required or is_own

        def written(it: Input) -> str:
            name = it.slot.name or "body"
            text = as_data(name) + "*" * (it.required and it.slot.location != "path")
            if detail < Detail.FULL:
                return text
            return text + (
                ":name" if it.takes_name else self._type(name, it.schema, line)
            )

        most = _MOST_FIELDS if detail == Detail.FULL else _MOST_NAMES
        # Filters with choices, such as a state, are what a workflow most often sets.
        inputs = sorted(
            filter(shown, item.inputs),
            key=lambda it: (
                not it.required,
                "__" in (it.slot.name or ""),  # One of a field's many comparisons.
                "enum" not in it.schema,
            ),
        )
        rest = f", +{len(inputs) - most}" if len(inputs) > most else ""
        return f" ({', '.join(map(written, inputs[:most]))}{rest})" if inputs else ""

    def _type(self, name: str, schema: Json, line: Line, depth: int = 0) -> str:
        schema = self._catalog.resolved(schema)
        listed = schema.get("enum") or schema.get("x-enum") or ()
        if choices := [it for it in listed if it is not None]:
            return f":{_some((as_data(it, 40) for it in choices), _MOST_CHOICES, '|')}"
        if depth > _DEEPEST:
            return ":{}" if "properties" in schema else ""
        if variants := schema.get("anyOf") or schema.get("oneOf"):
            kinds = (self._type(name, it, line, depth + 1) for it in variants)
            return next(filter(None, kinds), "")
        if isinstance(schema.get("items"), dict):
            return f":[{self._type(name, schema['items'], line, depth + 1)[1:]}]"
        types = schema.get("type", "")
        kind = types if isinstance(types, str) else types[0]
        if not schema.get("properties"):
            return ":{}" if kind == "object" else _SIGNS.get(kind, "")
        required = schema.get("required", ())
        fields = (
            f"{as_data(key)}{'*' * (key in required)}{self._type(key, it, line, depth + 1)}"
            for key, it in list(schema["properties"].items())[:_MOST_FIELDS]
        )
        text = f"{{{', '.join(fields)}}}"
        if len(text) <= _LONGEST_INLINE:
            return f":{text}"
        if text not in self._names:
            title = snake(name).title().replace("_", "") or "Object"
            taken = sum(it.rstrip("0123456789") == title for it in self._names.values())
            self._names[text] = f"{title}{taken + 1}"
        line.types[self._names[text]] = text
        return f":{self._names[text]}"


def _kind(item: Item) -> str:
    effect = item.facts["effect"]
    kind = "list" if item.is_list and effect.value == "read" else effect.value
    kind += "?" if effect.value == "read" and not effect.sure else ""
    usual = {"GET": "read", "DELETE": "destructive"}.get(item.key.split()[0], "write")
    marks = [kind] if kind != usual else []
    visible = item.facts["visible"]
    marks += ["deprecated"] if "deprecated" in visible.reason else []
    marks += ["dead"] if visible.source == "probe" else []
    return f" [{', '.join(marks)}]" if marks else ""


def _some(words: Iterable[str], most: int, joint: str = ", ") -> str:
    all = list(words)
    return joint.join(all[:most] + [f"+{len(all) - most}"] * (len(all) > most))
