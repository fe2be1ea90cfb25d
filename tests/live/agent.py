"""Calls a package's tools as a model would, one at a time."""

import ssl
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field

import httpx2

from tests.support.packages import Package
from tests.support.reading import rows

SENT = {"dry_run": False, "reason": "The user asked for it."}


@dataclass
class Agent:
    """Names tools by operation and arguments as the API does, so renames break nothing."""

    box: object
    package: Package
    turn: str = field(default_factory=lambda: uuid.uuid4().hex)
    calls: list = field(default_factory=list)
    """The manifest's entry and the result, for each call."""

    def attempt(self, operation, /, *, workflow=False, **values):
        tools = self.package.manifest["tools"]
        assert any(it["operation"] == operation for it in tools), f"No {operation}"
        entry = self.package.entry(operation, "traces" if workflow else "operation")
        return self.use(entry, **values)

    def use(self, entry, /, **values):
        name, arguments = entry["name"], _arguments(entry["arguments"], values)
        if not entry["visible"]:
            kind = "read" if entry["effect"] == "read" else "write"
            arguments = {"tool": name, "arguments": arguments}
            name = f"{self.package.manifest['name']}_call_{kind}_tool"
        result = self.box.call_sync(name, arguments, turn_id=self.turn)
        self.calls.append((entry, result))
        return result

    def call(self, operation, /, **values):
        result = self.attempt(operation, **values)
        assert not result.is_error, result.text
        return result.data

    def every_row(self, operation, /, **values):
        """A whole list, by its cursors. It must be proven to end."""
        found, page = [], {}
        while not page or "cursor" in page:
            paging = {"max_results": 200, "cursor": page.get("cursor")}
            page = self.call(operation, **paging, **values)
            found += rows(page)
        assert not page.get("truncated"), page.get("next_step")
        return found


def _arguments(declared, values):
    """`values` under the tool's own names. A name in the path outranks a namesake."""
    ordered = sorted(declared.items(), key=lambda pair: pair[1]["in"] == "path")
    names = {it.get("name") or key: key for key, it in ordered}
    names |= {key: key for key, it in ordered if it["in"] == "tool"}
    usual = {key: value for key, value in SENT.items() if key in declared}
    return usual | {names.get(key, key): value for key, value in values.items()}


@contextmanager
def connected(server, package, kind=Agent, **options):
    if server.certificate:
        trust = ssl.create_default_context(cafile=server.certificate)
        options["client"] = httpx2.AsyncClient(verify=trust)
    with package.toolbox(
        server.url,
        credentials=server.credentials,
        approve=lambda approval: True,
        ledger=server.home / "ledger.sqlite",
        **options,
    ) as box:
        yield kind(box, package)
