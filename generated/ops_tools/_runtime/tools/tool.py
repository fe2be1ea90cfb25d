"""One tool, ready to be called: its definition, its checker and its function."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from ..context import Context
from ..endpoint import Effect, WriteKind
from ..errors import ToolError, clip, invalid_arguments
from ..response import Response
from ..results.shapes import ANY, Reply
from ..secrets import Secrets, mask
from ..steps.missing_values import refuse_blank_arguments
from ..values import to_json
from ..words import snake
from ..writes.merging import EVERYTHING
from .arguments import Checker
from .catalog import Definition
from .functions import SEND_AGAIN, ToolFunction, again_argument
from .tucking import gathered, spread


class Tool:
    def __init__(
        self,
        definition: Definition,
        entry: Mapping[str, Any],
        code: ToolFunction | None,
        shared_schemas: Callable[[], Mapping[str, Any]] = dict,
    ) -> None:
        """`entry`, from the manifest, is empty for a user's own. A built-in has no code."""
        self.definition, self.entry, self.code = definition, entry, code
        self.name: str = definition["name"]
        self.effect: Effect = definition["effect"]
        self.arguments: Mapping[str, Any] = definition["input_schema"]["properties"]
        self.rehearses = bool(entry or (code and code.rehearse))
        self.parameters = code.parameters(self.arguments) if code else set()
        """The arguments that its function takes. The rest are the runtime's."""
        self.write: WriteKind = code.write if code else "adds"
        self.sql, self.rows = _table(self.arguments if entry else {})
        """The argument that takes a query, and the `operation` and `part` of its rows."""
        self.again = again_argument(self.parameters)
        if code and self.effect != "read":
            # A write that sets needs it only after an unknown outcome, which names it.
            self.arguments = {**self.arguments, self.again: SEND_AGAIN}
            schema = definition["input_schema"] | {"properties": self.arguments}
            definition = {**definition, "input_schema": schema}
        self.checker = Checker(definition, entry, shared_schemas)

    def checked(self, given: dict[str, Any], secrets: Secrets) -> dict[str, Any]:
        """The arguments as the checker mends them, with their secrets hidden."""
        hidden = partial(secrets.in_arguments, self.entry, self.arguments)
        given = spread(self.definition, given)
        hidden(given)  # A refusal may quote them.
        try:
            return hidden(self.checker.check(given))
        except ToolError as error:
            if corrected := error.details.get("corrected_call"):
                corrected["arguments"] = gathered(
                    self.definition, hidden(corrected["arguments"])
                )
            raise

    async def run(self, context: Context, arguments: Mapping[str, Any]) -> Reply:
        assert self.code is not None
        refuse_blank_arguments(arguments, self.definition, self.entry)
        value = await self.code.function(context, **arguments)
        if isinstance(value, Reply):
            return value
        if isinstance(value, Response):
            return Reply(ANY.one(value))
        return Reply(None, value if isinstance(value, dict) else {"result": value})

    def listed_by(self, error: ToolError, arguments: Iterable[str]) -> dict[str, str]:
        """For each argument that the API may have refused, the tool that gives it."""
        if error.code in ("api_error", "bad_request", "rejected"):
            said = snake(error.message.removeprefix(error.details.get("step", "")))
            arguments = (name for name in arguments if f"_{name}_" in f"_{said}_")
        elif error.code != "not_found":
            return {}
        found = ((name, self.arguments[name].get("x-source")) for name in arguments)
        return {name: source for name, source in found if source}

    def nulls(self, given: Mapping[str, Any]) -> list[str]:
        """The body's own fields that JSON text sets to null, by wire name."""
        found = []
        for name, slot in self.entry.get("arguments", {}).items():
            if slot["in"] == "body" and name in given and "step" not in slot:
                value = given[name]
                fields = {slot["name"]: value} if slot.get("name") else value
                if isinstance(fields, dict):
                    found += [key for key, held in fields.items() if held is None]
        return found

    def cleared(self, paths: Sequence[str], given: Mapping[str, Any]) -> list[str]:
        """`clear_fields` by wire name, whether it used those or the arguments' names."""
        slots = self.entry.get("arguments", {}).items()
        needed = [n for n, slot in slots if "or_null" in slot and n not in given]
        if needed and "x-with-body" in self.arguments.get(needed[0], ()):
            needed = [n for n in self.checker.due_with_body(given) if n in needed]
        if not (paths or needed):
            return []
        wire = {name: slot["name"] for name, slot in slots if slot["in"] == "body"}
        taken = {wire[name] for name in given if name in wire}
        found, withheld = [], self.definition.get("withheld", ())
        if (
            EVERYTHING in paths
            and not withheld
            and EVERYTHING in self.arguments["clear_fields"]["description"]
        ):
            return [EVERYTHING]
        for path in paths:
            head, dot, rest = path.partition(".")
            name = head if head in wire.values() else wire.get(head) or head
            known = name in wire.values() or None in wire.values()
            if not (name and known) or name in withheld or (name in taken and not dot):
                free = ", ".join(n for n in wire.values() if n and n not in taken)
                raise invalid_arguments(
                    f"`clear_fields` cannot hold {clip(to_json(path), 60)}: it takes"
                    f" fields of the body that are given no value ({clip(free)})."
                )
            argument = next((n for n in wire if (wire[n] or n) == name), "")
            is_list = self.arguments.get(argument, {}).get("type") == "array"
            if dot and is_list and argument not in given:
                raise invalid_arguments(
                    f"A list is sent whole. Give `{argument}` too, to clear a field of"
                    " its items. Nothing was sent."
                )
            # The argument that holds the body itself is no part of the path.
            is_body = dot and argument and not wire[argument]
            found.append(rest if is_body else name + dot + rest)
        unsaid = [name for name in needed if wire[name] not in found]
        if self.entry.get("creates"):
            # A new thing has no value that a null would wipe.
            return found + [wire[name] for name in unsaid]
        # Specs often mark a PATCH's fields required only because the entity's are.
        if unsaid and not self.entry["operation"].startswith("PATCH "):
            raise invalid_arguments(
                f"The API needs {', '.join(f'`{name}`' for name in unsaid)}. Give each"
                " its value, or name it in `clear_fields` to set it to null. Nothing"
                " was sent."
            )
        return found

    def subject(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments that decide what a call does, and not how it is reported."""
        deciding = (self.parameters | {"clear_fields"}) & arguments.keys()
        return {name: arguments[name] for name in self.arguments if name in deciding}


def internal_error(tool: str, problem: BaseException) -> ToolError:
    cause = f"{type(problem).__name__}: {clip(mask(str(problem)))}"
    message = f"{tool} failed in its own code ({cause}). Tell the user."
    return ToolError("internal_error", message)


def _table(arguments: Mapping[str, Any]) -> tuple[str, Mapping[str, str]]:
    marked = ((name, it["x-rows"]) for name, it in arguments.items() if "x-rows" in it)
    return next(marked, ("", {}))
