"""Reads the files of an eval: a list of mappings, in YAML, JSON or JSON Lines."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from toolc.diagnostics import Diagnostic, InputError, Place, refuse, suggest
from toolc.openapi.documents import Document, load_document
from toolc.openapi.json_tree import parse_json
from toolc.openapi.sources import read_file
from toolc.openapi.yaml_tree import Outline

MANUAL = "See docs/evals.md."
Locate = Callable[..., Place]
Entry = dict[str, Any]


@dataclass(frozen=True)
class Key:
    wanted: str
    """What its value must be, in words."""
    takes: Callable[[Any], bool]


TEXT = Key("text", lambda value: isinstance(value, str))
FLAG = Key("true or false", lambda value: isinstance(value, bool))
MAPPING = Key("a mapping of names to values", lambda value: isinstance(value, dict))


@dataclass(frozen=True)
class Format:
    plural: str
    """What the entries are. It is also their key, beside the `shared` ones."""
    keys: Mapping[str, Key]
    shared: Iterable[str]
    """The keys that may be given once, for all entries."""
    faults: Callable[[Entry, Locate], Iterable[Diagnostic]]
    """Of an entry whose keys are sound."""

    def read(self, path: Path) -> list[tuple[Entry, Locate]]:
        document = load(path)
        top = document.data if isinstance(document.data, dict) else {}
        entries = top.get(self.plural) if top else document.data
        place = partial(document.place, *[self.plural] * (self.plural in top))
        if not (entries and isinstance(entries, list)):
            message = f"This file holds no {self.plural}."
            next_step = f"Write a list of {self.plural}, each with a prompt. {MANUAL}"
            raise InputError(self.fault(place(), message, next_step))
        shared = {key: value for key, value in top.items() if key != self.plural}
        known = {key: self.keys[key] for key in self.shared}
        faults = [*document.warnings, *self.key_faults(shared, known, document.place)]
        placed = [(entry, partial(place, n)) for n, entry in enumerate(entries)]
        for entry, at in placed:
            faults += list(self.key_faults(entry, self.keys, at)) or self.faults(
                entry, at
            )
        if faults:
            raise InputError(*faults)
        return [(shared | entry, at) for entry, at in placed]

    def fault(self, place: Place, message: str, next_step: str = MANUAL) -> Diagnostic:
        return Diagnostic(f"{self.plural}-invalid", place, message, next_step)

    def key_faults(
        self, entry: Any, known: Mapping[str, Key], place: Locate
    ) -> Iterator[Diagnostic]:
        if not isinstance(entry, dict):
            yield self.fault(place(), "Each entry is a mapping.")
            return
        for key, value in entry.items():
            if key not in known:
                yield Diagnostic(
                    f"{self.plural}-unknown-key",
                    place(key),
                    f"{key!r} is not a key that {self.plural} have.",
                    suggest(key, known, f"The keys here are {', '.join(known)}."),
                )
            elif not known[key].takes(value):
                yield self.fault(place(key), f"`{key}` must be {known[key].wanted}.")


def label(entry: Entry) -> str:
    return str(entry.get("name") or " ".join(entry["prompt"].split())[:48])


def load(path: Path) -> Document:
    by_line = path.suffix.lower() in (".jsonl", ".ndjson")
    return _load_lines(str(path)) if by_line else load_document(path)


def _load_lines(file: str) -> Document:
    """JSON Lines, as a list."""
    content = read_file(file)
    entries, outline = list[Any](), Outline()
    try:
        lines = content.decode(json.detect_encoding(content)).split("\n")
    except UnicodeDecodeError:
        message = "This is not UTF-8 text."
        raise refuse("not-utf8", Place(file), message, "Save it as UTF-8.") from None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = Place(file, number)
        try:
            entry, twice = parse_json(line, file)
        except InputError:
            message = "This line is not JSON."
            next_step = "Write each entry as one object on a line of its own."
            raise refuse("invalid-json", place, message, next_step) from None
        if twice:
            message = f"The key {twice[0]!r} is given twice."
            raise refuse("duplicate-key", place, message, "Remove one of the two.")
        outline[len(entries)] = number, None
        entries.append(entry)
    return Document(entries, file, outline=outline)
