"""One tool as the statements of a Python function."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct

from toolc.design.arguments.folding import Json
from toolc.design.arguments.signatures import HELPER_NAMES, MODULE_NAMES
from toolc.design.model import Argument, Tool, Toolset
from toolc.design.needs import Need, of_filters, of_request
from toolc.design.repeats import write_of
from toolc.design.schedule import Run, schedule, steps_read_by
from toolc.emit.control import Control
from toolc.emit.expressions import Expressions
from toolc.emit.python import Code, Namespace, Source, docstring
from toolc.emit.replies import Replies
from toolc.emit.requests import Requests
from toolc.facts.references import referred_id
from toolc.openapi.model import Slot
from toolc.runtime.tools.functions import SKIPS_CHECKS
from toolc.workflows.model import Field, Listing, Pick, Step, Value

_TYPES = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "null": "None",
}
_ROWS_FOR_FIRST = 100
"""The first row needs no others. These are read to say what else there is."""


class Function(Struct, frozen=True):
    name: str
    decorator: str
    parameters: list[str]
    docstring: str
    statements: list[str]
    takes_options: bool
    """If so it gets a line for each parameter, and a new one is one line of a diff."""


class Scope(Struct, frozen=True):
    """What a function's module gives it."""

    source: Source
    endpoint: Callable[[str], Code]
    lookup: Callable[[Listing], Code]
    shape: Callable[[str], Code]


