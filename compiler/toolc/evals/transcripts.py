"""One run of a task, as a provider's own messages, and what can be read from them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toolc.diagnostics import Place, refuse, suggest
from toolc.evals.files import MANUAL, load
from toolc.evals.tasks import Task
from toolc.runtime.providers.messages import Message

_CALLS = ("tool_use", "function_call", "function")
_RESULTS = {
    "tool_result": "content",
    "function_call_output": "output",
    "tool": "content",
}
"""Anthropic's, OpenAI Responses' and Chat Completions', each with the key of its text."""


@dataclass(frozen=True)
class Transcript:
    """Its fields are the keys of a line in a file of transcripts."""

    task: str
    package: str
    messages: Sequence[Message]
    usage: Mapping[str, int] = field(default_factory=dict)
    stopped: str | None = None
    """Why the run ended before the model did."""
    check_faults: Sequence[str] | None = None
    """What the task's reads found after the run. None if they were not made."""

    @property
    def answer(self) -> str:
        """What the model said after its last call."""
        said: list[str] = []
        for part in self._parts():
            if part.get("type") in _CALLS or _result_key(part):
                said.clear()
            elif part.get("role") == "assistant":
                said.append(_text(part.get("content")))
        return "\n".join(filter(None, said))

    @property
    def calls(self) -> list[str]:
        calls = (part for part in self._parts() if part.get("type") in _CALLS)
        return [str(call.get("function", call)["name"]) for call in calls]

    @property
    def results(self) -> list[tuple[str, bool]]:
        """The text of each, and whether it is an error."""
        keyed = ((part, _result_key(part)) for part in self._parts())
        texts = ((part, _text(part.get(key))) for part, key in keyed if key)
        return [(text, part.get("is_error", _is_error(text))) for part, text in texts]

    def _parts(self) -> Iterator[Mapping[str, Any]]:
        for message in self.messages:
            yield message
            if isinstance(message.get("content"), list):
                yield from message["content"]
            yield from (
                {"type": "function"} | c for c in message.get("tool_calls") or ()
            )


def read_transcripts(path: Path, tasks: Sequence[Task]) -> list[Transcript]:
    """Other keys are passed over, since another program may have written them."""
    document = load(path)
    if isinstance(document.data, dict):
        return [_transcript(document.data, document.place(), tasks, path.name)]
    if not (document.data and isinstance(document.data, list)):
        message = "This file holds no transcripts."
        raise refuse("transcripts-invalid", document.place(), message, MANUAL)
    return [
        _transcript(entry, document.place(number), tasks, path.name)
        for number, entry in enumerate(document.data)
    ]


def _transcript(
    entry: Any, place: Place, tasks: Sequence[Task], file: str
) -> Transcript:
    try:
        counts = entry.get("usage") or {}
        faults = entry.get("check_faults")
        transcript = Transcript(
            str(entry["task"]),
            str(entry.get("package", file)),
            [{**message} for message in entry["messages"]],
            {
                key: int(counts.get(key) or counts.get(in_chat) or 0)
                for key, in_chat in (
                    ("input_tokens", "prompt_tokens"),
                    ("output_tokens", "completion_tokens"),
                )
            },
            entry.get("stopped"),
            None if faults is None else list(map(str, faults)),
        )
        is_known = any([transcript.answer, transcript.calls, transcript.results])
    except (AttributeError, LookupError, TypeError, ValueError):
        is_known = False
    if not is_known or not all(
        m.keys() & {"content", "type", "tool_calls"} for m in transcript.messages
    ):
        message = (
            "A transcript has `task`, and `messages` in Anthropic's or OpenAI's form."
        )
        raise refuse("transcripts-invalid", place, message, MANUAL)
    names = [task.name for task in tasks]
    if transcript.task not in names:
        next_step = suggest(transcript.task, names, "Give it the `name` of its task.")
        message = f"There is no task named {transcript.task!r}."
        raise refuse("transcript-unknown-task", place, message, next_step)
    return transcript


def _result_key(part: Mapping[str, Any]) -> str | None:
    return _RESULTS.get(part.get("type") or part.get("role", ""))


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return str(content or "")


def _is_error(text: str) -> bool:
    """OpenAI's messages have no flag for it."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return False
    return isinstance(data, dict) and "error" in data
