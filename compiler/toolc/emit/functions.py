"""One tool as the statements of a Python function."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from toolc.design.folding import Json
from toolc.design.model import Argument, Tool, Toolset
from toolc.design.schedule import Run, schedule
from toolc.design.signatures import HELPER_NAMES, MODULE_NAMES
from toolc.emit.expressions import Expressions
from toolc.emit.python import Code, Namespace, Source, docstring
from toolc.evidence.plan import Field, Input, Listing, Step, Value
from toolc.spec.lists import rows_path
from toolc.spec.model import Operation, Slot

_KEYWORDS = {
    "path": "path",
    "query": "query",
    "header": "headers",
    "cookie": "cookies",
    "body": "body",
}
_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}


@dataclass(frozen=True)
class Function:
    name: str
    decorator: str
    parameters: list[str]
    docstring: str
    statements: list[str]


@dataclass(frozen=True)
class Scope:
    """What a function's module gives it."""

    source: Source
    endpoint: Callable[[str], Code]
    lookup: Callable[[Listing], Code]
    shape: Callable[[str], Code]


def write_function(name: str, tool: Tool, toolset: Toolset, scope: Scope) -> Function:
    draft, source = tool.draft, scope.source
    approval = draft.config.approval
    options = {} if approval is None else {"approval": approval}
    properties = tool.definition["input_schema"]["properties"]
    return Function(
        name,
        source.call(source.use("tool"), effect=draft.effect, **options),
        [_parameter(a, properties[a.name], source) for a in draft.arguments],
        docstring(tool.definition["description"], "    "),
        list(_Body(tool, toolset, scope).statements()),
    )


def _parameter(argument: Argument, schema: Json, source: Source) -> str:
    kind = _annotation(schema)
    if argument.required:
        return f"{argument.name}: {kind}"
    if argument.default is None:
        return f"{argument.name}: {kind if kind == 'Any' else f'{kind} | None'} = None"
    own = type(argument.default).__name__
    if own not in kind.split(" | ") and (own, kind) != ("int", "float"):
        kind = "Any"
    return f"{argument.name}: {kind} = {source.literal(argument.default)}"


def _annotation(schema: Json) -> str:
    if "anyOf" in schema:
        kinds = dict.fromkeys(map(_annotation, schema["anyOf"]))
        return " | ".join(k for k in kinds if k != "int" or "float" not in kinds)
    if "contentSchema" in schema:
        return "Any"
    if schema["type"] == "array":
        return f"list[{_annotation(schema['items'])}]"
    return _TYPES.get(schema["type"], "dict[str, Any]")


