"""facts.jsonl: a line for each decision about a tool. `toolc explain` reads it."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from toolc.design.tool_facts import ToolFact
from toolc.diagnostics import Place, refuse

FACTS = "facts.jsonl"


def format_facts(facts: Sequence[ToolFact]) -> str:
    return msgspec.json.Encoder().encode_lines(facts).decode()


def read_facts(package: Path) -> list[ToolFact]:
    path = package / FACTS
    try:
        return msgspec.json.Decoder(ToolFact).decode_lines(path.read_text("utf-8-sig"))
    except (OSError, ValueError, msgspec.MsgspecError) as error:
        cause = getattr(error, "strerror", error)
        message = f"The package's facts cannot be read: {cause}."
        raise refuse("no-facts", Place(str(path)), message, "Build it again.") from None