def write_function(name: str, tool: Tool, toolset: Toolset, scope: Scope) -> Function:
    draft, source = tool.draft, scope.source
    approval = draft.config.approval
    options: dict[str, Any] = {} if approval is None else {"approval": approval}
    if draft.skips:
        name_of_other, messages = draft.skips
        said = ", ".join(f'"{message}"' for message in messages)
        options["approval"] = f"{SKIPS_CHECKS} {name_of_other}: {said}"
    if kind := write_of(toolset.api, draft).value:
        options = {"write": kind, **options}
    properties = tool.definition["input_schema"]["properties"]
    return Function(
        name,
        source.call(source.use("tool"), effect=draft.effect, **options),
        [_parameter(a, properties[a.name], source) for a in draft.arguments],
        docstring(tool.definition["description"], "    "),
        list(_Body(tool, toolset, scope).statements()),
        not all(argument.required for argument in draft.arguments),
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
        self._names = Namespace(
            ["ctx", "select", *MODULE_NAMES, *HELPER_NAMES, *arguments]
        )
        self._results = {
            name: self._names.claim(name, f"{name}_reply") for name in self._runs
        }
        self._outcomes: dict[str, Code] = {}
        self._expressions = Expressions(scope.source, self._results)
        self._requests = Requests(scope.source, self._expressions)

    def statements(self) -> Iterator[str]:
        yield from self._evidence()
        yield from self._requests.share_path(self._draft, self._names)
        # A name in the path may be part of another lookup's scope.
        named = [a for a in self._draft.arguments if a.lookup]
        for argument in sorted(
            named, key=lambda a: (a.location != "path", len(a.scope))
        ):
            yield self._resolve(argument)
        replies = Replies(
            self._source,
            self._expressions,
            self._scope.shape,
            self._runs,
            self._outcomes,
        )
        workflow = self._draft.workflow
        if workflow.control:
            yield from Control(
                self._source,
                self._expressions,
                self._names,
                self._runs,
                self._step,
                self._after,
                lambda ran: replies.of(workflow, ran),
            ).statements(workflow)
            return
        for wave in self._waves:
            yield self._wave(wave)
            for run in wave:
                yield from self._after(run.step)
        yield f"return {replies.of(workflow)}"

    def _evidence(self) -> Iterator[str]:
        if self._draft.origin == "spec":
            yield "# Inferred from the spec's paths; no trace shows these calls together."
        counts = [
            f"{step.name} {step.support.together} of {step.support.episodes}"
            + (", with the row that it picks" if step.pick else "")
            for step in self._draft.workflow.steps
            if step.support
        ]
        if counts:
            yield "# Episodes in which each step went with the anchor:"
            yield from (f"#   {count}" for count in counts)

    def _resolve(self, argument: Argument) -> str:
        assert argument.lookup
        listing, sends = argument.lookup.listing, argument.lookup.sends
        source = self._toolset.api.operations[listing.operation]
        options: dict[str, Any] = self._requests.keywords(source, argument.scope)
        options |= {"sends": sends} if sends != "id" else {}
        options |= {"joined": True} if argument.joined else {}
        id_schema, schema = referred_id(argument.parameter), argument.parameter.schema
        options |= {"within": "id"} if id_schema else {}
        sent = id_schema or schema.items or schema
        is_text = sent.types == ("string",) and sent.format != "uuid"
        options |= {"text": True} if is_text and argument.location == "body" else {}
        if argument.lookup.wildcards:
            options["wildcards"] = argument.lookup.wildcards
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
        options: dict[str, Any] = {}
        if run.fetch == "collect" and run.side:
            rest = self._toolset.plain_tools.get(step.operation)
            options = {"tool": rest} if rest else {}
        if step.pick and step.pick.rule == "first" and not step.where:
            options = {"rows": _ROWS_FOR_FIRST}
        call = self._send(
            run.fetch, step.operation, step.bindings, options, of_filters(step)
        )
        if each := step.for_each:
            if isinstance(each.rows, Field) and not each.rows.path:
                rows = Code(f"{self._results[each.rows.step]}.rows()")
            else:
                rows = self._call(self._source.use("rows_of"), value(each.rows))
            only = {}
            if each.where:
                writes = self._toolset.api.operations[step.operation].effect != "read"
                only["where"] = self._expressions.test(each.where, guards=writes)
            call = self._call(
                "ctx.each", step.name, rows, Code(f"lambda row: {call}"), **only
            )
        if step.optional:
            feeds = {"feeds": run.feeds} if run.feeds else {}
            return self._call(
                "ctx.optional", step.name, Code(f"lambda: {call}"), **feeds
            )
        return self._call("ctx.side", step.name, call) if run.side else call

    def _send(
        self,
        fetch: str,
        key: str,
        bindings: Mapping[Slot, Value],
        options: Json,
        needs: Iterable[Need] = (),
    ) -> Code:
        op = self._toolset.api.operations[key]
        fetch = "update" if self._toolset.endpoints[key].merge else fetch
        request = self._requests.keywords(op, bindings)
        request |= self._requests.guards(
            [*of_request(self._draft, op, bindings), *needs]
        )
        return self._call(
            f"ctx.{fetch}", self._scope.endpoint(key), **request, **options
        )

    def _pick(self, step: Step, pick: Pick) -> Code:
        unless = pick.unless
        options: dict[str, Any] = {
            "by": pick.by,
            "where": step.where and self._expressions.test(step.where),
            "key": pick.key,
            "unless": unless and {unless.name: self._expressions.value(unless)},
            "tool": self._toolset.plain_tools.get(step.operation),
        }
        given = {name: value for name, value in options.items() if value}
        rows = self._results[step.name]
        return self._call("ctx.pick", step.name, rows, pick.rule, **given)

    def _after(self, step: Step) -> Iterator[str]:
        result, expressions = self._results[step.name], self._expressions
        narrowed: str = result
        if step.pick:
            narrowed = self._pick(step, step.pick)
        elif step.where:
            narrowed = self._call(f"{narrowed}.where", expressions.test(step.where))
        if step.search:
            terms = map(expressions.value, step.search.terms)
            shown = {"context_lines": step.search.context_lines}
            shown |= {"tail": step.search.tail} if step.search.tail else {}
            narrowed = self._call(f"{narrowed}.search", *terms, **shown)
        if narrowed != result and self._runs[step.name].read:
            yield f"{result} = {narrowed}"
        for method, checks in (
            ("require", step.require),
            ("approve_if", step.approval),
        ):
            for check in checks:
                verdict = expressions.verdict(check.condition)
                sources = (self._runs[name] for name in sorted(steps_read_by(check)))
                lists = [self._results[run.step.name] for run in sources if run.many]
                about = {"lists": lists} if lists else {}
                yield self._call(f"ctx.{method}", verdict, check.message, **about)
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
