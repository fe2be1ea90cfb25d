"""Where an update finds the present value of each field that its caller leaves out."""

import pytest

from tests.support.sketch import NAMED, NUMBER, TEXT, many, record
from toolc.facts.kept_fields import kept_fields
from toolc.openapi.schema import Schema

FLOAT, OPEN = {"type": "number"}, {"type": "object"}
STATE, SERVERS = TEXT | {"enum": ["live", "gone"]}, TEXT | {"readOnly": True}
HIDDEN = {"writeOnly": True}


def fields_of(body, row):
    return kept_fields(Schema.of(body), row and Schema.of(row))[0]


# fmt: off
@pytest.mark.parametrize(("name", "written", "read", "source"), [
    ("size", NUMBER, {"size": NUMBER}, "size"),
    ("size", FLOAT, {"size": NUMBER}, "size"),
    ("size", NUMBER, {"size": FLOAT}, "size"),
    ("size", {}, {"size": NUMBER}, "size"),
    ("size", {"type": ["string", "integer"]}, {"size": NUMBER}, "size"),
    ("size", TEXT, {"size": NUMBER}, None),
    ("size", NUMBER, {}, None),
    ("due_on", TEXT, {"dueOn": TEXT}, "dueOn"),
    ("due_on", TEXT, {"due_on": TEXT, "dueOn": TEXT}, "due_on"),
    ("pin", TEXT | HIDDEN, {"pin": TEXT}, None),
    ("logo", TEXT | {"format": "binary"}, {"logo": TEXT}, None),
    ("logos", many(TEXT | {"format": "binary"}), {"logos": many(TEXT)}, None),
    ("tags", many(TEXT), {"tags": many(TEXT)}, "tags"),
    ("tags", many(TEXT), {"tags": many(NAMED)}, None),
    ("tags", many(TEXT), {"tags": TEXT}, None),
    ("grid", many(many(TEXT)), {"grid": many(many(TEXT))}, "grid"),
    # An id is written, and its record is read.
    ("owner", NUMBER, {"owner": NAMED}, "owner.id"),
    ("owner", TEXT, {"owner": record(id=TEXT)}, None),
    ("ownerId", TEXT, {"owner": record(id=TEXT)}, "owner.id"),
    ("ownerId", TEXT, {"owner": NAMED}, None),
    ("ownerId", NUMBER | HIDDEN, {"owner": NAMED}, None),
    ("owner_id", NUMBER, {"owners": many(NAMED)}, None),
    ("owner_id", NUMBER, {"maker": NAMED}, None),
    ("owner_id", NUMBER, {"owner": record(login=TEXT)}, None),
    ("tags", many(NUMBER), {"tags": many(NAMED)}, "tags.id"),
    ("tag_ids", many(NUMBER), {"tag": NAMED}, None),
    # A choice is written, and read with its label.
    ("state", STATE, {"state": record(value=TEXT)}, "state.value"),
    ("state", TEXT, {"state": record(value=TEXT)}, None),
    ("state", STATE, {"state": record(value=NUMBER)}, None),
    ("state", STATE | HIDDEN, {"state": record(value=TEXT)}, None),
])
def test_where_the_row_holds_a_field(name, written, read, source):
    fields = fields_of(record(**{name: written}), record(id=NUMBER, **read))
    sources = {it: it for it in fields.kept} | dict(fields.found_at)
    assert sources | dict.fromkeys(fields.unread) == {name: source}
    assert len(fields.names) == 1


@pytest.mark.parametrize(("body", "row", "skipped"), [
    (record(a=TEXT), record(a=TEXT, seen=TEXT), "seen"),
    (record(a=TEXT, made=SERVERS), record(a=TEXT), "made"),
    (record(a=TEXT, made=SERVERS), record(a=TEXT, made=TEXT), "made"),
    (record(a=TEXT, b=TEXT), record(a=TEXT, b=NUMBER), "b"),
    (record(a=TEXT, b=TEXT, pin=TEXT | HIDDEN), record(a=TEXT), "pin"),
    (record(a=TEXT) | {"additionalProperties": TEXT}, record(a=TEXT, b=TEXT, made=SERVERS), "made"),
    (record(a=TEXT), None, "id"),
    (record(a=TEXT, id=TEXT), None, ""),
])
def test_what_is_never_sent_back(body, row, skipped):
    assert fields_of(body, row).skipped == tuple(skipped.split())


@pytest.mark.parametrize(("written", "read", "is_merged"), [
    (record(a=TEXT), record(a=TEXT), True),
    (OPEN, OPEN, True),
    (OPEN | {"additionalProperties": TEXT}, OPEN, False),
    (many(record(a=TEXT)), many(record(a=TEXT)), False),
    (many(record(a=TEXT)), many(record(a=TEXT, b=TEXT)), True),
    (many(record(a=TEXT, b=TEXT)), many(record(a=TEXT)), True),
    (many(record(aB=TEXT)), many(record(a_b=TEXT) ), True),
])
def test_which_parts_need_rules_of_their_own(written, read, is_merged):
    fields = fields_of(record(a=TEXT, part=written), record(a=TEXT, part=read))
    assert ("part" in fields.parts) == is_merged
# fmt: on


@pytest.mark.parametrize(
    ("width", "levels", "known"), [(1, 3, 3), (1, 7, 5), (70, 7, 4), (200, 3, 1)]
)
def test_the_rules_for_a_large_body_stay_small_enough_to_review(width, levels, known):
    row = TEXT
    for _ in range(levels):
        own = {f"f{n}": SERVERS if n % 2 else TEXT for n in range(width)}
        row = record(part=row, **own)
    fields, depth = fields_of(row, row), 0
    while fields:
        fields, depth = fields.parts.get("part"), depth + 1
    assert depth == known


def test_only_a_plain_default_is_sent_for_a_required_field():
    defaults = {"a": "x", "b": 1.5, "c": 2, "d": ["x"], "e": None}
    body = record(made=SERVERS, **{k: {"default": it} for k, it in defaults.items()})
    fields = fields_of(body | {"required": ["made", *defaults]}, None)
    assert fields.required == defaults | {"d": None}


@pytest.mark.parametrize(
    ("second", "tag", "variants"),
    [
        (record(kind={"enum": ["b"]}, y=TEXT), "kind", 2),
        (record(kind={"enum": ["b"]}, x=TEXT), "kind", 0),
        (record(kind={"enum": ["a"]}, y=TEXT), None, 2),
        (record(kind=TEXT, y=TEXT), None, 2),
        (record(y=TEXT), None, 2),
    ],
)
def test_what_tells_the_variants_of_a_body_apart(second, tag, variants):
    fields = fields_of({"oneOf": [record(kind={"enum": ["a"]}, x=TEXT), second]}, None)
    assert (fields.tag, len(fields.variants)) == (tag, variants)
