"""The decisions for three real APIs. The right values are model-labelled, from their docs."""

from functools import cache

import pytest

from tests.support.data import archive, shared
from tests.support.sketch import decided
from toolc.facts.overrides import as_config

# The operation | its effect, with ? if unsure, and its kind of write | rows | what pages it
TABLES = {
    "gitea": """
GET /repos/{owner}/{repo}/issues                 | read | . | page limit
GET /repos/search                                | read | data | page limit
GET /repos/{owner}/{repo}/actions/tasks          | read | workflow_runs | page limit
GET /repos/{owner}/{repo}/issues/{index}         | read
GET /repos/{owner}/{repo}/pulls/{index}/merge    | read
GET /user/emails                                 | read | .
POST /markdown                                   | read?
POST /repos/{owner}/{repo}/issues                | write adds
POST /repos/{owner}/{repo}/hooks/{id}/tests      | write adds
PATCH /teams/{id}                                | write sets
PUT /teams/{id}/members/{username}               | write sets
POST /repos/{owner}/{repo}/pulls/{index}/merge   | destructive? adds
DELETE /repos/{owner}/{repo}                     | destructive sets
""",
    "airflow": """
GET /api/v2/dags                                 | read | dags | offset limit
GET /api/v2/dags/{dag_id}/tasks                  | read | tasks
GET /api/v2/dags/{dag_id}                        | read
POST /api/v2/dags/{dag_id}/dagRuns/list          | read | dag_runs | page_offset page_limit
POST /api/v2/dags/{dag_id}/dagRuns               | write adds
PATCH /api/v2/dags/{dag_id}                      | write sets
PUT /api/v2/backfills/{backfill_id}/pause        | write sets
POST /api/v2/dags/{dag_id}/clearTaskInstances    | destructive? adds | task_instances
""",
    "prefect": """
POST /flow_runs/filter                           | read | . | offset limit
POST /flow_runs/paginate                         | read | results | page limit
POST /task_runs/paginate                         | read | results | page limit
POST /flow_runs/count                            | read
POST /deployments/get_scheduled_flow_runs        | read? | . | limit
POST /deployments/{id}/create_flow_run           | write adds
POST /deployments/{id}/pause_deployment          | write sets
POST /v2/concurrency_limits/increment            | write adds | .
DELETE /flows/{id}                               | destructive sets
""",
}


@cache
def api(name):
    if name == "gitea":
        return decided(shared("gitea/swagger.json"))
    return decided(archive("servers/airflow-prefect.tar.xz") / name / "openapi.json")


@pytest.mark.parametrize(
    ("name", "row"),
    [
        (name, row)
        for name, table in TABLES.items()
        for row in table.strip().splitlines()
    ],
)
def test_decisions(name, row):
    key, effect, rows, paging = (part.strip() for part in f"{row}||".split("|")[:4])
    op = api(name).operations[key]
    doubt = "" if op.facts.effect.sure else "?"
    assert f"{op.effect}{doubt} {op.write or ''}".strip() == effect
    assert (as_config("rows", op.rows) or "") == rows
    taken = (op.paging.parameter, op.paging.size) if op.paging else ()
    assert " ".join(filter(None, taken)) == paging


@pytest.mark.parametrize(
    ("name", "key", "identifiers"),
    [
        ("gitea", "PATCH /teams/{id}", {"id": "team"}),
        ("gitea", "GET /repos/{owner}/{repo}/issues/{index}", {}),
        ("airflow", "GET /api/v2/dags", {}),
        (
            "airflow",
            "GET /api/v2/dags/{dag_id}/tasks/{task_id}",
            {"dag_id": "dag", "task_id": "task"},
        ),
        ("prefect", "GET /flow_runs/{id}", {"id": "flow_run"}),
        ("prefect", "POST /work_pools/", {}),
    ],
)
def test_identifiers(name, key, identifiers):
    assert api(name).operations[key].identifiers == identifiers
