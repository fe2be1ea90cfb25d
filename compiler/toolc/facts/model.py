"""A Fact, and the Api whose operations carry theirs. Later stages read no other."""

from collections.abc import Mapping
from typing import Any, Generic, Literal, Self, TypeVar, get_args

from msgspec import Struct
from msgspec.structs import astuple

from toolc.frozen import cached_property, replace
from toolc.openapi import model as parsed
from toolc.runtime.endpoint import Effect, Paging, WriteKind

Source = Literal["config", "probe", "traces", "spec", "advice", "guess"]
"""Strongest first. `spec` is stated or implied by structure, and `guess` is words alone."""

Update = Literal[False, "patches", "replaces"]
"""`patches` leaves the fields that are not sent as they are, and `replaces` clears them."""

strictness = get_args(Effect).index
ANYWHERE = "*"
"""As `rows`: the spec does not describe the answer, so each reply is searched."""

_T = TypeVar("_T")
_T_co = TypeVar("_T_co", covariant=True)


class Fact(Struct, Generic[_T_co], frozen=True):
    value: _T_co
    source: Source
    reason: str
    """One sentence, for the person who reviews the package."""
    sure: bool

    @staticmethod
    def of_spec(value: _T, reason: str) -> "Fact[_T]":
        return Fact(value, "spec", reason, sure=True)

    @staticmethod
    def guessed(value: _T, reason: str) -> "Fact[_T]":
        return Fact(value, "guess", reason, sure=False)


_HEEDS_ALL = Fact[tuple[str, ...]]((), "spec", "Nothing shows otherwise.", True)


class Facts(Struct, frozen=True):
    """Each is named after the key of toolc.yaml that overrides it."""

    rows: Fact[str | None]
    paging: Fact[Paging | None]
    effect: Fact[Effect]
    update: Fact[Update]
    identifiers: Fact[Mapping[str, str]]
    write: Fact[WriteKind | None]
    ignores: Fact[tuple[str, ...]] = _HEEDS_ALL


class Operation(parsed.Operation, frozen=True, eq=False, kw_only=True):
    facts: Facts
    dead: Fact[bool] | None = None
    """Set where the server never answered it."""
    takes: Mapping[str, str] = {}
    """By a path's parameter, the field of a row that it was seen to take."""

    @classmethod
    def of(cls, op: parsed.Operation, facts: Facts) -> Self:
        from_spec = astuple(op)[: len(parsed.Operation.__struct_fields__)]
        decided = cls(*from_spec, facts=facts)
        # What was worked out from the spec alone still holds. What leaned on facts may not.
        known = {"inputs": op.inputs} if isinstance(op, Operation) else vars(op)
        vars(decided).update(known)
        return decided

    def changed(self, **fields: Any) -> Self:
        op = replace(self, **fields)
        vars(op)["inputs"] = self.inputs
        return op

    def with_inputs(self, inputs: Mapping[parsed.Slot, parsed.Parameter]) -> Self:
        kept = (inputs[it.slot] for it in self.parameters if it.slot in inputs)
        op = replace(self, parameters=tuple(kept))
        vars(op)["inputs"] = inputs
        return op

    @cached_property
    def effect(self) -> Effect:
        return self.facts.effect.value

    @cached_property
    def write(self) -> WriteKind | None:
        return self.facts.write.value

    @property
    def is_unsure_read(self) -> bool:
        return self.effect == "read" and not self.facts.effect.sure

    @cached_property
    def identifiers(self) -> Mapping[str, str]:
        """The parameters that hold an opaque id, each with the noun of whose it is."""
        return self.facts.identifiers.value

    @cached_property
    def rows(self) -> str | None:
        """Where the rows are: empty for a bare array, None if no list is known."""
        return None if self.facts.rows.value == ANYWHERE else self.facts.rows.value

    @cached_property
    def paging(self) -> Paging | None:
        return self.facts.paging.value


class Api(parsed.Api, frozen=True, eq=False):
    operations: Mapping[str, Operation]

    def find(self, reference: str) -> Operation | None:
        found = super().find(reference)
        return self.operations[found.key] if found else None
