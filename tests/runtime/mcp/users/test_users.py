"""Each user as themselves, and what callers must not share."""

import json
import logging
import secrets
from functools import partial

import pytest
from mcp import types

from tests.support.issuer import FUNCTION, SCOPES, Issuer
from tests.support.served import (
    DELETION,
    TOM,
    YES,
    bearing,
    call,
    connected,
    delete,
    read,
)
from tests.support.server import Answer

BY_HEADER = ("--credential-header", "token=X-Shop-Token")
OWNER = "0b0e6f0e-52a1-4c0f-9d55-3c1f6a7b8c9d"


def senders(server, route):
    return [it.headers["authorization"][7:] for it in server.seen(route)]


def test_the_function_gives_the_credential_and_the_token_goes_nowhere(
    serve, server, issuer, vault, caplog, state_home
):
    caplog.set_level(logging.DEBUG, "toolc")
    users, results = [], []

    async def exchange(user):
        users.append(user)
        return {"token": "exchanged"}

    def broken(user):
        raise RuntimeError(f"Secret of ours, and {user.token}")

    def unlinked(user):
        raise PermissionError("Link your account first.")

    async def scenario(url):
        token = issuer.token(url, team="red")
        async with connected(url, bearing(token)) as ann:
            for answer, said in [
                (broken, "failed (RuntimeError)"),
                (unlinked, "Link your account first."),
                (lambda user: None, "no API credential for this user"),
                (lambda user: {"token": " "}, "no API credential for this user"),
                (lambda user: {"token": None}, "no API credential for this user"),
                (lambda user: {"key": "k"}, "by scheme (token)"),
                (lambda user: {"token": f"Bearer {user.token}"}, "not be passed on"),
            ]:
                vault.answer = answer
                results.append(await call(ann, "create_pet", **TOM))
                assert results[-1]["error"] == "no_credential"
                assert said in results[-1]["message"]
            assert server.requests == []
            vault.answer = exchange
            server.on("GET /pets/1/visits", [{"id": 1, "name": token}])
            results.append(await call(ann, "get_pet_context", pet_id=1))
            assert "error" not in await call(ann, "create_pet", **TOM)
        assert (users[0].token, users[0].claims["team"]) == (token, "red")

    serve(scenario, *issuer.flags, *FUNCTION, "--record", str(state_home / "trace"))
    assert len(users) == 2 < len(server.requests)
    assert set(senders(server, "*")) == {"exchanged"}
    stored = [it.read_text("latin-1") for it in state_home.rglob("*") if it.is_file()]
    everything = "".join([*stored, caplog.text, str(results), repr(users)])
    assert users[0].token.rpartition(".")[2] not in everything
    assert '"caller":"ann"' in "".join(stored)
    assert "function must return a dict" in caplog.text
    assert "Secret of ours" in caplog.text and "Secret of ours" not in str(results)


def test_namesakes_of_two_issuers_share_no_ledger_entry(serve, server, issuer):
    async def create(signer, url):
        async with connected(url, bearing(signer.token(url))) as ann:
            assert "repeat" not in await call(ann, "create_pet", **TOM)

    with Issuer() as other:
        for signer in (issuer, other):
            serve(partial(create, signer), *signer.flags, "--shared-credential")
    assert len(server.seen("POST /pets")) == 2


def test_inject_reads_claims_that_no_client_can_set(serve, server, issuer):
    server.on("GET /invoices", [])

    async def scenario(url):
        web = bearing(issuer.token(url, org={"id": "acme"}))
        async with connected(url, web) as ann:
            await read(ann, "list_invoices")
            assert "error" in await read(ann, "list_invoices", tenant="other")
            web.headers["authorization"] = f"Bearer {issuer.token(url, org='acme')}"
            arguments = {"tool": "shop_list_invoices", "arguments": {}}
            meta = {"org.id": "other", "context": {"org.id": "other"}}
            refused = await ann.call_tool("shop_call_read_tool", arguments, meta=meta)
            assert "lacks the claim `org.id`" in refused.content[0].text

    serve(scenario, *issuer.flags, "--shared-credential")
    assert [it.query for it in server.requests] == [{"tenant": "acme"}]
    assert senders(server, "*") == ["the-servers-own"]


