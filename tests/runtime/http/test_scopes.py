"""What a token server is asked for, and how the client signs in."""

from base64 import b64decode
from urllib.parse import parse_qsl

import pytest

from tests.support.packages import build_package
from tests.support.pets import PET, operation
from tests.support.server import Answer

NEEDS = {
    "usual": None,
    "own": [{"app": ["pots.write", "pots.read"]}],
    "either": [{"app": ["admin", "pots.write"]}, {"app": ["admin"]}, {"app": ["kiln"]}],
    "none": [{"app": []}],
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    offered = dict.fromkeys(["pots.read", "pots.write", "kiln", "admin"], "")
    flows = {"clientCredentials": {"tokenUrl": "/token", "scopes": offered}}
    paths = {
        f"/{name}": {
            "get": operation(f"get_{name}", PET, **({"security": it} if it else {}))
        }
        for name, it in NEEDS.items()
    }
    spec = {
        "openapi": "3.1.0",
        "info": {"title": "Pots", "version": "1"},
        "servers": [{"url": "http://127.0.0.1:9"}],
        "security": [{"app": ["pots.read"]}],
        "components": {"securitySchemes": {"app": {"type": "oauth2", "flows": flows}}},
        "paths": paths,
    }
    return build_package(spec, tmp_path_factory.mktemp("pots"), config={"name": "pots"})


@pytest.fixture
def get(package, server):
    def grant(request):
        if "admin" in scope(request):
            return Answer({"error": "invalid_scope"}, 400)
        return {"access_token": "invented-token"}

    server.on("POST /token", grant)
    server.on("GET *", {"name": "Jug"})
    with package.toolbox(server.url, credentials={"app": "id:a+b/c="}) as box:
        yield lambda name: box.call_sync(f"pots_get_{name}").data


def scope(request):
    return dict(parse_qsl(request.body.decode())).get("scope", "")


def test_each_operation_gets_the_scopes_that_it_needs(get, server):
    for name in [*NEEDS, *NEEDS]:
        assert get(name) == {"name": "Jug"}
    asked = [scope(it) for it in server.seen("POST /token")]
    assert asked == ["pots.read", "pots.read pots.write", "admin", "kiln", ""]


def test_the_user_may_name_the_scopes(get, server, monkeypatch):
    monkeypatch.setenv("TOOLC_POTS_APP_SCOPES", "kiln admin")
    said = get("own")["message"]
    assert "`kiln admin`" in said and "TOOLC_POTS_APP_SCOPES" in said
    assert [scope(it) for it in server.requests] == ["kiln admin"]


@pytest.mark.parametrize(
    ("pair", "tries"), [(b"id:a%2Bb%2Fc%3D", 1), (b"id:a+b/c=", 3)]
)
def test_basic_is_form_encoded_unless_the_server_wants_it_raw(get, server, pair, tries):
    def grant(request):
        is_known = b64decode(request.headers.get("authorization", "")[6:]) == pair
        return {"access_token": "invented-token"} if is_known else Answer(status=401)

    server.on("POST /token", grant)
    assert get("usual") == {"name": "Jug"}
    assert len(server.seen("POST /token")) == tries
