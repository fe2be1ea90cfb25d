"""The diff, judged by the values that a validator takes."""

import random
from copy import deepcopy
from itertools import product

import jsonschema_rs
import pytest

from toolc.review.patterns import refused_text
from toolc.review.schema_changes import SchemaChanges
from toolc.runtime.tools.validators import Validator

SCALARS = {
    "integer": [*range(-2, 8), 12, 100, -100],
    "number": [-100.5, -0.5, 0, 0.5, 1, 1.5, 2, 3, 4.5, 6, 100.5],
    "string": ["", "a", "b", "ab", "abc", "abcde"],
    "boolean": [True, False],
    "null": [None],
}
LIMITS = {
    "integer": ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"],
    "string": ["minLength", "maxLength"],
    "array": ["minItems", "maxItems"],
    "object": ["minProperties", "maxProperties"],
}
LIMITS["number"] = LIMITS["integer"]
TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def schema(r, depth=2):
    kind = r.choice([*SCALARS, *["array", "map", "record", "record", "anyOf"] * depth])
    if kind == "anyOf":
        return {"anyOf": [schema(r, depth - 1) for _ in range(r.randint(2, 3))]}
    made = {"type": "object" if kind in ("map", "record") else kind}
    if kind == "record":
        made["properties"] = {name: schema(r, depth - 1) for name in "ab"}
        made["required"] = r.sample("ab", r.randint(0, 2))
        made |= r.choice([{}, *({"additionalProperties": it} for it in (False, {}))])
    elif kind not in SCALARS:
        made["items" if kind == "array" else "additionalProperties"] = schema(
            r, depth - 1
        )
    elif r.random() < 0.3:
        made["enum"] = r.choices(SCALARS[kind], k=3)
    if kind in ("integer", "number") and r.random() < 0.3:
        made["multipleOf"] = r.choice([0.5, 2, 3, 6])
    rules = LIMITS.get(made["type"], ())
    return made | {rule: r.randint(0, 3) for rule in rules if r.random() < 0.2}


def nodes(node):
    yield node
    inner = [node.get("items"), node.get("additionalProperties")]
    for it in (*inner, *node.get("anyOf", ()), *node.get("properties", {}).values()):
        if it:
            yield from nodes(it)


def value(r, node):
    if "anyOf" in node:
        return value(r, r.choice(node["anyOf"]))
    if node["type"] == "array":
        return [value(r, node["items"]) for _ in range(r.randint(0, 4))]
    if node["type"] != "object":
        return r.choice(node.get("enum") or SCALARS[node["type"]])
    others = node.get("additionalProperties")
    fields = node.get("properties") or dict.fromkeys("abcd", others)
    fields = fields | ({"z": TEXT} if others == {} else {})
    return {name: value(r, it) for name, it in fields.items() if r.random() < 0.7}


def loosen(r, node):
    rules = [rule for rule in node if rule[:3] in ("min", "max", "exc")]
    optional = node.keys() & {"enum", "multipleOf", "required", *rules}
    move = r.randrange(6)
    if move == 0 and optional:
        del node[r.choice(sorted(optional))]
    elif move == 1 and rules:
        rule = r.choice(rules)
        node[rule] = node[rule] + 1 if "max" in rule.lower() else max(node[rule] - 1, 0)
    elif move == 2 and "multipleOf" in node:
        node["multipleOf"] /= 2
    elif move == 3 and node.get("type") == "integer":
        node["type"] = "number"
    elif move == 4 and node.get("additionalProperties") is False:
        del node["additionalProperties"]
    else:
        branches = [dict(node), r.choice([{"type": "null"}, schema(r, 1)])]
        node.clear()
        node["anyOf"] = r.sample(branches, 2)


