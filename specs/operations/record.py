"""Scripts what an on-call engineer does, and records it in traces/ as HAR.

Run it from the repository's root: python -m specs.operations.record
"""

import json
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

from specs.operations import data
from specs.operations.server import Scheduler
from specs.serving import Json, running

TRACES = Path(__file__).with_name("traces")


class Client:
    """Calls the API as a person or an agent would, with one request an endpoint."""

    def __init__(self, base_url: str) -> None:
        self.calls: list[Json] = []
        self._base_url = base_url

    def call(self, method: str, path: str, body: Json | None = None) -> Any:
        headers = dict([Scheduler.credential])
        content = None if body is None else json.dumps(body).encode()
        if content:
            headers["Content-Type"] = "application/json"
            headers["Idempotency-Key"] = data.digest(content)
        request = Request(self._base_url + path, content, headers, method=method)
        with urlopen(request) as response:
            text, kind = response.read().decode(), response.headers.get_content_type()
        self.calls.append(
            {"method": method, "path": path, "body": body}
            | {"status": response.status, "media_type": kind, "text": text}
        )
        return json.loads(text) if kind == "application/json" else text


def investigate(client: Client, job_name: str) -> Json:
    runs = client.call("GET", f"/jobs/{job_name}/runs?status=failed")
    run: Json = client.call("GET", f"/runs/{runs['items'][0]['id']}")
    client.call("GET", f"/runs/{run['id']}/log")
    client.call("GET", f"/services/{run['service']}/deploys")
    for name in run["dependencies"]:
        client.call("GET", f"/dependencies/{name}/health")
    return run


def recover(client: Client, failed: Json) -> None:
    run = client.call("POST", f"/runs/{failed['id']}/retry")
    while not run["finished_at"]:
        run = client.call("GET", f"/runs/{run['id']}")
    if run["status"] == "failed":
        title = f"{run['job_name']} failed twice"
        incident = {"title": title, "severity": "sev2", "run_id": run["id"]}
        client.call("POST", "/incidents", incident)


def recordings() -> Iterator[tuple[str, str]]:
    """The name and text of a HAR file for each job that has failed."""
    for job in data.JOBS.values():
        if job.failed_days_ago:
            with running(Scheduler()) as base_url:
                client = Client(base_url)
                recover(client, investigate(client, job.name))
            yield f"{job.name}.har", _har(client.calls)


def _har(calls: list[Json]) -> str:
    entries = ",\n".join(json.dumps(_entry(*pair)) for pair in enumerate(calls))
    head = '"version": "1.2", "creator": {"name": "record.py", "version": "1"}'
    return f'{{"log": {{{head}, "entries": [\n{entries}\n]}}}}\n'


def _entry(position: int, call: Json) -> Json:
    request = {"method": call["method"], "url": f"{data.SITE}/v1{call['path']}"}
    if call["body"]:
        text = json.dumps(call["body"])
        request["postData"] = {"mimeType": "application/json", "text": text}
    content = {"mimeType": call["media_type"], "size": len(call["text"])}
    # As browsers do, leave out large bodies: each log is some 70 KB.
    if content["size"] < 10_000:
        content["text"] = call["text"]
    return {
        "startedDateTime": data.stamp(data.NOW + timedelta(seconds=2 * position)),
        "request": {**request, "headers": []},
        "response": {"status": call["status"], "headers": [], "content": content},
    }


if __name__ == "__main__":
    TRACES.mkdir(exist_ok=True)
    for name, text in recordings():
        (TRACES / name).write_text(text, encoding="utf-8", newline="\n")
