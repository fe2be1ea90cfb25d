"""Whether a value is taken for a name or an id, by its form and by the list."""

import asyncio
import json
import time
from collections import defaultdict
from types import SimpleNamespace

import pytest

from toolc.runtime import Endpoint, Lookup, Response, ToolError
from toolc.runtime.http.request import Request
from toolc.runtime.lists.habits import Habits
from toolc.runtime.lists.listings import Directory, Listing, Listings
from toolc.runtime.lists.lookups import Resolver

NUMBERED = [{"id": 1, "name": "Ark"}, {"id": 2, "name": "77"}]
LETTERED = [{"id": "kq", "name": "Ark"}]
UUID = "a0000000-0000-4000-8000-000000000000"


class Boats:
    """Stands for the sender of one call. Only `single` answers a read by id."""

    may_write = rehearsing = False

    def __init__(self, rows, single=None, *, is_whole=True, **lookup):
        self.rows, self.single, self.is_whole = rows, single, is_whole
        self.named, self.looked_up, self.notes, self.asked = {}, {}, [], []
        self.call = SimpleNamespace(caller=None, context=None, listings=None)
        self.transport = SimpleNamespace(habits=defaultdict(Habits))
        by_id, endpoint = Endpoint("GET", "/{id}"), Endpoint("GET", "/", rows="data")
        self.lookup = Lookup("boat", endpoint, **{"by_id": by_id, **lookup})
        self.directory = Directory()

    def injected(self, request):
        return request

    def note(self, kind, argument, text):
        self.notes.append(kind)

    async def read(self, request, lookup):
        self.asked.append(request.url(""))
        if not request.path:
            return Response({"data": self.rows, "has_more": not self.is_whole})
        if self.single is None:
            raise ToolError("not_found", "No.", status=404)
        return Response(self.single)

    def resolve(self, value, sends="id"):
        resolver = Resolver(Listings(self.directory, self), self)
        scope = Request(self.lookup.endpoint)
        try:
            return asyncio.run(
                resolver.resolve(self.lookup, [value], "boat", scope, sends)
            )[0]
        except ToolError as error:
            self.error = error
            return error.code


# fmt: off
@pytest.mark.parametrize(("rows", "is_whole", "value", "sent", "asked"), [
    # A whole list settles what a read by id would.
    (NUMBERED, True, "Ark", 1, "/"),
    (NUMBERED, True, "77", 2, "/"),
    (NUMBERED, True, "Bark", "unknown_name", "/"),
    (NUMBERED, True, "me", "unknown_name", "/ /me"),
    (LETTERED, True, "Bark", "unknown_name", "/ /Bark"),
    (LETTERED, True, "The Bark", "unknown_name", "/"),
    ([], True, "Bark", "unknown_name", "/ /Bark"),
    (NUMBERED, False, "77", 2, "/ /77"),
    # What has the form of an id is left to the API.
    (NUMBERED, True, "9", 9, "/"),
    (NUMBERED, True, "09", "09", "/"),
    (LETTERED, True, "9", "9", "/"),
    (NUMBERED, True, "c-12", "unknown_name", "/"),
    (NUMBERED, False, "c-12", "c-12", "/ /c-12"),
    (NUMBERED, True, "id:Ark", "Ark", ""),
    (NUMBERED, True, UUID, UUID, ""),
    (NUMBERED, True, "", "", ""),
])
def test_what_is_sent_for_a_value_and_what_is_read_first(rows, is_whole, value, sent, asked):
    boats = Boats(rows, is_whole=is_whole)
    assert (boats.resolve(value), boats.asked) == (sent, asked.split())


