import copy
import json

import jsonschema
import pytest
from anthropic import transform_schema
from google.genai.types import FunctionDeclaration
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp.types import Tool

from tests.support.strict import problems
from toolc.runtime.providers.dialects import (
    TARGETS,
    project,
    project_deferred,
    strict_grants,
)

TEXT = {"type": "string"}


def record(properties, required=()):
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return schema | ({"required": list(required)} if required else {})


def tool(properties, required=(), name="shop_act", effect="write", **more):
    schema = record(properties, required)
    return dict(
        name=name, description="Acts.", effect=effect, input_schema=schema, **more
    )


def optionals(count, name, effect):
    return tool({f"a{n}": TEXT for n in range(count)}, name=name, effect=effect)


def argument(schema, target, *, required=True):
    [wire] = project([tool({"a": schema}, ["a"] if required else [])], target)
    [root] = (
        value for key, value in wire.items() if key.startswith(("input", "param"))
    )
    return root["properties"]["a"]


@pytest.mark.parametrize(
    ("target", "kind", "constraints", "sentence"),
    [
        ("anthropic", "integer", {"minimum": 1, "maximum": 9}, "Min 1. Max 9."),
        ("anthropic", "string", {"pattern": r"^(a)\1$"}, r"Matches ^(a)\1$"),
        ("anthropic", "string", {"pattern": "^a{1,255}$"}, "Matches ^a{1,255}$"),
        ("openai", "string", {"pattern": "^(?!x)"}, "Matches ^(?!x)"),
        ("openai", "string", {"format": "uri"}, "Format: uri."),
        ("openai", "string", {"maxLength": 5, "minLength": 0}, "Max length 5."),
        ("openai", "string", {"enum": ['6"', "a"]}, r'One of ["6\"","a"].'),
        ("openai", "boolean", {"default": False}, "Default: false."),
        ("gemini", "boolean", {"enum": [True]}, "One of [true]."),
        ("gemini", "number", {"exclusiveMinimum": 0}, "Above 0."),
    ],
)
def test_a_refused_constraint_moves_into_the_description(
    target, kind, constraints, sentence
):
    full = {"type": kind, "description": "A value", **constraints}
    moved = {"type": kind, "description": f"A value. {sentence}"}
    assert argument(full, target) == moved


@pytest.mark.parametrize("target", ["openai", "anthropic", "mcp"])
def test_an_accepted_constraint_stays_and_is_not_repeated(target):
    full = {"type": "string", "pattern": r"^run_\d[0-9a-f]{12}$"}
    assert argument(full, target) == full


@pytest.mark.parametrize("target", TARGETS)
def test_no_provider_sees_what_only_the_runtime_needs(target):
    folded = TEXT | {"contentMediaType": "application/json", "contentSchema": {}}
    long_enum = TEXT | {"x-enum": ["a"], "x-source": "shop_list"}
    count = {"type": "integer", "format": "int64"}
    full = tool({"a": folded, "b": long_enum, "c": count}, example={"b": "a"})
    wire = json.dumps(project([full], target))
    assert not any(word in wire for word in ("content", "x-", "int64", "example"))


