"""What tools' definitions cost in tokens, as a provider is sent them."""

from functools import lru_cache
from typing import Any

import msgspec

from toolc.design.arguments.folding import Json
from toolc.design.arguments.schemas import (
    record,
)
from toolc.runtime.providers.dialects import project
from toolc.runtime.providers.rules import OPENAI
from toolc.runtime.providers.schemas import translate
from toolc.runtime.tokens import estimate

# Under the limit of 2,000 by the most that the estimate may fall short.
LIMIT = 1650
_NO_ARGUMENTS = translate(record({}, []), OPENAI)


def tokens(definitions: list[Json]) -> int:
    """In the form that the surface's budget is set in."""
    return _tokens(msgspec.json.encode(definitions))


@lru_cache(maxsize=256)
def _tokens(definitions: bytes) -> int:
    """A tool is counted as it is fitted, as it is given a place, and in the report."""
    shown = project(msgspec.json.decode(definitions), "anthropic", strict=False)
    return _estimate(shown)


def most_tokens(definition: Json) -> int:
    """In OpenAI's form, which is the wordiest. Exact only where it is over the limit."""
    about, schema = (
        [definition["name"], definition["description"]],
        definition["input_schema"],
    )
    # Counted apart, the arguments come to more than together, but many tools share them.
    bound = _estimate([*about, _NO_ARGUMENTS]) + sum(
        _argument_tokens(name, msgspec.json.encode(one))
        for name, one in schema["properties"].items()
    )
    return bound if bound <= LIMIT else _estimate([*about, translate(schema, OPENAI)])


@lru_cache(maxsize=1 << 14)
def _argument_tokens(name: str, schema: bytes) -> int:
    alone = translate(record({name: msgspec.json.decode(schema)}, []), OPENAI)
    return _estimate([alone["properties"], name])


def _estimate(value: Any) -> int:
    return estimate(msgspec.json.encode(value).decode())