class _Body:
    def __init__(self, tool: Tool, toolset: Toolset, scope: Scope) -> None:
        self._draft, self._toolset, self._scope = tool.draft, toolset, scope
        self._source, self._call = scope.source, scope.source.call
        self._waves = schedule(tool.draft, toolset.api)
        self._runs = {run.step.name: run for wave in self._waves for run in wave}
        arguments = [argument.name for argument in tool.draft.arguments]
        self._names = Namespace(["ctx", *MODULE_NAMES, *HELPER_NAMES, *arguments])
        self._results = {
            name: self._names.claim(name, f"{name}_reply") for name in self._runs
        }
        self._outcomes: dict[str, Code] = {}
        self._expressions = Expressions(scope.source, self._results)
        self._shared_path: tuple[Any, Code] | None = None

    def statements(self) -> Iterator[str]:
        yield from self._evidence()
        yield from self._share_path()
        # A name in the path may be part of another lookup's scope.
        named = [a for a in self._draft.arguments if a.lookup]
        for argument in sorted(
            named, key=lambda a: (a.location != "path", len(a.scope))
        ):
            yield self._resolve(argument)
        for wave in self._waves:
            yield self._wave(wave)
            for run in wave:
                yield from self._after(run.step)
        yield f"return {self._reply()}"

    def _evidence(self) -> Iterator[str]:
        if self._draft.origin == "spec":
            yield "# Inferred from the spec's paths; no trace shows these calls together."
        counts = [
            f"{self._results[name]} {s.together} of {s.episodes}"
            for name, run in self._runs.items()
            if (s := run.step.support) and run.step is not self._draft.anchor_step
        ]
        if counts:
            yield "# Episodes in which each step went with the anchor:"
            yield from (f"#   {count}" for count in counts)

    def _share_path(self) -> Iterator[str]:
        arguments = self._draft.arguments
        requests = [s.bindings for s in self._draft.workflow.steps]
        requests += [argument.scope for argument in arguments if argument.lookup]
        if len(requests) < 2:
            return
        plain = {Input(argument.name) for argument in arguments if not argument.lookup}
        paths = Counter(
            path
            for path in map(_path_inputs, requests)
            if len(path) > 1 and all(value in plain for _, value in path)
        )
        for path, uses in paths.most_common(1):
            if uses > 1:
                values = {name: self._expressions.value(value) for name, value in path}
                self._shared_path = path, self._names.claim("at", "where")
                yield f"{self._shared_path[1]} = {self._source.literal(values)}"

    def _resolve(self, argument: Argument) -> str:
        assert argument.lookup
        listing, sends = argument.lookup.listing, argument.lookup.sends
        source = self._toolset.api.operations[listing.operation]
        options: dict[str, Any] = self._request(source, argument.scope)
        options |= {"sends": sends} if sends != "id" else {}
        options |= {"joined": True} if argument.joined else {}
        lookup, name = self._scope.lookup(listing), argument.name
        call = self._call("ctx.resolve", lookup, Code(name), argument=name, **options)
        many = argument.joined or argument.parameter.schema.items is not None
        variable = self._names.claim(
            f"{listing.noun}_{sends}{'s' if many else ''}", f"{name}_resolved"
        )
        self._expressions.resolved[name] = variable
        return f"{variable} = await {call}"

    def _wave(self, wave: list[Run]) -> str:
        targets = [self._results[run.step.name] if run.read else "_" for run in wave]
        calls = [self._step(run) for run in wave]
        call = calls[0] if len(calls) == 1 else self._call("ctx.together", *calls)
        if set(targets) == {"_"}:
            return f"await {call}"
        return f"{', '.join(targets)} = await {call}"

    def _step(self, run: Run) -> Code:
        step, value = run.step, self._expressions.value
        options = {}
        if run.fetch == "collect" and run.side:
            rest = self._toolset.plain_tools.get(step.operation)
            options = {"tool": rest} if rest else {}
        call = self._send(run.fetch, step.operation, step.bindings, options)
        if each := step.for_each:
            if isinstance(each.rows, Field) and not each.rows.path:
                rows = Code(f"{self._results[each.rows.step]}.rows()")
            else:
                rows = self._call(self._source.use("rows_of"), value(each.rows))
            only = {"where": self._expressions.test(each.where)} if each.where else {}
            call = self._call(
                "ctx.each", step.name, rows, Code(f"lambda row: {call}"), **only
            )
        if step.optional:
            return self._call("ctx.optional", step.name, Code(f"lambda: {call}"))
        return self._call("ctx.side", step.name, call) if run.side else call

    def _send(
        self, fetch: str, key: str, bindings: Mapping[Slot, Value], options: Json
    ) -> Code:
        request = self._request(self._toolset.api.operations[key], bindings)
        return self._call(
            f"ctx.{fetch}", self._scope.endpoint(key), **request, **options
        )

    def _request(
        self, op: Operation, bindings: Mapping[Slot, Value]
    ) -> dict[str, Code]:
        entries: dict[str, dict[str, None]] = {}
        whole = {}
        shared, at = self._shared_path or ((), Code())
        if not (shared and set(shared) <= set(_path_inputs(bindings))):
            shared = ()
        for slot, value in bindings.items():
            code = self._expressions.value(value)
            if slot.name is None and (
                slot in op.inputs or not _is_spread(bindings, slot)
            ):
                whole["whole"] = code
                continue
            entry = f"{self._source.literal(slot.name)}: {code}"
            if slot.name is None:
                entry = f"**({code} or {{}})"
            elif slot.location == "path" and (slot.name, value) in shared:
                entry = f"**{at}"
            entries.setdefault(_KEYWORDS[slot.location], {})[entry] = None
        return {
            keyword: at
            if list(given) == [f"**{at}"]
            else Code(f"{{{', '.join(given)}}}")
            for keyword in _KEYWORDS.values()
            if (given := entries.get(keyword))
        } | whole

    def _after(self, step: Step) -> Iterator[str]:
        result, expressions = self._results[step.name], self._expressions
        narrowed: str = result
        if step.where:
            narrowed = self._call(f"{narrowed}.where", expressions.test(step.where))
        if step.pick:
            latest = {"latest": step.pick.latest} if step.pick.latest else {}
            narrowed = self._call(f"{narrowed}.pick", **latest)
        if step.search:
            terms = map(expressions.value, step.search.terms)
            around = step.search.context_lines
            narrowed = self._call(f"{narrowed}.search", *terms, context_lines=around)
        if narrowed != result and self._runs[step.name].read:
            yield f"{result} = {narrowed}"
        for method, checks in (
            ("require", step.require),
            ("approve_if", step.approval),
        ):
            for check in checks:
                condition = expressions.condition(check.condition)
                yield self._call(f"ctx.{method}", condition, check.message)
        if wait := step.wait:
            poll = self._send("send", wait.operation, wait.bindings, {})
            ends = {"until": expressions.test(wait.until)}
            ends |= {"failed": expressions.test(wait.failed)} if wait.failed else {}
            call = self._call("ctx.wait", Code(f"lambda: {poll}"), **ends)
            if step.shown and not self._draft.workflow.outputs:
                self._outcomes[step.name] = self._names.claim(
                    "ended", f"{result}_ended"
                )
                yield f"{self._outcomes[step.name]} = await {call}"
            else:
                yield f"await {call}"

    def _reply(self) -> Code:
        workflow = self._draft.workflow
        if workflow.outputs:
            parts = {k: self._output(value) for k, value in workflow.outputs.items()}
        else:
            shown = [r for r in self._runs.values() if r.step.shown and not r.joined_to]
            shown.sort(key=lambda run: workflow.steps.index(run.step))
            parts = {run.step.name: self._view(run) for run in shown}
            if len(parts) == 1:
                return self._call("ctx.reply", *parts.values())
        return self._call("ctx.reply", **_as_keywords(parts))

    def _output(self, value: Value) -> Code:
        if isinstance(value, Field) and not value.path:
            return self._view(self._runs[value.step])
        return self._expressions.value(value)

    def _view(self, run: Run) -> Code:
        step = run.step
        if step.wait and step.name in self._outcomes:
            shape = self._scope.shape(step.wait.operation)
            return self._call(f"{shape}.one", self._outcomes[step.name])
        op = self._toolset.api.operations[step.operation]
        many = (run.fetch != "send" or rows_path(op) is not None) and not step.pick
        joined = {
            other.step.name: self._view(other)
            for other in self._runs.values()
            if other.joined_to == step.name and other.step.shown
        }
        method = f"{self._scope.shape(step.operation)}.{'many' if many else 'one'}"
        return self._call(method, self._results[step.name], **_as_keywords(joined))


def _as_keywords(parts: Mapping[str, Code]) -> dict[str, Code]:
    names = Namespace()
    return {names.claim(name): code for name, code in parts.items()}


def _path_inputs(
    bindings: Mapping[Slot, Value],
) -> tuple[tuple[str | None, Input], ...]:
    return tuple(
        (slot.name, value)
        for slot, value in bindings.items()
        if slot.location == "path" and isinstance(value, Input)
    )


def _is_spread(bindings: Mapping[Slot, Value], whole: Slot) -> bool:
    """Whether a value for a whole location goes among others, and not in their place."""
    others = (slot for slot in bindings if slot != whole)
    return whole.location != "body" or any(slot.location == "body" for slot in others)
