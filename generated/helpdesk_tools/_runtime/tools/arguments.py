"""Checks a call's arguments. One walk finds every fault, and mends each as it can."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import jsonschema_rs

from ..errors import ToolError, clip, nearest
from ..secrets import mask
from ..values import to_json
from .repairs import Schema, choices_of, mend, missing, rule, sample

_MOST_PROBLEMS = 30
_MOST_DEPTH = 100
# Specs are too often wrong about the other formats for a call to be refused over them.
_FORMATS = ("date", "date-time", "email", "uuid", "ipv4", "ipv6")
_WALKED = ("properties", "required", "additionalProperties", "items")
_PAGE_SIZE = re.compile(r"(?i)limit|per_?page|page_?size")
_PAGE_START = re.compile(r"(?i)page(_?number)?|offset|skip")
_KINDS = {"string": str, "boolean": bool, "array": list, "object": dict}


def read_object(arguments: Any) -> dict[str, Any]:
    """Arguments from an object or its JSON text, as a copy that holds only JSON."""
    try:
        if isinstance(arguments, str):
            arguments = json.loads(arguments.strip() or "{}")
        if arguments is not None and not isinstance(arguments, Mapping):
            raise TypeError(f"they are {to_json(arguments)}")
        return dict(_sound(dict(arguments or {})))
    except (ValueError, TypeError, RecursionError) as problem:
        raise ToolError(
            "invalid_arguments",
            f"The arguments must be one JSON object, but: {clip(str(problem), 120)}."
            ' Call again with one like {"name": "value"}.',
        ) from problem


def _sound(value: Any) -> Any:
    """A copy. Raises for what cannot be sent: NaN, half a character, deep nesting."""
    copy = json.loads(json.dumps(value, ensure_ascii=False, allow_nan=False).encode())
    if _depth(copy) > _MOST_DEPTH:
        raise ValueError(f"they nest more than {_MOST_DEPTH} deep")
    return copy


def _parsed(value: Any) -> list[Any]:
    """What the value holds if it is JSON text, and otherwise nothing."""
    with suppress(ValueError, TypeError, RecursionError):
        return [_sound(json.loads(value))]
    return []


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    children = value.values() if isinstance(value, dict) else value
    return 1 + max(map(_depth, children), default=0)


class Checker:
    def __init__(
        self,
        definition: Mapping[str, Any],
        entry: Mapping[str, Any],
        shared_schemas: Callable[[], Mapping[str, Any]] = dict,
    ) -> None:
        """`entry` is what the manifest says of the tool."""
        self.definition = definition
        slots = entry.get("arguments", {})
        self.spellings = {s["name"]: k for k, s in slots.items() if s.get("name")}
        """The argument for each name that the API's own docs use."""
        self.with_lookup = {name for name, slot in slots.items() if "lookup" in slot}
        self._shared_schemas = shared_schemas
        self._validators: dict[int, jsonschema_rs.Validator] = {}

    def check(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments without nulls, with enums spelled right and folds parsed."""
        walk = _Walk(self)
        mended = walk.root(arguments)
        if not walk.problems:
            return mended
        problems = walk.problems[:_MOST_PROBLEMS]
        if unsaid := walk.problems[_MOST_PROBLEMS:]:
            problems.append(f"There are {len(unsaid)} more.")
        move, details = self._correction(mended, walk)
        message = " ".join([*problems, "Nothing was sent.", move])
        raise ToolError("invalid_arguments", message, **details)

    def _correction(
        self, mended: dict[str, Any], walk: "_Walk"
    ) -> tuple[str, dict[str, Any]]:
        shown = mask(mended)
        to_fill = [*walk.samples, *(k for k in shown if shown[k] != mended[k])]
        # With a sample in it, or a value out of it, a write is not the one meant.
        if (to_fill or walk.lossy) and "dry_run" in shown:
            shown["dry_run"] = True
        again = _Walk(self, folds_as_text=True)
        corrected = {"tool": self.definition["name"], "arguments": again.root(shown)}
        if again.problems:
            return "Correct these and call again.", {}
        move = "Use `corrected_call` if it is what you mean."
        if to_fill:
            move = "In `corrected_call`, give real values for those in `fill_in`."
        elif walk.lossy:
            move = "`corrected_call` leaves out what could not be mended."
        return move, {"corrected_call": corrected, "fill_in": to_fill}

    def validator(self, schema: Schema, *, whole: bool) -> jsonschema_rs.Validator:
        """For a whole schema, or for those of its rules that the walk does not apply."""
        if id(schema) not in self._validators:
            rules = {k: v for k, v in schema.items() if whole or k not in _WALKED}
            if "x-enum" in rules:
                rules["enum"] = rules["x-enum"]
            if whole and '"$ref"' in to_json(rules):
                own = self.definition["input_schema"].get("$defs")
                rules["$defs"] = own or self._shared_schemas()
            self._validators[id(schema)] = _compile(rules)
        return self._validators[id(schema)]


def _compile(rules: dict[str, Any]) -> jsonschema_rs.Validator:
    formats = rules.get("format") in _FORMATS
    build = partial(jsonschema_rs.validator_for, validate_formats=formats, offline=True)
    try:
        return build(rules)
    except ValueError:
        # A pattern in some other dialect is left for the API to enforce.
        return build(json.loads(to_json(rules), object_hook=_without_pattern))


def _without_pattern(schema: Schema) -> Schema:
    return {k: v for k, v in schema.items() if k != "pattern" or isinstance(v, dict)}


class _Walk:
    """Each method returns the value mended, or None if it had to be left out."""

    def __init__(self, checker: Checker, *, folds_as_text: bool = False) -> None:
        self._checker, self._folds_as_text = checker, folds_as_text
        self.problems: list[str] = []
        self.lossy = False
        """Whether a value that was given had to be left out."""
        self.samples: list[str] = []
        """Where the mended arguments hold a sample in place of the caller's value."""

    def root(self, arguments: dict[str, Any]) -> dict[str, Any]:
        definition = self._checker.definition
        example = {**definition.get("example", {}), "dry_run": True}
        if not str(arguments.get("reason")).strip():
            arguments = arguments | {"reason": None}
        return self._record(definition["input_schema"], arguments, "", example)

    def _value(self, schema: Schema, value: Any, path: str, example: Any) -> Any:
        if "anyOf" in schema:
            schema = _branch(schema, value)
        if "contentSchema" in schema:
            return self._folded(schema["contentSchema"], value, path)
        # An argument that takes a name or an id is a string, and an id may be a number.
        takes_name = path.partition("[")[0] in self._checker.with_lookup
        holds_id = takes_name or "x-source" in schema
        if holds_id and type(value) is int and schema.get("type") == "string":
            value = str(value)
        closed = schema.get("additionalProperties") is False
        walked = closed or isinstance(schema.get("items"), dict)
        value = self._own_rules(schema, _lenient(schema, value), path, not walked)
        if walked and isinstance(value, dict):
            return self._record(schema, value, f"{path}.", example)
        if walked and isinstance(value, list):
            first = example[0] if isinstance(example, list) and example else None
            items = (
                self._value(schema["items"], item, f"{path}[{index}]", first)
                for index, item in enumerate(value)
                if item is not None
            )
            return [item for item in items if item is not None]
        return value

    def _own_rules(self, schema: Schema, value: Any, path: str, whole: bool) -> Any:
        validator = self._checker.validator(schema, whole=whole)
        if validator.is_valid(value):
            return value
        self.problems.append(f"`{path}` {rule(schema, value, validator)}")
        mended = _lenient(schema, mend(schema, value))
        if mended is not None and validator.is_valid(mended):
            return mended
        self.lossy = True
        return None

    def _record(
        self, schema: Schema, given: dict[str, Any], prefix: str, example: Any
    ) -> dict[str, Any]:
        properties = schema.get("properties", {})
        examples = example if isinstance(example, dict) else {}
        given = self._known(properties, given, prefix)
        record = {}
        for name, value in given.items():
            path = prefix + name
            checked = self._value(properties[name], value, path, examples.get(name))
            if checked is not None:
                record[name] = checked
        for name in schema.get("required", ()):
            if name not in record:
                wanted, path = properties.get(name, {}), prefix + name
                if name not in given:
                    self.problems.append(f"`{path}` {missing(wanted)}")
                if path != "dry_run":
                    self.samples.append(path)
                record[name] = (
                    examples[name] if name in examples else sample(wanted, path)
                )
        return record

    def _known(
        self, properties: Schema, given: dict[str, Any], prefix: str
    ) -> dict[str, Any]:
        """Drops nulls, and moves each unknown name to the one that was likely meant."""
        present = {name: value for name, value in given.items() if value is not None}
        known = {name: value for name, value in present.items() if name in properties}
        for name in [name for name in present if name not in properties]:
            free = [other for other in properties if other not in known]
            value = present[name]
            if not prefix and "cursor" in properties and _PAGE_START.fullmatch(name):
                self.lossy = True
                hint = "for later rows, pass the `cursor` of a cut result"
            elif isinstance(value, dict) and value and {*value} <= {*free}:
                known |= value
                hint = "give its fields as they are, with nothing around them"
            elif meant := self._meant(name, free, prefix):
                known[meant] = value
                hint = f"you may mean `{prefix}{meant}`"
            else:
                self.lossy = True
                hint = f"there are {clip(', '.join(properties), 400) or 'none'}"
            path = prefix + clip(name, 60)
            self.problems.append(f"`{path}` is not an argument; {hint}.")
        return known

    def _meant(self, name: str, free: list[str], prefix: str) -> str | None:
        if len(self.problems) >= _MOST_PROBLEMS:
            return None
        if "max_results" in free and _PAGE_SIZE.fullmatch(name):
            return "max_results"
        spellings = {} if prefix else self._checker.spellings
        names = {w: n for w, n in spellings.items() if n in free} | {n: n for n in free}
        return next((names[close] for close in nearest(name, names)), None)

    def _folded(self, schema: Schema, value: Any, path: str) -> Any:
        validator = self._checker.validator(schema, whole=True)
        readings = [*_parsed(value), value]
        for reading in readings:
            if validator.is_valid(reading):
                return to_json(reading) if self._folds_as_text else reading
        self.lossy = True
        if isinstance(value, str) and len(readings) == 1:
            self.problems.append(f"`{path}` must be JSON text, and does not parse.")
            return None
        for error in validator.iter_errors(readings[0]):
            place = ".".join(map(str, [path, *error.instance_path]))
            self.problems.append(f"`{place}`: {clip(error.message, 200)}.")
        return None


def _is_of(kind: Any, value: Any) -> bool:
    if kind in ("integer", "number"):
        return type(value) is int or (kind == "number" and type(value) is float)
    return isinstance(value, _KINDS.get(kind, ()))


def _branch(schema: Schema, value: Any) -> Schema:
    """The alternative of the value's type, or else one that may hold it in other form."""
    branches: list[Schema] = schema["anyOf"]
    fitting = (b for b in branches if _is_of(b.get("type"), _lenient(b, value)))
    exact = (b for b in branches if _is_of(b.get("type"), value))
    folded = (b for b in branches if "contentSchema" in b)
    return next(chain(exact, fitting, folded), schema)


def _lenient(schema: Schema, value: Any) -> Any:
    """Mends, with no complaint, what can have only one meaning."""
    kind = schema.get("type")
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    if kind in ("object", "array"):
        return next((held for held in _parsed(value) if _is_of(kind, held)), value)
    choices = choices_of(schema)
    if isinstance(value, str) and value not in choices:
        alike = [c for c in choices if str(c).casefold() == value.casefold()]
        return alike[0] if len(alike) == 1 else value
    return value
