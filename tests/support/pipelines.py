"""An invented scheduler that lists by POST, with nested filters and UUIDs."""

import random
import uuid

from tests.support.sketch import NUMBER, TEXT, call, document, many, record

ID = {"type": "string", "format": "uuid"}
TIME = {"type": "string", "format": "date-time"}
STATE = {"type": "string", "enum": ["DONE", "FAILED", "RUNNING"]}
SORT = {"type": "string", "enum": ["NAME_ASC", "STARTED_DESC"]}


def any_of(schema):
    return record(any_=many(schema))


def named(name):
    return {"operationId": name, "summary": name.replace("_", " ").title()}


PIPELINE = record(id=ID, name=TEXT)
RUN = record(id=ID, name=TEXT, pipeline_id=ID, state=STATE, started=TIME)
STAGE = record(id=ID, name=TEXT, run_id=ID, state=STATE)
LINE = record(id=ID, run_id=ID, timestamp=TIME, level=NUMBER, message=TEXT)
PAGE = {"limit": NUMBER, "offset": NUMBER}
OF_RUNS = {
    "pipelines": record(id=any_of(ID)),
    "runs": record(state=any_of(STATE)),
    "sort": SORT,
}
SPEC = document(
    {
        "GET /health": call(record(up=TEXT)),
        "POST /pipelines/filter": call(
            many(PIPELINE),
            body={"pipelines": record(name=any_of(TEXT)), **PAGE},
            **named("read_pipelines"),
        ),
        "POST /runs/filter": call(many(RUN), body=OF_RUNS | PAGE, **named("read_runs")),
        "POST /runs/search": call(
            record(results=many(RUN), total=NUMBER),
            body=OF_RUNS | PAGE,
            **named("search_runs"),
        ),
        "GET /runs/{id}": call(RUN, **named("read_run")),
        "POST /runs/{id}/retry": call(RUN, **named("retry_run")),
        "GET /runs/{id}/logs": call(many(LINE), **named("read_run_logs")),
        "POST /stages/filter": call(
            many(STAGE),
            body={"runs": record(id=any_of(ID)), **PAGE},
            **named("read_stages"),
        ),
        "POST /logs/filter": call(
            many(LINE),
            body={"logs": record(run_id=any_of(ID), level=record(ge_=NUMBER)), **PAGE},
            **named("read_logs"),
        ),
    }
)


class Scheduler:
    """Eight pipelines of seven runs each, some of which failed, in no order."""

    def __init__(self, seed=0):
        self._dice = dice = random.Random(seed)
        self.pipelines = [{"id": self._id(), "name": f"etl-{n}"} for n in range(8)]
        self.runs = [
            {
                "id": self._id(),
                "name": f"run-{dice.randrange(10**6)}",
                "pipeline_id": pipeline["id"],
                "state": state,
                "started": f"2026-03-{day:02}T10:00:00Z",
            }
            for pipeline in self.pipelines
            for day, state in zip(
                dice.sample(range(1, 29), 7),
                dice.sample(["FAILED"] * 4 + ["DONE"] * 3, 7),
                strict=True,
            )
        ]

    def _id(self):
        return str(uuid.UUID(int=self._dice.getrandbits(128), version=4))

    def last_failure(self, pipeline):
        own = [it for it in self.runs if it["pipeline_id"] == pipeline["id"]]
        failed = [it for it in own if it["state"] == "FAILED"]
        return max(failed, key=lambda it: it["started"])

    def answer(self, path, body):
        def wanted(outer, field):
            return body.get(outer, {}).get(field, {}).get("any_")

        def among(rows, field, values):
            return [row for row in rows if values is None or row[field] in values]

        kind, second, *rest = f"{path[1:]}/".split("/")
        if kind == "health":
            return {"up": "yes"}
        if kind == "pipelines":
            rows = among(self.pipelines, "name", wanted("pipelines", "name"))
        elif kind == "stages":
            [run] = wanted("runs", "id")
            rows = [{"id": run[::-1], "name": "load", "run_id": run, "state": "FAILED"}]
        elif kind == "logs" or rest[0] == "logs":
            rows = self._log(second if kind == "runs" else wanted("logs", "run_id")[0])
        elif second in ("filter", "search"):
            rows = among(self.runs, "pipeline_id", wanted("pipelines", "id"))
            rows = among(rows, "state", wanted("runs", "state"))
            if body.get("sort") == "STARTED_DESC":
                rows.sort(key=lambda it: it["started"], reverse=True)
        else:
            return among(self.runs, "id", [second])[0]
        page = rows[body.get("offset", 0) :][: body.get("limit", 200)]
        return {"results": page, "total": len(rows)} if second == "search" else page

    def serve(self, server):
        server.on("*", lambda it: self.answer(it.path, it.json if it.body else {}))

    def _log(self, run):
        texts = [f"copied batch {n}" for n in range(70)] + [f"KeyError in {run}"]
        return [
            {
                "id": str(uuid.uuid5(uuid.UUID(run), text)),
                "run_id": run,
                "timestamp": f"2026-03-01T10:{n // 60:02}:{n % 60:02}Z",
                "level": 40 if "Error" in text else 20,
                "message": text,
            }
            for n, text in enumerate(texts)
        ]
