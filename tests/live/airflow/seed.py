import json
import pickle
import sqlite3
import uuid
from contextlib import closing

from tests.live.pipelines import PIPELINES, TEAMS, insert, runs

DAGS = """from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, chain

for name, team, tags, tasks, hour in {pipelines}:
    with DAG(
        name,
        description=f"The {{team}} team's nightly {{name.replace('_', ' ')}}",
        schedule=f"0 {{hour}} * * *",
        start_date=datetime(2020, 1, 1),
        tags=tags,
        default_args={{"owner": team}},
    ):
        chain(*[BashOperator(task_id=task, bash_command="true") for task in tasks])
"""


def write_dags(folder):
    folder.mkdir()
    pipelines = [(it.name, it.team, it.tags, it.tasks, it.hour) for it in PIPELINES]
    (folder / "pipelines.py").write_text(DAGS.format(pipelines=pipelines))


def settings(server):
    def create(path, entities):
        actions = [{"action": "create", "entities": entities}]
        server.api("PATCH", f"/api/v2/{path}", {"actions": actions})

    variables = [
        {"key": f"{it.name}_{key}", "value": value, "description": f"For {it.name}"}
        for it in PIPELINES
        for key, value in (("batch_size", "500"), ("region", "eu-west"))
    ]
    create("variables", variables)
    create(
        "pools", [{"name": it, "slots": 8, "description": f"For {it}"} for it in TEAMS]
    )
    database = {"conn_type": "postgres", "port": 5432, "login": "etl"}
    create(
        "connections",
        [
            database | {"connection_id": f"{it}_db", "host": f"{it}.example.invalid"}
            for it in TEAMS
        ],
    )


def history(home, size):
    database = home / "airflow.db"
    with closing(sqlite3.connect(database)) as connection:
        versions = dict(connection.execute("SELECT dag_id, id FROM dag_version"))
        [[template]] = connection.execute("SELECT max(id) FROM log_template")
    dag_runs, instances = [], []
    for run in runs(size):
        dag = run.pipeline.name
        ids = {"dag_id": dag, "run_id": f"scheduled__{run.start.isoformat()}"}
        moments = "logical_date run_after queued_at start_date created_at updated_at"
        dag_runs.append(
            ids
            | dict.fromkeys(moments.split(), run.start)
            | dict.fromkeys(("data_interval_start", "data_interval_end"), run.start)
            | {
                "end_date": run.end,
                "state": "failed" if run.error else "success",
                "run_type": "scheduled",
                "triggered_by": "TIMETABLE",
                "conf": "{}",
                "log_template_id": template,
                "created_dag_version_id": versions[dag],
            }
        )
        for task in run.tasks:
            instances.append(ids | _instance(task) | {"dag_version_id": versions[dag]})
            if task.log:
                _write_log(home / "logs", ids | {"task_id": task.name}, task)
    insert(database, {"dag_run": dag_runs, "task_instance": instances})


def _instance(task):
    return {
        "id": uuid.uuid4().hex,
        "task_id": task.name,
        "task_display_name": task.name,
        "state": task.state,
        "start_date": task.start,
        "end_date": task.end,
        "updated_at": task.end,
        "duration": (task.end - task.start).total_seconds(),
        "try_number": 1 if task.log else 0,
        "max_tries": 0,
        "hostname": "",  # Or Airflow would ask that host for the log.
        "unixname": "airflow",
        "pool": "default_pool",
        "pool_slots": 1,
        "queue": "default",
        "priority_weight": 1,
        "operator": "BashOperator",
        "custom_operator_name": "BashOperator",
        "executor_config": pickle.dumps({}),
    }


def _write_log(logs, ids, task):
    """In the form that Airflow's own task runner writes."""
    folder = logs.joinpath(*(f"{key}={value}" for key, value in ids.items()))
    folder.mkdir(parents=True)
    with (folder / "attempt=1.log").open("w") as file:
        for time, level, text in task.log:
            line = {"timestamp": time.isoformat(), "level": level, "event": text}
            if level == "error":
                kind, message = task.error
                frames = [{"filename": "pipelines.py", "lineno": 14, "name": task.name}]
                detail = {"exc_type": kind, "exc_value": message, "frames": frames}
                line |= {
                    "event": "Task failed with exception",
                    "error_detail": [detail],
                }
            line |= ids | {"logger": "task", "try_number": 1, "map_index": -1}
            print(json.dumps(line), file=file)
