"""Faults of a tool surface that can be decided without a model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from math import ceil

import yaml

from toolc.design.arguments.folding import Json
from toolc.design.descriptions import prose
from toolc.design.drafts import assumed_risks
from toolc.facts.resources import OPAQUE
from toolc.review.snapshot import Snapshot, needs_approval
from toolc.words import singular, split

_ALIKE = 0.85
_ADDED_BY_TOOLC = (
    "Returns ",
    "Calls ",
    "Deprecated by",
    "Waits for",
    "The API accepts",
)


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    tool: str
    message: str
    mend: str = ""
    """What to put in toolc.yaml, if that is where the cure lies."""


def audit(package: Snapshot, *, all: bool = False) -> list[Finding]:
    """Wording is checked for the visible tools, or all; safety always for all."""
    tools = [e for e in package.entries.values() if e["origin"] != "builtin"]
    shown = [entry for entry in tools if all or entry["visible"]]
    return [
        *_risks(tools),
        *(found for entry in tools for found in _invisible(entry)),
        *_alike(package, shown),
        *(found for entry in shown for found in _undescribed(package, entry)),
        *_orphans(package, shown, tools),
    ]


def _risks(tools: Sequence[Json]) -> Iterator[Finding]:
    having: dict[str, list[Json]] = {"untrusted": [], "private": [], "outbound": []}
    for entry in tools:
        for risk in entry.get("risks", assumed_risks(entry["effect"])):
            having[risk] += [] if needs_approval(entry) else [entry]
    if all(having.values()):
        untrusted, private, outbound = (
            some([entry["name"] for entry in entries]) for entries in having.values()
        )
        yield Finding(
            "risks-meet",
            having["outbound"][0]["name"],
            f"Text that an outsider wrote ({untrusted}) could lead an agent to read"
            f" private data ({private}) and send it out ({outbound}), with no approval"
            " on the way. Ask for approval on each tool that sends, or list under"
            " `risks` those that a tool really has.",
            _config({_key(entry): {"approval": True} for entry in having["outbound"]}),
        )


def _invisible(entry: Json) -> Iterator[Finding]:
    found = list(entry.get("invisible", ()))
    mend: Json = {"description": "What it does."} if found else {}
    for name, about in entry["arguments"].items():
        if "invisible" in about:
            found += about["invisible"]
            mend.setdefault("arguments", {}).update(_described(name, about))
    if found:
        yield Finding(
            "invisible-characters",
            entry["name"],
            f"The spec's text holds {some(sorted(set(found)))}, which a reviewer cannot"
            " see. toolc took them out; read what is left, and put it in your own words.",
            _config({_key(entry): mend}),
        )


def _alike(package: Snapshot, tools: Sequence[Json]) -> Iterator[Finding]:
    words = {e["name"]: _purpose(package.definitions[e["name"]]) for e in tools}
    uses = Counter(chain.from_iterable(words.values()))
    holders: dict[str, list[str]] = defaultdict(list)
    for name, these in words.items():
        # Two that are alike share one of their few rarest words, which spares most pairs.
        by_rarity = sorted(these, key=lambda word: (uses[word], word))
        rarest = by_rarity[: len(these) - ceil(_ALIKE * len(these)) + 1]
        for other in chain.from_iterable(holders[word] for word in rarest):
            those = words[other]
            if len(these & those) >= _ALIKE * max(len(these), len(those)):
                mend = {"description": "What it does, and when not to use it."}
                yield Finding(
                    "similar-descriptions",
                    name,
                    f"Its description says nearly the same as that of {other}, so a"
                    " model cannot tell which to call.",
                    _config({_key(package.entries[name]): mend}),
                )
                break
        for word in rarest:
            holders[word].append(name)


def _purpose(definition: Json) -> frozenset[str]:
    """The words that say what a tool is for, less the sentences that toolc adds."""
    first, *rest = prose.sentences(definition["description"]) or ("",)
    own = (
        s
        for s in rest
        if not (s.startswith(_ADDED_BY_TOOLC) or ", use " in s or "must approve" in s)
    )
    return frozenset(split(" ".join((first, *own))))


def _undescribed(package: Snapshot, entry: Json) -> Iterator[Finding]:
    schema = package.definitions[entry["name"]]["input_schema"]
    for name, about in entry["arguments"].items():
        argument = schema["properties"][name]
        if "Example: " in argument.get("description", "") or "x-source" in argument:
            continue
        mend = {_key(entry): {"arguments": _described(name, about)}}
        if about.get("undescribed") and "enum" not in argument:
            message = f"The spec does not describe `{name}`."
            yield Finding("argument-undescribed", entry["name"], message, _config(mend))
        elif "pattern" in argument and name in schema.get("required", ()):
            message = f"`{name}` has a pattern, and no sample."
            yield Finding("argument-no-sample", entry["name"], message, _config(mend))


def _orphans(
    package: Snapshot, shown: Sequence[Json], tools: Sequence[Json]
) -> Iterator[Finding]:
    yielded = {words for entry in tools for words in _yielded(entry)}
    for entry in shown:
        schema = package.definitions[entry["name"]]["input_schema"]
        for name in schema.get("required", ()):
            about = entry["arguments"][name]
            known = "lookup" in about or "x-source" in schema["properties"][name]
            is_id = name.rpartition("_")[2] in OPAQUE
            if is_id and not known and _words(name) not in yielded:
                mend = {about.get("name") or name: {"lookup": "LIST_OPERATION"}}
                yield Finding(
                    "id-without-source",
                    entry["name"],
                    f"It requires `{name}`, which no tool's concise result holds. Name a"
                    " list to look it up in, keep the id under `shapes`, or `inject` it.",
                    _config(
                        {about.get("step", entry["operation"]): {"arguments": mend}}
                    ),
                )


def _yielded(entry: Json) -> set[tuple[str, ...]]:
    """What its fields may be called as arguments, less those that it takes itself."""
    subject = _words(entry["name"])[-1:]
    fields = [subject + _words(field) for field in entry.get("fields", "").split(", ")]
    endings = {field[n:] for field in fields for n in range(len(field))}
    return endings - set(map(_words, entry["arguments"]))


def _words(name: str) -> tuple[str, ...]:
    return tuple(map(singular, split(name)))


def some(names: Sequence[str]) -> str:
    return prose.series([*names[:2], f"{len(names) - 2} more"] if names[3:] else names)


def _described(name: str, about: Json) -> Json:
    return {about.get("name") or name: {"description": "What it is. Example: ..."}}


def _key(entry: Json) -> str:
    return str(entry.get("renamed_from", entry["name"]))


def _config(tools: Json) -> str:
    text = yaml.safe_dump(tools, default_flow_style=True, width=float("inf"))
    return f"tools: {text.strip()}"
