"""SQLite, held to one SELECT. It imports nothing of the package, as it also runs alone.

A query runs in a process of its own. SQLite's limit on memory holds for a whole process,
and one call of a function such as `instr` can outlast any progress handler.
"""

import marshal
import sqlite3
import sys
import time
from contextlib import closing, suppress
from decimal import Context, Decimal, InvalidOperation
from functools import cache
from typing import Any, TypedDict

MOST_MEMORY = 512_000_000
MOST_ANSWER_ROWS = 2_000
MOST_COUNTED = 200_000
_LONGEST_VALUE = 16_000_000
_MOST_ANSWER_CHARACTERS = 1_000_000
_TABLE_FUNCTIONS = ("json_each", "json_tree")
_FORBIDDEN = ("load_extension", "fts3_tokenizer", "sqlite_log")
_DIGITS = Context(prec=100, traps=[])


class Job(TypedDict):
    sql: str
    columns: dict[str, str]
    """Each one's declared type."""
    cells: list[list[Any]]
    """By column."""
    digits: dict[float, str]
    """Of the numbers that have more than 15."""
    seconds: float


class Outcome(TypedDict, total=False):
    error: str
    columns: list[str]
    rows: list[tuple[Any, ...]]
    count: int
    digits: dict[float, str]


def fault(sql: str, columns: dict[str, str]) -> str:
    """Why the query does not compile, if it does not. Nothing runs."""
    job = Job(sql=sql, columns=columns, cells=[], digits={}, seconds=1)
    database = sqlite3.connect(":memory:")
    try:
        _fill(database, job, [])
        database.execute(f"EXPLAIN {sql}")
    except (sqlite3.Error, ValueError) as problem:
        return str(problem)
    finally:
        database.close()
    return ""


def gives_null(expression: str) -> bool:
    with (
        closing(sqlite3.connect(":memory:")) as database,
        suppress(sqlite3.Error, ValueError),
    ):
        return database.execute(f"SELECT {expression}").fetchone()[0] is None
    return False


def run(job: Job) -> Outcome:
    database = sqlite3.connect(":memory:")
    database.execute(f"PRAGMA hard_heap_limit = {MOST_MEMORY}")
    complaints: list[str] = []
    rows: list[tuple[Any, ...]] = []
    count = characters = 0
    try:
        _fill(database, job, complaints)
        cursor = database.execute(job["sql"])
        for count, row in enumerate(cursor, 1):
            if count <= MOST_ANSWER_ROWS and characters < _MOST_ANSWER_CHARACTERS:
                rows.append(tuple(map(_shortened, row)))
                characters += sum(len(str(cell)) for cell in rows[-1])
            if count == MOST_COUNTED:
                break
    except MemoryError:
        return {"error": "out of memory"}
    except sqlite3.Error as problem:
        return {"error": complaints[0] if complaints else str(problem)}
    names = [column[0] for column in cursor.description]
    return {"columns": names, "rows": rows, "count": count, "digits": job["digits"]}


def _shortened(cell: Any) -> Any:
    """Still far longer than a result, which marks the cut."""
    return cell[:_MOST_ANSWER_CHARACTERS] if isinstance(cell, str | bytes) else cell


def _fill(database: sqlite3.Connection, job: Job, complaints: list[str]) -> None:
    database.execute("PRAGMA temp_store = MEMORY")
    database.text_factory = lambda text: text.decode(errors="replace")
    database.create_collation("digits", _by_number)
    for name in ("sum", "total", "avg"):
        adder: Any = _adder(name, job["digits"], complaints)
        database.create_window_function(name, 1, adder)
    _fold_any_letter(database, in_patterns=not job["sql"].isascii())
    columns = (f"{quoted(name)} {kind}" for name, kind in job["columns"].items())
    database.execute(f"CREATE TABLE rows ({', '.join(columns)})")
    database.executemany(
        f"INSERT INTO rows VALUES ({', '.join('?' * len(job['columns']))})",
        zip(*job["cells"], strict=True),
    )
    # Their first use writes to the schema, which the authorizer would refuse.
    for name in _TABLE_FUNCTIONS:
        database.execute(f"SELECT 1 FROM {name}('[]')")
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
    database.set_authorizer(_authorize)
    end = time.monotonic() + job["seconds"]
    database.set_progress_handler(lambda: time.monotonic() > end, 10_000)


def _fold_any_letter(database: sqlite3.Connection, *, in_patterns: bool) -> None:
    """SQLite knows the case of ASCII's letters alone."""

    def like(*values: Any) -> Any:
        marks = ", ".join("?" * len(values))
        folded = [it.lower() if isinstance(it, str) else it for it in values]
        return _unchanged().execute(f"SELECT like({marks})", folded).fetchone()[0]

    database.create_function("lower", 1, lambda it: it and str(it).lower())
    database.create_function("upper", 1, lambda it: it and str(it).upper())
    for count in (2, 3) if in_patterns else ():
        database.create_function("like", count, like)


@cache
def _unchanged() -> sqlite3.Connection:
    return sqlite3.connect(":memory:")


def quoted(name: str) -> str:
    """Not in double quotes, in which SQLite takes an unknown name for a string."""
    return "`" + name.replace("`", "``") + "`"


def _authorize(action: int, table: str | None, name: str | None, *_: Any) -> int:
    if action == sqlite3.SQLITE_READ:
        # With no column it only counts, and the table may be one of the query's own.
        is_own = not (name or (table or "").lower().startswith(("sqlite_", "pragma_")))
        allowed = is_own or table in ("rows", *_TABLE_FUNCTIONS)
    elif action == sqlite3.SQLITE_FUNCTION:
        allowed = name not in _FORBIDDEN
    else:
        allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _by_number(left: str, right: str) -> int:
    one, other = _rank(left), _rank(right)
    return (one > other) - (one < other)


def _rank(text: str) -> tuple[Any, ...]:
    number = _DIGITS.create_decimal(text)
    return (0, number) if number.is_finite() else (1, text)


def _adder(name: str, digits: dict[float, str], complaints: list[str]) -> type:
    """SQLite's own adds in binary, overflows, and takes any word for 0."""

    class Adder:
        total, count = Decimal(0), 0

        def step(self, value: Any, sign: int = 1) -> None:
            if value is None:
                return
            if isinstance(value, float):
                value = digits.get(value) or f"{value:.15g}"
            try:
                self.total = _DIGITS.fma(Decimal(value), sign, self.total)
            except (InvalidOperation, TypeError):
                complaints.append(f"{name}() met {value[:40]!r}, which is no number")
                raise
            self.count += sign

        def inverse(self, value: Any) -> None:
            self.step(value, -1)

        def value(self) -> float | None:
            if not self.count:
                return 0 if name == "total" else None
            if name == "avg":
                return float(_DIGITS.divide(self.total, self.count))
            if abs(self.total) < 2**63 and self.total == int(self.total):
                return int(self.total)
            if len(self.total.as_tuple().digits) > 15 and self.total.is_finite():
                digits[float(self.total)] = str(self.total)
            return float(self.total)

        finalize = value

    return Adder


if __name__ == "__main__":
    outcome: Any = run(marshal.loads(sys.stdin.buffer.read()))
    sys.stdout.buffer.write(marshal.dumps(outcome))
