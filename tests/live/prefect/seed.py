import json
import uuid
from collections import defaultdict
from datetime import UTC, datetime

from tests.live.pipelines import PIPELINES, TEAMS, insert, runs

LEVELS = {"info": 20, "error": 40}
COLOURS = ("amber", "azure", "coral", "ivory", "jade", "olive", "ruby")
ANIMALS = (
    "heron",
    "lynx",
    "marten",
    "newt",
    "otter",
    "puffin",
    "stoat",
    "vole",
    "wren",
)


def seed(server, size):
    for team in TEAMS:
        pool = {"name": f"{team}-pool", "type": "process", "concurrency_limit": 8}
        server.api("POST", "/work_pools/", pool | {"description": f"For {team}"})
        variable = {"name": f"{team}_batch_size", "value": 500, "tags": [team]}
        server.api("POST", "/variables/", variable)
        limit = {"tag": team, "concurrency_limit": 4}
        server.api("POST", "/concurrency_limits/", limit)
    deployments = {it: _deploy(server, it) for it in PIPELINES}
    tables = defaultdict(list)
    for number, run in enumerate(runs(size)):
        _add_run(tables, number, run, deployments[run.pipeline])
    insert(server.home / "prefect.db", tables)


def _deploy(server, pipeline):
    flow = server.api("POST", "/flows/", {"name": pipeline.name, "tags": pipeline.tags})
    deployment = {
        "name": f"{pipeline.name}-nightly",
        "flow_id": flow["id"],
        "tags": pipeline.tags,
        "description": f"The {pipeline.team} team's nightly run",
        "work_pool_name": f"{pipeline.team}-pool",
        "parameters": {"region": "eu-west"},
        "schedules": [{"schedule": {"cron": f"0 {pipeline.hour} * * *"}}],
    }
    return server.api("POST", "/deployments/", deployment)


def _add_run(tables, number, run, deployment):
    run_id = _add(
        tables,
        "flow_run",
        run,
        name=f"{COLOURS[number % 7]}-{ANIMALS[number % 9]}-{number}",
        flow_id=deployment["flow_id"],
        deployment_id=deployment["id"],
        tags=json.dumps(run.pipeline.tags),
        parameters=json.dumps(deployment["parameters"]),
    )
    for task in run.tasks:
        if not task.log:
            continue
        keys = {"name": task.name, "task_key": task.name, "dynamic_key": "0"}
        task_id = _add(tables, "task_run", task, flow_run_id=run_id, **keys)
        ids = {"flow_run_id": run_id, "task_run_id": task_id}
        tables["log"] += [
            {"id": _id(), "name": "prefect.task_runs", "timestamp": time, **ids}
            | {"level": LEVELS[level], "message": text}
            for time, level, text in task.log
        ]


def _add(tables, table, run, **columns):
    """A flow's or a task's run, with its last state. Gives its id."""
    run_id, state_id = _id(), _id()
    state = "Failed" if run.error else "Completed"
    message = run.error and "Encountered an exception: {}: {}".format(*run.error)
    tables[f"{table}_state"].append(
        {"id": state_id, f"{table}_id": run_id, "timestamp": run.end}
        | {"type": state.upper(), "name": state, "message": message}
    )
    tables[table].append(
        {
            "id": run_id,
            "created": run.start,
            "state_id": state_id,
            "state_type": state.upper(),
            "state_name": state,
            "state_timestamp": run.end,
            "run_count": 1,
            "expected_start_time": run.start,
            "start_time": run.start,
            "end_time": run.end,
            # SQLAlchemy stores a duration as that much time after 1970.
            "total_run_time": datetime.fromtimestamp(0, UTC) + (run.end - run.start),
            **columns,
        }
    )
    return run_id


def _id():
    return str(uuid.uuid4())
