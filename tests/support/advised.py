"""A small API of jobs and their runs, built with advice."""

import json

from tests.support.packages import build_package
from tests.support.sketch import NUMBER, TEXT, call, document, many, record
from toolc.emit.facts import read_facts

JOB = record(
    id=NUMBER,
    name=TEXT,
    tenant=TEXT,
    etag_url=TEXT,
    vault=record(password=TEXT),
    pin_word={"type": "string", "format": "password"},
)
RUN = record(id=NUMBER, state=TEXT, started=TEXT)
OPERATIONS = {
    "GET /jobs": call(many(JOB), query={"tenant": TEXT}, operationId="listJobs"),
    "GET /jobs/{id}": call(JOB, operationId="getJob"),
    "DELETE /jobs/{id}": call(operationId="deleteJob"),
    "GET /jobs/{id}/runs": call(many(RUN), operationId="listRuns"),
    "POST /jobs/{id}/runs": call(RUN, body={"mode": TEXT}, operationId="startRun"),
    "POST /jobs/check": call(many(JOB), body={"sql": TEXT}, operationId="checkJobs"),
    "POST /notes": call(
        body={"text": TEXT, "more": {"type": "object"}, "password": TEXT},
        operationId="createNote",
    ),
    "GET /runs/{run}/log": call(TEXT, operationId="getLog"),
}
LAST_FAILURE = """\
workflows:
  last_failure:
    why: It is the job.
    steps:
      run:
        call: GET /jobs/{id}/runs
        args: {id: $inputs.job}
        where: state == 'failed'
        pick: latest
        by: started
      log:
        call: GET /runs/{run}/log
        args: {run: $steps.run.id}
        search: [ERROR]
"""


def advised(folder, advice, operations=OPERATIONS, /, **inputs):
    """The advice is text or a value, and is saved beside the spec."""
    if advice is not None:
        text = advice if isinstance(advice, str) else json.dumps(advice, indent=1)
        (folder / "toolc.advice.yaml").write_bytes(text.encode())
    spec = document(operations, id=NUMBER, run=NUMBER)
    return build_package(spec, folder, name="ci", **inputs)


def skipped(package):
    return [it for it in package.built.warnings if it.code == "advice-skipped"]


def fact(package, tool, name):
    facts = read_facts(package.path)
    return next(it for it in facts if (it.tool, it.name) == (tool, name))
