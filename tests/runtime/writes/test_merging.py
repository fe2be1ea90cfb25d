"""A body, filled from the row that it replaces."""

import pytest

from toolc.runtime.writes.merging import UNKNOWN, Merge, leaves_out, recognized
from toolc.runtime.writes.model import Fields

A, AB = Fields(kept=("a",)), Fields(kept=("a", "b"))
NEEDED = Fields(kept=("a",), required={"a": "x"})
NEEDED_OR_NULL = Fields(kept=("a",), required={"a": None}, nullable=("a",))
UNREAD, HIDDEN = Fields(unread=("a",)), Fields(unread=("a",), skipped=("a",))
BY_ID = Fields(found_at={"a_id": "a.id"}, skipped=("a",))
NESTED = Fields(kept=("p",), parts={"p": AB})
EITHER = Fields(kept=("a", "b", "c"), variants=(("a", "c"), ("b", "c")))


# fmt: off
@pytest.mark.parametrize(("fields", "said", "row", "sent", "lost", "lacking"), [
    (A, {}, {"a": 1, "z": 2}, {"a": 1, "z": 2}, "", ""),
    (Fields(kept=("a",), closed=True), {}, {"a": 1, "z": 2}, {"a": 1}, "", ""),
    (A, {}, {"a": None}, {}, "", ""),
    (A, {"a": None}, {"a": 1}, {"a": None}, "", ""),
    (NEEDED, {}, {"a": None}, {"a": None}, "", ""),
    (NEEDED, {}, {}, {}, "", "a"),
    (NEEDED, {}, UNKNOWN, {}, "a", "a"),
    (NEEDED_OR_NULL, {}, {}, {"a": None}, "", ""),
    (NEEDED_OR_NULL, {}, UNKNOWN, {}, "a", "a"),
    (Fields(kept=("p",), parts={"p": NEEDED}), {}, {"p": {}}, {"p": {}}, "", ""),
    (UNREAD, {}, {"a": 1}, {"a": 1}, "", ""),
    (UNREAD, {}, {}, {}, "a", ""),
    (UNREAD, {}, None, {}, "", ""),
    (HIDDEN, {}, {"a": 1}, {}, "a", ""),
    (HIDDEN, {}, {"a": []}, {}, "", ""),
    (BY_ID, {}, {"a": None}, {}, "", ""),
    (BY_ID, {}, {"a_id": 4}, {"a_id": 4}, "", ""),
    (BY_ID, {}, {"a": [{"id": 4}, {"name": "x"}]}, {}, "a_id", ""),
    (AB, {}, {"a": "[REDACTED]", "b": "a *** b"}, {"b": "a *** b"}, "a", ""),
    (NESTED, {}, {"p": [{"a": "****", "b": 1}]}, {"p": [{"b": 1}]}, "p.a", ""),
    (NESTED, {"p": {"a": 1}}, {"p": "text"}, {"p": {"a": 1}}, "", ""),
    (NESTED, {"p": {"a": 1}}, UNKNOWN, {"p": {"a": 1}}, "p.b", ""),
    (A, {"a": {"k": 1}}, UNKNOWN, {"a": {"k": 1}}, "", ""),
    (EITHER, {"a": 9}, {"b": 2, "c": 3}, {"a": 9, "c": 3}, "", ""),
    (EITHER, {"a": 9, "c": 9}, {"b": 2}, {"a": 9, "c": 9}, "", ""),
    (EITHER, {"a": 9, "b": 9}, {"c": 3}, {"a": 9, "b": 9, "c": 3}, "", ""),
])
def test_what_is_sent_and_what_could_not_be_kept(fields, said, row, sent, lost, lacking):
    merge = Merge()
    assert merge.record(fields, said, row) == sent
    assert (merge.lost, merge.lacking) == (lost.split(), lacking.split())


@pytest.mark.parametrize(("fields", "said", "is_so"), [
    (AB, {"a": 1, "b": {}}, False),
    (NESTED, {"p": {"a": 1}}, True),
    (NESTED, {"p": {"a": 1, "b": 2}}, False),
    (NESTED, {"p": None}, False),
    (EITHER, {"a": 1, "c": 3}, False),
    (Fields(), {"a": 1}, True),
    (Fields(closed=True), {}, False),
    (Fields(skipped=("id",)), {}, False),
])
def test_the_row_is_read_only_if_something_is_left_out(fields, said, is_so):
    assert leaves_out(fields, said) == is_so


@pytest.mark.parametrize(("fields", "reply", "row"), [
    (AB, {}, {}),
    (AB, {"id": 1, "data": {"a": 1}}, {"id": 1, "data": {"a": 1}}),
    (AB, {"a": 1, "data": {"a": 2, "b": 2}}, {"a": 1, "data": {"a": 2, "b": 2}}),
    (AB, {"data": {"a": 1}, "ok": True}, {"a": 1}),
    (BY_ID, {"data": {"a": {"id": 4}}}, {"a": {"id": 4}}),
    (AB, {"message": "Busy"}, UNKNOWN),
    (AB, [{"a": 1}], UNKNOWN),
])
def test_the_row_in_a_reply(fields, reply, row):
    assert recognized(fields, reply) == row
# fmt: on
