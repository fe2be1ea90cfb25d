"""One Shape for each entity that an API returns, with a constant to stand under."""

from collections import Counter
from collections.abc import Callable, Mapping
from collections.abc import Set as AbstractSet
from typing import Any, NamedTuple

from msgspec import Struct

from toolc.config.model import ShapeConfig
from toolc.design.shapes.fields import FieldRules, Usage, fields_of
from toolc.design.shapes.secrets import kept_secrets, made_secrets
from toolc.diagnostics import suggest
from toolc.facts.answers import schema_at
from toolc.facts.model import Api, Operation
from toolc.facts.paths import noun_of
from toolc.facts.resources import noun
from toolc.facts.rows import entity_schema, item_path
from toolc.facts.secrets import makes_secret
from toolc.facts.tree import is_search
from toolc.frozen import cached_property
from toolc.openapi.schema import Schema
from toolc.runtime.results.fields import Level, is_document
from toolc.words import snake, split
from toolc.workflows.mined.findings import Mined
from toolc.workflows.model import Listing

_LIST_KEYS = ("items", "columns", "rows", "total", "cursor")
_RESERVED = frozenset({"ANY"})
_LONGEST_CONSTANT = 160


class ShapeDesign(Struct, frozen=True):
    constant: str
    arguments: Mapping[str, Any]
    """Keywords of the runtime's Shape. A Listing stands for its Lookup."""
    item: tuple[str, ...]
    """Field names as the model sees them, the most useful first; so is `row`."""
    row: tuple[str, ...]
    dropped: tuple[str, ...]
    holds_text: bool
    """Whether it may hold long text, so that its tools take `search`."""
    config: ShapeConfig


class ShapeWarning(NamedTuple):
    """An entry of the config's `shapes` that matches nothing."""

    path: tuple[str, ...]
    """Where it stands under `shapes`."""
    message: str
    next_step: str


class _Entity(Struct, frozen=True):
    """What operations answer with. Those with equal entities share a Shape."""

    schema: Schema | None
    recorded: Schema | None
    reveals: bool


class Shapes:
    """The shapes of one build, designed as they are asked for."""

    def __init__(
        self,
        api: Api,
        config: Mapping[str, ShapeConfig],
        mined: Mined,
        handles: Mapping[str, AbstractSet[str]],
        listing_for: Callable[[str], Listing | None],
        secrets: Mapping[str, tuple[str, ...]],
    ) -> None:
        self._config, self._secrets = config, secrets
        self._asked = mined.lessons.fields
        self._designs: dict[_Entity, ShapeDesign] = {}
        self._entities: dict[str, _Entity] = {}
        self._operations: dict[_Entity, list[Operation]] = {}
        self._inputs: dict[str, set[str]] = {}
        self._resources: set[str] = set()
        for op in api.operations.values():
            if op.path.endswith("}") or (op.method == "POST" and op.effect != "read"):
                self._resources.add(noun(op))
            written = (name for where, name in op.inputs if where == "body" and name)
            self._inputs.setdefault(noun(op), set()).update(written)
            if entity := _entity(op, mined.bodies.get(op.key)):
                self._entities[op.key] = entity
                self._operations.setdefault(entity, []).append(op)
        self._rules = FieldRules(handles, listing_for, self._resources)
        self._constants = _constants(self._operations)

    def of(self, op: Operation) -> ShapeDesign | None:
        """None where nothing is known of the answer, and the runtime's rules decide."""
        entity = self._entities.get(op.key)
        if entity is None:
            return None
        if entity not in self._designs:
            self._designs[entity] = self._design(entity)
        return self._designs[entity]

    @cached_property
    def warnings(self) -> tuple[ShapeWarning, ...]:
        by_name: dict[str, list[_Entity]] = {}
        for entity in self._operations:
            for name in self._names(entity):
                by_name.setdefault(name, []).append(entity)
        found = []
        for name, config in sorted(self._config.items()):
            if entities := by_name.get(snake(name)):
                found += _unmatched_fields(name, config, entities)
            else:
                hint = suggest(name, by_name, "REPORT.md lists the shapes.")
                found.append(
                    ShapeWarning((name,), f"No shape is named {name!r}.", hint)
                )
        return tuple(found)

    def _names(self, entity: _Entity) -> set[str]:
        declared = entity.schema and entity.schema.name
        constant = self._constants[entity].rstrip("_")
        return {snake(name) for name in (constant, declared) if name}

    def _design(self, entity: _Entity) -> ShapeDesign:
        ops, fields = self._operations[entity], _fields(entity)
        names = self._names(entity)
        config = next(
            (it for key, it in sorted(self._config.items()) if snake(key) in names),
            ShapeConfig(),
        )
        nouns = frozenset({*map(noun, ops), *(noun_of(split(name)) for name in names)})
        written = {name for it in nouns for name in self._inputs.get(it, ())}
        read = any(op.effect == "read" for op in ops)
        placed = not nouns.isdisjoint(self._resources)
        usage = Usage(nouns, frozenset(written), read, placed, any(map(is_search, ops)))
        chosen = self._rules.choose(fields, usage)
        places = {it for op in ops for it in self._secrets.get(op.key, ())}
        reveal = made_secrets(fields, places) if entity.reveals else []
        reveal += kept_secrets(config.keep, places)
        asked = [(op, path) for op in ops for path in self._asked.get(op.key, ())]
        in_rows = [path for op, path in asked if op.facts.rows.value is not None]
        row = _without(
            [*chosen.paths[Level.ROW], *in_rows, *config.keep, *reveal], config.drop
        )
        alone = [*chosen.paths[Level.ITEM], *(path for _, path in asked)]
        item = _without([*alone, *row], config.drop)
        # With no field declared, the names of a new secret are only guesses.
        unsure = () if fields else tuple({*reveal} - {*config.keep})
        shown = _heads(_without([*item], unsure))
        arguments = {
            "row": row,
            "item": tuple(path for path in item if path not in row),
            "drop": tuple(sorted({*chosen.drop, *config.drop} - {*item})),
            "always": config.keep,
            "within": tuple(sorted({item_path(op) for op in ops} - {""})),
            "names": chosen.names,
            "namesakes": chosen.namesakes,
            "rename": dict(sorted(config.rename.items())),
            "base64": tuple(sorted({*chosen.base64, *config.base64})),
            "reveal": tuple(sorted(set(reveal))),
        }
        texts = (name for name in fields if fields[name].types == ("string",))
        return ShapeDesign(
            self._constants[entity],
            {key: value for key, value in arguments.items() if value},
            item=tuple(config.rename.get(name, name) for name in shown),
            row=tuple(
                config.rename.get(name, name)
                for name in _heads(_without([*row], unsure))
            ),
            dropped=tuple(name for name in fields if name not in shown),
            holds_text=bool(arguments["base64"]) or any(map(is_document, texts)),
            config=config,
        )


