"""Faults of a tool surface that can be decided without a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from toolc.design import prose
from toolc.design.folding import Json
from toolc.review.snapshot import Snapshot
from toolc.spec.resources import OPAQUE
from toolc.words import singular, split

_ALIKE = 0.85
# Until config says otherwise, any read may be private and hold an outsider's text, and
# any write may carry data out.
_READ_RISKS, _WRITE_RISKS = ("private", "untrusted"), ("outbound",)


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    tool: str
    message: str
    mend: str
    """What to put in toolc.yaml."""


def audit(package: Snapshot, *, all: bool = False) -> list[Finding]:
    """Wording is checked for the visible tools, or all; safety always for all."""
    tools = [e for e in package.entries.values() if e["origin"] != "builtin"]
    shown = [entry for entry in tools if all or entry["visible"]]
    return [
        *_risks(tools),
        *_invisible(tools),
        *_alike(package, shown),
        *(found for entry in shown for found in _undescribed(package, entry)),
        *(found for entry in shown for found in _orphans(package, entry, tools)),
    ]


def _risks(tools: Sequence[Json]) -> Iterator[Finding]:
    def having(risk: str) -> list[str]:
        return [
            entry["name"]
            for entry in tools
            if risk
            in entry.get(
                "risks", _READ_RISKS if entry["effect"] == "read" else _WRITE_RISKS
            )
            and not entry.get("approval", entry["effect"] == "destructive")
        ]

    private, untrusted, outbound = map(having, (*_READ_RISKS, *_WRITE_RISKS))
    if private and untrusted and outbound:
        yield Finding(
            "risks-meet",
            outbound[0],
            f"Text that an outsider wrote ({_some(untrusted)}) could lead an agent to read"
            f" private data ({_some(private)}) and send it out ({_some(outbound)}),"
            " with no approval on the way. Ask for approval on each tool that sends,"
            " or list under `risks` those that a tool really has.",
            _config(outbound[0], "approval: true"),
        )


def _invisible(tools: Sequence[Json]) -> Iterator[Finding]:
    for entry in tools:
        if found := entry.get("invisible"):
            yield Finding(
                "invisible-characters",
                entry["name"],
                f"The spec's text holds {_some(found)}, which a reviewer cannot see. toolc"
                " took them out; read what is left, or write the description yourself.",
                _config(entry["name"], 'description: "..."'),
            )


def _alike(package: Snapshot, tools: Sequence[Json]) -> Iterator[Finding]:
    words = {e["name"]: _purpose(package.definitions[e["name"]]) for e in tools}
    for (one, these), (other, those) in combinations(words.items(), 2):
        if len(these & those) >= _ALIKE * max(len(these), len(those), 1):
            yield Finding(
                "similar-descriptions",
                other,
                f"Its description says nearly the same as that of {one}, so a model"
                " cannot tell which to call.",
                _config(other, 'description: "..."'),
            )


def _purpose(definition: Json) -> frozenset[str]:
    """The words that say what a tool is for, less the sentences that toolc adds."""
    first, *rest = prose.sentences(definition["description"]) or ("",)
    own = [
        s
        for s in rest
        if not s.startswith(("Returns ", "Calls ")) and ", use " not in s
    ]
    return frozenset(split(" ".join((first, *own))))


def _undescribed(package: Snapshot, entry: Json) -> Iterator[Finding]:
    schema = package.definitions[entry["name"]]["input_schema"]
    for name, about in entry["arguments"].items():
        argument = schema["properties"][name]
        told = "Example: " in argument.get("description", "") or "x-source" in argument
        if about.get("undescribed") and not (told or "enum" in argument):
            code, message = (
                "argument-undescribed",
                f"The spec does not describe `{name}`.",
            )
        elif "pattern" in argument and not told and name in schema.get("required", ()):
            code, message = (
                "argument-no-sample",
                f"`{name}` has a pattern, and no sample.",
            )
        else:
            continue
        mend = f'arguments: {{{name}: {{description: "What it is. Example: ..."}}}}'
        yield Finding(code, entry["name"], message, _config(entry["name"], mend))


def _orphans(
    package: Snapshot, entry: Json, tools: Sequence[Json]
) -> Iterator[Finding]:
    schema = package.definitions[entry["name"]]["input_schema"]
    for name in schema.get("required", ()):
        thing, _, kind = name.rpartition("_")
        known = (
            "lookup" in entry["arguments"][name]
            or "x-source" in schema["properties"][name]
        )
        if (
            kind in OPAQUE
            and not known
            and not any(_yields(t, thing, kind) for t in tools)
        ):
            mend = f"arguments: {{{name}: {{lookup: LIST_OPERATION}}}}"
            yield Finding(
                "id-without-source",
                entry["name"],
                f"It requires `{name}`, which no tool's concise result holds. Name a list to"
                " look it up in, keep the id under `shapes`, or `inject` it.",
                _config(entry["name"], mend),
            )


def _yields(entry: Json, thing: str, kind: str) -> bool:
    name = f"{thing}_{kind}".lstrip("_")
    if name in entry["arguments"]:
        return False
    fields = [split(field) for field in entry.get("fields", "").split(", ")]
    wanted = tuple(map(singular, split(name)))
    about = tuple(map(singular, split(entry["name"])))[-1:]
    return any(
        (*about, *map(singular, field))[-len(wanted) :] == wanted for field in fields
    )


def _some(names: Sequence[str]) -> str:
    return prose.series([*names[:2], f"{len(names) - 2} more"] if names[3:] else names)


def _config(tool: str, setting: str) -> str:
    return f"tools: {{{tool}: {{{setting}}}}}"
