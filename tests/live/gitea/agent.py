"""An agent at work in one of Gitea's repositories, with tools mined from its traces."""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from tests.live import agent, harness
from tests.support.data import archive, shared
from tests.support.packages import Package, build_package

REPOSITORY = "/repos/{owner}/{repo}"
USUAL = {"owner": "acme", "org": "acme", "repo": "billing-api"}


class Agent(agent.Agent):
    def attempt(self, operation, /, **values):
        """An operation that does not start at the root is one of the repository's."""
        method, _, path = operation.partition(" ")
        path = path if path.startswith("/") else f"{REPOSITORY}/{path}".rstrip("/")
        return super().attempt(f"{method} {path}", **values)

    def use(self, entry, /, **values):
        taken = {it.get("name") or key for key, it in entry["arguments"].items()}
        usual = {key: value for key, value in USUAL.items() if key in taken}
        return super().use(entry, **usual | values)


@dataclass
class Gitea:
    server: harness.Server
    package: Package

    def agent(self, **options):
        return agent.connected(self.server, self.package, Agent, **options)


@contextmanager
def running():
    """Builds the tools from the spec and the traces, with no config, and starts Gitea."""
    if not (shutil.which("gitea") or shutil.which("micromamba")):
        pytest.skip("needs `gitea` on PATH, or `micromamba` to install it")
    spec, traces = shared("gitea/swagger.json"), archive("gitea/traces.tar.xz")
    with harness.running("gitea") as server:
        inputs = {"name": "gitea", "traces": (traces / "traces",)}
        yield Gitea(server, build_package(spec, server.home, **inputs))
