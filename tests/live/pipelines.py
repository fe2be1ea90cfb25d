"""An invented company's data pipelines and their runs, for Airflow and Prefect.

Runs are written straight into each server's SQLite file: running thousands would take hours.
"""

import random
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

LAST_DAY = datetime(2026, 12, 30, tzinfo=UTC)
TEAMS = {
    "finance": ("billing", "invoice", "refund", "payroll"),
    "ml": ("feature", "churn", "ranking"),
    "growth": ("campaign", "signup"),
    "platform": ("audit", "inventory", "search"),
}
TASKS = {
    "export": ("extract", "transform", "load"),
    "sync": ("fetch", "compare", "sync"),
    "build": ("collect", "build", "publish"),
    "report": ("query", "render", "send"),
    "cleanup": ("scan", "archive", "purge"),
}
ERRORS = [
    ("ConnectionError", "warehouse pool exhausted: too many connections"),
    ("KeyError", "'currency' is missing from row 4812"),
    ("TimeoutError", "partner API gave no answer in 300 s"),
    ("PermissionError", "access denied to bucket acme-archive"),
    ("ValueError", "expected 14 columns, found 15"),
    ("MemoryError", "cannot allocate 6.2 GiB for the join"),
]


@dataclass(frozen=True)
class Pipeline:
    name: str
    team: str
    tasks: tuple
    hour: int

    @property
    def tags(self):
        return [self.team, "tier1" if self.hour < 4 else "tier2"]


PIPELINES = [
    Pipeline(f"{area}_{job}", team, tasks, hour)
    for team, areas in TEAMS.items()
    for area in areas
    for hour, (job, tasks) in enumerate(TASKS.items(), start=2)
]


@dataclass(frozen=True)
class Task:
    name: str
    state: str
    start: datetime
    end: datetime
    log: list
    """Lines of (time, level, text)."""
    error: tuple | None = None


@dataclass(frozen=True)
class Run:
    pipeline: Pipeline
    start: datetime
    tasks: list

    @property
    def end(self):
        return self.tasks[-1].end

    @property
    def error(self):
        return next((task.error for task in self.tasks if task.error), None)


def runs(size):
    """One a day for each pipeline. The first pipeline has two fifths of them all."""
    rng, days = random.Random(1), dict.fromkeys(PIPELINES, 0)
    for number in range(size):
        others = number // 5 * 3 + number % 5 - 2
        index = 0 if number % 5 < 2 else 1 + others % (len(PIPELINES) - 1)
        pipeline = PIPELINES[index]
        age, days[pipeline] = days[pipeline], days[pipeline] + 1
        start = LAST_DAY + timedelta(days=-age, hours=pipeline.hour)
        # Every third pipeline failed yesterday, so its latest run is not the one to read.
        fails = age == 1 if index % 3 == 0 and age < 2 else rng.random() < 0.15
        lines = 3000 if (index, age) == (0, 1) else 40
        yield Run(pipeline, start, list(_tasks(pipeline, start, fails, lines, rng)))


def _tasks(pipeline, start, fails, lines, rng):
    failing = rng.randrange(3) if fails else 3
    for position, name in enumerate(pipeline.tasks):
        if position > failing:
            yield Task(name, "upstream_failed", start, start, [])
            continue
        error = rng.choice(ERRORS) if position == failing else None
        count = lines if error else 2
        log = [
            ("info", f"{name}: batch {n} of {count} ok") for n in range(1, count + 1)
        ]
        if error:
            log += [("error", "{}: {}".format(*error))]
            log += [("info", f"released worker slot {n}") for n in range(3)]
        end = start + timedelta(seconds=rng.randint(20, 900))
        step = (end - start) / len(log)
        log = [(start + step * n, *line) for n, line in enumerate(log)]
        yield Task(name, "failed" if error else "success", start, end, log, error)
        start = end


def insert(database, tables):
    """`tables` maps a table's name to its new rows, which all have the same keys."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        for table, rows in tables.items():
            marks = ", ".join("?" * len(rows[0]))
            connection.executemany(
                f"INSERT INTO {table} ({', '.join(rows[0])}) VALUES ({marks})",
                ([*map(_stored, row.values())] for row in rows),
            )


def _stored(value):
    return f"{value:%Y-%m-%d %H:%M:%S.%f}" if isinstance(value, datetime) else value
