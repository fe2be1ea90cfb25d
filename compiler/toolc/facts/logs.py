"""Whether a list is a log, whose rows are searched as lines and not read page by page."""

from toolc.facts.model import Operation
from toolc.facts.paths import address
from toolc.facts.rows import entity_schema
from toolc.runtime.results.lines import is_line


def lists_lines(op: Operation) -> bool:
    if op.effect != "read" or op.rows is None or (row := entity_schema(op)) is None:
        return False
    is_named_so = any(level.noun == "log" for level in address(op)[-1:])
    return is_named_so or is_line(row.properties)
