"""A real, seeded Gitea on loopback, and an agent that calls the tools built for it."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from tests.support.data import archive, shared
from tests.support.packages import Package, build_package

REPOSITORY = "/repos/{owner}/{repo}"


@dataclass
class Gitea:
    url: str
    token: str
    package: Package
    folder: Path

    @contextmanager
    def agent(self, token=None, **options):
        with self.package.toolbox(
            f"{self.url}/api/v1",
            credentials={"AuthorizationHeaderToken": f"token {token or self.token}"},
            approve=lambda approval: True,
            ledger=self.folder / "ledger.sqlite",
            **options,
        ) as box:
            yield Agent(box, self.package)


@contextmanager
def running():
    """Builds the tools from the spec and the traces, with no config, and starts Gitea."""
    binary = shutil.which("gitea")
    if binary is None:
        pytest.skip(
            "needs `gitea` on PATH; conda-forge has it, and .ci/run installs it"
        )
    spec, traces = shared("gitea/swagger.json"), archive("gitea/traces.tar.xz")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        folder.chmod(0o755)  # Under root, Gitea runs as `nobody`.
        package = build_package(spec, folder, name="gitea", traces=(traces / "traces",))
        started = _start(binary, folder / "gitea")
        try:
            yield Gitea(started["url"], started["token"], package, folder)
        finally:
            os.kill(started["pid"], signal.SIGKILL)


def _start(binary, folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    script = Path(__file__).with_name("gitea_up.py")
    command = [sys.executable, script, binary, folder, str(port)]
    return json.loads(
        subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    )


@dataclass
class Agent:
    """Names tools by operation and arguments as the API does, so renames break nothing."""

    box: object
    package: Package
    turn: str = field(default_factory=lambda: uuid.uuid4().hex)
    calls: list = field(default_factory=list)
    """The manifest's entry and the result, for each call."""

    def attempt(self, operation, *, workflow=False, **values):
        """An operation that does not start at the root is one of the repository's."""
        method, _, path = operation.partition(" ")
        path = path if path.startswith("/") else f"{REPOSITORY}/{path}".rstrip("/")
        entry = self.package.entry(
            f"{method} {path}", "traces" if workflow else "operation"
        )
        usual = {
            "owner": "acme",
            "org": "acme",
            "repo": "billing-api",
            "dry_run": False,
            "reason": "The user asked for it.",
        }
        names = {it.get("name") or key: key for key, it in entry["arguments"].items()}
        arguments = {names[key]: value for key, value in usual.items() if key in names}
        arguments |= {names.get(key, key): value for key, value in values.items()}
        name = entry["name"]
        if not entry["visible"]:
            kind = "read" if entry["effect"] == "read" else "write"
            name, arguments = (
                f"gitea_call_{kind}_tool",
                {"tool": name, "arguments": arguments},
            )
        result = self.box.call_sync(name, arguments, turn_id=self.turn)
        self.calls.append((entry, result))
        return result

    def call(self, operation, **values):
        result = self.attempt(operation, **values)
        assert not result.is_error, result.text
        return result.data
