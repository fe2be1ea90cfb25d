"""Reads the workflows that toolc.yaml and x-toolc declare."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from toolc.config.model import CheckConfig, Config, StepConfig
from toolc.diagnostics import Diagnostic, InputError, Place, suggest
from toolc.facts.model import Api, Operation
from toolc.facts.rows import entity_schema
from toolc.openapi.model import Slot
from toolc.openapi.schema import Schema
from toolc.words import snake
from toolc.workflows.declared.expressions import Mistake
from toolc.workflows.declared.references import (
    check_choice,
    default_anchor,
    find_operation,
    find_slot,
    path_to,
    schema_at,
    unknown,
)
from toolc.workflows.declared.scope import Result, Scope
from toolc.workflows.model import (
    Check,
    Condition,
    Declared,
    Field,
    ForEach,
    Input,
    Pick,
    Row,
    Search,
    Step,
    Value,
    Wait,
    Workflow,
)
from toolc.workflows.walk import walk


def declared_workflows(
    api: Api, config: Config, place: Callable[..., Place]
) -> tuple[Workflow, ...]:
    """Raises InputError with every mistake, since a user's own file can be mended."""
    readers = [_Reader(api, name, config, place) for name in sorted(config.workflows)]
    workflows = [reader.workflow() for reader in readers]
    if mistakes := [mistake for reader in readers for mistake in reader.mistakes]:
        raise InputError(*mistakes)
    return tuple(filter(None, workflows))


class _Reader:
    def __init__(
        self, api: Api, name: str, config: Config, place: Callable[..., Place]
    ) -> None:
        self.mistakes: list[Diagnostic] = []
        self._api, self._name, self._place = api, name, place
        self._config = config.workflows[name]
        self._injected = {parameter.lower() for parameter in config.inject}
        self._path: tuple[str | int, ...] = ("workflows", name)
        self._results: dict[str, Result] = {}
        self._scope = Scope([snake(step) for step in self._config.steps], self._results)

    def workflow(self) -> Workflow | None:
        steps: dict[str, Step] = {}
        for key, config in self._config.steps.items():
            with self._at("steps", key):
                steps[key] = self._step(key, config, list(steps.values()))
            self._results.setdefault(snake(key), Result())
        # What follows would only repeat the mistakes of a step that was not read.
        if self.mistakes:
            return None
        inputs = self._inputs(list(steps.values()))
        with self._at("anchor" if steps else "steps"):
            return Workflow(
                origin="declared",
                anchor=self._anchor(steps),
                steps=_with_shared_paths(
                    self._api, list(steps.values()), self._injected
                ),
                name=snake(self._name),
                description=self._config.description.strip(),
                inputs=inputs,
                place=self._place("workflows", self._name),
            )
        return None

    @contextmanager
    def _at(self, *path: str | int) -> Iterator[None]:
        """Notes a mistake made at this key, and goes on after the block."""
        outer, self._path = self._path, (*self._path, *path)
        try:
            yield
        except Mistake as mistake:
            self.mistakes.append(mistake.at(self._place(*self._path)))
        finally:
            self._path = outer

    def _anchor(self, steps: Mapping[str, Step]) -> str:
        anchor = self._config.anchor
        if not steps:
            raise _misuse("The workflow has no steps.", "Add one, with a `call`.")
        if anchor is None:
            return default_anchor(self._api, list(steps.values()))
        if anchor not in steps:
            raise unknown("step", anchor, "The workflow", steps)
        return steps[anchor].operation

    def _inputs(self, steps: Sequence[Step]) -> dict[str, Declared]:
        used = {part.name for part in walk(steps) if isinstance(part, Input)}
        lists = dict(_list_inputs(steps))
        inputs = {name: Declared(schema=schema) for name, schema in lists.items()}
        for key, config in self._config.inputs.items():
            schema = (
                Schema.of(config.schema) if config.schema else lists.get(snake(key))
            )
            inputs[snake(key)] = Declared(config.description, schema, config.required)
            with self._at("inputs", key):
                if snake(key) not in used:
                    otherwise = f"Remove it, or give $inputs.{key} to a step."
                    next_step = suggest(key, used - inputs.keys(), otherwise)
                    raise Mistake("unused-input", f"No step uses {key!r}.", next_step)
        return inputs

    def _step(self, key: str, config: StepConfig, earlier: Sequence[Step]) -> Step:
        name = snake(key)
        if not name.isidentifier() or name in self._results:
            raise _misuse(
                f"The step's name {key!r} is taken, or is not a name.",
                "Give it a snake_case name of its own.",
            )
        operation = find_operation(self._api, config.call)
        _check_options(config, operation)
        for_each, scope = self._for_each(config)
        bindings = self._bindings(operation, config.args, scope)
        rows = replace(self._scope, row=Result(entity_schema(operation)))
        where = self._condition("where", config.where, rows)
        pick = self._pick(config, rows)
        search = self._search(config)
        self._results[name] = _result(config, operation)
        after = replace(self._scope, own=name)
        step = Step(
            name,
            operation.key,
            bindings,
            open=config.open,
            optional=config.optional,
            for_each=for_each,
            where=where,
            pick=pick,
            search=search,
            require=self._checks("require", config.require, after),
            approval=self._checks("approval", config.approval, after),
            wait=self._wait(config, after),
            shown=config.show,
        )
        _check_sources(step, earlier)
        return step

    def _bindings(
        self, operation: Operation, args: Mapping[str, Any], scope: Scope
    ) -> dict[Slot, Value]:
        bindings = {}
        for key, raw in args.items():
            with self._at("args", key):
                slot = find_slot(operation, key)
                bindings[slot] = scope.value(raw)
                if slot in operation.inputs:
                    check_choice(bindings[slot], operation.inputs[slot].schema, key)
        return bindings

    def _for_each(self, config: StepConfig) -> tuple[ForEach | None, Scope]:
        """The fan-out, and the scope of the arguments that it gives a row to."""
        if config.for_each is None:
            return None, self._scope
        rows, row = None, Result()
        with self._at("for_each"):
            rows, row = self._scope.rows(config.for_each)
        scope = replace(self._scope, row=row)
        where = self._condition("for_each_where", config.for_each_where, scope)
        return ForEach(rows, where) if rows else None, scope

    def _condition(self, key: str, text: str | None, scope: Scope) -> Condition | None:
        with self._at(key):
            return None if text is None else scope.condition(text)
        return None

    def _pick(self, config: StepConfig, rows: Scope) -> Pick | None:
        with self._at("by"):
            if config.by and rows.row:
                return Pick(rows.row.locate(config.by.split("."), "The row"))
        return Pick() if config.pick else None

    def _search(self, config: StepConfig) -> Search | None:
        with self._at("search"):
            if terms := tuple(map(self._scope.value, config.search)):
                return Search(terms, config.context_lines)
        return None

    def _checks(
        self, key: str, configs: Sequence[CheckConfig], scope: Scope
    ) -> tuple[Check, ...]:
        checks = []
        for position, config in enumerate(configs):
            with self._at(key, position, "that"):
                checks.append(Check(scope.condition(config.that), config.message))
        return tuple(checks)

    def _wait(self, config: StepConfig, scope: Scope) -> Wait | None:
        if config.wait is None:
            return None
        with self._at("wait"):
            operation = find_operation(self._api, config.wait.call)
            bindings = self._bindings(operation, config.wait.args, scope)
            reply = replace(scope, row=Result.of(operation))
            until = self._condition("until", config.wait.until, reply)
            failed = self._condition("failed", config.wait.failed, reply)
            if until and len(bindings) == len(config.wait.args):
                _check_poll(operation, bindings)
                return Wait(operation.key, bindings, until, failed)
        return None


