"""The job scheduler of openapi.yaml. Run it: python specs/operations/server.py"""

import sys
from datetime import timedelta
from pathlib import Path

# Run as a script, this file would not find its neighbours.
sys.path.append(str(Path(__file__).resolve().parents[2]))

from specs.operations import data
from specs.serving import Answer, Json, Problem, Request, Service, find, main, page

TOKEN = "example-ops-token"


class Scheduler(Service):
    """A job scheduler with invented data."""

    credential = ("Authorization", f"Bearer {TOKEN}")

    def __init__(self) -> None:
        super().__init__(
            {
                "GET /jobs/{job_name}/runs": self.list_runs,
                "GET /runs/{run_id}": self.get_run,
                "GET /runs/{run_id}/log": self.get_log,
                "POST /runs/{run_id}/retry": self.retry_run,
                "GET /services/{service}/deploys": self.list_deploys,
                "GET /dependencies/{name}/health": self.check_dependency,
                "POST /incidents": self.open_incident,
            }
        )
        self.runs = [run for job in data.JOBS.values() for run in data.history(job)]
        self.incidents: dict[str, Json] = {}
        # A retry moves on by one state each time it is read, so no clock is needed.
        self._ahead: dict[str, list[Json]] = {}

    def list_runs(self, request: Request, job_name: str) -> Answer:
        if job_name not in data.JOBS:
            jobs = ", ".join(sorted(data.JOBS))
            raise Problem(404, f"There is no job {job_name!r}. The jobs are: {jobs}.")
        runs = [_summary(run) for run in self.runs if run["job_name"] == job_name]
        return page(request, _having(request, "status", runs))

    def get_run(self, request: Request, run_id: str) -> Answer:
        run = find(self.runs, "id", run_id, "run")
        if states := self._ahead.get(run_id):
            run.update(states.pop(0))
        return 200, dict(run)

    def get_log(self, request: Request, run_id: str) -> Answer:
        run = find(self.runs, "id", run_id, "run")
        return 200, data.log(run) if run["finished_at"] else ""

    def retry_run(self, request: Request, run_id: str) -> Answer:
        earlier = find(self.runs, "id", run_id, "run")
        if not earlier["finished_at"]:
            raise Problem(409, f"Run {run_id} has not ended.")
        job = data.JOBS[earlier["job_name"]]
        start = data.NOW + timedelta(minutes=len(self._ahead))
        queued, *ahead = (
            data.run(job, start, status, retry_of=run_id)
            for status in ("queued", "running", _outcome(job))
        )
        self.runs.insert(0, queued)
        self._ahead[queued["id"]] = ahead
        return 202, dict(queued)

    def list_deploys(self, request: Request, service: str) -> Answer:
        find(data.DEPLOYS, "service", service, "service")
        deploys = [row for row in data.DEPLOYS if row["service"] == service]
        return page(request, _having(request, "environment", deploys))

    def check_dependency(self, request: Request, name: str) -> Answer:
        return 200, find(data.DEPENDENCIES, "name", name, "dependency")

    def open_incident(self, request: Request) -> Answer:
        body = request.json("title", "severity")
        if not (key := request.headers["Idempotency-Key"]):
            raise Problem(400, "The Idempotency-Key header is required.")
        if body.get("run_id"):
            find(self.runs, "id", body["run_id"], "run")
        number = 4200 + len(self.incidents)
        incident = {
            **{name: body.get(name) for name in ("title", "severity", "summary")},
            "number": number,
            "run_id": body.get("run_id"),
            "status": "open",
            "opened_at": data.stamp(data.NOW),
            "html_url": f"{data.SITE}/incidents/{number}",
        }
        return 201, self.incidents.setdefault(key, incident)


def _having(request: Request, field: str, rows: list[Json]) -> list[Json]:
    return [row for row in rows if request.param(field) in ("", row[field])]


def _summary(run: Json) -> Json:
    details = ("service", "failed_step", "exit_code", "dependencies", "worker")
    return {field: value for field, value in run.items() if field not in details}


def _outcome(job: data.Job) -> str:
    return "failed" if job.fails_again else "succeeded"


if __name__ == "__main__":
    main(Scheduler())
