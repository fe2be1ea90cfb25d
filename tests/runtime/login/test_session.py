"""Calls with a stored sign-in."""

import asyncio
import threading

import httpx2
import pytest

from tests.support.server import Answer, Server
from tests.support.signing_in import at_once, runtime

SIGNED_IN = {"name": "[masked]"}


@pytest.fixture(autouse=True)
def _signed_in(issuer):
    assert issuer.login() == 0


def refreshes(issuer):
    return sum("refresh_token" in form for form in issuer.forms())


@pytest.mark.parametrize("cause", ["near its end", "refused"])
def test_calls_that_race_refresh_once(issuer, notes, server, later, cause):
    async def several():
        async with notes.toolbox(server.url) as box:
            calls = (box.call("notes_get_note") for _ in range(4))
            return [it.data for it in await asyncio.gather(*calls)]

    if cause == "refused":
        issuer.person = "revoked"
    else:
        later(550)
    assert at_once(3, lambda: asyncio.run(several())) == [[SIGNED_IN] * 4] * 3
    assert refreshes(issuer) == 1


def test_a_refresh_outlasts_its_call(issuer, notes, server, later):
    gave_up = threading.Event()
    server.on("POST /token", lambda it: gave_up.wait(5) and issuer.grant(it))
    later(700)
    with notes.toolbox(server.url, timeout=0.05) as box:
        assert box.call_sync("notes_get_note").data["retryable"]
        gave_up.set()
    assert issuer.get() == SIGNED_IN and refreshes(issuer) == 1


def test_an_outage_ends_no_session(issuer, server, later):
    server.on("POST /token", Answer(status=503))
    later(550)
    assert issuer.get() == SIGNED_IN
    later(700)
    assert issuer.get()["error"] == "unreachable"
    server.on("POST /token", issuer.grant)
    assert issuer.get() == SIGNED_IN


def test_an_ended_session_says_what_to_run(issuer, notes, server, later):
    flags = ["--client-id", "0oa9Zq81xKp0Lm3vT9", "--token-url", f"{server.url}/token"]
    issuer.login(*flags)
    issuer.count += 1
    later(700)
    with notes.toolbox(server.url) as box:
        for _ in range(2):
            result = box.call_sync("notes_get_note")
            assert result.data["error"] == "unauthorized" and "hush" not in result.text
            assert f" --base-url {server.url} {' '.join(flags)}`" in result.text
        assert refreshes(issuer) == 1
        issuer.login()
        assert box.call_sync("notes_get_note").data == SIGNED_IN


@pytest.mark.parametrize(
    "options",
    [
        {"credentials": {"me": "mine"}},
        {"credentials": {"me": ""}},
        {"credentials": {"key": "mine"}},
        {"credentials": lambda caller: {}},
        {"client": {"headers": {"X-Key": "mine"}}},
        {"client": {"auth": ("ann", "mine")}},
        {"variable": "TOOLC_NOTES_KEY"},
    ],
)
def test_any_other_credential_keeps_it_out(issuer, server, monkeypatch, options):
    if "client" in options:
        options = {"client": httpx2.AsyncClient(**options["client"])}
    if "variable" in options:
        monkeypatch.setenv(options["variable"], "mine")
        options = {}
    assert issuer.get(**options)["error"] == "unauthorized"
    assert "hush" not in str(server.seen("GET /note"))


def test_it_goes_to_no_other_base_url(notes, server):
    with Server() as other:
        for url in (other.url, f"{server.url}/staging"):
            with notes.toolbox(url) as box:
                box.call_sync("notes_get_note")
        sent = [*other.requests, *server.seen("GET /staging/*")]
    assert len(sent) == 2 and "hush" not in str(sent)


def test_a_clients_entry_leads_to_it(notes, state_home):
    options = runtime(notes, "options").parser("notes").parse_args(["serve"])
    entry = runtime(notes, "mcp.launcher").launcher(notes.module.Toolbox.api, options)
    assert entry["env"]["XDG_STATE_HOME"] == str(state_home)


def test_a_damaged_file_is_named_and_replaced(issuer, state_home):
    [file] = state_home.rglob("logins/*.json")
    file.write_text("[")
    assert "damaged" in issuer.get()["message"]
    assert issuer.login() == 0 and issuer.get() == SIGNED_IN


def test_the_ledger_knows_the_person_whatever_the_token(issuer, notes, server, later):
    def writes():
        with notes.toolbox(server.url) as box:
            box.call_sync("notes_create_note", {"dry_run": False}, turn_id="one")
        return len(server.seen("POST /notes"))

    assert writes() == 1
    later(700)
    assert issuer.get() == SIGNED_IN and writes() == 1
    issuer.login()
    assert writes() == 1
    # Tokens that name nobody are taken for one person's, so no write is doubled.
    for person, count in (("bob", 2), (None, 3), (None, 3)):
        issuer.person = person
        issuer.login()
        assert writes() == count


@pytest.mark.parametrize(
    ("tokens", "error", "said"),
    [
        ({}.__getitem__, "no_credential", "KeyError for a call with no `caller`"),
        ({}.get, "unauthorized", "`me` in what the host's `credentials` function"),
    ],
)
def test_a_function_with_nothing_for_the_caller_is_named(issuer, tokens, error, said):
    result = issuer.get(credentials=tokens)
    assert result["error"] == error and said in result["message"]