def output_schema(shape: ShapeDesign | None, many: bool) -> dict[str, Any]:
    """Names what a result usually holds and promises nothing, as replies drift."""
    names = _LIST_KEYS if many else shape.row if shape else ()
    return {"type": "object", "properties": {name: {} for name in names}}


def _entity(op: Operation, body: Schema | None) -> _Entity | None:
    schema, reveals = _record(entity_schema(op)), makes_secret(op)
    # A component keeps one shape everywhere, and the runtime judges what it leaves out.
    recorded = None if schema else _record(_recorded_entity(op, body))
    return _Entity(schema, recorded, reveals) if schema or recorded or reveals else None


def _record(schema: Schema | None) -> Schema | None:
    choices = (schema, *schema.variants) if schema else ()
    return next((choice for choice in choices if choice.is_record), None)


def _recorded_entity(op: Operation, body: Schema | None) -> Schema | None:
    body = body and schema_at(body, op.rows or item_path(op))
    return body and (body.items or body)


def _fields(entity: _Entity) -> Mapping[str, Schema]:
    record = entity.schema or entity.recorded
    return fields_of(record) if record else {}


def _constants(operations: Mapping[_Entity, list[Operation]]) -> dict[_Entity, str]:
    """Components go by their own names, and the rest by their first operation."""
    constants: dict[_Entity, str] = {}
    taken = set(_RESERVED)
    latest: dict[str, str] = {}
    repeats = Counter[str]()
    for entity in sorted(operations, key=lambda it: not (it.schema and it.schema.name)):
        op = operations[entity][0]
        own = snake(entity.schema.name or "") if entity.schema else ""
        stem = own or snake(op.operation_id) or snake(op.key)
        if entity.reveals and own:
            stem = f"revealed_{own}"
        constant = stem.upper() if stem[:1].isalpha() else f"SHAPE_{stem.upper()}"
        first, constant = constant, latest.get(stem, constant)
        while constant in taken and len(constant) < _LONGEST_CONSTANT:
            constant += f"_{op.method}"
        latest[stem] = constant
        # Many operations may share an id, and names must not grow with their number.
        while constant in taken:
            repeats[stem] += 1
            constant = f"{first}_{repeats[stem]}"
        taken.add(constant)
        constants[entity] = constant
    return constants


def _without(paths: list[str], dropped: tuple[str, ...]) -> tuple[str, ...]:
    if not dropped:
        return tuple(filter(None, dict.fromkeys(paths)))
    gone = tuple(f"{path}." for path in dropped)
    return tuple(
        it for it in dict.fromkeys(paths) if it and not f"{it}.".startswith(gone)
    )


def _heads(paths: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path.partition(".")[0] for path in paths))


def _unmatched_fields(
    name: str, config: ShapeConfig, entities: list[_Entity]
) -> list[ShapeWarning]:
    known = {field for entity in entities for field in _fields(entity)}
    return [
        ShapeWarning(
            (name, section),
            f"The shape {name!r} has no field {path!r}.",
            suggest(path, known, "Remove it, unless the API sends it undeclared."),
        )
        for section in ("keep", "drop", "rename", "base64")
        for path in getattr(config, section)
        if not any(_reaches(_fields(entity), path) for entity in entities)
    ]


def _reaches(fields: Mapping[str, Schema], path: str) -> bool:
    head, _, rest = path.partition(".")
    if path in fields or head not in fields:
        return path in fields
    inner = fields_of(fields[head])
    return not inner or _reaches(inner, rest)
