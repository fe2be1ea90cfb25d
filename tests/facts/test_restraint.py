"""Which reads a probe leaves alone, and why."""

import pytest

from tests.support.sketch import NAMED, TEXT, many
from toolc.facts.model import Fact
from toolc.facts.restraint import why_not_sent
from toolc.frozen import replace

ROWS = many(NAMED)


def giving(media_type, schema=TEXT):
    answer = {"description": "OK", "content": {media_type: {"schema": schema}}}
    return {"responses": {"200": answer}}


# fmt: off
@pytest.mark.parametrize(("key", "answer", "rest", "why"), [
    ("POST /boats", None, {}, "writes"),
    ("POST /boats/search", None, {}, "wording"),
    ("HEAD /boats", None, {}, "no body"),
    ("GET /boats", None, giving("*/*"), ""),
    ("GET /boats", None, giving("application/hal+json"), ""),
    ("GET /boats", None, giving("text/csv"), "a text"),
    ("GET /boats", None, giving("application/stream+json"), "a stream"),
    ("GET /boats", None, giving("*/*", TEXT | {"format": "binary"}), "download"),
    ("GET /boats", None, giving("*/*", TEXT | {"format": "uri"}), ""),
    ("GET /boats/raw_data", NAMED, {}, "download"),
    ("GET /boats/raw_data", ROWS, {}, ""),
    ("GET /boats/big_news_stream", ROWS, {}, "download"),
    ("GET /boats", ROWS, {"summary": "Watch the boats"}, "download"),
    ("GET /boats", ROWS, {"summary": "Boats, watch too"}, ""),
    ("GET /boats", ROWS, {"operationId": "pollAllBoats"}, "download"),
    ("GET /boats", ROWS, {"operationId": "pollListBoats"}, ""),
    ("GET /boats", ROWS, {"operationId": "pollAllList"}, "download"),
    ("GET /boats", ROWS, {"operationId": "pollBoats", "summary": "List the boats"}, ""),
    ("GET /boats", ROWS, {"operationId": "allPollBoats"}, ""),
    ("GET /boats", ROWS, {"summary": "Receive the boats"}, "`receive`"),
    ("GET /approve/{id}/boats", ROWS, {}, "`approve`"),
    ("GET /archive/{id}/boats", ROWS, {}, ""),
    ("GET /boats/archive", ROWS, {}, ""),
    ("GET /boats/archive_of_old", NAMED, {}, "`archive`"),
    ("GET /boats/very_old_archive", NAMED, {}, "`archive`"),
    ("GET /boats/old_archive_size", NAMED, {}, ""),
    ("GET /archive/{id}", NAMED, {}, ""),
    ("GET /boats/{id}", NAMED, {"summary": "Test a boat"}, "`test`"),
    ("GET /boats/{id}", NAMED, {"summary": "Boat test"}, ""),
    ("GET /my_own_token", NAMED, {}, "`token`"),
    ("GET /own_token_info", NAMED, {}, ""),
    ("GET /next_free_boats", ROWS, {}, "`next`"),
    ("GET /free_boats_next", ROWS, {}, "`next`"),
    ("GET /the_next_boats", ROWS, {}, ""),
    ("GET /boats", ROWS, {"description": "Lists boats. It consumes each one."}, "`consume`"),
    ("GET /boats", ROWS, {"description": "Lists boats. Set the limit."}, ""),
    ("GET /boats", ROWS, {"description": "Lists boats. " * 30 + "Delete them later."}, ""),
    ("GET /boats", ROWS, {"query": {"mark_read": {"default": True}}}, "`mark`"),
    ("GET /boats", ROWS, {"query": {"mark_read": {"default": False}, "no_mark": {"default": True}}}, ""),
    ("GET /boats?do=ping", ROWS, {"summary": "List the boats"}, "`ping`"),
])
def test_a_read_is_left_alone_at_any_sign_of_more(operation, key, answer, rest, why):
    found = why_not_sent(operation(key, answer, **rest))
    assert why in found if why else not found
# fmt: on


def test_config_can_say_that_it_is_no_action(operation):
    op = operation("GET /queue/next", NAMED)
    facts = replace(op.facts, effect=Fact("read", "config", "", True))
    assert (bool(why_not_sent(op)), why_not_sent(op.changed(facts=facts))) == (True, "")
