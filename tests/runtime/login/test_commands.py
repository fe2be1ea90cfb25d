"""`login` and `logout`."""

import logging
import socket
import stat

import keyring
import pytest

from tests.support.server import Answer, Server
from tests.support.signing_in import notes_package, run, runtime

SIGNED_IN = {"name": "[masked]"}
OFFER = {"device_code": "hush-device", "user_code": "WDJB\x1b[2J", "interval": 2}


def metadata(url, **more):
    names = {"authorization": "page", "token": "token", "revocation": "revoke"}
    return {f"{k}_endpoint": f"{url}/{v}" for k, v in names.items()} | more


def test_a_person_signs_in_and_no_secret_shows(issuer, state_home, capsys, caplog):
    caplog.set_level(logging.DEBUG, "httpcore2")
    flags = f" --base-url {issuer.server.url} --client-id ID`"
    assert issuer.get()["message"].endswith(flags)
    issuer.redirects.insert(0, {"code": "forged", "state": "another"})
    assert issuer.login("--param", "audience=a b") == 0
    assert issuer.get() == SIGNED_IN
    assert [form["code"] for form in issuer.forms()] == ["hush-code"]
    [url] = issuer.opened
    assert {"a": "1", "audience": "a b", "scope": "write"}.items() <= url.params.items()
    said = "".join(capsys.readouterr())
    assert str(url) in said and "hush" not in said + caplog.text
    [file] = state_home.rglob("logins/*.json")
    assert [stat.S_IMODE(it.stat().st_mode) for it in (file, file.parent)] == [
        0o600,
        0o700,
    ]


@pytest.mark.parametrize(
    ("flags", "scope"), [(["--read-only"], "read"), (["--scope=a", "--scope=b"], "a b")]
)
def test_other_scopes(issuer, flags, scope):
    assert issuer.login(*flags) == 0
    assert issuer.opened[0].params["scope"] == scope


