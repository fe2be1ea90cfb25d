import pytest

from toolc.runtime import compact, compare, count, join, shift
from toolc.runtime.values import at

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


def test_helpers_pass_absence_on():
    assert shift("2024-01-01T00:30:00Z", -3600) == "2023-12-31T23:30:00Z"
    assert join("v", 1, "...main") == "v1...main"
    assert compact({"a": 0, "b": None}) == {"a": 0}
    assert (shift(None, 1), join("a", None), compact({"a": None})) == (None,) * 3
    assert (count(None), count([1, 2])) == (0, 2)
