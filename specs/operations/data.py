"""The scheduler's invented jobs, runs, logs, deploys and dependencies."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256

from specs.serving import Json

NOW = datetime(2026, 3, 12, 9, 0, tzinfo=UTC)
SITE = "https://scheduler.example.com"
RUN_TIME = timedelta(minutes=14)


@dataclass(frozen=True)
class Job:
    name: str
    service: str
    environment: str
    steps: tuple[str, ...]
    dependencies: tuple[str, ...]
    failed_days_ago: tuple[int, ...] = ()
    cause: tuple[str, ...] = ()
    """What a failed run logs, in its last step but one."""
    fails_again: bool = False


JOBS = {
    job.name: job
    for job in (
        Job(
            "nightly-billing-export",
            "billing",
            "production",
            ("fetch-accounts", "build-invoices", "write-ledger", "upload-report"),
            ("ledger-db", "object-store", "tax-api"),
            failed_days_ago=(0, 6),
            cause=(
                "WARN pool ledger-db: 5 of 5 connections in use, 43 waiting",
                "ERROR timed out after 30s waiting for a ledger-db connection",
                "FATAL step write-ledger failed: PoolTimeout (max_connections=5)",
            ),
            fails_again=True,
        ),
        Job(
            "invoice-mailer",
            "billing",
            "production",
            ("select-invoices", "send-mail", "record-receipts"),
            ("ledger-db", "mail-relay"),
            failed_days_ago=(1,),
            cause=(
                "ERROR mail-relay answered 421: too many connections, try later",
                "FATAL step send-mail failed: 212 messages were not sent",
            ),
        ),
        Job(
            "search-reindex",
            "search",
            "staging",
            ("read-catalog", "write-index", "swap-alias"),
            ("search-cluster", "object-store"),
            failed_days_ago=(0,),
            cause=(
                "ERROR search-cluster closed the connection while a node restarted",
                "FATAL step write-index failed: ConnectionReset",
            ),
        ),
        Job(
            "price-import",
            "catalog",
            "staging",
            ("download-feed", "parse-feed", "publish-prices"),
            ("object-store",),
            failed_days_ago=(0, 1),
            cause=(
                "ERROR row 8812 of prices.csv has no column 'currency'",
                "FATAL step parse-feed failed: SchemaMismatch",
            ),
            fails_again=True,
        ),
        Job(
            "catalog-sync",
            "catalog",
            "production",
            ("read-changes", "apply-changes"),
            ("search-cluster",),
        ),
    )
}

# Service, environment, version, hours ago, summary.
_DEPLOYS = (
    ("billing", "production", "4.18.1", 1, "Fix a typo in the receipt footer"),
    ("billing", "production", "4.18.0", 9, "Lower the ledger-db pool from 50 to 5"),
    ("billing", "staging", "4.18.0", 11, "Lower the ledger-db pool from 50 to 5"),
    ("billing", "production", "4.17.2", 58, "Round tax for each line"),
    ("billing", "production", "4.17.1", 130, "Update the PDF renderer"),
    ("search", "staging", "2.6.0", 75, "Add synonyms for colours"),
    ("catalog", "staging", "9.3.0", 10, "Read prices in several currencies"),
    ("catalog", "production", "9.2.4", 96, "Cache category trees"),
)

# Name, kind, status, latency in milliseconds, message.
_DEPENDENCIES = (
    ("ledger-db", "database", "degraded", 870, "Clients are queueing for connections"),
    ("object-store", "storage", "healthy", 21, None),
    ("tax-api", "http", "healthy", 112, None),
    ("mail-relay", "smtp", "healthy", 48, None),
    ("search-cluster", "search", "healthy", 9, None),
)


def digest(*parts: object, length: int = 12) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:length]


def stamp(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def history(job: Job) -> Iterator[Json]:
    """A run each night for a month, newest first."""
    for day in range(30):
        status = "failed" if day in job.failed_days_ago else "succeeded"
        yield run(job, NOW - timedelta(days=day, hours=7), status)


def run(job: Job, start: datetime, status: str, retry_of: str | None = None) -> Json:
    run_id = f"run_{digest(job.name, stamp(start))}"
    ended = status in ("succeeded", "failed")
    return {
        "id": run_id,
        "job_name": job.name,
        "service": job.service,
        "environment": job.environment,
        "status": status,
        "failed_step": job.steps[-2] if status == "failed" else None,
        "exit_code": int(status == "failed") if ended else None,
        "trigger": "retry" if retry_of else "schedule",
        "retry_of": retry_of,
        "started_at": stamp(start),
        "finished_at": stamp(start + RUN_TIME) if ended else None,
        "dependencies": list(job.dependencies),
        "worker": {
            "name": f"worker-{digest(run_id, length=4)}",
            "image_digest": f"sha256:{digest(job.service, length=64)}",
            "metrics_url": f"{SITE}/metrics/{run_id}",
        },
        "url": f"{SITE}/v1/runs/{run_id}",
        "log_url": f"{SITE}/v1/runs/{run_id}/log",
        "html_url": f"{SITE}/jobs/{job.name}/runs/{run_id}",
    }


def log(run: Json) -> str:
    job, start = JOBS[run["job_name"]], datetime.fromisoformat(run["started_at"])
    return "".join(
        f"{stamp(start + timedelta(seconds=number // 2))} {line}\n"
        for number, line in enumerate(_log_lines(job, run))
    )


def _log_lines(job: Job, run: Json) -> Iterator[str]:
    batches = 900 // len(job.steps)
    for step in job.steps:
        yield f"INFO step {step} started"
        for batch in range(1, batches + 1):
            took = 40 + int(digest(run["id"], step, batch, length=2), 16)
            yield f"INFO {step} batch {batch}/{batches}: 500 rows in {took} ms"
        if step == run["failed_step"]:
            yield from job.cause
            # The cause is not at the end, where a reader would look first.
            yield from (f"INFO cleanup: released lease {n}" for n in range(1, 120))
            return
        yield f"INFO step {step} finished"


DEPLOYS: list[Json] = [
    {
        "id": f"dep_{digest(service, environment, version)}",
        "service": service,
        "environment": environment,
        "version": version,
        "summary": summary,
        "deployed_at": stamp(NOW - timedelta(hours=hours)),
        "deployed_by": {
            "name": f"{service}-team",
            "avatar_url": f"{SITE}/avatars/{digest(service, length=32)}.png",
        },
        "commit_url": f"https://git.example.com/{service}/{digest(version, length=40)}",
        "pipeline_url": f"{SITE}/pipelines/{digest(version, environment)}",
    }
    for service, environment, version, hours, summary in _DEPLOYS
]

DEPENDENCIES: list[Json] = [
    {
        "name": name,
        "kind": kind,
        "status": status,
        "latency_ms": latency,
        "message": message,
        "checked_at": stamp(NOW),
        "dashboard_url": f"{SITE}/dashboards/{digest(name)}",
        "runbook_url": f"{SITE}/runbooks/{name}",
    }
    for name, kind, status, latency, message in _DEPENDENCIES
]