def test_an_answer_brings_a_new_token_but_no_new_claims(serve, server, issuer, vault):
    vault.answer = lambda user: {"token": user.claims["jti"]}

    async def scenario(url):
        web = bearing("x")

        async def delete_with(jti, org, ticket=None):
            token = issuer.token(url, jti=jti, org={"id": org})
            web.headers["authorization"] = f"Bearer {token}"
            return await delete(ann, ticket)

        web.headers["authorization"] = f"Bearer {issuer.token(url)}"
        async with connected(url, web, elicitation_callback=print) as ann:
            asked = await delete_with("first", "acme")
            again = await delete_with("second", "other", asked.request_state)
            await delete_with("third", "other", again.request_state)

    serve(scenario, *issuer.flags, *FUNCTION)
    assert senders(server, "DELETE *") == ["third"]


def test_a_reader_sees_and_runs_no_write(serve, server, issuer):
    async def scenario(url):
        writing, reading = issuer.token(url), issuer.token(url, scope="read")
        web = bearing(writing)

        async def listed():
            return {it.name: it for it in (await ann.list_tools()).tools}

        async with connected(url, web, elicitation_callback=print) as ann:
            assert "shop_create_pet" in await listed()
            ticket = (await delete(ann)).request_state
            web.headers["authorization"] = f"Bearer {reading}"
            assert all(
                it.annotations.read_only_hint for it in (await listed()).values()
            )
            found = await call(ann, "search_tools", query="create pet, next job")
            assert not {"shop_create_pet", "shop_next_job"} & {
                it["name"] for it in found["tools"]
            }
            batch = {"tool": "shop_create_pet", "arguments": json.dumps([TOM])}
            for result in (
                (await delete(ann, ticket)).structured_content,
                await call(ann, "create_pet", **TOM),
                await call(ann, "call_write_tool", **batch),
                await read(ann, "create_pet", **TOM),
                await read(ann, "next_job"),
            ):
                assert result["error"] == "read_only"
                assert result["message"].endswith("lacks the scope `write`.")
            for code in ("await create_pet(name='Tom')", "await next_job()"):
                assert "error" in await call(ann, "run_script", code=code)
            script = await call(ann, "run_script", code="await get_pet(pet_id=1)")
            assert "Rex" in str(script)
            web.headers["authorization"] = f"Bearer {writing}"
            assert "shop_create_pet" in await listed()

    serve(scenario, *issuer.flags, *SCOPES, *FUNCTION, "--scripts")
    assert {it.method for it in server.requests} == {"GET"}


def test_an_old_session_is_its_openers(serve, server, issuer):
    statuses, sessions = [], []

    async def note(request):
        sessions.append(request.headers.get("mcp-session-id"))

    async def scenario(url):
        async def user(*_):
            answer = {"jsonrpc": "2.0", "id": 1, "result": YES.model_dump(mode="json")}
            for token in (issuer.token(url, "bob"), issuer.token(url, scope="read")):
                async with bearing(token, **{"mcp-session-id": sessions[-1]}) as other:
                    statuses.append((await other.post(url, json=answer)).status_code)
            return types.ElicitResult(action="decline")

        web = bearing(issuer.token(url))
        web.event_hooks = {"request": [note]}
        async with connected(url, web, mode="legacy", elicitation_callback=user) as ann:
            denied = await call(ann, "delete_pet", **DELETION)
            assert denied["error"] == "approval_denied"
            session = {"mcp-session-id": sessions[-1]}
            async with bearing(issuer.token(url, "bob"), **session) as bob:
                statuses.append((await bob.delete(url)).status_code)
            web.headers["authorization"] = f"Bearer {issuer.token(url)}"
            assert "Rex" in str(await call(ann, "get_pet", pet_id=1))

    serve(scenario, *issuer.flags, *SCOPES, *FUNCTION)
    assert (statuses, server.seen("DELETE *")) == ([409, 404, 404], [])


