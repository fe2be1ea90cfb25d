"""What a probe says of each tool: working, corrected, broken or not tried, and why."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from toolc.frozen import replace
from toolc.observed.findings import Finding
from toolc.observed.learn import lacks_scope, may_be_absent
from toolc.observed.replies import breaches, entities
from toolc.observed.samples import Sample
from toolc.probe.asking import Asker
from toolc.runtime.errors import clip, first_sentence
from toolc.runtime.lists.page import Page
from toolc.runtime.results.envelopes import envelope_fields

Status = Literal["broken", "corrected", "working", "not tried"]

WRITES = "It writes."
_REBUILD = "Build again with the findings."
_GIVE_VALUE = "Add data to the server, or give --value NAME=VALUE."
_BY_FAILURE = {
    "forbidden": "Give the credential this right, or exclude the operation.",
    "not_found": "Check --base-url. If it is right, exclude the operation.",
    "not_json": "Check --base-url and the credential.",
    "redirected": "Check --base-url and the credential.",
    "origin_refused": "If you trust that origin, add it to `allow_origins`.",
    "unreachable": "Check --base-url, and that the server runs.",
}
_VARIABLES = re.compile(r"Ask the user to ((?:set|check) TOOLC_.*)")
_MOST_BREACHES = 3


@dataclass(frozen=True)
class Outcome:
    status: Status
    cause: str = ""
    next_step: str = ""
    name: str = ""
    operation: str = ""
    visible: bool = False


class Judge:
    def __init__(
        self,
        asker: Asker,
        found: Mapping[str, Finding],
        known: Mapping[str, Finding],
        untried: Mapping[str, str],
        stopped: str,
    ) -> None:
        """`known` are the findings that the package was built with."""
        self._asker, self._found, self._known = asker, found, known
        self._untried, self._stopped = untried, stopped

    def of_tool(self, tool: Mapping[str, Any]) -> Outcome:
        anchor = tool["operation"]
        outcome = Outcome("not tried", WRITES)
        if tool["effect"] == "read":
            outcome = self._of_read(anchor)
        others = dict.fromkeys((*tool["steps"], *tool["lookups"]))
        for key in (it for it in others if it != anchor and it in self._asker.reads):
            if outcome.status in ("working", "corrected"):
                outcome = self._with_step(outcome, key, tool)
        return replace(
            outcome, name=tool["name"], operation=anchor, visible=tool["visible"]
        )

    def _with_step(
        self, outcome: Outcome, key: str, tool: Mapping[str, Any]
    ) -> Outcome:
        step, is_lookup = self._of_read(key), key not in tool["steps"]
        if step.status == "working" or (is_lookup and step.status != "broken"):
            return outcome
        cause = f"{outcome.cause} Its call of {key}: {step.cause}".strip()
        if step.status == "not tried":
            return replace(
                outcome, cause=f"{outcome.cause} {key} was not tried.".strip()
            )
        # A rebuild takes a dead route out of what was only inferred.
        is_inferred = is_lookup or tool["origin"] == "spec"
        if step.status == "corrected" or (is_inferred and self._is_dead(key)):
            return Outcome("corrected", cause, _REBUILD)
        return replace(step, cause=cause)

    def _is_dead(self, key: str) -> bool:
        return key in self._found and bool(self._found[key].dead)

    def _of_read(self, key: str) -> Outcome:
        read, samples = self._asker.reads[key], self._asker.samples.get(key, [])
        if read.withheld:
            settle = f'If it only reads, set tools: {{"{key}": {{effect: read}}}}.'
            is_doubt = "wording" in read.withheld or "action" in read.withheld
            return Outcome("not tried", read.withheld, settle if is_doubt else "")
        if any(not it.failure for it in samples):
            return self._answered(key, samples)
        if samples:
            return self._failed(key, samples)
        if reason := self._untried.get(key):
            next_step = (
                _GIVE_VALUE if reason.startswith("No list") else _credential(reason)
            )
            return Outcome("not tried", _for_a_person(reason), next_step)
        return Outcome("not tried", f"The probe stopped first. {self._stopped}".strip())

    def _answered(self, key: str, samples: Sequence[Sample]) -> Outcome:
        asker, found = self._asker, self._found[key]
        read, path = asker.reads[key], asker.path_to_rows(key)
        replies = [it.reply for it in samples if not it.failure]
        # An envelope with no rows in it does not show where they would be.
        is_empty = all(
            it.data == [] or [] in envelope_fields(it.data).values() for it in replies
        )
        if not (path is None or is_empty) and all(
            Page(it, path or "", read.way).rows is None for it in replies
        ):
            next_step = "Say where its rows are with `rows`, or set `rows: false`."
            return Outcome(
                "broken", "Its answer is not the list of the spec.", next_step
            )
        said = found.corrections(read)
        known = self._known[key].corrections(read) if key in self._known else []
        new = [it for it in said if it not in known]
        if key in self._known and self._known[key].dead:
            new.append("It answers again.")
        items = entities(read, samples, path)[0]
        notes = list(breaches(read, items))[:_MOST_BREACHES]
        cause = f"It breaks its schema: {'; '.join(notes)}." if notes else ""
        if new:
            step = _REBUILD
            if found.paging and "paging" in read.configured:
                step += " The `paging` of toolc.yaml outranks them, so mend that too."
            return Outcome("corrected", " ".join([*new, cause]).strip(), step)
        if read.rows is not None and is_empty and not any(map(asker.rows, samples)):
            cause = "It gave no rows, so nothing was learned."
        return Outcome("working", cause)

    def _failed(self, key: str, samples: Sequence[Sample]) -> Outcome:
        read, sample = self._asker.reads[key], samples[0]
        complaint = self._asker.wire.complaints[sample]
        cause, status = _for_a_person(complaint), sample.reply.status
        if self._is_dead(key):
            if len(samples) > 1 and "{" in key:
                cause += " So it did for other rows that exist."
            step = "Build again with the findings, which hide it"
            if self._known.get(key) == self._found[key]:
                step = "Exclude the operation"
            way = (
                "give the credential this right" if status == 403 else "mend the server"
            )
            step = f"{step}, or {way}. {_credential(complaint)}".strip()
            return Outcome("broken", cause, step)
        if sample.failure == "rate_limited":
            return Outcome("not tried", cause, "Probe again later.")
        if status == 404 and may_be_absent(key, read):
            cause += " No row that was tried has one, or else the route is dead."
            return Outcome("not tried", cause, _GIVE_VALUE)
        free = [it for it in read.inputs if it.name not in read.way.parameters]
        is_guess = any(it.required for it in free) or lacks_scope(read, samples)
        is_of_value = sample.failure in ("not_found", "gone", "conflict", "api_error")
        is_refused = sample.failure in ("bad_request", "rejected") and status != 405
        if (is_of_value and is_guess) or (is_refused and free):
            cause = f"It may need other values than those that were tried. {cause}"
            return Outcome("not tried", cause, _GIVE_VALUE)
        if is_refused and read.unasked:
            return Outcome("not tried", f"It needs an object as a value. {cause}")
        step = _credential(complaint) or _BY_FAILURE.get(sample.failure, "")
        return Outcome(
            "broken", cause, step or "Check the server's log, and probe again."
        )


def _for_a_person(complaint: str) -> str:
    """An error ends in advice to a model, and quotes a server, which may write anything."""
    said = first_sentence(" ".join(complaint.split())) + "."
    return clip("".join(filter(str.isprintable, said)), 240)


def _credential(complaint: str) -> str:
    found = _VARIABLES.search(complaint)
    return f"{found[1][0].upper()}{found[1][1:]}" if found else ""
