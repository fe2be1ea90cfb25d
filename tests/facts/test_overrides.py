"""What a spec's own x-toolc may change of a fact: never towards less care."""

import pytest

from tests.support.designed import designed
from tests.support.sketch import NAMED, NUMBER, TEXT, call, many, record

EDIT = call(body={"name": TEXT})
PAGED = call(record(a=many(NAMED), b=many(NAMED)), body={"offset": NUMBER})

# The operation, what it says, and whether that is taken.
CASES = {
    "PATCH /a/{id}": (EDIT, "update", "replaces", True),
    "PATCH /b/{id}": (EDIT, "update", False, False),
    "PUT /c/{id}": (EDIT, "update", "patches", False),
    "PUT /d/{id}": (EDIT, "effect", "destructive", True),
    "PUT /e/{id}": (EDIT, "effect", "write", True),
    "PUT /f/{id}": (EDIT, "write", "sets", True),
    "POST /g/cancel": (EDIT, "effect", "write", False),
    "POST /h/cancel": (EDIT, "effect", "destructive", True),
    "POST /i/search": (EDIT, "effect", "read", False),
    "POST /j/search": (EDIT, "effect", "write", True),
    "POST /k/search": (PAGED, "rows", "a", False),
    "GET /l": (PAGED, "rows", "a", True),
    "GET /m": (call(), "effect", "read", True),
}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    operations = {
        key: operation | {"x-toolc": {name: value}}
        for key, (operation, name, value, _) in CASES.items()
    }
    return designed(tmp_path_factory.mktemp("said"), operations).built.toolset.api


@pytest.mark.parametrize("key", CASES)
def test_a_spec_can_only_make_a_fact_safer(api, key):
    _, name, value, is_taken = CASES[key]
    fact = getattr(api.operations[key].facts, name)
    assert ((fact.value, fact.sure) == (value, True)) == is_taken
    assert ("x-toolc" in fact.reason) == is_taken
