"""Makes the reads that tell whether a task left the server as it should."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from toolc.diagnostics import Diagnostic, InputError, refuse, suggest
from toolc.evals.matching import holds
from toolc.evals.surface import Surface
from toolc.evals.tasks import Check, Task
from toolc.runtime.errors import clip
from toolc.runtime.providers.messages import Call
from toolc.runtime.toolbox import Toolbox
from toolc.runtime.values import at, to_json
from toolc.words import counted

_MOST_PAGES = 200
_ABSENT = ("not_found", "gone", "unknown_name")


class Judge:
    """One package makes the checks for all that are compared, so that all are judged alike."""

    def __init__(self, surface: Surface, reader: Toolbox) -> None:
        self._surface, self._reader = surface, reader

    def refuse_unsound(self, tasks: Sequence[Task]) -> None:
        """Before any run is paid for."""
        checks = (check for task in tasks for check in task.expect_after)
        if faults := [fault for check in checks for fault in self._unsound(check)]:
            raise InputError(*faults)

    async def faults(self, task: Task) -> list[str]:
        found = [await self._fault(check, task) for check in task.expect_after]
        return [fault for fault in found if fault]

    def _unsound(self, check: Check) -> Iterator[Diagnostic]:
        if not self._surface.read_tool(check.call):
            reads = (it for it in self._surface.known if self._surface.read_tool(it))
            yield Diagnostic(
                "task-unknown-tool",
                check.place,
                f"{self._surface.folder} has no read named {check.call!r}.",
                suggest(check.call, reads, "Name a tool or an operation that reads."),
            )
        elif problem := self._surface.interpret(self._call(check)).problem:
            yield Diagnostic("task-invalid-call", check.place, problem, "Mend `args`.")

    def _call(self, check: Check) -> Call:
        tool = str(self._surface.read_tool(check.call))
        own = self._surface.spellings(tool)
        arguments = {own.get(name, name): value for name, value in check.args.items()}
        whole = {"response_format": "detailed"} if "response_format" in own else {}
        return Call(None, tool, whole | arguments)

    async def _fault(self, check: Check, task: Task) -> str | None:
        records, is_whole = await self._read(check, task)
        found = sum(_has(record, check.has) for record in records)
        if found and check.count is None:
            return None
        if not is_whole and (check.count is None or found <= check.count):
            message = f"{check.call} could not be read to its end."
            raise refuse("check-failed", check.place, message, "Narrow it with `args`.")
        if found == check.count:
            return None
        having = f" with {clip(to_json(check.has), 120)}" if check.has else ""
        wanted = "" if check.count is None else f", not {check.count}"
        return f"{check.call} gives {counted(found, 'record')}{having}{wanted}."

    async def _read(self, check: Check, task: Task) -> tuple[list[Any], bool]:
        call, records = self._call(check), list[Any]()
        arguments = call.arguments
        for _ in range(_MOST_PAGES):
            result = await self._reader.call(call.name, arguments, context=task.context)
            if result.is_error and result.data["error"] in _ABSENT and not records:
                return [], True
            if result.is_error:
                # It says nothing about the model, so it is never scored.
                next_step = "Check --api-url, the credentials and this check."
                raise refuse(
                    "check-failed", check.place, result.data["message"], next_step
                )
            rows = _rows(result.data)
            if rows is None:
                return [result.data.get("result", result.data)], True
            records += rows
            if not (result.data.get("truncated") and "cursor" in result.data):
                return records, not result.data.get("truncated")
            arguments = arguments | {"cursor": result.data["cursor"]}
        return records, False


def _has(record: Any, values: Mapping[str, Any]) -> bool:
    return all(
        at(record, path) in (None, "", [])
        if value is None
        else holds(at(record, path), value)
        for path, value in values.items()
    )


def _rows(data: dict[str, Any]) -> list[Any] | None:
    """From either layout of a list. None if this is one record."""
    if not data.keys() & {"total", "truncated"}:
        return None
    common = data.get("in_every_row", {})
    if "columns" in data and "rows" in data:
        return [
            common | dict(zip(data["columns"], r, strict=True)) for r in data["rows"]
        ]
    return data["items"] if isinstance(data.get("items"), list) else None
