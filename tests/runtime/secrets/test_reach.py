"""Secrets that are planted everywhere, and looked for in every output and store."""

import json
import logging
import random
import string
from base64 import b64encode, urlsafe_b64decode
from urllib.parse import quote

import pytest

from tests.support.designed import designed, json_body
from tests.support.server import RESET, Answer
from tests.support.sketch import NUMBER, TEXT, call, many, record
from toolc.runtime.secrets import MASK, without_password

PASSWORD = {**TEXT, "format": "password"}
MAP = {"type": "object", "additionalProperties": TEXT}
RADIO = {"$ref": "#/components/schemas/Radio"}
ROUTER = record(id=NUMBER, name=TEXT, code=TEXT, wpa=PASSWORD, radios=many(RADIO))
SETTINGS = {"name": TEXT, "community": {**TEXT, "writeOnly": True}, "radio": RADIO}
ORDER = record(id=TEXT, account=TEXT, count=NUMBER, note=TEXT)
OPEN, SETTING = {"type": "object"}, record(name=TEXT, value=TEXT)
BLOCK = record(id=NUMBER, data=OPEN, salt={**TEXT, "x-ms-secret": True})
HEADERS = {"X-Combination": {"schema": PASSWORD}, "X-Floor": {"schema": TEXT}}
FORMS = {
    "form": "application/x-www-form-urlencoded",
    "parts": "multipart/form-data",
    "xml": "application/xml",
}
OPERATIONS = {
    "GET /routers": call(many(ROUTER), query={"phrase": PASSWORD}),
    "GET /routers/{id}": call(ROUTER),
    "POST /routers": call(ROUTER, body=SETTINGS),
    "GET /unlock/{phrase}": call(ROUTER),
    "PUT /secrets/{id}": call(body={"value": TEXT}),
    "GET /secrets/{id}": call(record(name=TEXT, value=TEXT, data=MAP)),
    "POST /api-keys": call(record(id=NUMBER, key=TEXT), body={"name": TEXT}),
    "GET /token": call(TEXT),
    "GET /accounts/{account}/orders": call(many(ORDER)),
    "POST /accounts/{account}/orders": call(ORDER, body={"note": TEXT}),
    "GET /cards/{token}": call(record(token=TEXT, cookie={"enum": ["a=1"]})),
    "PUT /settings/{id}": call(record(value=TEXT), body={"value": TEXT}),
    "POST /blocks": call(BLOCK, body={"data": OPEN, "env": many(SETTING)}),
    "GET /blocks/{id}": call(BLOCK, query={"include_secrets": {"type": "boolean"}}),
    "GET /door": call(responses={"200": {"description": "OK", "headers": HEADERS}}),
    "GET /uploads/{key}": call(),
    "POST /pairings": call(query={"chatSessionId": TEXT}),
    "GET /notes": call(record(id=NUMBER, ssn=TEXT, lexer_token=TEXT)),
    **{
        f"POST /{name}": call(requestBody=json_body(record(answer=PASSWORD), kind))
        for name, kind in FORMS.items()
    },
}
SCHEMES = {
    "query": {"type": "apiKey", "in": "query", "name": "k"},
    "header": {"type": "apiKey", "in": "header", "name": "X-Who"},
    "cookie": {"type": "apiKey", "in": "cookie", "name": "who"},
    "basic": {"type": "http", "scheme": "basic"},
    "bearer": {"type": "http", "scheme": "bearer"},
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    radio = record(code=PASSWORD, band=TEXT, backup=RADIO)
    spec = {
        "components": {"schemas": {"Radio": radio}, "securitySchemes": SCHEMES},
        "security": [{name: []} for name in SCHEMES],
    }
    config = {
        "inject": {"account": "account"},
        "mask": ["SSN", "wap"],
        "unmask": ["lexer_token"],
    }
    example = {**PASSWORD, "example": "plantedExample"}
    folder = tmp_path_factory.mktemp("secrets")
    return designed(folder, OPERATIONS, spec=spec, config=config, phrase=example)


@pytest.fixture
def use(package, server, state_home, caplog):
    """Makes one call. `use.seen()` is all that was shown, asked, logged or stored."""
    caplog.set_level(logging.DEBUG)
    shown = []

    def ask(approval):
        shown.append(repr(approval))
        return True

    def use(operation, *values, credentials=None, account="acme", **arguments):
        entry = package.entry(operation)
        in_path = [
            name for name, it in entry["arguments"].items() if it["in"] == "path"
        ]
        arguments |= dict(zip(in_path, values, strict=True))
        if "dry_run" in entry["arguments"]:
            arguments.setdefault("dry_run", False)
        with package.toolbox(
            server.url,
            credentials=credentials,
            record=state_home / "calls.jsonl",
            approve=ask,
            policy=lambda _: True,
        ) as box:
            result = box.call_sync(
                entry["name"], arguments, context={"account": account}
            )
        shown.append(result.text)
        return result.data

    def stored():
        files = (it for it in state_home.rglob("*") if it.is_file())
        return caplog.text + "".join(it.read_text("latin-1") for it in files)

    use.stored, use.seen = stored, lambda: "".join(shown) + stored()
    return use


def echo(chance):
    """A server that repeats the whole request, in one of the ways that servers do."""

    def answer(request):
        said = f"{request.target} {request.headers} {request.body.decode()}"
        padded = "x " * chance.randrange(300) + said
        return chance.choice(
            [
                {"id": 1, "name": said},
                {"id": 1, "name": b64encode(said.encode()).decode()},
                Answer(said, headers={"x-seen": quote(said)}),
                Answer({"message": padded}, 422),
                Answer(f"<p>{padded}</p>", 501, {"content-type": "text/html"}),
                Answer(None, 201, {"location": request.target}),
                *([RESET] if request.method != "GET" else []),
            ]
        )

    return answer


@pytest.mark.parametrize("seed", range(2))
def test_no_planted_secret_is_found_anywhere(seed, package, server, use):
    chance, planted = random.Random(seed), []

    def plant():
        core = "".join(chance.choices(string.ascii_letters, k=6)) + "7Q"
        planted.append(core)
        return core + chance.choice(["", "/+=", "&a b", "-" + "z" * 400])

    def router():
        radio = {"code": plant(), "band": "5", "backup": {"code": plant()}}
        return {"id": 1, "code": "R1", "wpa": plant(), "radios": [radio]}

    def credentials():
        scheme = chance.choice(list(SCHEMES))
        return {scheme: f"ann:{plant()}" if scheme == "basic" else plant()}

    def write(operation, *values, **arguments):
        for dry_run in (True, False):
            given = {"credentials": credentials(), "account": plant(), **arguments}
            result = use(operation, *values, dry_run=dry_run, **given)
            assert result.get("error") != "invalid_arguments"

    server.on("* *", echo(chance))
    write("POST /routers", community=plant(), radio={"code": plant()})
    write("PUT /secrets/{id}", "deploy", value=plant())
    write("POST /accounts/{account}/orders", note="hello")
    write("PUT /settings/{id}", "smtp_password", value=plant())
    env = [{"name": "API_KEY", "value": plant()}]
    write("POST /blocks", data={"value": plant()}, env=env)
    write("POST /form", answer=plant())
    write("POST /parts", answer=plant())
    write("POST /xml", body=f"<quiz><answer>{plant()}</answer></quiz>")
    use("POST /routers", community=plant(), radio={"code": [plant(), 1]}, nmae="a")
    use("GET /routers", phrase=plant(), credentials=credentials())
    use("GET /unlock/{phrase}", plant(), credentials=credentials())
    assert len(server.requests) >= 8

    cut = json.dumps([router(), router()])[:-20]
    server.on("GET /routers", [router(), router()], cut)
    server.on("GET /routers/1", router(), f"<router><wpa>{plant()}</wpa></router>")
    server.on("GET /secrets/a", {"name": "a", "value": plant()})
    server.on("GET /routers/2", Answer({"message": "Moved", "row": router()}, 409))
    use("GET /routers/{id}", "2")
    forms = [
        {},
        {"response_format": "detailed"},
        {"fields": ["wpa[1:]", "radios.code"]},
    ]
    for form in chance.sample(forms, 2):
        use("GET /routers", **form)
        use("GET /routers/{id}", "1", **form)
        use("GET /secrets/{id}", "a", **form)

    seen = use.seen()
    found = [
        seen[at - 150 : at + 30] for it in planted if (at := seen.find(it[1:7])) > 0
    ]
    assert not found
    files = (
        it for it in package.path.rglob("*") if it.suffix in (".py", ".json", ".md")
    )
    assert not [it for it in files if "plantedExample" in it.read_text()]


def test_the_real_values_are_sent_and_the_rest_is_shown(server, use):
    router = {"id": 1, "code": "R1", "name": "public", "radios": [{"code": "x"}]}
    server.on("POST /routers", router)
    given = {"name": "public", "community": "public"}
    [request] = use("POST /routers", dry_run=True, **given)["requests"]
    assert request["body"] == {"name": "public", "community": MASK}
    result = use("POST /routers", **given)
    assert (result["code"], result["name"]) == ("R1", "public")
    assert server.requests[-1].json == given


def test_the_value_of_a_setting_goes_only_if_its_path_names_a_secret(server, use):
    server.on("PUT *", {"value": "old"})
    for name, shown in (("DB_PASSWORD", MASK), ("max_tokens", "old")):
        assert use("PUT /settings/{id}", name, value="new")["value"] == shown


def test_a_row_whose_secrets_can_be_asked_for_shows_the_rest(server, use):
    server.on("GET *", {"id": 1, "salt": "x", "data": {"value": "y", "region": "eu"}})
    shown = use("GET /blocks/{id}", "1", include_secrets=True)
    assert shown == {"id": 1, "salt": MASK, "data": {"value": MASK, "region": "eu"}}


def test_a_header_that_the_spec_marks_is_masked(server, use):
    server.on(
        "GET *", Answer({"id": 1}, headers={"X-Combination": "12", "X-Floor": "3"})
    )
    shown = use("GET /door")["response_headers"]
    assert shown == {"x-combination": MASK, "x-floor": "3"}


def test_a_secret_that_a_tool_makes_is_shown_and_not_stored(server, use):
    server.on("POST /api-keys", {"id": 1, "key": "plum"})
    server.on("GET /token", "orchard")
    assert use("GET /token") == {"text": "orchard"}
    assert use("POST /api-keys", name="ci")["key"] == "plum"
    assert use("POST /api-keys", name="ci")["key"] == MASK
    assert "plum" not in use.stored()


@pytest.mark.parametrize("account", [1, "open", "acct7Hq2Lm9x"])
def test_an_injected_value_is_hidden_and_rows_stay_usable(account, server, use):
    row = {"id": f"{account}-17", "account": account, "count": 1, "note": "open"}
    server.on("GET *", [row])
    server.on("POST *", Answer({"message": "No such sku"}, 422))
    orders = "/accounts/{account}/orders"
    result = use(f"GET {orders}", account=account, response_format="detailed")
    assert result["items"] == [row | {"account": MASK}]
    [request] = use(f"POST {orders}", account=account, dry_run=True)["requests"]
    assert request["url"] == f"{server.url}/accounts/{MASK}/orders"
    assert (
        use(f"POST {orders}", account=account)["step"]
        == f"POST /accounts/{MASK}/orders"
    )
    assert server.requests[-1].path == f"/accounts/{account}/orders"
    assert f"/accounts/{account}/" not in use.seen()


def test_a_short_key_is_kept_from_the_log_and_garbles_nothing(server, use):
    server.on("GET *", {"id": 1, "name": "dev"})
    assert use("GET /routers/{id}", "1", credentials={"query": "dev"})["name"] == "dev"
    assert f"/routers/1?k={MASK}" in use.stored()
    assert "k=dev" not in use.stored()


def test_what_the_spec_shows_to_be_an_id_or_a_choice_is_no_secret(server, use):
    card = {"token": "c4rd9x7Q2", "cookie": "a=1"}
    server.on("GET *", card)
    assert use("GET /cards/{token}", card["token"], response_format="detailed") == card


def test_one_line_of_config_corrects_either_mistake(server, use):
    server.on("GET *", {"id": 1, "ssn": "078-05-1120", "lexer_token": "SEMI_COLON"})
    shown = use("GET /notes", response_format="detailed")
    assert shown == {"id": 1, "ssn": MASK, "lexer_token": "SEMI_COLON"}
    assert "078-05" not in use.seen()


def test_an_entry_to_mask_that_the_spec_lacks_is_reported(package):
    [warning] = (it for it in package.built.toolset.warnings if "wap" in it.message)
    assert warning.code == "config-no-match"


def test_a_cursor_holds_no_secret_of_the_link_that_it_follows(server, use):
    key, account = "k3yXq81Lmn", "acct7Hq2Lm9x"

    def page(request):
        number = int(request.query.get("page", 1))
        link = f'<{request.path}?page={number + 1}&k={key}>; rel="next"'
        rows = [{"id": f"{number}-{n}"} for n in range(20)]
        return Answer(rows, headers={"link": link})

    server.on("GET *", page)
    given = {"credentials": {"query": key}, "account": account}
    cursor = use("GET /accounts/{account}/orders", **given)["cursor"]
    inside = str(urlsafe_b64decode(cursor[: len(cursor) // 4 * 4]))
    assert key not in use.seen()
    assert "page" in inside
    assert key not in inside
    assert account not in inside
    assert "1-0" not in str(
        use("GET /accounts/{account}/orders", cursor=cursor, **given)
    )


def test_a_map_in_a_store_shows_its_keys_alone(server, use):
    server.on("GET *", {"name": "db", "data": {"user": "YW5u", "region": "eu"}})
    shown = use("GET /secrets/{id}", "db", response_format="detailed")
    assert shown == {"name": "db", "data": {"user": MASK, "region": MASK}}


def test_the_ledger_keeps_its_password_to_itself(package, server):
    ledger = server.url.replace("http://", "redis://:plum/or#ch@ard@")
    with package.toolbox(server.url, ledger=ledger) as box:
        name = package.entry("POST /routers")["name"]
        result = box.call_sync(name, {"name": "a", "dry_run": False})
    assert result.data["error"] == "ledger_unavailable"
    assert "plum" not in result.text
    assert without_password(ledger) == server.url.replace(
        "http://", f"redis://:{MASK}@"
    )


def test_a_traceback_is_logged_without_secrets(package, server, caplog):
    def policy(_):
        raise RuntimeError(f"refused {given['community']}")

    given = {"community": "pl" + "um7Qx", "dry_run": False}
    with package.toolbox(server.url, policy=policy) as box:
        result = box.call_sync(package.entry("POST /routers")["name"], given)
    assert f"RuntimeError: refused {MASK}" in caplog.text
    assert "plum" not in caplog.text + result.text


def test_a_random_key_is_shown_if_it_is_an_id_or_new(use, server):
    ids = dict.fromkeys(("uploadKey", "chat_session_id"), "k9Xv2LmQ8rTz4Wb7")
    row = ids | {"device_key": "planted2LmQ8rTz4Wb7"}
    server.on("* *", row)
    assert use("GET /uploads/{key}", "1") == ids | {"device_key": MASK}
    assert "planted" not in use.seen()
    assert use("POST /pairings") == row
    assert use.seen().count("planted") == 1


def test_no_field_is_promised_for_a_secret_that_is_not_described(tmp_path):
    package = designed(tmp_path, {"POST /api-keys": call()})
    assert "fields" not in package.entry("POST /api-keys")
