"""Adds an answer to the advice file. Nothing that the file said is lost."""

import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from toolc.config.advice import Advice, read_advice
from toolc.config.answers import entry_lines
from toolc.diagnostics import InputError, Place, refuse

Sections = Mapping[str, Mapping[str, Any]]
_HEADER = "# A model's advice on the tools. Review it, then commit it. toolc.yaml outranks it.\n"


def as_yaml(value: Mapping[str, Any]) -> str:
    return _dump(value) if value else ""


def updated(text: str, before: Advice, after: Advice, purpose: str) -> str:
    """Entries that hold keep their lines, and the others become comments."""
    wanted = after.written()
    afresh = as_yaml({"purpose": purpose, **wanted})
    if not text.strip():
        return _HEADER + afresh
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n").split("\n")
    whole = "".join(f"# {line}\n" for line in lines)
    stale = {(fault.place.line or 0) - 1 for fault in before.skipped}
    for span in list(entry_lines(lines)):
        if not stale.isdisjoint(span):
            lines[span.start : span.stop] = (f"# {lines[n]}" for n in span)
    with suppress(InputError):
        for section, entries in wanted.items():
            _insert(lines, section, entries)
        if _read(lines).written() == wanted:
            _restate(lines, purpose)
            return "\n".join(lines) + "\n"
    # A file that is not laid out in blocks cannot take new lines.
    return f"{_HEADER}{afresh}\n# The earlier file:\n{whole}"


def save(path: Path, text: str) -> None:
    """Whole or not at all."""
    target = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            draft = Path(scratch, target.name)
            draft.write_bytes(text.encode())
            os.replace(draft, target)
    except OSError as error:
        message = f"It cannot be written: {error.strerror}."
        next_step = "Give --advice a file in a folder that you can write to."
        raise refuse("cannot-write", Place(str(path)), message, next_step) from None


def _read(lines: list[str]) -> Advice:
    return read_advice("\n".join(lines), "")


def _insert(lines: list[str], section: str, entries: Mapping[str, Any]) -> None:
    advice = _read(lines)
    there = advice.written().get(section, {})
    new = as_yaml({key: it for key, it in entries.items() if key not in there})
    if not new:
        return
    spans, header = list(entry_lines(lines)), advice.document.place(section).line
    indent, added = "  ", []
    if header is None:
        end, added = spans[-1].stop if spans else len(lines), [f"{section}:"]
    else:
        end = header
        for span in (it for it in spans if it.start >= header):
            if any(it.strip()[:1] not in "#" for it in lines[end : span.start]):
                break
            first = lines[span.start]
            end, indent = span.stop, first[: len(first) - len(first.lstrip())]
    lines[end:end] = added + [indent + line for line in new.splitlines()]


def _restate(lines: list[str], purpose: str) -> None:
    """By the purpose, a later run knows whether the advice was given for its own."""
    advice = _read(lines)
    if advice.purpose == purpose:
        return
    outline = advice.document.outline or {}
    starts = sorted(line - 1 for line, _ in outline.values())
    at = outline["purpose"][0] - 1 if "purpose" in outline else min(starts, default=0)
    if "purpose" in outline:
        end = next((start for start in starts if start > at), len(lines))
        lines[at:end] = (it and f"# {it}" for it in lines[at:end])
    lines[at:at] = as_yaml({"purpose": purpose}).splitlines()


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        is_flat = not any(isinstance(item, dict | list) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, is_flat)


_Dumper.add_representer(list, _Dumper.represent_list)


def _dump(value: Mapping[str, Any]) -> str:
    return yaml.dump(
        value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000
    )
