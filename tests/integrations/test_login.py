"""`login` and client credentials at a real authorization server, from real processes."""

import asyncio
import json
import os
import subprocess
import sys
import threading
import time

import jwt
import pytest
from mcp import Client, StdioServerParameters

from tests.integrations.authorization.harness import SECRET, running
from tests.support.packages import toolc
from tests.support.server import Answer, Server
from tests.support.signing_in import at_once, notes_package

WRITE = "notes_create_note", {"dry_run": False}


class Notes:
    """An API that checks its tokens, and a package for it."""

    def __init__(self, issuer, api, folder):
        self.issuer, self.api, self.refused = issuer, api, set()
        metadata = f"{issuer.url}/.well-known/openid-configuration"
        given = {
            "oauth2MetadataUrl": metadata,
            "flows": {"clientCredentials": {"tokenUrl": issuer.token_url}},
            "clientId": "public",
        }
        self.package = notes_package(
            folder, {"type": "oauth2"}, api.url, security_schemes={"me": given}
        )
        api.on("* /note*", self.answer)

    def answer(self, request):
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        try:
            claims = self.issuer.claims(token)
        except jwt.PyJWTError:
            return Answer(status=401)
        if token in self.refused:
            return Answer(status=401)
        if request.method == "POST" and "write" not in claims["scope"]:
            return Answer(status=403)
        return {"name": f"{claims['sub']} may {claims['scope']}"}

    def refuse_last_token(self):
        self.refused.add(self.api.requests[-1].headers["authorization"].split()[1])

    def login(self, user, *flags):
        """As a package runs without toolc. Gives the exit code, and what was printed."""
        command = [sys.executable, "-m", "notes_tools", "login", "--no-browser", *flags]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(command, cwd=self.package.path.parent, **pipes) as login:
            try:
                url = next(line for line in login.stdout if line.startswith("http"))
                if back := self.issuer.browse(url.strip(), user):
                    self.issuer.http.get(back)
                said = login.stdout.read()
                return login.wait(), said
            finally:
                login.kill()

    def call(self, *call):
        with self.package.toolbox(self.api.url) as box:
            return box.call_sync(*call or ["notes_get_note"]).data

    def call_in_a_process(self):
        ran = toolc("call", self.package.path, "notes_get_note")
        assert not ran.stderr
        return json.loads(ran.stdout)

    def refreshes(self):
        grants = self.issuer.grants()
        return [it["error"] for it in grants if it["grant_type"] == "refresh_token"]


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    with running(users={"bob": {"scopes": ["read"]}}) as issuer, Server() as api:
        yield Notes(issuer, api, tmp_path_factory.mktemp("notes"))


def test_a_browser_signs_in_and_logout_revokes(notes, state_home):
    assert notes.login("ada")[0] == 0
    assert notes.call(*WRITE)["name"] == "ada may write"
    [file] = state_home.rglob("logins/*.json")
    stolen = file.read_bytes()
    assert (
        toolc("logout", notes.package.path).stdout
        == f"Signed out of {notes.api.url}.\n"
    )
    assert "toolc login" in notes.call_in_a_process()["message"]

    file.write_bytes(stolen)
    notes.refused.add(json.loads(stolen)["tokens"]["access"])
    said = notes.call()["message"]
    assert "invalid_grant" in said and "sign in again" in said


def test_a_device_signs_in_for_reads(notes):
    assert notes.login("ada", "--device", "--read-only")[0] == 0
    assert notes.call() == {"name": "ada may read"}
    assert "--read-only" in notes.call(*WRITE)["message"]


def test_what_is_not_granted_is_said(notes):
    code, said = notes.login(None)
    assert code == 1 and "denied" in said
    code, said = notes.login("bob", "--scope", "read write")
    assert code == 0 and "Not granted: write." in said


def test_processes_that_race_refresh_once(notes, monkeypatch):
    monkeypatch.setenv("TOOLC_NOTES_CLIENT_SECRET", SECRET)
    notes.login("ada", "--client-id", "confidential")
    monkeypatch.delenv("TOOLC_NOTES_CLIENT_SECRET")
    before, together = notes.refreshes(), threading.Barrier(3, timeout=60)

    def refuse_all_at_once(_):
        together.wait()
        return Answer(status=401)

    for done in (1, 2):
        notes.api.on("* /note*", *[refuse_all_at_once] * 3, notes.answer)
        assert at_once(3, notes.call_in_a_process) == [{"name": "ada may write"}] * 3
        assert notes.refreshes() == before + [None] * done


def test_a_server_and_a_probe_use_it(notes, tmp_path):
    async def served():
        command = ["-m", "toolc", "serve", str(notes.package.path)]
        server = StdioServerParameters(
            command=sys.executable, args=command, env=dict(os.environ)
        )
        async with Client(server) as client:
            before = await client.call_tool("notes_get_note", {})
            notes.login("ada")
            return before, await client.call_tool("notes_get_note", {})

    before, after = asyncio.run(served())
    assert before.is_error and "ada may write" in after.content[0].text
    notes.refuse_last_token()
    record = tmp_path / "probe.jsonl"
    toolc("probe", notes.package.path, "--record", record)
    assert "ada may write" in record.read_text() and "eyJ" not in record.read_text()


def test_a_token_is_refreshed_before_the_api_would_refuse_it(tmp_path):
    with running(lifetime=2) as issuer, Server() as api:
        notes = Notes(issuer, api, tmp_path)
        notes.login("ada")
        time.sleep(2)
        assert notes.call() == {"name": "ada may write"}
        assert len(api.requests) == 1 and notes.refreshes() == [None]


def test_client_credentials_ask_for_what_each_tool_needs(notes, monkeypatch):
    monkeypatch.setenv("TOOLC_NOTES_ME", f"service:{SECRET}")
    assert notes.call() == {"name": "service may read"}
    assert notes.call(*WRITE)["name"] == "service may write"
    monkeypatch.setenv("TOOLC_NOTES_ME_SCOPES", "read write")
    assert notes.call() == {"name": "service may read write"}
