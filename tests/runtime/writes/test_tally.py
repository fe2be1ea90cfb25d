"""The report of a batch."""

from types import SimpleNamespace

import pytest

from toolc.runtime import ToolError
from toolc.runtime.writes.tally import Tally, notes, ranges


def report(*endings, subjects=None):
    tally = Tally(SimpleNamespace(write="adds"), len(endings))
    for at, ending in enumerate(endings, 1):
        (tally.errors if isinstance(ending, ToolError) else tally.results)[at] = ending
        tally.subjects[at] = subjects[at - 1] if subjects else {"n": at, "shelf": 9}
    return tally.report()


def refused(message, status=400):
    return ToolError("bad_request", message, status=status)


def test_positions_are_given_as_ranges():
    assert ranges([8, 1, 2, 3, 5, 6]) == "1-3, 5-6, 8"


# fmt: off
@pytest.mark.parametrize(("result", "made"), [
    ({"id": 7, "owner_id": 3, "name": "Box"}, {"id": 7}),
    ({"box": {"id": 7, "size": 3}, "ok": True}, {"box.id": 7}),
    ({"box_id": 7, "shelf_id": 9, "is_id": True}, {"box_id": 7}),
    ({"location": "/boxes/7", "size": 3}, {"location": "/boxes/7"}),
    ({"name": "Box", "size": 3}, {"name": "Box"}),
    ({"size": 3, "outcome": "pending"}, {"result": '{"size":3}'}),
    ({"ok": True}, {}),
])
def test_what_identifies_a_thing_that_was_made(result, made):
    assert report(result).get("made", {}) == {name: {"1": it} for name, it in made.items()}
# fmt: on


def test_what_all_that_were_made_share_identifies_none():
    made = report(*({"box_id": n, "site_id": 3} for n in (7, 8)))["made"]
    assert made == {"box_id": {"1": 7, "2": 8}}


@pytest.mark.parametrize("count", [1, 10, 11])
def test_a_few_that_failed_are_named_by_what_is_their_own(count):
    (failed,) = report(*[refused("No.")] * count, {})["failed"]
    named = [{"n": n + 1} for n in range(count)]
    assert failed.get("which") == (named if count <= 10 else None)
    assert failed["message"] == "No."


def test_a_long_value_of_one_that_failed_is_cut():
    subjects = [{"a": "x" * 50, "b": "y" * 500}, {}]
    (failed,) = report(refused("No."), {}, subjects=subjects)["failed"]
    assert failed["which"][0]["a"] == "x" * 50
    assert len(failed["which"][0]["b"]) < 100


def test_past_ten_messages_one_stands_for_its_kind():
    errors = [refused(f"No {n}x.", 422 if n == 13 else 400) for n in range(1, 14)]
    told = [(it["at"], it["message"]) for it in report(*errors)["failed"]]
    assert told[9:] == [
        ("10", "No 10x."),
        ("11-12", "For 11: No 11x."),
        ("13", "No 13x."),
    ]


def test_complaints_that_differ_only_by_their_row_are_one():
    (failed,) = report(refused("No 1."), refused("No 2."))["failed"]
    assert (failed["at"], failed["message"]) == ("1-2", "For 1: No 1.")


def test_notes_are_grouped_likewise_and_plain_success_is_none():
    results = {n: {"ignored": f"f{n}", "outcome": "succeeded"} for n in range(1, 13)}
    assert notes(results | {13: {"id": 1, "skipped": {}}})[9:] == [
        {"at": "10", "ignored": "f10"},
        {"at": "11-12", "shown_for": 11, "ignored": "f11"},
    ]