def test_openai_takes_null_for_what_is_left_out_at_every_depth():
    either = {"anyOf": [TEXT, {"type": "integer"}]}
    nested = record({"state": TEXT | {"enum": ["open"]}, "either": either})
    schema = argument({"type": "array", "items": nested}, "openai", required=False)
    for value in (
        None,
        [{"state": None, "either": None}],
        [{"state": "open", "either": 1}],
    ):
        jsonschema.validate(value, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate([{"state": "open"}], schema)


def test_a_union_that_takes_null_gets_no_second_one():
    either = {"anyOf": [TEXT, {"type": "null"}]}
    assert argument(either, "openai", required=False) == either


def test_a_schema_past_openais_limits_is_sent_whole_and_not_strict():
    many = {"type": "integer", "enum": list(range(1_001))}
    [wire] = project([tool({"a": many})], "openai")
    assert wire["strict"] is False
    assert wire["parameters"]["properties"]["a"] == many


@pytest.mark.parametrize(
    "free_form",
    [
        True,
        {},
        {"$ref": "#"},
        {"type": ["string", "null"]},
        {"type": "array"},
        {"type": "object", "additionalProperties": TEXT},
        record({"b": TEXT}) | {"anyOf": [{"required": ["b"]}]},
        record({"b": TEXT, "c": TEXT}) | {"dependentRequired": {"b": ["c"]}},
    ],
)
def test_a_users_own_free_form_schema_is_sent_as_written_and_not_strict(free_form):
    own = tool({"a": free_form})
    for target in ("openai", "anthropic", "gemini", "mcp"):
        [wire] = project([own], target)
        assert own["input_schema"] in wire.values()
        assert not wire.get("strict")
    assert strict_grants([own]) == {"shop_act": "has a free-form schema"}


def test_anthropics_budget_goes_to_destructive_tools_then_writes_then_reads():
    tools = [
        optionals(5, "big_read", "read"),
        optionals(4, "small_read", "read"),
        optionals(17, "wide_write", "write"),
        optionals(8, "write", "write"),
        optionals(20, "delete", "destructive"),
    ]
    assert strict_grants(tools) == {
        "big_read": "needs 5 of the 24 optional parameters, with 0 left",
        "small_read": "needs 4 of the 24 optional parameters, with 0 left",
        "wide_write": "needs 17 of the 24 optional parameters, with 0 left",
        "write": None,
        "delete": None,
    }
    wire = project(tools, "anthropic")
    assert [t.get("strict") for t in wire] == [None, None, None, True, True]
    assert wire[3]["input_schema"]["required"] == ["a4", "a5", "a6", "a7"]
    assert problems(wire, "anthropic") == []


def test_toolcs_own_arguments_are_optional_only_where_budget_is_left():
    own = {f"own{n}": TEXT | {"x-unset": ""} for n in range(4)}
    tools = [tool({"a": TEXT} | own, name=f"t{n}", effect="read") for n in range(20)]
    wire = project(tools, "anthropic")
    assert all(t["strict"] for t in wire)
    assert problems(wire, "anthropic") == []
    first, last = wire[0]["input_schema"], wire[-1]["input_schema"]
    assert "required" not in first
    assert last["required"] == list(own)
    assert last["properties"]["own0"] == TEXT | {"default": ""}


def test_at_most_twenty_tools_are_strict():
    tools = [optionals(0, f"t{n}", "read") for n in range(21)]
    assert [name for name, why in strict_grants(tools).items() if why] == ["t20"]


def test_with_strict_off_anthropic_gets_every_constraint():
    full = tool({"a": {"type": "integer", "minimum": 1}})
    [wire] = project([full], "anthropic", strict=False)
    assert "strict" not in wire
    assert wire["input_schema"] == full["input_schema"]


@pytest.mark.parametrize(
    ("effect", "more", "hints"),
    [
        ("read", {}, (True, False, True, True)),
        ("write", {}, (False, True, False, True)),
        ("write", {"additive": True}, (False, False, False, True)),
        ("destructive", {"idempotent": True}, (False, True, True, True)),
    ],
)
def test_mcp_gets_all_four_annotations(effect, more, hints):
    [wire] = project([tool({}, effect=effect, **more)], "mcp")
    read = Tool.model_validate(wire).annotations
    assert hints == (
        read.read_only_hint,
        read.destructive_hint,
        read.idempotent_hint,
        read.open_world_hint,
    )


def test_deferred_loading_uses_the_providers_own_search():
    visible, hidden = [tool({})], {"web": [tool({}, name="shop_get_page")]}
    shown, search, space = wire = project_deferred(visible, hidden, "openai")
    assert "defer_loading" not in shown
    assert search == {"type": "tool_search"}
    assert (space["name"], space["description"]) == (
        "web_tools",
        "Tools for web: get, page.",
    )
    assert space["tools"][0]["defer_loading"] is True
    assert problems(wire, "openai") == []

    wire = project_deferred(visible, hidden, "anthropic")
    assert [(t["name"], t.get("defer_loading")) for t in wire] == [
        ("shop_act", None),
        ("tool_search_tool_bm25", None),
        ("shop_get_page", True),
    ]
    assert project_deferred(visible, {}, "openai") == project(visible, "openai")


def test_a_large_module_is_cut_between_its_nouns_into_small_namespaces():
    verbs, nouns = ("add", "get", "list", "pin", "set", "tag"), ("cat", "dog")
    names = [f"shop_{verb}_{noun}" for verb in verbs for noun in nouns]
    hidden = {"pets": [tool({}, name=name) for name in names]}
    _, cats, dogs = wire = project_deferred([], hidden, "openai")
    assert [it["name"] for it in cats["tools"]] == names[::2]
    assert [it["name"] for it in dogs["tools"]] == names[1::2]
    assert cats["name"] != dogs["name"] and "dog" in dogs["description"]
    assert problems(wire, "openai") == []


def test_an_unfit_target_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="openai or anthropic"):
        project_deferred([], {}, "gemini")
    with pytest.raises(ValueError, match="openai-chat"):
        project([], "claude")


