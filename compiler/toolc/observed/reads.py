"""What the spec claims of a read: all that is needed to ask it, and to judge its replies.

A package keeps these, so a probe, which has no spec, learns just what a build would.
"""

import re
from collections.abc import Mapping
from dataclasses import fields
from functools import lru_cache
from hashlib import sha256
from typing import Any

import msgspec

from toolc.facts.answers import answer_of
from toolc.facts.model import Operation
from toolc.facts.paging import find_paging
from toolc.facts.paging_parameters import is_paged
from toolc.facts.restraint import why_not_sent
from toolc.facts.rows import entity_schema, item_path
from toolc.openapi.model import Parameter
from toolc.openapi.schema import Schema
from toolc.runtime.endpoint import Paging
from toolc.runtime.secrets import is_secret

READS = "schemas/reads.json"
REQUIRED = "!"
_USUAL_PAGING = {field.name: field.default for field in fields(Paging)}
_MOST_CHOICES = 20
_CONDITION = re.compile(
    r"(?i)\b(?:if|unless|when|requir\w+|ignored|only (?:\w+ed|appl\w+|valid|works))\b"
)
_BOUNDS = ("minimum", "maximum")


class Input(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    location: str = "query"
    type: str = "string"
    """Of its value, or of each of `many`."""
    many: bool = False
    format: str = ""
    required: bool = False
    choices: tuple[Any, ...] = ()
    sample: Any = None
    """For one that is required: the spec's default or example."""
    noun: str = ""
    """Whose id it holds."""
    filters: bool = False
    """Whether its description calls it a filter."""
    depends: bool = False
    """Whether it may count only in some calls, by its description."""


class Read(msgspec.Struct, frozen=True, omit_defaults=True):
    digest: str
    """Changes when the operation's parameters or its answer do."""
    withheld: str = ""
    """Why a probe does not send it."""
    inputs: tuple[Input, ...] = ()
    body: bool = False
    answer: str = ""
    """The declared type of the whole reply."""
    rows: str | None = None
    sure: bool = True
    """Whether `rows` is."""
    paging: dict[str, Any] | None = None
    within: str = ""
    fields: dict[str, str] = {}
    """Of a row or the item: the types with `|` between, and REQUIRED after them."""
    configured: tuple[str, ...] = ()
    """The facts that toolc.yaml sets."""
    unasked: bool = False
    """Whether it takes an object with required fields, which a probe leaves out."""

    @property
    def way(self) -> Paging:
        return Paging(**self.paging or {})

    @property
    def options(self) -> list[Input]:
        """The inputs that a call may leave out, but for those of paging."""
        paging = self.way.parameters
        return [it for it in self.inputs if not (it.required or it.name in paging)]

    @property
    def scopes(self) -> list[Input]:
        """Options that hold one id. A server may need one, whatever the spec says."""
        return [it for it in self.options if it.noun and not it.many]

    def input(self, name: str | None) -> Input | None:
        return next((it for it in self.inputs if it.name == name), None)


class _Stored(msgspec.Struct):
    reads: dict[str, tuple[Read, str]]
    fields: dict[str, dict[str, str]]


def read_of(op: Operation) -> Read:
    answer, entity, facts = answer_of(op), entity_schema(op), op.facts
    held, outline = _fields(entity)
    claims = [(*slot, *_rules(op.inputs[slot])) for slot in sorted(op.inputs, key=repr)]
    digest = _digest(claims, _fields(answer)[1], outline)
    paging = op.paging
    if facts.rows.value is None and is_paged(op):
        paging = find_paging(op, "").value
    return Read(
        digest,
        why_not_sent(op),
        tuple(_input(op, it) for it in op.inputs.values() if _can_ask(it)),
        op.body is not None and op.method != "GET",
        "|".join(answer.types) if answer else "",
        facts.rows.value,
        facts.rows.sure,
        _unusual(paging) if paging else None,
        item_path(op),
        held,
        tuple(n for n in ("rows", "paging") if getattr(facts, n).source == "config"),
        any(it.schema.required and not _can_ask(it) for it in op.inputs.values()),
    )


def format_reads(reads: Mapping[str, Read]) -> str:
    """A line for each read, and one for each set of fields, which many share."""
    encode, shared, lines = msgspec.json.Encoder().encode, {}, []
    for key, read in sorted(reads.items()):
        held = encode(read.fields)
        shared[name := sha256(held).hexdigest()[:12].encode()] = held
        bare = msgspec.structs.replace(read, fields={})
        lines.append(b'%b:[%b,"%b"]' % (encode(key), encode(bare), name))
    records = (b'"%b":%b' % pair for pair in sorted(shared.items()))
    parts = b",\n".join(lines), b",\n".join(records)
    return (b'{"reads":{\n%b\n},"fields":{\n%b\n}}\n' % parts).decode()


def parse_reads(text: str) -> dict[str, Read]:
    stored = msgspec.json.decode(text, type=_Stored)
    return {
        key: msgspec.structs.replace(read, fields=stored.fields.get(name, {}))
        for key, (read, name) in stored.reads.items()
    }


@lru_cache(maxsize=1 << 10)
def _fields(schema: Schema | None) -> tuple[dict[str, str], str]:
    """Also their digest."""
    if schema is None:
        return {}, ""
    found = {
        name: "|".join(it.types) + REQUIRED * (name in schema.required)
        for name, it in schema.properties.items()
    }
    return found, _digest(schema.types, found)


def _unusual(paging: Paging) -> dict[str, Any]:
    return {k: v for k, v in vars(paging).items() if v != _USUAL_PAGING[k]}


def _digest(*claims: Any) -> str:
    return sha256(ascii(claims).encode()).hexdigest()[:12]


def _rules(given: Parameter) -> tuple[Any, ...]:
    schema = given.schema
    bounds = map(schema.constraints.get, _BOUNDS) if "integer" in schema.types else ()
    return given.required, schema.types, schema.enum, schema.default, *bounds


def _can_ask(given: Parameter) -> bool:
    is_plain = not (given.schema.items or given.schema).properties
    return given.required or (given.location in ("query", "body") and is_plain)


def _input(op: Operation, given: Parameter) -> Input:
    value, said = given.schema.items or given.schema, given.description[:100].lower()
    samples = value.default, given.example, value.example
    usable = (it for it in samples if isinstance(it, str | int | float) and it != "")
    return Input(
        given.name,
        given.location,
        value.types[0] if value.types else "string",
        given.schema.items is not None,
        value.format,
        given.required,
        (value.enum or ())[:_MOST_CHOICES],
        next(usable, None) if given.required and not is_secret(given.name) else None,
        op.identifiers.get(given.name, ""),
        "filter" in said or "only" in said,
        _states_condition(given.description),
    )


@lru_cache(maxsize=4096)
def _states_condition(description: str) -> bool:
    return _CONDITION.search(description) is not None
