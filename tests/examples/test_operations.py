"""The operations example, built afresh and called against its own server."""

import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from specs.operations import demo, record
from specs.operations.server import TOKEN, Scheduler
from specs.serving import main, running
from tests.support.data import ROOT
from tests.support.packages import build_package
from toolc.runtime.tokens import estimate

EXAMPLE = ROOT / "specs/operations"
CONTEXT = "ops_get_job_failure_context"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("operations")
    return build_package(EXAMPLE / "openapi.yaml", folder, traces=[record.TRACES])


@pytest.fixture
def scheduler():
    return Scheduler()


@pytest.fixture
def box(package, scheduler):
    with running(scheduler) as url:
        yield package.toolbox(url, credentials={"token": TOKEN})


def latest(scheduler, job, status="failed"):
    wanted = job, status
    return next(
        r["id"] for r in scheduler.runs if (r["job_name"], r["status"]) == wanted
    )


def retry(box, run_id, *, dry_run=False, **options):
    arguments = {"run_id": run_id, "dry_run": dry_run}
    return box.call_sync("ops_retry_job", arguments, **options)


def writes(scheduler):
    return [request for request in scheduler.requests if request.method == "POST"]


def test_seven_endpoints_end_as_four_tools(package):
    assert {tool["name"]: tool["visible"] for tool in package.manifest["tools"]} == {
        CONTEXT: True,
        "ops_search_job_logs": True,
        "ops_retry_job": True,
        "ops_open_incident": True,
        "ops_call_write_tool": True,  # Built in, for batches.
    }
    assert package.built.warnings == ()


def test_one_call_tells_why_a_job_failed(box, scheduler):
    result = box.call_sync(CONTEXT, {"job_name": "nightly-billing-export"})
    run = result.data["run"]
    assert run["id"] == latest(scheduler, "nightly-billing-export")
    assert run["failed_step"] == "write-ledger"
    assert "5 of 5 connections in use" in str(result.data["log"])
    assert "PoolTimeout" in str(result.data["log"])
    deploys = str(result.data["deploys"])
    assert "Lower the ledger-db pool" in deploys
    assert "4.18.1" not in deploys and "4.17" not in deploys
    for fact in ("ledger-db", "degraded", "object-store", "tax-api", "healthy"):
        assert fact in str(result.data["dependencies"])
    assert estimate(result.text) < 1500


@pytest.mark.parametrize(
    ("job", "said"),
    [("billing-export", "nightly-billing-export"), ("catalog-sync", "no row")],
)
def test_an_unknown_job_or_one_that_never_failed_is_an_error(box, job, said):
    result = box.call_sync(CONTEXT, {"job_name": job})
    assert result.is_error and said in result.data["message"]


def test_a_log_is_searched_and_never_dumped(box, scheduler):
    run = {"run_id": latest(scheduler, "nightly-billing-export")}
    found = box.call_sync("ops_search_job_logs", run | {"search": "WARN"})
    assert "43 waiting" in found.text and estimate(found.text) < 400
    whole = box.call_sync("ops_search_job_logs", run)
    assert whole.data["truncated"] and "search" in whole.data["next_step"]


def test_a_run_that_has_not_failed_is_not_retried(box, scheduler):
    result = retry(box, latest(scheduler, "search-reindex", "succeeded"))
    assert result.is_error and "Only a failed run" in result.text
    assert not writes(scheduler)


@pytest.mark.parametrize(
    ("job", "status"), [("search-reindex", "succeeded"), ("price-import", "failed")]
)
def test_a_retry_is_followed_to_its_real_outcome(box, scheduler, job, status):
    result = retry(box, latest(scheduler, job))
    assert scheduler.runs[0]["status"] == status
    assert scheduler.runs[0]["id"] in result.text
    assert f'"status":"{status}"' in result.text


def test_a_retry_in_production_needs_approval(box, scheduler):
    run_id, asked = latest(scheduler, "invoice-mailer"), []
    assert retry(box, run_id).data["error"] == "approval_required"
    assert (
        retry(box, run_id, approve=lambda approval: False).data["error"]
        == "approval_denied"
    )
    assert "would_do" in retry(box, run_id, dry_run=True).data
    assert not writes(scheduler)
    result = retry(box, run_id, approve=lambda it: asked.append(it.why) or True)
    assert not result.is_error and len(writes(scheduler)) == 1
    assert "production" in str(asked)


def test_an_incident_is_opened_once_with_a_key_that_the_model_never_gives(
    box, scheduler
):
    incident = {"title": "Export fails", "severity": "sev2", "dry_run": False}
    for _ in range(2):
        assert "4200" in box.call_sync("ops_open_incident", incident, turn_id="1").text
    (request,) = writes(scheduler)
    assert request.headers["Idempotency-Key"]


def test_the_traces_alone_give_a_context_and_the_outcome_of_a_retry(tmp_path):
    package = build_package(
        EXAMPLE / "openapi.yaml", tmp_path, config={}, traces=[record.TRACES]
    )
    assert len(package.entry("GET /runs/{run_id}", "traces")["steps"]) == 4
    assert "ctx.wait(" in package.built.files["tools/runs.py"]


def test_the_traces_are_what_the_script_records():
    kept = {path.name: path.read_text() for path in record.TRACES.iterdir()}
    assert dict(record.recordings()) == kept


def test_the_demo_sets_the_raw_calls_beside_the_tool(package, capsys):
    demo.main(package.module.Toolbox)
    shown = capsys.readouterr().out
    assert "/log" in shown and "PoolTimeout" in shown and "1 call for 7" in shown


def test_the_server_runs_as_a_script_and_checks_its_credential(tmp_path):
    command = [sys.executable, EXAMPLE / "server.py"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        try:
            url = process.stdout.readline().split()[-1].decode()
            with pytest.raises(HTTPError, match="401"):
                urlopen(f"{url}/jobs/catalog-sync/runs")
        finally:
            process.terminate()


def test_a_port_that_is_taken_is_no_traceback(monkeypatch, capsys):
    with running(Scheduler()) as url, pytest.raises(SystemExit, match="2"):
        monkeypatch.setattr(sys, "argv", ["server", "--port", url.rpartition(":")[2]])
        main(Scheduler())
    assert "Give another --port" in capsys.readouterr().err
