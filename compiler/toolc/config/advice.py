"""toolc.advice.yaml: config that a model wrote, less each part that does not hold."""

import json
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from toolc.config.load import Settings, ToolEntry, overreach
from toolc.config.model import Config, MinedConfig, ToolConfig
from toolc.config.validate import validate
from toolc.diagnostics import Diagnostic, InputError, Place
from toolc.frozen import replace
from toolc.openapi.documents import Document, read_text
from toolc.words import snake

Trail = tuple[str | int, ...]
"""The keys that lead to a part of the file."""

SKIPPED = "advice-skipped"
SECTIONS = ("workflows", "tools", "shapes")
_ANY = "*"
# What advice may say is listed, so that a setting which toolc gains is the user's alone.
_MAY_SET: Mapping[Trail, str] = {
    (): "format workflows tools shapes mined",
    ("tools", _ANY): """name description visible arguments effect write update rows
        identifiers reason""",
    ("tools", _ANY, "arguments", _ANY): "description lookup",
    ("shapes", _ANY): "keep drop rename",
    ("workflows", _ANY): "description anchor inputs steps",
}
_LONGEST_TEXT = 2000


class Advice(Struct, frozen=True):
    document: Document
    held: Mapping[str, Any]
    """What stands so far, with the keys of toolc.yaml."""
    reasons: Mapping[Trail, str]
    """By section and key."""
    purpose: str = ""
    skipped: tuple[Diagnostic, ...] = ()
    unlisted: frozenset[str] = frozenset()
    """Its workflows that hold, but have no room among the visible tools."""
    meanings: Mapping[str, str] = {}
    """By each operation id that it uses, the operation that it meant at first."""

    def owns(self, fault: Diagnostic) -> bool:
        return fault.place.file == self.document.place().file

    def fault(self, trail: Trail, message: str, next_step: str) -> Diagnostic:
        return Diagnostic(SKIPPED, self.document.place(*trail), message, next_step)

    def entries(self) -> list[tuple[str, str]]:
        return [
            (section, key)
            for section in (*SECTIONS, "mined")
            for key in self.held.get(section) or ()
        ]

    def entry_of(self, fault: Diagnostic) -> str:
        """The entry that a fault is in, as its author wrote it, on one line."""
        section, key, *_ = (*_unit(fault.place), "", "")
        entries = self.document.data.get(section)
        is_entry = section in SECTIONS and isinstance(entries, dict) and key in entries
        return json.dumps({key: entries[key]}, ensure_ascii=False) if is_entry else ""

    def written(self) -> dict[str, dict[str, Any]]:
        """What holds, as a file says it."""
        found: dict[str, dict[str, Any]] = {}
        for section, key in self.entries():
            if entry := self.held[section][key]:
                why = self.reasons.get((section, key))
                said = entry | {"why": why} if why else entry
                found.setdefault(section, {})[key] = said
        for key in sorted(self.unlisted):
            found.setdefault("tools", {}).setdefault(key, {"visible": False})
        return found

    def without(self, faults: Iterable[Diagnostic]) -> "Advice":
        """Less the smallest part that each fault is in. A workflow goes whole."""
        held, skipped = deepcopy(dict(self.held)), list(self.skipped)
        for fault in dict.fromkeys(faults):
            trail = _unit(fault.place)
            _remove(held, self.held, trail, fault.message)
            message = f"`{_printable('.'.join(trail))}` is skipped. {fault.message}"
            skipped.append(replace(fault, code=SKIPPED, message=message))
        return replace(self, held=held, skipped=tuple(skipped))

    def under(self, settings: Settings) -> Settings:
        """The settings, with this advice wherever neither they nor the spec speak."""
        ours, place = settings.config, self.document.place
        config = validate(Config, self.held, place)
        workflows = _unsaid(config.workflows, ours.workflows)
        shapes = _unsaid(config.shapes, ours.shapes)
        mined = config.mined if ours.mined == MinedConfig() else ours.mined
        said = {
            ("workflows", key): ToolConfig(
                name=snake(key), visible=None if key in self.unlisted else True
            )
            for key in workflows
        } | {("tools", key): entry for key, entry in config.tools.items()}
        entries = (
            ToolEntry(
                snake(key) if section == "workflows" else key,
                entry,
                partial(place, section, key),
                "advice",
                self.reasons.get((section, key), ""),
            )
            for (section, key), entry in said.items()
        )
        advised: dict[Trail, Document] = {
            (section, key): self.document
            for section, keys in {
                "workflows": workflows,
                "shapes": shapes,
                "tools": config.tools,
                "mined": vars(mined) if mined is config.mined else {},
            }.items()
            for key in keys
        }
        return replace(
            settings,
            config=replace(
                ours,
                workflows=ours.workflows | workflows,
                shapes=ours.shapes | shapes,
                mined=mined,
            ),
            tools=(*entries, *settings.tools),
            advised=advised,
        )