def _with_shared_paths(
    api: Api, steps: Sequence[Step], injected: Collection[str]
) -> tuple[Step, ...]:
    """A path parameter that several steps leave open is one argument."""

    def left_open(step: Step) -> dict[Slot, Input]:
        operation = api.operations[step.operation]
        return {
            p.slot: Input(f"{path_to(operation, p.slot)}:{p.name}")
            for p in operation.parameters
            if p.location == "path"
            and p.slot not in step.bindings
            and p.name.lower() not in injected
        }

    uses = Counter(given for step in steps for given in left_open(step).values())
    return tuple(
        replace(
            step,
            bindings={slot: it for slot, it in left_open(step).items() if uses[it] > 1}
            | dict(step.bindings),
        )
        for step in steps
    )


def _list_inputs(steps: Sequence[Step]) -> Iterator[tuple[str, Schema]]:
    """Inputs that `for_each` runs over fill no slot, so their use gives their type."""
    for step in steps:
        rows = step.for_each.rows if step.for_each else None
        if isinstance(rows, Input) and not rows.path:
            parts = walk((step.bindings, step.for_each))
            has_fields = any(isinstance(part, Row) and part.path for part in parts)
            items = {"type": "object" if has_fields else "string"}
            yield rows.name, Schema.of({"type": "array", "items": items})


def _result(config: StepConfig, operation: Operation) -> Result:
    if config.for_each:
        return Result()
    if config.pick:
        return Result(entity_schema(operation))
    whole = Result.of(operation)
    return Result(schema_at(whole.schema, whole.envelope)) if config.where else whole


def _check_options(config: StepConfig, operation: Operation) -> None:
    reads = operation.effect == "read"
    single = operation.success.schema is not None and operation.rows is None
    if config.for_each and (config.where or config.pick or config.search):
        raise _misuse(
            "A step with `for_each` cannot have `where`, `pick` or `search`.",
            "To choose the rows that it runs for, use `for_each_where`.",
        )
    if (config.where or config.pick) and single:
        raise _misuse(
            f"`where` and `pick` need a list, and {operation.key} returns one item.",
            "To refuse an item, use `require`.",
        )
    if (config.pick == "latest") != bool(config.by):
        raise _misuse(
            "`pick: latest` and `by` go together.",
            "Write both, with the field to compare: `by: created_at`.",
        )
    if config.for_each_where and not config.for_each:
        raise _misuse(
            "`for_each_where` needs `for_each`.",
            "To filter this step's own rows, use `where`.",
        )
    if config.optional and (not reads or config.require or config.approval):
        raise _misuse(
            "A step that writes or checks cannot be optional.", "Remove `optional`."
        )
    if config.wait and reads:
        raise _misuse(
            f"`wait` follows a write, and {operation.key} only reads.",
            "Move it to the step that starts the work.",
        )


def _check_sources(step: Step, earlier: Sequence[Step]) -> None:
    optional = {other.name for other in earlier if other.optional}
    for part in walk(step):
        if isinstance(part, Field) and part.step in optional and not step.optional:
            raise _misuse(
                f"Step {step.name!r} always runs, but reads from {part.step!r}, "
                "which is optional.",
                "Make both optional, or neither.",
            )


def _check_poll(operation: Operation, bindings: Mapping[Slot, Value]) -> None:
    if operation.effect != "read":
        raise _misuse(
            f"`wait` repeats its call, and {operation.key} writes.", "Name a read."
        )
    for slot, parameter in operation.inputs.items():
        if slot.location == "path" and slot not in bindings:
            raise _misuse(
                f"`wait` does not give {parameter.name!r} to {operation.key}.",
                "Add it under `args`.",
            )


def _misuse(message: str, next_step: str) -> Mistake:
    return Mistake("bad-step", message, next_step)
