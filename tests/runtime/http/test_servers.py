"""Where requests and credentials go: origins, a gateway's prefix, a server's query."""

import json
import random
from urllib.parse import urlsplit

import httpx2
import pytest

from tests.support.designed import designed
from tests.support.server import Answer, Server
from tests.support.sketch import NAMED, TEXT, call, document, many
from toolc.openapi.read import read_api
from toolc.runtime import Api, ToolError
from toolc.runtime.http.servers import Servers

API = Api("shop", None, "https://api.test/v1", allow_origins=("https://allowed.test",))
GATEWAY = "http://local:1/staging/v1"


def schemes(token_url):
    flows = {"clientCredentials": {"tokenUrl": token_url, "scopes": {}}}
    app = {"type": "oauth2", "flows": flows}
    key = {"type": "apiKey", "in": "header", "name": "X-Key"}
    return {"components": {"securitySchemes": {"app": app, "key": key}}}


@pytest.fixture(scope="module")
def hosts():
    with Server() as home, Server() as away:
        yield home, away


def build(folder, hosts, **config):
    home, away = hosts
    elsewhere = [{"url": f"{away.url}/files?zone=b"}]
    operations = {
        "GET /me": call(query={"lang": TEXT}, security=[{"app": []}, {"key": []}]),
        "GET /pets": call(many(NAMED)),
        "GET /status": call(servers=elsewhere),
        "GET /quota": call(servers=elsewhere, security=[{"key": []}]),
    }
    spec = schemes(f"{away.url}/token?realm=a")
    spec["servers"] = [{"url": f"{home.url}/v1/?edition=2&lang=en&flag&to=a%20b/"}]
    return designed(folder, operations, spec=spec, config=config)


@pytest.fixture(scope="module")
def package(tmp_path_factory, hosts):
    return build(tmp_path_factory.mktemp("origins"), hosts)


@pytest.fixture
def home(hosts):
    return fresh(hosts[0])


@pytest.fixture
def away(hosts):
    return fresh(hosts[1])


def fresh(server):
    server.requests.clear()
    server.on("* *", {"id": 1, "access_token": "granted"})
    return server


def get(package, path, base_url=None, arguments=None, **options):
    with package.toolbox(base_url, **options) as box:
        return box.call_sync(package.entry(f"GET {path}")["name"], arguments).data


@pytest.mark.parametrize(
    ("path", "credentials"), [("/quota", {"key": "k"}), ("/me", {"app": "id:secret"})]
)
def test_a_credential_needs_its_origin_listed(package, home, away, path, credentials):
    refused = get(package, path, credentials=credentials)
    assert refused["error"] == "origin_refused"
    assert f"add {away.url} to `allow_origins`" in refused["message"]
    assert not (home.requests or away.requests)


def test_the_build_names_the_line_that_makes_it_work(package, tmp_path, home, away):
    def warnings(built):
        found = built.built.toolset.warnings
        return [w.next_step for w in found if w.code == "origin-not-allowed"]

    [next_step] = warnings(package)
    assert f"`allow_origins: [{away.url}]`" in next_step
    allowed = build(tmp_path, (home, away), allow_origins=[away.url])
    assert not warnings(allowed)
    get(allowed, "/me", credentials={"app": "id:secret"})
    get(allowed, "/quota", credentials={"key": "k"})
    assert home.requests[0].headers["authorization"] == "Bearer granted"
    assert [r.target for r in away.requests] == [
        "/token?realm=a",
        "/files/quota?zone=b",
    ]
    assert away.requests[1].headers["x-key"] == "k"


def test_another_host_is_reached_with_no_credential_of_any_kind(package, away):
    client = httpx2.AsyncClient(headers={"X-Own": "secret"}, auth=("ann", "secret"))
    away.on("GET /files/status", Answer(status=307, headers={"Location": "/moved"}))
    status = get(package, "/status", credentials={"key": "k"}, client=client)
    assert status["id"] == 1 and "stranger" in status["anonymous"]["GET /status"]
    assert len(away.requests) == 2
    for request in away.requests:
        assert request.headers.keys().isdisjoint({"x-own", "x-key", "authorization"})
    assert "anonymous" not in get(package, "/status")
    away.on("GET /files/status", Answer(status=401))
    assert "`allow_origins`" in get(package, "/status")["message"]