def change(r, node):
    move = r.randrange(4)
    if move == 0 and node.get("anyOf", [])[1:]:
        node["anyOf"].pop(r.randrange(2))
    elif move == 1 and "properties" in node:
        node["required"] = r.sample("ab", r.randint(0, 2))
    elif move == 0 and "properties" in node:
        node["additionalProperties"] = False
        if r.random() < 0.5:
            node["properties"].pop("b", None)
    elif move < 3 and node.get("type") in LIMITS:
        node[r.choice(LIMITS[node["type"]])] = r.randint(0, 4)
    else:
        node.clear()
        node.update(schema(r, 1))


def pairs(seed, mutate, count):
    r = random.Random(seed)
    for _ in range(count):
        new = deepcopy(old := schema(r))
        for _ in range(r.randint(1, 3)):
            mutate(r, r.choice(list(nodes(new))))
        yield r, old, new


def with_type_lists(schema):
    """Writes `anyOf` with a null as a list of types, as folded schemas do."""
    for node in list(nodes(schema := deepcopy(schema))):
        match node:
            case {"anyOf": [{"type": str(kind)} as one, {"type": "null"}]}:
                if kind != "null" and "enum" not in one:
                    node.clear()
                    node.update(one, type=[kind, "null"])
    return schema


def breaks(old, new, shared=({}, {})):
    return [
        it.text for it in SchemaChanges(*shared).between(old, new, "x") if it.breaking
    ]


def test_a_value_that_is_newly_refused_is_a_break(seed=1, count=600):
    witnessed = 0
    for r, old, new in pairs(seed, change, count):
        took, takes = (jsonschema_rs.validator_for(it).is_valid for it in (old, new))
        if any(took(v) and not takes(v) for v in (value(r, old) for _ in range(30))):
            witnessed += 1
            assert breaks(*map(with_type_lists, (old, new))), (old, new)
    assert witnessed > count / 3


def test_loosening_is_never_a_break(seed=2, count=600):
    for _, old, new in pairs(seed, loosen, count):
        assert not breaks(*map(with_type_lists, (old, new))), (old, new)


@pytest.mark.parametrize(
    ("old", "new", "breaking"),
    [
        (WHOLE | {"exclusiveMinimum": 0}, WHOLE | {"minimum": 1}, False),
        (WHOLE | {"minimum": 1, "maximum": 2}, WHOLE | {"enum": [1, 2, 3]}, False),
        ({"multipleOf": 0.3}, {"multipleOf": 0.1}, False),
        (TEXT, TEXT | {"minLength": 0}, False),
        ({"enum": ["a", "b"]}, {"anyOf": [{"enum": ["a"]}, {"enum": ["b"]}]}, False),
        (TEXT, TEXT | {"if": True, "then": {"pattern": "^a"}}, True),
        (TEXT | {"default": "a"}, TEXT | {"default": "b"}, True),
        (TEXT, TEXT | {"default": "b"}, False),
        ({"type": "object"}, {"type": "object", "additionalProperties": TEXT}, True),
        ({"properties": {"a": TEXT}}, {"properties": {"a": TEXT, "b": TEXT}}, False),
        (
            {"additionalProperties": TEXT},
            {"additionalProperties": TEXT, "properties": {"a": WHOLE}},
            True,
        ),
    ],
)
def test_rules_are_judged_by_what_they_take(old, new, breaking):
    assert bool(breaks(old, new)) is breaking


def matching(pattern, **rules):
    return TEXT | {"pattern": pattern, **rules}