def load_advice(path: Path) -> Advice:
    return read_advice(*read_text(str(path)))


def read_advice(text: str, source: str) -> Advice:
    """All that can be judged without the API."""
    # It brings PyYAML, which a build from JSON with no advice need not wait for.
    from toolc.config.answers import read_answer

    document = read_answer(text, source)
    held = _unshared(document.data)
    purpose = _printable(str(held.pop("purpose", None) or ""))
    reasons = dict(_take_reasons(held))
    _move_visibility(held)
    unread = tuple(replace(it, code=SKIPPED) for it in document.warnings)
    advice = Advice(document, held, reasons, purpose, unread)
    while True:
        try:
            validate(Config, advice.held, document.place)
        except InputError as error:
            advice = advice.without(error.diagnostics)
        else:
            return advice.without(_overreach(advice, advice.held, (), ()))


def _unshared(node: Any) -> Any:
    """YAML's aliases make one value of two, and each must be able to go alone."""
    if isinstance(node, dict):
        return {key: _unshared(value) for key, value in node.items()}
    return [_unshared(item) for item in node] if isinstance(node, list) else node


def _take_reasons(held: dict[str, Any]) -> Iterator[tuple[Trail, str]]:
    for section in SECTIONS:
        for key, entry in _mappings(held.get(section)):
            parts = (_mappings(entry.get(it)) for it in ("arguments", "steps"))
            holders = [entry, *(it for part in parts for _, it in part)]
            # A `reason` that is true or false is toolc.yaml's own setting.
            said = [
                _printable(holder.pop(name))
                for holder in holders
                for name in ("why", "reason")
                if isinstance(holder.get(name), str)
            ]
            yield (section, key), " ".join(said)[:_LONGEST_TEXT]


def _move_visibility(held: dict[str, Any]) -> None:
    """A workflow is visible unless `tools` says otherwise, and models say it in place."""
    for key, workflow in _mappings(held.get("workflows")):
        is_hidden = workflow.pop("visible", True) is False
        if is_hidden and isinstance(held.setdefault("tools", {}), dict):
            held["tools"].setdefault(key, {"visible": False})


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _mappings(section: Any) -> list[tuple[str, dict[str, Any]]]:
    pairs = section.items() if isinstance(section, dict) else ()
    return [(key, value) for key, value in pairs if isinstance(value, dict)]


def _overreach(
    advice: Advice, node: Any, trail: Trail, pattern: Trail
) -> Iterator[Diagnostic]:
    allowed = _MAY_SET.get(pattern)
    for key, value in node.items() if isinstance(node, dict) else ():
        at = (*trail, key)
        # Each of these would lift a safeguard.
        lifts = (key, value) in (("reason", False), ("rows", False), ("write", "sets"))
        if allowed and value is not None and (key not in allowed.split() or lifts):
            yield overreach(key, advice.document.place(*at), "advice")
        elif isinstance(value, str) and len(value) > _LONGEST_TEXT:
            message = f"It has over {_LONGEST_TEXT:,} characters."
            yield advice.fault(at, message, "Shorten it.")
        else:
            inner = (*pattern, key if allowed else _ANY)
            yield from _overreach(advice, value, at, inner)


def _unsaid(theirs: Mapping[str, Any], ours: Iterable[str]) -> dict[str, Any]:
    said = set(map(snake, ours))
    return {key: it for key, it in theirs.items() if snake(key) not in said}


def trail_of(place: Place) -> tuple[str, ...]:
    keys = place.pointer.split("/")[1:]
    return tuple(key.replace("~1", "/").replace("~0", "~") for key in keys)


def _unit(place: Place) -> tuple[str, ...]:
    match trail := trail_of(place):
        case ("workflows", *_):
            return trail[:2]
        case ("tools", _, "arguments", *_):
            return trail[:5]
        case ("shapes", *_):
            return trail[:4]
    return trail[:3]


def _remove(held: Any, before: Any, trail: tuple[str, ...], message: str) -> None:
    """`before` still has each item of a list at the index that a fault gives it."""
    key, *rest = trail or ("",)
    if isinstance(held, list):
        index = int(key) if key.isdecimal() else len(before)
        held[:] = [it for it in held if it not in before[index : index + 1]]
    elif not isinstance(held, dict) or key not in held:
        return
    elif rest:
        _remove(held[key], before[key], tuple(rest), message)
    elif isinstance(held[key], list) and any(repr(v) in message for v in before[key]):
        held[key] = [it for it in held[key] if repr(it) not in message]
    else:
        del held[key]