@pytest.mark.parametrize(("value", "sends", "is_whole", "options", "is_noted"), [
    ("9", "id", True, {}, True),
    ("9", "id", False, {}, False),
    ("9", "id", True, {"search": "q"}, False),
    ("1", "id", False, {}, False),
    ("Ark", "id", False, {}, True),
    ("Ark", "name", False, {}, False),
    ("Bark", "name", False, {}, True),
])
def test_a_read_says_what_could_not_be_verified(value, sends, is_whole, options, is_noted):
    boats = Boats(NUMBERED, is_whole=is_whole, **options)
    boats.resolve(value, sends)
    assert boats.notes == ["unverified"] * is_noted
# fmt: on


def test_a_name_of_two_fields_is_searched_by_its_last_word():
    rows = [{"id": n, "first": it, "last": "Lee"} for n, it in enumerate(["Ann B", ""])]
    boats = Boats(rows, names=("first+last",), search="q")
    assert [boats.resolve(name) for name in ("Ann B Lee", "Lee")] == [0, 1]
    assert set(boats.asked) == {"/?q=Lee"}


def test_namesakes_are_shown_with_what_tells_them_apart():
    varied = ("id", "size", "owner_id", "dockId", "site_id")
    boats = Boats(
        [{"name": "Ark", "fleet_id": 1, **dict.fromkeys(varied, n)} for n in range(12)]
    )
    assert boats.resolve("Ark") == "ambiguous_name"
    assert "fits 12 of them" in boats.error.message
    candidates = boats.error.details["candidates"]
    assert candidates[9:] == [
        {"use": "id:9", "name": "Ark", "owner_id": 9, "dockId": 9}
    ]


def test_a_namesakes_own_id_is_shown_once():
    rows = json.loads('[{"boat_id": 1, "name": "Ark"}, {"boat_id": 2, "name": "Ark"}]')
    boats = Boats(rows, id="boat_id")
    boats.resolve("Ark")
    assert boats.error.details["candidates"][0] == {"use": "id:1", "name": "Ark"}


@pytest.mark.parametrize("is_whole", [True, False])
def test_with_no_near_name_some_are_listed(is_whole):
    rows = [{"id": n, "name": f"b{n}", "code": "c"} for n in range(12)]
    boats = Boats(rows, is_whole=is_whole, names=("name", "code"))
    boats.resolve("Unheard of")
    assert boats.error.details["known"] == [row["name"] for row in rows[:10]]
    assert ("could be read" in boats.error.message) != is_whole


def test_a_list_is_remembered_for_a_minute(monkeypatch):
    directory, listing = Directory(), Listing(complete=True)
    for now, recalled in [(100, None), (159.5, listing), (160.5, None)]:
        monkeypatch.setattr(time, "monotonic", lambda now=now: now)
        assert directory.recall("boats") == recalled
        if now == 100:
            directory.keep("boats", listing)


def test_the_lists_of_many_callers_do_not_pile_up():
    directory = Directory()
    for caller in range(600):
        directory.keep(str(caller), Listing())
    assert [bool(directory.recall(it)) for it in ("0", "500", "599")] == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("single", "others", "asked"),
    [
        (NUMBERED[0], [], "/1"),
        (None, [], "/1 /"),
        ({"id": 1, "name": "Bark"}, [], "/1 /"),
        (NUMBERED[0], [{"id": 0, "name": "Ark"}], "/"),
    ],
)
def test_a_remembered_name_in_a_long_list_is_checked_by_its_row(single, others, asked):
    filler = [{"id": n, "name": f"b{n}"} for n in range(3, 102)]
    boats = Boats(NUMBERED + filler + others, single)
    first = boats.resolve("Ark")
    assert (boats.resolve("Ark"), boats.asked[1:]) == (first, asked.split())


def test_only_a_few_ids_are_named_by_a_read_each():
    boats = Boats([*NUMBERED, {"id": 3}])
    ids = [str(n) for n in range(1, 30)]
    named = asyncio.run(Listings(boats.directory, boats).names(boats.lookup, ids))
    assert (named, len(boats.asked)) == ({"1": "Ark", "2": "77"}, 11)
