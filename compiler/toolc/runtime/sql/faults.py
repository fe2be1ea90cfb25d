"""SQLite's complaints, each with what to write instead."""

from ..errors import ToolError, clip, nearest
from .comparisons import EACH
from .engine import MOST_MEMORY
from .fields import Fields
from .query import Query, refusal

_CHEAPER = (
    "Write a simpler query: give each join a condition, and each recursion an end."
)
_ONLY_READS = "A query can only read the table `rows`, with json_each for its lists."
_ADVICE = {
    "no such table": "The table is `rows`. For a list in a row, write: "
    + EACH.format("the_list"),
    "ambiguous column": "Name its table too, as in rows.id: json_each has columns"
    " such as id, key, type and value.",
    "syntax error": "This is SQLite. Put a column that is named like a keyword in"
    ' double quotes, as in "order".',
    "no such function": "This is SQLite: for times it has date(), strftime() and"
    " unixepoch().",
    "malformed JSON": "json_each and ->> take a list or a record, and not every value"
    " is one. Name a record's field as in picker.name.",
    "is no number": "Leave such rows out with typeof(x) != 'text', or for a list write: "
    + EACH.format("the_list"),
    "not authorized": _ONLY_READS,
    "prohibited": _ONLY_READS,
    "may not be modified": _ONLY_READS,
    "too big": _CHEAPER,
}


def explained(problem: str, query: Query, fields: Fields | None) -> ToolError:
    if problem == "interrupted":
        return refusal(f"The query ran out of time and was stopped. {_CHEAPER}")
    if problem == "out of memory":
        return refusal(f"The query needs over {MOST_MEMORY // 10**6} MB. {_CHEAPER}")
    kind, _, name = problem.partition(": ")
    if kind == "no such column" and fields:
        return no_column(name, query, fields)
    advice = next((it for key, it in _ADVICE.items() if key in problem), "Correct it.")
    return refusal(f"The query failed: {clip(problem, 200)}. {advice}")


def no_column(name: str, query: Query, fields: Fields) -> ToolError:
    said = f"There is no column {clip(name, 100)}. {_meant(name, query, fields)}"
    quoted = [at for at in query.names() if query[at].written == f'"{name}"']
    said += "Text goes in single quotes. " * any(
        query[at - 1].word in ("=", "!=", "like", "(") for at in quoted
    )
    # Where a row has that very text, no column was meant.
    compared = (".".join(query[n].parts) for at in quoted for n in query.compared(at))
    if any(name in fields.values(path) for path in compared):
        return refusal(said.strip())
    return refusal(f"{said}The columns are: {fields.listed()}.")


def _meant(name: str, query: Query, fields: Fields) -> str:
    last = name.rpartition(".")[2]
    if "." in name and any(it.word == "json_each" for it in query.tokens):
        return f"An item of a list has its fields in `value`, as in item.value.{last}. "
    paths = list(fields)[:5_000]
    close = nearest(name, paths) or nearest(last, paths)
    return f"You may mean {' or '.join(close)}. " if close else ""
