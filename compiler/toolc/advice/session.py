"""From a model's answers to the advice file: narrow, ask, judge, repair, write."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toolc.advice.brief import Brief, brief, repairs
from toolc.advice.catalog import Catalog
from toolc.advice.files import Sections, as_yaml, save, updated
from toolc.advice.groups import named_groups
from toolc.advice.settle import MAKE_ROOM
from toolc.config.advice import Advice, read_advice, trail_of
from toolc.diagnostics import Diagnostic, InputError, Place, refuse
from toolc.frozen import replace
from toolc.openapi.documents import read_text

Say = Callable[[Sequence[str]], Awaitable[str]]
"""Gives a model's next words, from the turns so far: ours, its own, ours."""

_MOST_STAGES = 3
_ANSWER = "the answer"


@dataclass(frozen=True)
class Outcome:
    advice: Advice
    """All that the file now holds."""
    skipped: Sequence[Diagnostic]
    """Of the answer."""
    retired: Sequence[Diagnostic]
    """Of the earlier file, which keeps them as comments."""


@dataclass(frozen=True)
class Session:
    catalog: Catalog
    purpose: str
    path: Path
    judge: Callable[[Advice], Advice]
    """Takes out what does not hold."""

    async def consult(self, first: Brief, say: Say, most_repairs: int) -> Outcome:
        turns = [(await self._narrowed(first, say)).text]
        _, before = self._earlier()
        held: Sections = {}
        for _ in range(most_repairs + 1):
            turns.append(await say(turns))
            try:
                advice, skipped = self._joined(before, held, turns[-1], _ANSWER)
            except InputError as error:
                skipped = list(error.diagnostics)
                faults = [(f"{it.message} {it.next_step}", "") for it in skipped]
            else:
                held = advice.written()
                faults = [
                    (
                        f"{it.message} At {it.place.pointer}. {it.next_step}",
                        advice.entry_of(it),
                    )
                    for it in skipped
                    if it.next_step != MAKE_ROOM
                ]
            if not faults:
                break
            turns.append(repairs(self.catalog, faults))
        # The user may have edited the file while the model was at work.
        text, now = self._earlier()
        new = {
            section: {
                key: entry
                for key, entry in entries.items()
                if entry != before.written().get(section, {}).get(key)
            }
            for section, entries in held.items()
        }
        advice, late = self._joined(now, new, "", _ANSWER)
        return self._write(text, now, advice, [*skipped, *late])

    def take(self, answer: Path) -> Outcome:
        text, before = self._earlier()
        advice, skipped = self._joined(before, {}, *read_text(str(answer)))
        return self._write(text, before, advice, skipped)

    async def _narrowed(self, asked: Brief, say: Say) -> Brief:
        for _ in range(_MOST_STAGES):
            if asked.asks == "groups" and (
                groups := named_groups(await say([asked.text]), asked.items)
            ):
                asked = brief(self.catalog, self.purpose, groups)
        if asked.asks == "groups":
            message = "The model did not narrow the catalog."
            next_step = "Print the brief without --model, and choose with --group."
            raise refuse("model-failed", Place(_ANSWER), message, next_step)
        return asked

    def _earlier(self) -> tuple[str, Advice]:
        text = read_text(str(self.path))[0] if self.path.exists() else ""
        advice = read_advice(text, str(self.path))
        return text, self.judge(advice) if advice.entries() else advice

    def _joined(
        self, before: Advice, held: Sections, text: str, source: str
    ) -> tuple[Advice, list[Diagnostic]]:
        """What holds of the file stands. An answer adds to it, and mends what did not."""
        answer = read_advice(text, source)
        mendable = {fault.place.pointer for fault in before.skipped}
        joined: dict[str, dict[str, Any]] = {}
        for sections in (before.written(), held, answer.written()):
            for section, entries in sections.items():
                joined.setdefault(section, {}).update(entries)
        for section, entries in before.written().items():
            for key, entry in entries.items():
                at = before.document.place(section, key).pointer
                if isinstance(entry, dict) and any(
                    it.startswith(f"{at}/") for it in mendable
                ):
                    entry = joined[section][key] | entry
                joined[section][key] = entry
        advice = self.judge(read_advice(as_yaml(joined), source))
        return advice, [*answer.skipped, *(_at(answer, it) for it in advice.skipped)]

    def _write(
        self, text: str, before: Advice, after: Advice, skipped: Sequence[Diagnostic]
    ) -> Outcome:
        if (skipped and after.written() == before.written()) or not after.written():
            message = "Nothing new in the answer holds, so nothing was written."
            last = Diagnostic("no-advice", Place(str(self.path)), message, "Ask again.")
            raise InputError(*skipped, last)
        new = updated(text, before, after, " ".join(self.purpose.split()))
        save(self.path, new.replace("\n", "\r\n") if "\r\n" in text else new)
        return Outcome(after, skipped, before.skipped)


def _at(answer: Advice, fault: Diagnostic) -> Diagnostic:
    """With its line in the answer, and not in the text that was judged."""
    return replace(fault, place=answer.document.place(*trail_of(fault.place)))
