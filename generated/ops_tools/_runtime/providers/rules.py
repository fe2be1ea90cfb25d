"""What each provider accepts in a tool's schema. These move, so each names its source."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Dialect:
    keywords: frozenset[str]
    """Constraints that stay in the schema. The others move into the description."""
    refused_text: Mapping[str, re.Pattern[str]] = field(default_factory=dict)
    """For a keyword that stays: values, as JSON text, with which it moves anyway."""
    limits: Mapping[str, int] = field(default_factory=dict)
    all_required: bool = False
    """Every property is required, and an optional one takes null."""
    null_in_type: bool = False
    """Whether an enum may stand beside a type array that holds "null"."""
    has_null: bool = True
    """Whether null is a type. If not, a sentence says where it is allowed."""


def _other_than(choices: str) -> re.Pattern[str]:
    return re.compile(rf'^(?!"?(?:{choices})"?$)')


_FORMATS = "date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid"
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_SIZES = {"minLength", "maxLength", "minItems", "maxItems", "uniqueItems"}
# Lookaround, named groups, escapes such as \1, \b and \p, and long repeats.
_RICH_REGEX = re.compile(r"\(\?[^:]|\\\\[^\WdDwWsSnrt]|\{\d*,?\d{3}")

# MCP 2026-07-28, server/tools: any JSON Schema. Also any tool that is not strict.
FULL = Dialect(frozenset({"enum", "format", "pattern", "default", *_BOUNDS, *_SIZES}))

# developers.openai.com/api/docs/guides/structured-outputs. What is refused in patterns
# and enums is known from the API's errors only. The limits hold for each schema.
OPENAI = Dialect(
    frozenset({"enum", "format", "pattern", "minItems", "maxItems", *_BOUNDS}),
    refused_text={
        "enum": re.compile(r'\\["n]'),
        "format": _other_than(_FORMATS),
        "pattern": _RICH_REGEX,
    },
    limits={
        "properties": 5_000,
        "levels": 10,
        "enum values": 1_000,
        "characters of names and enum values": 120_000,
        "characters in an enum of over 250 values": 15_000,
    },
    all_required=True,
    null_in_type=True,
)

# platform.claude.com/docs/en/build-with-claude/structured-outputs. The limits hold for
# the sum over all strict tools of a request, deferred ones included.
ANTHROPIC = Dialect(
    frozenset({"enum", "format", "pattern", "default", "minItems"}),
    refused_text={
        "format": _other_than(f"{_FORMATS}|uri"),
        "pattern": _RICH_REGEX,
        "minItems": _other_than("0|1"),
    },
    limits={"strict tools": 20, "optional parameters": 24, "union parameters": 16},
)

# The Gemini API reference for responseJsonSchema, assumed to hold for parameters. It
# lists maxItems and any format, but those use up an unpublished budget of states
# (googleapis/python-genai issues 660 and 2133).
GEMINI = Dialect(
    frozenset({"enum", "format", "minimum", "maximum", "minItems"}),
    refused_text={
        "enum": re.compile(r"[\[,](true|false)[,\]]"),
        "format": _other_than("date-time"),
    },
    has_null=False,
)