def schemas_of(kind, **optional):
    return st.fixed_dictionaries({"type": st.just(kind)}, optional=optional)


@st.composite
def records(draw, values):
    properties = draw(st.dictionaries(st.sampled_from("abcdefgh"), values, max_size=6))
    return record(properties, [name for name in properties if draw(st.booleans())])


SIZE = st.integers(0, 3)
STRINGS = schemas_of(
    "string",
    enum=st.lists(st.text('a"\n\\', max_size=2), min_size=1, max_size=3, unique=True),
    format=st.sampled_from(["uri", "date", "date-time", "binary"]),
    pattern=st.sampled_from(["^a$", "(?<=a)b", r"\bx", "a{500}"]),
    maxLength=SIZE,
    default=st.just("a"),
)
NUMBERS = schemas_of("integer", minimum=SIZE, exclusiveMaximum=SIZE)
VALUES = st.recursive(
    STRINGS | NUMBERS | schemas_of("boolean", enum=st.just([True])),
    lambda inner: (
        records(inner)
        | st.builds(lambda a, b: {"anyOf": [a, b]}, STRINGS, NUMBERS)
        | st.builds(
            lambda array, items: array | {"items": items},
            schemas_of(
                "array", minItems=SIZE, maxItems=SIZE, uniqueItems=st.booleans()
            ),
            inner,
        )
    ),
    max_leaves=5,
)
EFFECTS = st.sampled_from(["read", "write", "destructive"])


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(records(VALUES), EFFECTS), min_size=1, max_size=8))
def test_any_set_of_tools_passes_every_providers_rules(drawn):
    tools = [
        tool({}, name=f"t{n}", effect=effect) | {"input_schema": schema}
        for n, (schema, effect) in enumerate(drawn)
    ]
    before = copy.deepcopy(tools)
    for target in TARGETS:
        assert problems(project(tools, target), target) == []
    for wire in project(tools, "gemini"):
        FunctionDeclaration.model_validate(wire)
    for wire in project(tools, "anthropic"):
        transform_schema(wire["input_schema"])
    assert tools == before


@pytest.mark.parametrize(
    ("target", "spoiled", "complaint"),
    [
        ("openai", TEXT | {"format": "uri"}, "format uri"),
        ("openai", record({"b": TEXT}), "not every property"),
        ("openai", {"type": ["string", "null"], "enum": ["a"]}, "without null"),
        ("anthropic", {"type": "integer", "minimum": 1}, "keyword minimum"),
        ("anthropic", {"type": ["string", "null"], "enum": ["a"]}, "type array"),
        ("anthropic", record({f"a{n}": TEXT for n in range(25)}), "25 optional"),
        ("gemini", record({"page[size]": TEXT}), "property name"),
        ("mcp", {"type": "object"}, "open object"),
    ],
)
def test_the_checker_notices_a_broken_rule(target, spoiled, complaint):
    [wire] = project([tool({"a": TEXT}, ["a"])], target)
    [root] = (
        value for key, value in wire.items() if key.startswith(("input", "param"))
    )
    root["properties"]["a"] = spoiled
    [problem] = problems([wire], target)
    assert complaint in problem
