import copy
import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolc.runtime import compact, compare, count, join, shift
from toolc.runtime.steps.conditions import judge
from toolc.runtime.values import at, digest, parse_json, put, to_json

DATA = {"a": {"b": [{"c": 1}, {"c": 2}]}, "@odata.next": "x", "0": "zero"}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("", DATA),
        ("a.b.c", [1, 2]),
        ("a.b.1.c", 2),
        ("a.b.2", None),
        ("a.x.y", None),
        ("@odata.next", "x"),
        ("0", "zero"),
    ],
)
def test_paths(path, expected):
    assert at(DATA, path) == expected


@pytest.mark.parametrize(
    ("left", "relation", "right", "expected"),
    [
        ("10", ">", 9, True),
        ("9007199254740993", ">", "9007199254740992", True),
        ("9007199254740993", "<=", 9007199254740992, False),
        (parse_json("1000.00000000000000001"), ">", 1000, True),
        ("0.10", ">", 0.1, False),
        ("2024-01-01T12:00:00+02:00", "<", "2024-01-01T11:00:00Z", True),
        ("a", "in", ["a"], True),
        ("a", "not in", ["a"], False),
        ("run-7", "matches", r"\d$", True),
        (None, "<", 1, False),
        ("a", "<", 1, False),
    ],
)
def test_compare(left, relation, right, expected):
    assert compare(left, relation, right) is expected


@pytest.mark.parametrize(
    ("local", "expected"),
    [("01T09:00:00", "UNKNOWN"), ("01T13:00", "UNKNOWN"), ("02T09:00:00", "YES")],
)
def test_a_guard_assumes_no_zone_for_a_local_time(local, expected):
    assert judge(f"2024-01-{local}", ">", "2024-01-01T12:00:00Z").name == expected


def test_a_guard_knows_one_moment_in_two_zones():
    noon = "2024-01-01T12:00:00Z"
    assert judge("2024-01-01T13:00:00+01:00", "!=", noon).name == "NO"
    assert judge("2024-01-01T13:00:00", "in", [noon]).name == "UNKNOWN"


def test_helpers_pass_absence_on():
    assert shift("2024-01-01T00:30:00Z", -3600) == "2023-12-31T23:30:00Z"
    assert join("v", 1, "...main") == "v1...main"
    assert compact({"a": 0, "b": None}) == {"a": 0}
    assert (shift(None, 1), join("a", None), compact({"a": None})) == (None,) * 3
    assert (count(None), count([1, 2])) == (0, 2)


def test_a_moved_moment_keeps_its_form():
    assert shift("2024-01-01T00:30:00", -3600) == "2023-12-31T23:30:00"
    assert shift("2024-01-01T00:30:00+02:00", 60) == "2024-01-01T00:31:00+02:00"
    assert to_json(shift(parse_json("1700000000.123456789"), 60)) == (
        "1700000060.123456789"
    )


NUMBERS = st.from_regex(
    r"-?[1-9][0-9]{0,25}(\.[0-9]{1,25})?([eE][+-]?[0-9]{1,3})?", fullmatch=True
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(NUMBERS, st.text())
def test_json_is_written_as_it_was_read(number, words):
    quoted = json.dumps(words, ensure_ascii=False)
    text = f'{{{quoted}:[{number},{{"a":{number}}},null,true,{quoted}]}}'
    assert to_json(copy.deepcopy(parse_json(text))) == text


def test_decimals_that_share_a_float_are_told_apart():
    one, other, short = parse_json("[1.123456789012345678,1.123456789012345679,1.10]")
    assert one < other
    assert len({one, other}) == len({digest(one), digest(other)}) == 2
    assert (short, digest(short)) == (1.1, digest(1.1))
    assert to_json([Decimal("1.10")]) == "[1.10]"


def test_a_number_in_a_path_changes_one_item_and_a_name_all():
    rows = {"tags": [{"a": 1}, {"a": 2}]}

    def cleared(path):
        return [it["a"] for it in put(rows, path, lambda _: None, add=True)["tags"]]

    assert (cleared("tags.1.a"), cleared("tags.a")) == ([1, None], [None, None])