def test_a_fixed_port(issuer, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        uri = f"http://127.0.0.1:{taken.getsockname()[1]}/back"
        assert issuer.login("--redirect-uri", uri) == 2
    assert "Cannot listen on port" in capsys.readouterr().err
    assert issuer.login("--redirect-uri", uri) == 0
    assert issuer.forms()[0]["redirect_uri"] == uri


def test_a_denial_keeps_the_earlier_sign_in(issuer, capsys):
    issuer.login()
    issuer.redirects = [{"error": "access_denied"}]
    assert issuer.login() == 1 and "denied" in capsys.readouterr().err
    assert issuer.get() == SIGNED_IN


@pytest.mark.parametrize(
    ("errors", "waits", "said"),
    [
        (["authorization_pending", "slow_down", None], [2, 2, 7], "Signed in"),
        (["access_denied"], [2], "denied"),
        (["expired_token"], [2], "expired"),
        (["authorization_pending"], [2] * 10, "expired"),
    ],
)
def test_a_device_polls_as_it_is_told(
    issuer, server, notes, monkeypatch, capsys, errors, waits, said
):
    async def pause(seconds):
        waited.append(seconds)

    waited = []
    monkeypatch.setattr(runtime(notes, "login.flows"), "_pause", pause)
    page = {"verification_uri": f"{server.url}/enter", "expires_in": 20}
    server.on("POST /device", OFFER | page)
    replies = (Answer({"error": it}, 400) if it else issuer.grant for it in errors)
    server.on("POST /token", *replies)
    assert issuer.login("--device") == int(said != "Signed in")
    text = "".join(capsys.readouterr())
    assert waited == waits and said in text and "WDJB" in text
    assert "\x1b" not in text and "hush" not in text


def test_discovery_a_clients_secret_and_revocation(issuer, server, notes, monkeypatch):
    found = metadata(server.url, issuer="x", scopes_supported=["offline_access"])
    server.on("GET /realm/.well-known/openid-configuration", found)
    server.on("POST /revoke", None)
    server.on("POST /token", Answer({"error": "invalid_client"}, 401), issuer.grant)
    monkeypatch.setenv("TOOLC_NOTES_CLIENT_SECRET", "hush-client")
    assert issuer.login("--issuer", f"{server.url}/realm") == 0
    assert issuer.opened[0].params["scope"] == "write offline_access"
    assert [it.get("client_secret") for it in issuer.forms()] == [None, "hush-client"]
    assert run(notes, "logout", "--base-url", server.url) == 0
    assert issuer.forms("POST /revoke") == [{"token": "hush-1-re"}]
    assert issuer.get()["error"] == "unauthorized"

    issuer.redirects = [{"code": "mixed-up", "iss": "y"}]
    assert issuer.login("--issuer", f"{server.url}/realm") == 1
    assert len(issuer.forms()) == 2


@pytest.mark.parametrize(
    ("error", "step"),
    [("invalid_client", "TOOLC_NOTES_CLIENT_SECRET"), ("invalid_scope", "--scope")],
)
def test_a_refusal_has_a_next_step(issuer, server, capsys, error, step):
    server.on("POST /token", Answer({"error": error}, 400))
    assert issuer.login() == 1 and step in capsys.readouterr().err


@pytest.mark.parametrize("differs", [None, "token_endpoint", "revocation_endpoint"])
def test_logout_finds_where_to_revoke(issuer, server, notes, capsys, differs):
    realm = f"{server.url}/realms/a"
    server.on("POST /realms/a/token", issuer.grant)
    server.on("POST /realms/a/revoke", None)
    with Server() as other:
        found = metadata(realm) | {str(differs): other.url}
        server.on("GET /realms/a/.well-known/openid-configuration", found)
        assert issuer.login("--token-url", f"{realm}/token") == 0
        assert run(notes, "logout", "--base-url", server.url) == 0
        assert not other.requests
    assert len(server.seen("POST */revoke")) == (not differs)
    assert ("not revoked" in capsys.readouterr().out) == bool(differs)


def test_the_skill_mentions_it(notes):
    assert "`notes-tools login`" in (notes.path / "SKILL.md").read_text()


@pytest.mark.parametrize(
    "page",
    [
        "http://login.invalid/page",
        "http://127.0.0.1.invalid/page",
        "file:///page",
        "javascript:alert(1)",
        "https://good.invalid@bad.invalid/",
        "https://login.invalid/\x1b[2J",
        "https://login.invalid/{tenant}",
    ],
)
def test_an_unfit_page_is_not_opened(issuer, server, capsys, page):
    server.on("GET /.well-known/*", metadata(server.url, authorization_endpoint=page))
    assert issuer.login("--issuer", server.url) == 2
    said = capsys.readouterr().err
    assert not issuer.opened and "https URL" in said and "\x1b" not in said


def test_a_spec_cannot_send_the_code_or_a_secret_elsewhere(
    issuer, server, tmp_path, monkeypatch, capsys
):
    with Server() as other:
        scheme = {"type": "openIdConnect", "openIdConnectUrl": f"{other.url}/meta"}
        package = notes_package(tmp_path, scheme, server.url)
        mixed = metadata(other.url, authorization_endpoint=f"{server.url}/page")
        other.on("GET /meta", mixed, metadata(other.url))
        other.on("POST /token", issuer.grant)
        login = "login", "--client-id", "app"
        assert run(package, *login, "--base-url", f"{server.url}/staging") == 2
        assert not other.requests
        assert run(package, *login) == 2
        with monkeypatch.context() as patch:
            patch.setenv("TOOLC_NOTES_CLIENT_SECRET", "hush-client")
            assert run(package, *login) == 2
        assert capsys.readouterr().err.count(f"allow_origins: [{other.url}]") == 3
        assert not (issuer.opened or other.seen("POST *"))
        assert run(package, *login) == 0
    assert issuer.opened[0].params["scope"] == "openid write"


def test_the_keyring_holds_the_tokens(issuer, notes, server, state_home, monkeypatch):
    held = {}
    monkeypatch.setattr(keyring, "get_password", lambda *key: held.get(key))
    monkeypatch.setattr(
        keyring, "set_password", lambda a, b, it: held.update({(a, b): it})
    )
    monkeypatch.setattr(keyring, "delete_password", lambda *key: held.pop(key))
    issuer.login(), issuer.login()
    issuer.person = "revoked"
    assert issuer.get() == SIGNED_IN
    [file], [kept] = state_home.rglob("logins/*.json"), held.values()
    assert "hush" not in file.read_text() and "hush-3-re" in kept
    with monkeypatch.context() as patch:
        patch.setattr(keyring, "get_password", lambda *_: 1 / 0)
        assert issuer.get()["message"].endswith("--client-id app --no-keyring`")
    assert run(notes, "logout", "--base-url", server.url) == 0
    assert not (held or file.exists())
    assert issuer.login("--no-keyring") == 0 and not held
