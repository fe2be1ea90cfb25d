"""A mock of an authorization server and its API, on the one `server`."""

import hashlib
import json
import ssl
import time
from base64 import urlsafe_b64encode
from types import SimpleNamespace
from urllib.parse import parse_qsl

import httpx2
import pytest

from tests.support.server import Answer
from tests.support.signing_in import notes_package, run, runtime

FLOWS = {
    "authorizationCode": {"authorizationUrl": "/authorize?a=1", "tokenUrl": "/token"},
    "deviceAuthorization": {"deviceAuthorizationUrl": "/device", "tokenUrl": "/token"},
}
_NO_AUTHORITIES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@pytest.fixture(scope="session")
def notes(tmp_path_factory):
    scheme = {"type": "oauth2", "flows": FLOWS}
    return notes_package(tmp_path_factory.mktemp("notes"), scheme)


class Issuer:
    """Its refresh tokens are good once, and only its newest access token is good."""

    def __init__(self, server, package):
        self.server, self.package = server, package
        self.count, self.person = 0, "ada"
        self.opened, self.redirects = [], [{"code": "hush-code"}]
        server.on("POST /token", self.grant)
        server.on("* /note*", self.note)

    @property
    def access(self):
        claims = json.dumps({"iss": "mock", "sub": self.person}).encode()
        middle = urlsafe_b64encode(claims).decode().rstrip("=") if self.person else ""
        return f"hush:{self.count}.{middle}.access"

    def forms(self, route="POST /token"):
        return [dict(parse_qsl(it.body.decode())) for it in self.server.seen(route)]

    def grant(self, request):
        form = dict(parse_qsl(request.body.decode()))
        if "code" in form:
            proof = hashlib.sha256(form["code_verifier"].encode()).digest()
            asked = self.opened[-1].params
            assert asked["code_challenge"] + "=" == urlsafe_b64encode(proof).decode()
            assert asked["redirect_uri"] == form["redirect_uri"]
        if (sent := form.get("refresh_token")) not in (None, f"hush-{self.count}-re"):
            return Answer({"error": "invalid_grant", "error_description": sent}, 400)
        self.count += 1
        tokens = {"access_token": self.access, "refresh_token": f"hush-{self.count}-re"}
        return tokens | {"expires_in": "600"}

    def note(self, request):
        sent = request.headers.get("authorization")
        return Answer({"name": sent}, 200 if sent == f"Bearer {self.access}" else 401)

    def browse(self, url):
        self.opened.append(url := httpx2.URL(url))
        for query in self.redirects if "state" in url.params else ():
            query = {"state": url.params["state"], **query}
            httpx2.get(url.params["redirect_uri"], params=query, verify=_NO_AUTHORITIES)

    def login(self, *flags):
        where = "--base-url", self.server.url
        return run(self.package, "login", *where, "--client-id", "app", *flags)

    def get(self, **options):
        with self.package.toolbox(self.server.url, **options) as box:
            return box.call_sync("notes_get_note").data


@pytest.fixture
def issuer(server, notes, monkeypatch):
    mock = Issuer(server, notes)
    monkeypatch.setattr("webbrowser.open", mock.browse)
    # To load the system's authorities would be most of each test.
    monkeypatch.setattr(ssl, "create_default_context", lambda **_: _NO_AUTHORITIES)
    return mock


@pytest.fixture
def later(notes, monkeypatch):
    """Sets the sessions' clock so many seconds ahead."""

    def move(seconds):
        clock = SimpleNamespace(time=lambda: time.time() + seconds)
        for module in ("login.session", "login.client"):
            monkeypatch.setattr(runtime(notes, module), "time", clock)

    return move