@pytest.mark.parametrize(
    ("old", "new", "ending"),
    [
        (matching("^[a-z]{1,20}$"), matching(r"^\w{1,40}$"), None),
        (matching("^[a-f]+$", maxLength=4), matching("^[a-f]{1,4}$"), None),
        (matching("^a{3}$"), matching("^a{3}$", maxLength=3), None),
        (TEXT | {"format": "uuid"}, matching("^[0-9a-fA-F-]{36}$"), None),
        (matching("^(heads|tags)/"), matching("^heads/"), "refuses `tags/`"),
        (TEXT | {"format": "date"}, TEXT | {"format": "uuid"}, "refuses `2030-01-31`"),
        (matching("^a"), matching("^(?!b)"), "may refuse a value that worked"),
        (TEXT, TEXT | {"format": "uri"}, "may refuse a value that worked"),
        (TEXT, matching("(){999999999}"), "may refuse a value that worked"),
    ],
)
def test_a_rule_on_text_is_proved_or_only_may_break(old, new, ending):
    found = [it for it in SchemaChanges({}, {}).between(old, new, "x") if it.breaking]
    assert [it.text.endswith(ending) for it in found] == [True] * bool(ending)
    assert all(it.sure != ending.startswith("may") for it in found)


def pattern(r, depth=3):
    move = r.randrange(5) if depth else 0
    if move < 2:
        return r.choice(
            ["a", "0", ".", "[^a]", r"\d", r"\W", r"\s", "[a-z0]", "^", "$"]
        )
    one, other = pattern(r, depth - 1), pattern(r, depth - 1)
    times = r.choice(["*", "+", "?", "{2}", "{1,3}"])
    return [one + other, f"({one}|{other})", f"({one}){times}"][move - 2]


def test_patterns_are_compared_as_the_validator_reads_them():
    r, proofs = random.Random(3), 0
    texts = ["".join(it) for n in range(4) for it in product("ab0 \n", repeat=n)]
    for _ in range(150):
        old, new = (r.choice(["^{}$", "^{}", "{}"]).format(pattern(r)) for _ in "ab")
        took, takes = (Validator({"pattern": it}).accepts for it in (old, new))
        if (text := refused_text((old,), 0, 99, new)) is None:
            proofs += 1
            assert all(map(takes, filter(took, texts))), (old, new)
        else:
            assert took(text) and not takes(text), (old, new)
    assert 10 < proofs < 140


def test_half_of_a_surrogate_pair_is_never_shown_as_a_text():
    narrow = TEXT | {"pattern": r"^[\u0000-\ud7ff]*$"}
    assert breaks(TEXT, narrow)[0].endswith(r'which refuses `"\ue000"`')
    pairs = TEXT | {"pattern": r"^([a-z]|[\ud800-\udbff][\udc00-\udfff])*$"}
    assert "may refuse" in breaks(pairs, TEXT | {"pattern": "^[a-z]*$"})[0]


def test_a_schema_that_no_value_meets_takes_nothing():
    assert breaks(TEXT, TEXT | {"enum": [1]}) == ["`x` now takes nothing, not string"]


def test_a_record_that_is_spelled_out_in_place_of_json_text_is_the_same():
    folded = {"type": "object", "properties": {"a": TEXT | {"x-description": "One."}}}
    closed = {"additionalProperties": False}
    spelled = folded | closed | {"properties": {"a": TEXT | {"description": "One."}}}
    for old, new in ((folded, spelled), (spelled, folded)):
        assert not list(SchemaChanges({}, {}).between(old, new, "x"))
    assert breaks(folded | {"additionalProperties": {}}, spelled)


def test_alternatives_that_become_one_gain_no_type():
    old = {"anyOf": [{"type": "array", "items": it} for it in (TEXT, WHOLE)]}
    new = {"type": "array", "items": {"anyOf": [TEXT, WHOLE]}}
    assert not list(SchemaChanges({}, {}).between(old, new, "x"))


def test_recursive_alternatives_are_matched_whatever_their_order():
    node = {"$ref": "#/$defs/node"}
    one, other = (
        {"type": "object", "properties": {name: node}, "required": [name]}
        for name in "ab"
    )
    old = {"node": {"anyOf": [one, other, TEXT]}}
    assert not breaks(node, node, (old, {"node": {"anyOf": [TEXT, other, one]}}))
    assert breaks(node, node, (old, {"node": {"anyOf": [TEXT, other]}}))