@pytest.mark.parametrize("by", ["header", "token", "both"])
def test_callers_share_nothing(
    serve, server, issuer, vault, state_home, monkeypatch, by
):
    """Each has a client id and secret, for which the API gives a token of their own."""
    rows = [{"id": n, "name": f"Visit {n}"} for n in range(3)]
    server.on("GET /pets/1/visits", Answer(rows, headers={"set-cookie": "sid=anns"}))
    server.on(
        "POST /token", *({"access_token": f"key-of-{it}"} for it in ("ann", "bob"))
    )
    server.on("GET /pets/2", {"id": 2, "name": "Rex", "owner_id": OWNER})

    def owners(request):
        return [
            {"id": OWNER, "name": f"As seen by {request.headers['authorization'][-3:]}"}
        ]

    server.on("GET /owners", owners)
    vault.answer = lambda user: {"token": (user.subject, "a-secret")}
    monkeypatch.setenv("TOOLC_SHOP_MCP_TOKEN", shared := secrets.token_hex())
    trace, both = state_home / "calls.jsonl", ["key-of-ann", "key-of-bob"]
    visits = partial(read, pet_id=1)

    async def scenario(url):
        def joined(name):
            async def sign(request):
                # No two requests have the same token.
                token = shared if by == "header" else issuer.token(url, name or "eve")
                request.headers["authorization"] = f"Bearer {token}"

            web = bearing("x", **{"X-Shop-Token": name and f"{name}:a-secret"})
            web.event_hooks = {"request": [sign]}
            return connected(url, web, elicitation_callback=print)

        async with joined("ann") as ann, joined("bob") as bob, joined("") as stranger:
            if by != "token":
                refused = await visits(stranger, "list_pet_visits")
                assert "X-Shop-Token" in refused["message"] and not server.requests

            for client in (ann, bob, ann, bob):
                await call(client, "create_pet", **TOM)
            assert senders(server, "POST /pets") == both

            for client, name in [(ann, "ann"), (bob, "bob")] * 2:
                assert f"seen by {name}" in str(await call(client, "get_pet", pet_id=2))
            assert senders(server, "GET /owners") == both

            cursor = (await visits(ann, "list_pet_visits", max_results=1))["cursor"]
            taken = await visits(bob, "list_pet_visits", cursor=cursor)
            assert taken["error"] == "invalid_cursor"
            assert "error" not in await visits(ann, "list_pet_visits", cursor=cursor)

            await visits(ann, "list_pet_visits", sql="select nme from rows")
            await visits(bob, "list_pet_visits", sql="select name from rows")
            assert senders(server, "GET /pets/1/visits")[-2:] == both

            ticket = (await delete(ann)).request_state
            assert isinstance(await delete(bob, ticket), types.InputRequiredResult)
            assert senders(server, "DELETE *") == []
            await delete(ann, ticket)
            assert senders(server, "DELETE *") == ["key-of-ann"]
            assert len(server.seen("POST /token")) == 2

            server.on("GET /pets/1", Answer(status=401))
            refused = (await call(bob, "get_pet", pet_id=1))["message"]
            assert ("X-Shop-Token" in refused) == (by != "token")
            assert "TOOLC" not in refused

    flags = FUNCTION if by == "token" else BY_HEADER
    flags += () if by == "header" else issuer.flags
    serve(scenario, *flags, "--record", str(trace))
    assert set(senders(server, "* /[!t]*")) == set(both)
    assert not any("cookie" in it.headers for it in server.requests)
    lines = [json.loads(line) for line in trace.read_text().splitlines()]
    assert len({line["client"] for line in lines}) == 2
    [audit] = state_home.rglob("audit.jsonl")
    assert "key-of" not in trace.read_text() + audit.read_text()
