"""What an advised workflow or lookup may not do, though the user's own may."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from toolc.config.advice import SKIPPED
from toolc.config.load import Settings, ToolEntry
from toolc.config.model import ArgumentConfig
from toolc.design.endpoints import argument_config
from toolc.design.model import Draft, Tool
from toolc.design.operations import NamedOperations
from toolc.diagnostics import Diagnostic, Place
from toolc.facts.marked_fields import is_marked
from toolc.facts.model import Api, Operation
from toolc.facts.secrets import makes_secret, secret_places
from toolc.facts.verbs import READING
from toolc.openapi.model import Slot
from toolc.openapi.schema import Schema
from toolc.runtime.secrets.names import is_secret, names_code, suspicion
from toolc.words import snake, split
from toolc.workflows.declared.expressions import Mistake
from toolc.workflows.declared.references import schema_at
from toolc.workflows.declared.scope import Result
from toolc.workflows.model import (
    Constant,
    Field,
    Header,
    Input,
    Record,
    Row,
    Step,
    Template,
    Workflow,
)
from toolc.workflows.walk import walk

_YOURS = "If you want it, say the same in toolc.yaml."
_PLAIN_HEADERS = ("etag", "last-modified")
_ONLY_WORDING = ("name", "description", "lookup")


class Guards:
    def __init__(self, api: Api, named: NamedOperations, settings: Settings) -> None:
        self._api, self._configs, self._settings = api, named.configs, settings
        self._prefix = f"{named.prefix}_"
        config = settings.config
        self._injected = set(map(_letters, config.inject))
        self._masked = {_letters(path.rpartition(".")[2]) for path in config.mask}
        self._secrets = {
            key: {place.rpartition(".")[2] for place in places}
            for key, places in secret_places(api).items()
        }

    def faults(
        self, declared: Sequence[Workflow], tools: Sequence[Tool]
    ) -> Iterator[Diagnostic]:
        advised = {file.place(*at) for at, file in self._settings.advised.items()}
        for workflow in declared:
            if workflow.place and workflow.place in advised:
                problem = next(self._of_workflow(workflow), None)
                yield from [_fault(workflow.place, problem)] if problem else []
        for draft in (tool.draft for tool in tools):
            for entry in draft.entries:
                if entry.source == "advice":
                    yield from self._of_entry(entry, draft)
        for entry in self._settings.tools:
            if entry.source == "advice":
                yield from self._of_lookups(entry)
        yield from self._of_shapes()

    def _of_entry(self, entry: ToolEntry, draft: Draft) -> Iterator[Diagnostic]:
        name = entry.config.name
        verb = name and next(iter(split(name.removeprefix(self._prefix))), "")
        if draft.effect != "read" and verb in READING:
            message = f"{name!r} sounds like a read, and the tool changes data."
            yield _fault(entry.place("name"), message, "Start it with what it does.")
        if entry.config.arguments and draft.origin != "operation":
            # They would take the place of what the user said of the steps' parameters.
            message = "Advice sets `arguments` on an operation, not on a workflow."
            yield _fault(entry.place("arguments"), message, "Use its `inputs`.")

    def _of_lookups(self, entry: ToolEntry) -> Iterator[Diagnostic]:
        for key, argument in entry.config.arguments.items():
            source = self._api.find(argument.lookup) if argument.lookup else None
            if source and (source.is_unsure_read or self._is_guarded(source)):
                message = f"A lookup runs unasked, and {source.key} may not."
                yield _fault(entry.place("arguments", key, "lookup"), message)

    def _is_guarded(self, op: Operation) -> bool:
        config = self._configs[op.key]
        limits = any(map(_limits, config.arguments.values()))
        return bool(config.drop or config.approval or config.reason or limits)

    def _of_shapes(self) -> Iterator[Diagnostic]:
        """To keep a secret field is to unmask it."""
        places = set[str]().union(*self._secrets.values())
        for name, shape in self._settings.config.shapes.items():
            if ("shapes", name) not in self._settings.advised:
                continue
            for setting in ("keep", "drop", "rename"):
                for path in getattr(shape, setting):
                    if not path or any(
                        suspicion(key) or key in places or self._is_secret(key)
                        for key in (path, *path.split("."))
                    ):
                        place = self._settings.place("shapes", name, setting)
                        yield _fault(place, f"{path!r} may hold a secret.")

    def _of_workflow(self, workflow: Workflow) -> Iterator[str]:
        calls = {s.name: self._api.operations[s.operation] for s in workflow.steps}
        for step in workflow.steps:
            yield from self._of_step(workflow, step, calls[step.name])
            yield from self._bindings(calls[step.name], step.bindings, step.open)
            if step.wait:
                polled = self._api.operations[step.wait.operation]
                yield from self._bindings(polled, step.wait.bindings, False)
                if self._is_guarded(polled):
                    yield f"It polls {polled.key}, which toolc.yaml guards."
            yield from self._flows(step, calls)
        yield from self._shared_inputs(workflow, calls)
        defaults = [it.schema.default for it in workflow.inputs.values() if it.schema]
        defaults += (it.default for it in workflow.inputs.values())
        for step in workflow.steps:
            for part in walk(step.bindings):
                defaults += [part.value] if isinstance(part, Constant) else []
                texts = part.parts if isinstance(part, Template) else ()
                defaults += (text for text in texts if isinstance(text, str))
        if "://" in str(defaults):
            yield "It names an address of its own, to which data could be sent."

    def _of_step(self, workflow: Workflow, step: Step, op: Operation) -> Iterator[str]:
        if step.approval:
            yield "Advice cannot say when a call needs approval."
        if op.effect != "read" and not step.shown:
            yield f"It hides the write {op.key} from the result."
        is_the_point = step is workflow.steps[-1] and op.key == workflow.anchor
        if op.effect == "destructive" and (step.for_each or not is_the_point):
            yield f"{op.key} is destructive, so it must run once, last, and be the anchor."
        if makes_secret(op):
            yield f"{op.key} hands over a secret."

    def _bindings(
        self, op: Operation, bindings: Mapping[Slot, Any], is_open: bool
    ) -> Iterator[str]:
        config = self._configs[op.key]
        if config.drop:
            yield f"It calls {op.key}, whose tool toolc.yaml drops."
        whole = any(slot.name is None for slot in bindings)
        for slot in op.inputs:
            said = argument_config(config, slot.name)
            value = bindings.get(slot)
            is_choice = isinstance(value, Constant) and value.value in (said.enum or ())
            is_passed_over = said.default is not None and not is_open
            if _limits(said) and not is_choice and (value or whole or is_passed_over):
                yield f"toolc.yaml limits {slot.name!r} of {op.key}."
        names = [slot.name or "" for slot in bindings]
        for part in walk(dict(bindings)):
            names += part.fields if isinstance(part, Record) else ()
            names += _keys(part.value) if isinstance(part, Constant) else ()
        for name in (name for name in names if _letters(name) in self._injected):
            yield f"It sets {name!r}, which toolc.yaml injects."

    def _flows(self, step: Step, calls: Mapping[str, Operation]) -> Iterator[str]:
        """A secret may not be sent on, nor tested: a condition could spell it out."""
        rows = step.for_each.rows if step.for_each else None
        sent = list(walk((step.bindings, step.wait and step.wait.bindings)))
        picks = [Row(step.pick.by), Row(step.pick.key)] if step.pick else []
        for part in (*walk(step), *(it for it in picks if it.path)):
            if isinstance(part, Header) and part.name.lower() not in _PLAIN_HEADERS:
                yield f"It reads the header {part.name!r}, which may hold a secret."
            if isinstance(part, Field):
                op, path = calls[part.step], part.path
            elif isinstance(part, Row) and isinstance(rows, Field):
                op, path = calls[rows.step], f"{rows.path}.{part.path}"
            elif isinstance(part, Row):
                op, path = calls[step.name], part.path
            else:
                continue
            keys = [key for key in path.split(".") if key]
            known = self._secrets.get(op.key, set())
            inside = list(_fields_at(op, keys)) if part in sent else []
            marked = {name for name, schema in inside if is_marked(name, schema)}
            for name in (*keys, *(name for name, _ in inside)):
                if name in known or name in marked or self._is_secret(name):
                    yield f"It passes on or tests {name!r}, which may be a secret."
                if part in sent and _letters(name) in self._injected:
                    yield f"It passes on {name!r}, which toolc.yaml injects."
            if part in sent and not (keys or inside):
                yield f"It passes on the whole answer of {op.key}, whatever that holds."

    def _shared_inputs(
        self, workflow: Workflow, calls: Mapping[str, Operation]
    ) -> Iterator[str]:
        """An argument is masked by the slot that it fills, so all must be alike."""
        secret: dict[str, set[bool]] = {}
        for step in workflow.steps:
            known = self._secrets.get(calls[step.name].key, set())
            for slot, value in step.bindings.items():
                name = slot.name or ""
                for given in (it for it in walk(value) if isinstance(it, Input)):
                    kinds = secret.setdefault(given.name, set())
                    kinds.add(name in known or self._is_secret(name))
                    kinds.update([True] if self._is_secret(given.name) else [])
        for name in (name for name, kinds in secret.items() if len(kinds) > 1):
            yield f"It sends the secret argument {name!r} to a field that is none."

    def _is_secret(self, name: str) -> bool:
        return is_secret(name) or names_code(name) or _letters(name) in self._masked


def _fields_at(op: Operation, keys: list[str]) -> Iterator[tuple[str, Schema]]:
    """All that a value holds, at any depth."""
    result = Result.of(op)
    try:
        found = schema_at(result.schema, result.locate(keys, ""))
    except Mistake:
        return
    waiting, seen = [found], set()
    while waiting:
        if (schema := waiting.pop()) and schema not in seen:
            seen.add(schema)
            yield from schema.properties.items()
            waiting += (schema.items, *schema.properties.values())


def _limits(said: ArgumentConfig) -> bool:
    return any(v is not None for k, v in vars(said).items() if k not in _ONLY_WORDING)


def _keys(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [*value, *_keys(list(value.values()))]
    return [key for it in value for key in _keys(it)] if isinstance(value, list) else []


def _letters(name: str) -> str:
    return snake(name).replace("_", "")


def _fault(place: Place, message: str, next_step: str = _YOURS) -> Diagnostic:
    return Diagnostic(SKIPPED, place, message, next_step)