def test_a_servers_query_arrives_whole_and_an_argument_outranks_it(package, home):
    get(package, "/me")
    get(package, "/me", arguments={"lang": "cy"})
    get(package, "/me", f"{home.url}/v2/?to=a@b")
    assert [request.target for request in home.requests] == [
        "/v1/me?edition=2&lang=en&flag&to=a%20b/",
        "/v1/me?edition=2&flag&to=a%20b/&lang=cy",
        "/v2/me?edition=2&lang=en&flag&to=a@b",
    ]


def test_a_key_in_the_base_url_is_not_shown(package, home):
    key = "an-invented-key-of-a-gateway"
    home.on("GET /v1/me", Answer({"message": f"{key} is unknown"}, 400))
    assert key not in str(get(package, "/me", f"{home.url}/v1?code={key}"))
    assert home.requests[0].query["code"] == key


def test_links_and_redirects_stay_under_a_gateways_prefix(package, home):
    def pets(request):
        if "after" in request.query:
            return Answer([{"id": 2}], headers={"Link": '</v1/pets>; rel="first"'})
        return Answer([{"id": 1}], headers={"Link": '</v1/pets?after=1>; rel="next"'})

    base, key = f"{home.url}/staging/v1?edition=2", {"key": "k"}
    home.on("GET /staging/v1/pets", pets)
    assert get(package, "/pets", base, credentials=key)["total"] == 2
    assert (
        home.requests[-1].target
        == "/staging/v1/pets?lang=en&flag&to=a%20b/&edition=2&after=1"
    )
    for location, error in [("/v1/you", None), ("/prod/v1/me", "origin_refused")]:
        moving = Answer(status=307, headers={"Location": location})
        home.on("GET /staging/v1/me", moving)
        assert get(package, "/me", base, credentials=key).get("error") == error
    assert home.requests == home.seen("GET /staging/v1/*")


@pytest.mark.parametrize(
    ("base", "own", "expected"),
    [
        (None, None, "https://api.test/v1"),
        (None, "https://up.test", "https://up.test"),
        (None, "/oauth/token/", "https://api.test/oauth/token/"),
        ("http://local:1/x/", None, "http://local:1/x"),
        ("http://local:1/x", "https://api.test/v1/files", "http://local:1/x/files"),
        ("http://local:1/x", "https://API.test:443/v3", "http://local:1/x/v3"),
        ("http://local:1/v2", "/oauth/token", "http://local:1/oauth/token"),
        ("http://local:1", "https://api.test/v3", "http://local:1/v3"),
        (GATEWAY, "https://api.test/v10", "http://local:1/staging/v10"),
        (GATEWAY, "https://api.test", "http://local:1/staging"),
        (f"{GATEWAY}?a=1", "/token?b=2", "http://local:1/staging/token?a=1&b=2"),
        (GATEWAY, "https://allowed.test/a", "https://allowed.test/a"),
    ],
)
def test_servers_move_with_the_base_url(base, own, expected):
    assert Servers(API, base).locate(own) == expected


@pytest.mark.parametrize("own", ["https://up.test", "http://local:1/prod/v1"])
def test_a_base_url_shuts_out_other_servers(own):
    with pytest.raises(ToolError, match="allow_origins"):
        Servers(API, GATEWAY).locate(own)


def test_where_the_spec_has_no_path_the_resource_shows_a_lost_prefix():
    servers = Servers(Api("shop", None), "http://local:1/staging")
    asked = "http://local:1/staging/pets"
    assert servers.follow("http://local:1/pets/", asked) == f"{asked}/"
    with pytest.raises(ToolError, match="out of the base URL's /staging"):
        servers.follow("http://local:1/prod/pets", asked)


