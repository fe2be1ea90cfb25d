"""Text that only stands for a value, and text that merely looks so."""

import asyncio

import pytest

from toolc.runtime import Response, ToolError
from toolc.runtime.writes import incomplete

STORED = "first\nsecond\n\nfourth"


# fmt: off
@pytest.mark.parametrize(("value", "stored", "is_refused"), [
    ("2: second\n3-", STORED, True),
    ("1- changed\n4: fourth\n", STORED, True),
    ("1: first", STORED, True),
    ("1: second\n3: second", STORED, False),
    ("0: fourth\n3:", STORED, False),
    ("2: second\nand more", STORED, False),
    ("1- first\n2: second", None, True),
    ("1: first\n2: second", None, False),
    ({"notes": [{"[masked]": 1}]}, None, True),
    ("It reads [masked].", STORED, True),
    ("It reads [masked].", "Keys read [masked].", False),
])
def test_what_cannot_be_written_back(monkeypatch, value, stored, is_refused):
    async def peek(request, sender):
        return Response({"text": stored}, absent=stored is None)

    monkeypatch.setattr(incomplete, "peek", peek)
    try:
        asyncio.run(incomplete.refuse_marks({"text": value}, [None], None))
    except ToolError as error:
        assert (error.code, is_refused) == ("incomplete_value", True)
    else:
        assert not is_refused
# fmt: on
