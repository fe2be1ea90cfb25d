"""toolc.yaml gives a spec a security scheme, or corrects one."""

import json

import pytest

from tests.support.packages import build_package
from tests.support.pets import PET, operation
from toolc.diagnostics import InputError
from toolc.review.access_changes import connection_changes

KEY = {"type": "apiKey", "in": "header", "name": "X-Key"}
CODE = {"authorizationUrl": "https://id.invalid/a", "tokenUrl": "https://id.invalid/t"}


def build(folder, given, schemes=None, advice=None, **root):
    spec = {
        "openapi": "3.1.0",
        "info": {"title": "Pots", "version": "1"},
        "servers": [{"url": "http://127.0.0.1:9"}],
        "components": {"securitySchemes": schemes or {}},
        "paths": {"/pot": {"get": operation("get_pot", PET)}},
        **root,
    }
    config = {"name": "pots", "security_schemes": given}
    return build_package(spec, folder, config=config, advice=advice)


def sent(package, server, **credentials):
    with package.toolbox(server.url, credentials=credentials) as box:
        box.call_sync("pots_get_pot")
    return server.requests[-1]


def test_a_spec_with_none_takes_each_kind(tmp_path, server):
    flow = {"tokenUrl": f"{server.url}/token", "scopes": {"pots": "", "lids": None}}
    package = build(
        tmp_path,
        {
            "account": {"type": "http", "scheme": "basic"},
            "key": {"type": "apiKey", "in": "query", "name": "k"},
            "session": {"type": "apiKey", "in": "cookie", "name": "sid"},
            "app": {"type": "oauth2", "flows": {"clientCredentials": flow}},
        },
    )
    server.on("POST /token", {"access_token": "t"})
    assert sent(package, server, account="a:b").headers["authorization"] == "Basic YTpi"
    assert sent(package, server, key="v").query == {"k": "v"}
    assert sent(package, server, session="v").headers["cookie"] == "sid=v"
    assert sent(package, server, app="a:b").headers["authorization"] == "Bearer t"
    assert server.seen("POST /token")[0].body.endswith(b"scope=lids+pots")


def test_the_specs_are_replaced_completed_and_joined(tmp_path, server):
    oauth = {"type": "oauth2", "flows": {"authorizationCode": CODE}, "clientId": "x"}
    package = build(
        tmp_path,
        {"key": KEY | {"name": "X-Right"}, "me": {"clientId": "ours"}, "new": KEY},
        {"key": KEY, "me": oauth, "other": oauth},
        security=[{"key": []}, {"me": ["pots"]}],
    )
    assert sent(package, server, key="v").headers["x-right"] == "v"
    assert sent(package, server, new="v").headers["x-key"] == "v"
    api = package.module.Toolbox.api
    logins = [(it.login.client_id, it.login.scopes) for it in api.schemes if it.login]
    assert logins == [("ours", ("pots",)), (None, ())] and not api.allow_origins

    moved = json.loads(
        json.dumps(package.manifest).replace("id.invalid/t", "x.invalid")
    )
    assert "https://x.invalid" in str(list(connection_changes(package.manifest, moved)))


def test_neither_a_spec_nor_advice_can_give_one(tmp_path):
    given = {"me": {"type": "oauth2", "flows": {"authorizationCode": CODE}}}
    said, advice = {"security_schemes": given}, tmp_path / "advice.yaml"
    advice.write_text(json.dumps(said))
    package = build(tmp_path, {}, advice=advice, **{"x-toolc": said})
    assert list(package.manifest["schemes"]) == ["token"]
    assert "allow_origins" not in package.manifest
    assert "annotation-ignored" in [it.code for it in package.built.warnings]


@pytest.mark.parametrize(
    ("scheme", "said"),
    [
        ({"type": "apiKey", "name": "k"}, "`in` is missing"),
        ({"type": "apiKey", "in": "body", "name": "k"}, "'header', 'query' or"),
        ({"type": "http", "schema": "basic"}, "scheme"),
        ({"scheme": "basic"}, "no `type`"),
        ({"type": "oauth2", "flows": {}}, "`flows` is missing"),
        (
            {"type": "oauth2", "flows": {"authorizationCode": {}}},
            "`tokenUrl` is missing",
        ),
        ({"type": "openIdConnect", "openIdConnectUrl": "http://id.invalid"}, "https"),
    ],
)
def test_a_fault_is_refused_with_its_place(tmp_path, scheme, said):
    with pytest.raises(InputError) as raised:
        build(tmp_path, {"me": scheme})
    text = "\n".join(map(str, raised.value.diagnostics))
    assert said in text and "config.json" in text
