import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.spec_files import gives, read, ref, spec, takes, touch
from toolc.openapi.schema import ANY, Schema

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def record(*required, **properties):
    return {"type": "object", "required": list(required), "properties": properties}


@pytest.fixture
def resolved(tmp_path):
    def resolve(schema, **components):
        api = read(
            tmp_path, spec({"/a": takes(schema)}, components={"schemas": components})
        )
        return api.operations["POST /a"].body.schema

    return resolve


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ({"type": ["string", "null"]}, {"types": ("string",), "nullable": True}),
        (
            {"enum": ["a", None]},
            {"types": ("string",), "enum": ("a",), "nullable": True},
        ),
        ({"const": 2}, {"types": ("integer",), "enum": (2,)}),
        ({**TEXT, "enum": [1, True, "1"]}, {"enum": ("1", "true")}),
        ({**NUMBER, "enum": ["1", "x", 2.0]}, {"enum": (1, 2)}),
        ({**NUMBER, "default": "5", "examples": [7]}, {"default": None, "example": 7}),
        ({"enum": ["a"], "default": "b"}, {"default": None}),
        ({"type": "file"}, {"types": ("string",), "format": "binary"}),
        ({**TEXT, "contentEncoding": "base64"}, {"format": "byte"}),
        ({"contentMediaType": "image/png"}, {"format": "binary"}),
        ({"type": "array"}, {"items": ANY}),
        ({"type": "object"}, {"is_record": False, "additional": None}),
        ({"anyOf": [TEXT, {"type": "null"}]}, {"variants": (), "nullable": True}),
        ({"oneOf": [{"const": "a"}, {"const": "b"}]}, {"enum": ("a", "b")}),
        ({"oneOf": [TEXT, {}]}, {"types": ()}),
        ({"properties": {"a": {"required": True}, "b": {}}}, {"required": {"a"}}),
        (record("a", "b", a=TEXT), {"required": {"a", "b"}}),
        ({**record("b", a=TEXT), "additionalProperties": False}, {"required": set()}),
        (
            {**record(a=TEXT), "oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
            {"variants": (), "required": set()},
        ),
    ],
)
def test_keywords(raw, expected):
    schema = Schema.of(raw)
    assert {name: getattr(schema, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("raw", "constraints"),
    [
        ({**NUMBER, "minimum": 0, "exclusiveMinimum": True}, {"exclusiveMinimum": 0}),
        ({**NUMBER, "maximum": "9", "multipleOf": 0, "maxLength": 3}, {"maximum": 9}),
        ({**TEXT, "allOf": [{"maxLength": 3}, {"maxLength": 9}]}, {"maxLength": 3}),
        ({**TEXT, "pattern": r"^\p{L}+$", "minLength": -1}, {"pattern": r"^\p{L}+$"}),
        ({**TEXT, "pattern": "(a"}, {}),
        ({**TEXT, "pattern": "/^a$/i"}, {}),
    ],
)
def test_constraints_are_valid_and_apply_to_the_type(raw, constraints):
    assert Schema.of(raw).constraints == constraints


def test_a_reference_gives_one_object(resolved):
    tree = resolved(ref("Tree"), Tree=record(twigs={"items": ref("Tree")}))
    assert tree.name == "Tree"
    assert tree.properties["twigs"].items is tree


def test_a_wrapper_keeps_the_name_and_an_extension_does_not(resolved):
    body = record(
        wrapped={"allOf": [ref("Pet"), {"description": "Mine"}], "nullable": True},
        beside={**ref("Pet"), "description": "Yours"},
        extended={"allOf": [ref("Pet"), record("age", age=NUMBER)]},
    )
    beside, extended, wrapped = resolved(
        body, Pet=record("name", name=TEXT)
    ).properties.values()
    assert (wrapped.name, wrapped.description, wrapped.nullable) == (
        "Pet",
        "Mine",
        True,
    )
    assert (beside.name, beside.description) == ("Pet", "Yours")
    assert (extended.name, extended.required) == (None, {"age", "name"})
    assert extended.properties["name"] is wrapped.properties["name"]


def test_a_union_of_objects_is_a_record(resolved):
    pet = resolved(
        ref("Pet"),
        Pet={**record("name", name=TEXT), "oneOf": [ref("Cat"), ref("Dog")]},
        Cat={
            "allOf": [
                ref("Pet"),
                record("kind", "lives", kind={"const": "cat"}, lives=NUMBER),
            ]
        },
        Dog={"allOf": [ref("Pet"), record("kind", kind={"const": "dog"})]},
    )
    assert [variant.name for variant in pet.variants] == ["Cat", "Dog"]
    assert list(pet.properties) == ["kind", "lives", "name"]
    assert pet.required == {"kind", "name"}
    assert pet.properties["kind"].enum == ("cat", "dog")
    assert pet.properties["name"].variants == ()


@pytest.mark.parametrize("keyword", ["allOf", "anyOf"])
def test_long_chains_need_no_recursion(resolved, keyword):
    chain = {f"S{n}": {keyword: [ref(f"S{n + 1}"), {**TEXT}]} for n in range(1500)}
    assert resolved(ref("S0"), **chain, S1500=TEXT).types == ("string",)


KEYWORDS = st.sampled_from(
    [
        *[
            "type",
            "enum",
            "const",
            "default",
            "example",
            "examples",
            "required",
            "format",
        ],
        *["properties", "items", "prefixItems", "additionalProperties", "nullable"],
        *[
            "allOf",
            "oneOf",
            "anyOf",
            "minimum",
            "maxLength",
            "pattern",
            "patternProperties",
        ],
    ]
)
JUNK = st.recursive(
    st.sampled_from(
        [None, True, False, 1, 0.5, "object", "array", "string", ref("A"), ref("B")]
    ),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS, inner, max_size=4)
    ),
    max_leaves=14,
)


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(a=st.dictionaries(KEYWORDS, JUNK), b=st.dictionaries(KEYWORDS, JUNK))
def test_no_schema_makes_a_later_read_fail(tmp_path_factory, a, b):
    paths = {"/a": takes(ref("A")), "/b": gives(ref("B"))}
    document = spec(paths, components={"schemas": {"A": a, "B": b}})
    api = read(tmp_path_factory.getbasetemp(), document)
    touch(api)
    assert len(api.operations) == 2
