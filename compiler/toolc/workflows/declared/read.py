"""Reads the workflows that toolc.yaml and x-toolc declare."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from toolc.config.model import CheckConfig, Config, StepConfig
from toolc.diagnostics import Diagnostic, InputError, Place, suggest
from toolc.facts.model import Api, Operation
from toolc.facts.rows import entity_schema
from toolc.frozen import replace
from toolc.openapi.model import Slot
from toolc.openapi.schema import Schema
from toolc.words import snake
from toolc.workflows.control import Holds
from toolc.workflows.declared.expressions import Mistake
from toolc.workflows.declared.nesting import (
    check_inside,
    filled_in,
    find_place,
    inner_inputs,
    nested,
)
from toolc.workflows.declared.options import (
    check_options,
    check_poll,
    check_sources,
    misuse,
)
from toolc.workflows.declared.references import (
    check_choice,
    default_anchor,
    find_operation,
    path_to,
    schema_at,
    unknown,
)
from toolc.workflows.declared.scope import Result, Scope
from toolc.workflows.declared.when import compared_inputs, conditional
from toolc.workflows.model import (
    Check,
    Condition,
    Declared,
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
        self._whens: dict[str, Holds] = {}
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
                control=conditional(steps.values(), self._whens),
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
            raise misuse("The workflow has no steps.", "Add one, with a `call`.")
        if anchor is None:
            return default_anchor(self._api, list(steps.values()))
        if anchor not in steps:
            raise unknown("step", anchor, "The workflow", steps)
        return steps[anchor].operation

    def _inputs(self, steps: Sequence[Step]) -> dict[str, Declared]:
        parts = walk((steps, self._whens))
        used = {part.name for part in parts if isinstance(part, Input)}
        inputs = dict(reversed(list(_implied_inputs(self._api, steps))))
        inputs = compared_inputs(self._whens, steps) | inputs
        for key, config in self._config.inputs.items():
            schema = Schema.of(config.schema) if config.schema else None
            said = Declared(config.description, schema, config.required, config.default)
            inputs[snake(key)] = filled_in(said, inputs.get(snake(key), Declared()))
            with self._at("inputs", key):
                if snake(key) not in used:
                    otherwise = f"Remove it, or give $inputs.{key} to a step."
                    next_step = suggest(key, used - inputs.keys(), otherwise)
                    raise Mistake("unused-input", f"No step uses {key!r}.", next_step)
        return inputs

    def _step(self, key: str, config: StepConfig, earlier: Sequence[Step]) -> Step:
        name = snake(key)
        if not name.isidentifier() or name in self._results:
            raise misuse(
                f"The step's name {key!r} is taken, or is not a name.",
                "Give it a snake_case name of its own.",
            )
        operation = find_operation(self._api, config.call)
        check_options(config, operation)
        if when := self._condition("when", config.when, self._scope):
            self._whens[name] = Holds(when, config.when or "")
        for_each, scope = self._for_each(config)
        bindings = self._bindings(operation, config.args, scope)
        rows = replace(self._scope, row=Result(entity_schema(operation)))
        where = self._condition("where", config.where, rows)
        pick = self._pick(name, config, operation, rows)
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
        check_sources(step, earlier)
        return step

    def _bindings(
        self, operation: Operation, args: Mapping[str, Any], scope: Scope
    ) -> dict[Slot, Value]:
        bindings: dict[Slot, Value] = {}
        for key, raw in args.items():
            with self._at("args", key):
                slot, inner = find_place(operation, key)
                bindings[slot] = nested(bindings.get(slot), inner, scope.value(raw))
                if slot in operation.inputs:
                    schema = operation.inputs[slot].schema
                    check_choice(bindings[slot], schema, key)
                    if operation.effect == "read":
                        check_inside(nested(None, inner, scope.value(raw)), schema, key)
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

    def _pick(
        self, step: str, config: StepConfig, operation: Operation, rows: Scope
    ) -> Pick | None:
        def field(option: str, path: str | None) -> str:
            with self._at(option):
                if path and rows.row:
                    return rows.row.locate(path.split("."), "The row")
            return ""

        by, key = field("by", config.by), field("key", config.key)
        unless = Input(_key_input(step, key, operation)) if key else None
        return Pick(config.pick, by, key, unless) if config.pick else None

    def _search(self, config: StepConfig) -> Search | None:
        with self._at("search"):
            if (terms := tuple(map(self._scope.value, config.search))) or config.tail:
                return Search(terms, config.context_lines, config.tail)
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
            earlier = len(self.mistakes)
            bindings = self._bindings(operation, config.wait.args, scope)
            reply = replace(scope, row=Result.of(operation))
            until = self._condition("until", config.wait.until, reply)
            failed = self._condition("failed", config.wait.failed, reply)
            if until and len(self.mistakes) == earlier:
                check_poll(operation, bindings)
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


def _key_input(step: str, key: str, listing: Operation) -> str:
    """The argument that picks a row by its key: `run_id` for the `id` of `run`."""
    name = snake(key)
    # It is optional, so it cannot also be an argument that the list itself needs.
    is_taken = any(snake(p.name) == name for p in listing.parameters if p.required)
    return name if "_" in name and not is_taken else f"{step}_{name}"


def _implied_inputs(api: Api, steps: Sequence[Step]) -> Iterator[tuple[str, Declared]]:
    """Inputs that fill no slot by themselves, so that their use gives their type."""
    direct = {
        v.name for s in steps for v in s.bindings.values() if isinstance(v, Input)
    }
    for step in steps:
        operation = api.operations[step.operation]
        for slot, value in step.bindings.items():
            if place := operation.inputs.get(slot):
                inner = inner_inputs(value, place.schema, place.description)
                yield from (found for found in inner if found[0] not in direct)
        if step.pick and step.pick.unless:
            key = schema_at(entity_schema(operation), step.pick.key)
            kind = "integer" if key and key.types == ("integer",) else "string"
            said = f"Only to go on with another {step.name.replace('_', ' ')}."
            yield (
                step.pick.unless.name,
                Declared(said, Schema.of({"type": kind}), False),
            )
        rows = step.for_each.rows if step.for_each else None
        if isinstance(rows, Input) and not rows.path:
            parts = walk((step.bindings, step.for_each))
            has_fields = any(isinstance(part, Row) and part.path for part in parts)
            items = {"type": "object" if has_fields else "string"}
            yield rows.name, Declared("", Schema.of({"type": "array", "items": items}))


def _result(config: StepConfig, operation: Operation) -> Result:
    if config.for_each:
        return Result()
    if config.pick:
        return Result(entity_schema(operation))
    whole = Result.of(operation)
    return Result(schema_at(whole.schema, whole.envelope)) if config.where else whole