@pytest.mark.parametrize("prefix", ["", "/staging"])
@pytest.mark.parametrize("own", ["/api", "/v2", "/api/v1"])
def test_where_the_spec_has_no_server_the_apis_own_path_is_no_prefix(prefix, own):
    root = f"http://local:1{prefix}"
    servers, asked = Servers(Api("shop", None), root + own), f"{root}{own}/pets"
    assert servers.locate(f"{root}/oauth/token") == f"{root}/oauth/token"
    assert servers.follow("http://local:1/pets?page=2", asked) == f"{asked}?page=2"
    assert servers.trusts("http://local:1/prod/token") is not bool(prefix)


def test_a_redirect_may_gain_https_and_never_lose_it():
    plain, safe = "http://api.test/v1", "https://api.test/v1"
    assert Servers(API, plain).follow(safe, plain) == safe
    with pytest.raises(ToolError, match="allow_origins"):
        Servers(API, safe).follow(plain, safe)


def test_no_link_climbs_out_of_the_prefix():
    chance, servers, followed = random.Random(1), Servers(API, GATEWAY), 0
    parts = [
        "staging",
        "staging",
        "v1",
        "prod",
        "..",
        "%2e%2E",
        "..;a",
        "a%2f..%2f..",
        "",
    ]
    for _ in range(2000):
        link = "/".join(["http://local:1", *chance.choices(parts, k=4)])
        try:
            path = urlsplit(servers.follow(link, GATEWAY)).path
        except ToolError:
            continue
        followed += 1
        for text in (path, path.replace("%2e%2E", "..").replace("%2f", "/")):
            assert f"{httpx2.URL('http://a' + text).path}/".startswith("/staging/"), (
                link
            )
    assert followed > 100


def read(tmp_path, servers, own=(), token_url="/token", **variables):
    spec = document({"GET /a": call(servers=[{"url": url} for url in own])})
    (path := tmp_path / "openapi.json").write_text(
        json.dumps(spec | schemes(token_url) | {"servers": servers})
    )
    api = read_api(str(path), server_variables=variables)
    return api.server, api.operations["GET /a"].server, api.schemes["app"].token_url


@pytest.mark.parametrize(
    ("urls", "expected"),
    [
        (
            ["http://a.test/v1", "https://b.test", "HTTPS://A.test/v1/"],
            "https://a.test/v1",
        ),
        (["http://a.test:80/v1", "https://a.test/v2"], "https://a.test/v1"),
        (["http://a.test:8080/v1", "https://a.test:8443/v1"], "https://a.test:8443/v1"),
        (["http://sandbox.test/v1", "https://a.test/v1"], "http://sandbox.test/v1"),
    ],
)
def test_https_is_taken_where_the_same_host_offers_it(tmp_path, urls, expected):
    assert read(tmp_path, [{"url": url} for url in urls])[0].lower() == expected


def test_https_is_taken_for_variables_own_servers_and_token_urls(tmp_path):
    scheme = {"default": "http", "enum": ["http", "https"]}
    servers = [{"url": "{scheme}://a.test", "variables": {"scheme": scheme}}]
    own = ["http://up.test", "https://up.test"]
    assert read(tmp_path, servers, own, "http://a.test/token") == (
        "https://a.test",
        "https://up.test",
        "https://a.test/token",
    )
    assert read(tmp_path, servers, scheme="http")[0] == "http://a.test"


def test_urls_on_the_default_host_move_with_the_variables(tmp_path):
    host = {"default": "vendor.test"}
    servers = [{"url": "https://{host}/v1", "variables": {"host": host}}]
    urls = ["https://vendor.test/v2"], "https://vendor.test/token"
    assert read(tmp_path, servers, *urls, host="mine.test/app") == (
        "https://mine.test/app/v1",
        "https://mine.test/app/v2",
        "https://mine.test/app/token",
    )
    token_url = read(tmp_path, servers, (), "https://id.{host}/t", host="mine.test")[2]
    assert token_url == "https://id.mine.test/t"
