"""Headers that are the answer, through a built package."""

import pytest

from tests.support.packages import build_package
from tests.support.server import Answer, Server
from tests.support.sketch import NUMBER, TEXT, call, document, many, record

PLUMBING = dict.fromkeys(
    ["X-Request-Id", "X-RateLimit-Remaining", "Cache-Control", "X-Acme-Region"], "zz"
)
KILN, ROW = {"id": 3, "cone": 6}, record(id=NUMBER, cone=NUMBER)


def operation(returns=None, *, gives=(), takes=(), status="200", **keywords):
    op = call(returns, **keywords)
    headers = {name: {"schema": TEXT} for name in (*gives, *PLUMBING)}
    op["responses"] = {status: {**op["responses"]["200"], "headers": headers}}
    op["parameters"] += [{"name": it, "in": "header", "schema": TEXT} for it in takes]
    return op


def download(media_type):
    op = operation()
    op["responses"]["200"]["content"] = {media_type: {"schema": TEXT}}
    return op


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    fire = operation(status="200")
    fire["responses"]["202"] = operation(gives=["X-Job-Id"])["responses"]["200"]
    fire["responses"]["303"] = operation(gives=["Location"])["responses"]["200"]
    operations = {
        "GET /kilns": operation(
            many(ROW), gives=["ETag", "X-Total-Count", "X-Hot-Count"]
        ),
        "POST /kilns": operation(ROW, status="201", body={"name": TEXT}),
        "GET /kilns/{id}": operation(ROW, takes=["If-None-Match"]),
        "HEAD /kilns/{id}": operation(gives=["X-Cone", "X-Auth-Token", "Set-Cookie"]),
        "DELETE /kilns/{id}": operation(takes=["If-Match"]),
        "POST /firings": fire,
        "GET /glazes": operation(many(ROW), takes=["If-None-Match"]),
        "POST /orders": {
            "parameters": [],
            "responses": {"302": {"description": "Found"}},
        },
        "POST /labels": {
            "parameters": [],
            "responses": {
                **operation(gives=["Location"], status="201")["responses"],
                "303": {"description": "Not signed in", "headers": {"Location": {}}},
            },
        },
        "GET /archive": {
            "parameters": [],
            "responses": {"302": {"description": "The file"}},
        },
        "GET /stock": operation(gives=["X-Stock"]),
        "GET /notes": download("text/plain"),
        "GET /backup": download("application/octet-stream"),
    }
    return build_package(document(operations), tmp_path_factory.mktemp("kilns"))


@pytest.fixture
def ask(package, server):
    def ask(key, body=None, status=200, headers=None, **arguments):
        entry = package.entry(key)
        answer = Answer(body, status, PLUMBING | (headers or {}))
        server.on(key.replace("{id}", "3"), answer)
        usual = {"kiln_id": "3", "dry_run": False, "reason": "Asked for."}
        arguments |= {k: v for k, v in usual.items() if k in entry["arguments"]}
        return box.call_sync(entry["name"], arguments).data

    with package.toolbox(server.url, approve=lambda _: True) as box:
        yield ask


def test_plumbing_is_not_shown(ask):
    assert ask("GET /kilns/{id}", KILN) == KILN


def test_a_conditional_write_can_be_made_from_a_read(ask, server):
    read = ask("GET /kilns/{id}", KILN, headers={"ETag": 'W/"9f86d081884c7d659a2f"'})
    ask("DELETE /kilns/{id}", status=204, if_match=read["response_headers"]["etag"])
    assert server.requests[-1].headers["if-match"] == 'W/"9f86d081884c7d659a2f"'


def test_a_header_of_any_declared_success_is_shown(ask):
    result = ask("POST /firings", status=202, headers={"X-Job-Id": "job-5"})
    assert result["x-job-id"] == "job-5"


@pytest.mark.parametrize(
    ("status", "body"), [(201, {"message": "Made"}), (202, None), (303, "See Other")]
)
def test_location_is_shown_whole_and_without_secrets(ask, status, body):
    where = {"Location": "/progress?firing=7&access_token=made-up"}
    result = ask("POST /firings", body, status, where)
    shown = result.get("response_headers", result)["location"]
    assert shown == "/progress?firing=7&access_token=[masked]"


@pytest.mark.parametrize(
    ("key", "status", "where", "error"),
    [
        ("POST /orders", 302, "/thanks", None),
        ("POST /orders", 302, "/login", "redirected"),
        ("POST /orders", 302, "/anmelden?weiter=%2Forders", "outcome_unknown"),
        ("POST /labels", 303, "/anmelden", "outcome_unknown"),
    ],
)
def test_a_redirect_is_the_answer_where_the_spec_says_so(
    ask, key, status, where, error
):
    result = ask(key, status=status, headers={"Location": where})
    assert result.get("error") == error
    assert error or result["location"] == where


def test_a_declared_redirect_to_another_origin_is_shown_and_not_followed(ask):
    with Server() as other:
        where = f"{other.url}/all.zip"
        result = ask("GET /archive", status=302, headers={"Location": where})
    assert (result["location"], other.requests) == (where, [])
    assert "not_followed" in result and "total" not in result


def test_an_answer_in_a_header_is_no_empty_list(ask):
    result = ask("GET /stock", headers={"X-Stock": 7})
    assert result == {"ok": True, "status": 200, "x-stock": "7"}


def test_a_location_that_repeats_the_id_is_not_shown(ask):
    assert ask("POST /kilns", KILN, 201, {"Location": "/kilns/3"}, name="Big") == KILN


def test_a_list_shows_its_counts_once_and_no_validator(ask):
    counts = {"ETag": '"1"', "X-Total-Count": 1, "X-Hot-Count": 0}
    result = ask("GET /kilns", [KILN], headers=counts)
    assert (result["total"], result["response_headers"]) == (1, {"x-hot-count": "0"})


def test_a_count_is_shown_though_it_equals_the_total(ask):
    result = ask("GET /kilns", [KILN], headers={"X-Total-Count": 1, "X-Hot-Count": 1})
    assert result["response_headers"] == {"x-hot-count": "1"}


def test_head_answers_with_its_headers(ask):
    sent = {"X-Cone": 6, "X-Auth-Token": "made-up", "Set-Cookie": "sid=made-up"}
    result = ask("HEAD /kilns/{id}", headers=sent)
    assert (result["x-cone"], result["content-length"]) == ("6", "0")
    assert "made-up" not in str(result)


@pytest.mark.parametrize("key", ["GET /kilns/{id}", "GET /glazes"])
def test_not_modified_is_an_answer_and_no_empty_list(ask, key):
    result = ask(key, status=304, if_none_match='"1"')
    assert result == {"ok": True, "status": 304, "not_modified": True}


@pytest.mark.parametrize(
    ("key", "kind"), [("GET /notes", "text/plain"), ("GET /backup", "application/json")]
)
def test_a_file_that_holds_json_is_shown_as_it_is(ask, key, kind):
    text = '\ufeff{\r\n  "glaze": null,\r\n  "cone": 6.0\r\n}\r\n'
    assert ask(key, text.encode(), headers={"Content-Type": kind}) == {"text": text}


def test_json_is_data_where_the_spec_promised_text(ask):
    assert ask("GET /notes", KILN) == KILN
