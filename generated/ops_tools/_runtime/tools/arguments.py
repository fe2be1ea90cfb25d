"""Checks a call's arguments. One walk finds every fault, and mends each as it can."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..errors import clip, invalid_arguments, nearest
from ..lists.names import OFFSET, PAGE, SIZE, plain
from ..secrets import mask
from ..values import to_json
from .coercion import (
    Schema,
    branch_for,
    lenient,
    may_be_rounded,
    parsed,
    read_json,
    sound,
    with_numbers,
)
from .leftovers import with_leftovers_gathered
from .references import referred
from .repairs import mend, missing, respelling, rule, sample
from .tucking import spread
from .unfolding import unfold
from .validators import Validator

_MOST_PROBLEMS = 30
_SCHEMA = 800
"""Tokens that show what a refused JSON text should have been."""
_WALKED = ("properties", "required", "additionalProperties", "items")
_WRAPPER = re.compile(r"(?i)arg.*|.*body|data|input|json|param.*|path|payload|query")
_OPENS_JSON = re.compile(r'\s*(?:\{\s*"|\[\s*[\[{"])')
_PATCH_SETS = ("add", "replace", "test")
"""The operations of a JSON Patch that must have a value."""


def read_object(arguments: Any) -> dict[str, Any]:
    """Arguments from an object or its JSON text, as a copy that holds only JSON."""
    try:
        if isinstance(arguments, str):
            arguments = read_json(arguments.strip() or "{}")
        if arguments is not None and not isinstance(arguments, Mapping):
            raise TypeError(f"they are {to_json(arguments)}")
        return dict(sound(dict(arguments or {})))
    except (ValueError, TypeError, RecursionError) as problem:
        raise invalid_arguments(
            f"The arguments must be one JSON object, but: {clip(str(problem), 120)}."
            ' Call again with one like {"name": "value"}.'
        ) from problem


class Checker:
    def __init__(
        self,
        definition: Mapping[str, Any],
        entry: Mapping[str, Any],
        shared_schemas: Callable[[], Mapping[str, Any]] = dict,
    ) -> None:
        """`entry` is what the manifest says of the tool."""
        self.definition = definition
        self.slots = slots = entry.get("arguments", {})
        self.spellings = {s["name"]: k for k, s in slots.items() if s.get("name")}
        """The argument for each name that the API's own docs use."""
        self.with_lookup = {name for name, slot in slots.items() if "lookup" in slot}
        self._shared_schemas = shared_schemas
        self._validators: dict[tuple[int, bool], Validator] = {}

    def check(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """With enums spelled right and folds parsed. A null that is left is meant."""
        walk = _Walk(self)
        schema = self.definition["input_schema"]
        given = spread(self.definition, arguments)
        mended = walk.root(with_leftovers_gathered(schema, given, self._shared_schemas))
        if not walk.problems:
            return mended
        problems = walk.problems[:_MOST_PROBLEMS]
        if unsaid := walk.problems[_MOST_PROBLEMS:]:
            problems.append(f"There are {len(unsaid)} more.")
        details = {} if walk.lossy else self._correction(mended, walk.samples)
        move = "Correct these and call again."
        if details.get("fill_in"):
            move = "In `corrected_call`, give real values for those in `fill_in`."
        elif details:
            move = "Use `corrected_call` if it is what you mean."
        if walk.misfolded:
            refers = '"$ref"' in to_json(self.definition["input_schema"])
            shared = self._shared_schemas() if refers else {}
            details["schemas"] = unfold(
                self.definition, walk.misfolded, shared, _SCHEMA
            )
        message = " ".join([*problems, "Nothing was sent.", move])
        raise invalid_arguments(message, **details)

    def _correction(self, mended: dict[str, Any], samples: list[str]) -> dict[str, Any]:
        shown = mask(mended)
        to_fill = [*samples, *(k for k in shown if shown[k] != mended[k])]
        # With a sample in it, a write is not the one meant.
        if to_fill and "dry_run" in shown:
            shown["dry_run"] = True
        again = _Walk(self, rewrites=True)
        corrected = {"tool": self.definition["name"], "arguments": again.root(shown)}
        return (
            {} if again.problems else {"corrected_call": corrected, "fill_in": to_fill}
        )

    def due_with_body(self, given: Mapping[str, Any]) -> Iterator[str]:
        """The required fields of an optional body that the call puts something in."""
        slots = {name: s for name, s in self.slots.items() if s["in"] == "body"}
        sent = {slots[name].get("step") for name in slots.keys() & given}
        sent |= {None} if given.get("clear_fields") else set()
        properties = self.definition["input_schema"]["properties"]
        for name, slot in slots.items():
            if "x-with-body" in properties.get(name, ()) and slot.get("step") in sent:
                yield name

    def validator(self, schema: Schema, *, whole: bool) -> Validator:
        """For a whole schema, or for those of its rules that the walk does not apply."""
        if (key := (id(schema), whole)) not in self._validators:
            rules = {k: v for k, v in schema.items() if whole or k not in _WALKED}
            if "x-enum" in rules:
                rules["enum"] = rules["x-enum"]
            if whole and '"$ref"' in to_json(rules):
                own = self.definition["input_schema"].get("$defs")
                rules["$defs"] = own or self._shared_schemas()
            self._validators[key] = Validator(rules)
        return self._validators[key]

    def takes_null(self, schema: Schema) -> bool:
        exact = schema.get("contentSchema", schema)
        return self.validator(exact, whole=True).accepts(None)


class _Walk:
    """Each method returns the value, mended if it needs that and can be."""

    def __init__(self, checker: Checker, *, rewrites: bool = False) -> None:
        """`rewrites` takes mended arguments, and gives them as a model writes them."""
        self._checker, self._rewrites = checker, rewrites
        self._in_patch = False
        self.problems: list[str] = []
        self.lossy = False
        """Whether something that was given has no mended form with the same meaning."""
        self.misfolded: list[str] = []
        self.samples: list[str] = []
        """Where the mended arguments hold a sample, since the caller gave no value."""

    def root(self, arguments: dict[str, Any]) -> dict[str, Any]:
        definition = self._checker.definition
        schema = definition["input_schema"]
        example = {**definition.get("example", {}), "dry_run": True}
        if not str(arguments.get("reason")).strip():
            arguments = arguments | {"reason": None}
        for name, wanted in schema["properties"].items():
            if wanted.get("x-unset") in ("", []) and arguments.get(name) in ("", []):
                arguments = arguments | {name: None}
        record = self._record(schema, arguments, "", example)
        for name in self._checker.due_with_body(record):
            wanted = schema["properties"][name]
            if "default" in wanted:
                record.setdefault(name, wanted["default"])
            elif name not in record and "or_null" not in self._checker.slots[name]:
                record[name] = self._missing(wanted, name, None)
        return record

    def _refuse(self, problem: str) -> None:
        self.problems.append(problem)
        self.lossy = True

    def _value(self, schema: Schema, value: Any, path: str, example: Any) -> Any:
        if self._rewrites and "contentSchema" in schema:
            value = to_json(value)
        if value is None:
            if not (self._rewrites or self._checker.takes_null(schema)):
                self._refuse(f"`{path}` cannot be null. Give a value, or take it out.")
            return None
        if "anyOf" in schema:
            schema = branch_for(schema, value)
        if "contentSchema" in schema:
            return self._folded(schema["contentSchema"], value, path)
        # An argument that takes a name or an id is a string, and an id may be a number.
        takes_name = path.partition("[")[0] in self._checker.with_lookup
        if (
            takes_name
            and schema.get("type") == "string"
            and (record := referred(value))
        ):
            value = to_json(record)
        holds_id = takes_name or "x-source" in schema
        if holds_id and type(value) is int and schema.get("type") == "string":
            value = str(value)
        closed = schema.get("additionalProperties") is False
        walked = closed or isinstance(schema.get("items"), dict)
        value = self._own_rules(schema, lenient(schema, value), path, not walked)
        if walked and isinstance(value, dict):
            return self._record(schema, value, f"{path}.", example)
        if walked and isinstance(value, list):
            first = example[0] if isinstance(example, list) and example else None
            return [
                self._value(schema["items"], item, f"{path}[{index}]", first)
                for index, item in enumerate(value)
            ]
        return value

    def _own_rules(self, schema: Schema, value: Any, path: str, whole: bool) -> Any:
        if may_be_rounded(value) and schema.get("type") in ("integer", "string"):
            self._refuse(
                f"`{path}` came as {value}, and may have lost digits on the way. Give"
                " its digits as text."
            )
            return None
        validator = self._checker.validator(schema, whole=whole)
        if validator.accepts(value):
            return value
        self.problems.append(f"`{path}` {rule(schema, value, validator)}")
        mended = lenient(schema, mend(schema, value))
        if mended is not None and validator.accepts(mended):
            return mended
        self.lossy = True
        return None

    def _record(
        self, schema: Schema, given: dict[str, Any], prefix: str, example: Any
    ) -> dict[str, Any]:
        properties, required = schema.get("properties", {}), schema.get("required", ())
        examples = example if isinstance(example, dict) else {}
        record = {}
        for name, value in self._known(schema, given, prefix).items():
            wanted = properties[name]
            if not prefix:
                self._in_patch = "x-patch" in wanted
            # A strict model writes null for what it leaves out, and cannot leave these.
            if value is not None or self._rewrites:
                path = prefix + name
                record[name] = self._value(wanted, value, path, examples.get(name))
            elif prefix and (
                (name == "value" and "path" in given and given.get("op") in _PATCH_SETS)
                or (name in required and self._checker.takes_null(wanted))
            ):
                record[name] = None
        for name in required:
            if name not in record:
                wanted = properties.get(name, {})
                record[name] = self._missing(wanted, prefix + name, examples.get(name))
        return record

    def _missing(self, schema: Schema, path: str, example: Any) -> Any:
        self.problems.append(f"`{path}` {missing(schema)}")
        if path != "dry_run":
            self.samples.append(path)
        return sample(schema, path) if example is None else example

    def _known(
        self, schema: Schema, given: dict[str, Any], prefix: str
    ) -> dict[str, Any]:
        """Moves each value from an unknown name to the one that was surely meant."""
        properties = schema.get("properties", {})
        known = {name: value for name, value in given.items() if name in properties}
        for name, value in given.items():
            if name in properties or value is None:
                continue
            free = [other for other in properties if known.get(other) is None]
            moved = {}
            if not prefix and "cursor" in properties and plain(name) in PAGE + OFFSET:
                hint = "for later rows, pass the `cursor` of a cut result"
            elif isinstance(value, dict) and value and {*value} <= {*free}:
                # Under a name such as `exclude`, the same fields mean something else.
                moved = value if _WRAPPER.fullmatch(name) else {}
                hint = "give its fields as they are, with nothing around them"
            elif meant := self._meant(name, free, schema.get("required", ()), prefix):
                moved = {meant[0]: value} if meant[1] else {}
                hint = f"you may mean `{prefix}{meant[0]}`"
            else:
                hint = f"there are {clip(', '.join(properties), 400) or 'none'}"
            known |= moved
            self.lossy |= not moved
            path = prefix + clip(name, 60)
            self.problems.append(f"`{path}` is not an argument; {hint}.")
        return known

    def _meant(
        self, name: str, free: list[str], required: list[str], prefix: str
    ) -> tuple[str, bool] | None:
        """The likeliest argument, and whether it is sure: `min_age` is near `max_age`."""
        if len(self.problems) >= _MOST_PROBLEMS:
            return None
        if "max_results" in free and plain(name) in SIZE:
            return "max_results", True
        spellings = {} if prefix else self._checker.spellings
        names = {w: n for w, n in spellings.items() if n in free} | {n: n for n in free}
        if same := respelling(name, names):
            return names[same], True
        lacking = [n for n in free if n in required and n.endswith(f"_{name}")]
        if len(lacking) == 1:
            return lacking[0], True
        return next(((names[close], False) for close in nearest(name, names)), None)

    def _folded(self, schema: Schema, value: Any, path: str) -> Any:
        validator = self._checker.validator(schema, whole=True)
        readings = parsed(value)
        unparsed = isinstance(value, str) and not readings
        # Where text is allowed too, broken JSON would otherwise be sent as text.
        if not (unparsed and _OPENS_JSON.match(value)):
            readings.append(value)
        readings += [with_numbers(it, validator) for it in readings[:1]]
        for reading in readings:
            kept = _without_removals(reading) if self._in_patch else reading
            if validator.accepts(reading) or validator.accepts(kept):
                return to_json(reading) if self._rewrites else reading
        if unparsed:
            self._refuse(f"`{path}` must be JSON text, and does not parse.")
            return None
        self.misfolded.append(re.sub(r"\[\d+\]", "", path))
        first = _without_removals(readings[0]) if self._in_patch else readings[0]
        for error in validator.errors(first):
            place = ".".join(map(str, [path, *error.instance_path]))
            self._refuse(f"`{place}`: {clip(error.message, 200)}.")
        return None


def _without_removals(patch: Any) -> Any:
    """In a merge patch, null removes a member whatever its type. A list goes whole."""
    if not isinstance(patch, dict):
        return patch
    return {k: _without_removals(v) for k, v in patch.items() if v is not None}
