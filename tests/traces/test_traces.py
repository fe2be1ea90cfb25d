"""Each format, as people really save it, and how calls fall into episodes."""

import base64
import gzip
import json
import zlib
from contextlib import suppress

import brotli
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.scripted import line, shop, write_lines
from toolc.config.model import TracesConfig
from toolc.diagnostics import InputError
from toolc.frozen import replace
from toolc.openapi.model import Excluded, Slot
from toolc.traces import episodes
from toolc.traces.calls import Tally
from toolc.traces.formats import stream
from toolc.traces.read import read_calls, read_episodes

URL = "https://staging.test/orders/7?since=May+1"
REPLY = '{"id": 7}'
PACKED = gzip.compress(REPLY.encode(), mtime=0)


def har(*entries):
    return json.dumps({"log": {"version": "1.2", "entries": entries}}, indent=1)


def entry(url=URL, second=0, content=None, **headers):
    named = [{"name": name, "value": value} for name, value in headers.items()]
    return {
        "startedDateTime": f"2026-01-01T00:{second // 60:02}:{second % 60:02}Z",
        "request": {"method": "GET", "url": url, "headers": named},
        "response": {"status": 200, "content": content or {"text": REPLY}},
    }


def interaction(body, coding=None):
    # Pairs, as vcrpy writes Tornado's.
    headers = [("Content-Encoding", [coding])] if coding else {"Age": ["1"]}
    response = {"status": {"code": 200}, "headers": headers, "body": body}
    return {
        "request": {"method": "get", "uri": URL, "body": None},
        "response": response,
    }


def otlp(*spans):
    logs = json.dumps({"resourceLogs": []})
    return (
        f"{logs}\n{json.dumps({'resourceSpans': [{'scopeSpans': [{'spans': spans}]}]})}"
    )


def span(attributes, kind=3, **more):
    pairs = [{"key": key, "value": {"stringValue": v}} for key, v in attributes.items()]
    return {"traceId": "ab", "kind": kind, "attributes": pairs, **more}


def jaeger(attributes):
    tags = [{"key": key, "value": value} for key, value in attributes.items()]
    one = {"traceID": "ab", "spanID": "cd", "startTime": 1, "tags": tags}
    return json.dumps({"data": [{"traceID": "ab", "spans": [one]}]})


def encoded(data):
    return base64.b64encode(data).decode()


TOOL_SPAN = {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "GET /orders/{order_id}",
    "gen_ai.tool.call.arguments": '{"order_id": "7", "since": "May 1"}',
    "gen_ai.tool.call.result": REPLY,
}
FILES = {
    "har": har(entry()),
    "har in base64": har(
        entry(content={"text": encoded(REPLY.encode()), "encoding": "base64"})
    ),
    "vcrpy": yaml.safe_dump({"interactions": [interaction({"string": PACKED})]}),
    **{
        f"vcrpy in {coding}": yaml.dump(
            {"interactions": [interaction({"string": pack(REPLY.encode())}, coding)]}
        )
        for coding, pack in {"deflate": zlib.compress, "br": brotli.compress}.items()
    },
    "vcrpy, decoded": yaml.dump(
        {"interactions": [interaction({"string": REPLY}, "br")]}
    ),
    "tempo": json.dumps(
        {"trace": json.loads(otlp(span(TOOL_SPAN)).partition("\n")[2])}
    ),
    "jaeger 3": json.dumps(
        {"result": json.loads(otlp(span(TOOL_SPAN)).partition("\n")[2])}
    ),
    "ruby": "---\n"
    + yaml.safe_dump({"http_interactions": [interaction({"string": REPLY})]}),
    "betamax": json.dumps(
        {"http_interactions": [interaction({"base64_string": encoded(PACKED)})]}
    ),
    "otlp": otlp(span(TOOL_SPAN, kind=1)),
    "jaeger": jaeger(TOOL_SPAN),
    "lines by url": json.dumps({"method": "get", "url": URL, "response_body": REPLY}),
    "lines by operation": json.dumps(
        {
            "operation": "GET /orders/{order_id}",
            "arguments": {"order_id": "7", "since": "May 1"},
            "response_body": {"id": 7},
        }
    ),
}
SAVED = {
    "plain": str.encode,
    "gzipped": lambda text: gzip.compress(text.encode()),
    "on Windows": lambda text: f"\n{text}\n\n".replace("\n", "\r\n").encode(
        "utf-8-sig"
    ),
}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    return shop(tmp_path_factory.mktemp("shop"))


@pytest.fixture
def read(api, tmp_path):
    def episodes_of(content, tally=None, **config):
        file = tmp_path / "traces"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(
            read_episodes([file], api, TracesConfig(**config), tally or Tally())
        )

    return episodes_of


def order_ids(found):
    return [[call.arguments["path", "order_id"] for call in calls] for calls in found]


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_every_format_gives_the_same_call(read, text, save):
    ((call,),) = read(save(text))
    assert call.operation.key == "GET /orders/{order_id}"
    assert call.arguments == {
        Slot("path", "order_id"): "7",
        Slot("query", "since"): "May 1",
    }
    assert (call.succeeded, call.data) == (True, {"id": 7})


def test_of_http_spans_only_those_of_clients_count_under_old_and_new_names(read):
    old = {"http.method": "GET", "http.url": URL, "http.status_code": "404"}
    new = {"http.request.method": "GET", "url.full": URL}
    spans = span(old), span(new, kind="SPAN_KIND_CLIENT"), span(new, kind=2), span({})
    (calls,) = read(otlp(*spans))
    assert [call.status for call in calls] == [404, 200]


def test_a_cassette_may_repeat_itself_through_aliases(read):
    once = interaction({"string": REPLY})
    (calls,) = read(yaml.safe_dump({"interactions": [once, once]}))
    assert [call.data for call in calls] == [{"id": 7}] * 2


def test_whole_exchanges_can_be_read_back(api, tmp_path):
    lines = [
        line("POST /orders", {"id": 1}, send="note=hi", request_headers={"X-A": "b"})
    ]
    ((exchange, call),) = read_calls([write_lines(tmp_path / "t", lines)], api, Tally())
    assert (exchange.request_headers, exchange.place.line) == ({"x-a": "b"}, 1)
    assert call.arguments == {Slot("body", "note"): "hi"}


def traced(order, second, trace):
    return entry(
        f"/orders/{order}", second, traceparent=f"00-{trace * 32}-{'0' * 16}-01"
    )


def test_interleaved_calls_are_sorted_by_trace_and_then_by_time(read):
    text = har(traced(3, 900, "a"), traced(2, 2, "b"), traced(1, 1, "a"))
    assert order_ids(read(text)) == [["1", "3"], ["2"]]


def test_a_trace_for_every_request_names_no_episodes(read):
    assert order_ids(read(har(traced(1, 1, "a"), traced(2, 2, "b")))) == [["1", "2"]]


def test_a_named_header_tells_episodes_apart(read):
    text = har(*(entry(f"/orders/{n}", n, Session=f"s{n % 2}") for n in range(4)))
    assert order_ids(read(text, episode_header="SESSION")) == [["0", "2"], ["1", "3"]]


def test_a_pause_starts_an_episode(read):
    text = har(*(entry(f"/orders/{n}", n) for n in (1, 200, 600)))
    assert order_ids(read(text)) == [["1", "200"], ["600"]]


def test_a_recording_without_turns_is_split_where_a_tool_is_used_again(read):
    lines = (
        line(f"GET /orders/{n}", role=(None, "anchor")[n % 2]) for n in range(1, 5)
    )
    assert order_ids(read("\n".join(map(json.dumps, lines)))) == [
        ["1", "2"],
        ["3", "4"],
    ]


def test_an_endless_episode_is_cut_with_a_warning(read):
    tally = Tally()
    found = read(f"{FILES['lines by url']}\n" * (episodes.MAX_CALLS + 1), tally)
    assert list(map(len, found)) == [episodes.MAX_CALLS, 1]
    assert [warning.code for warning in tally.warnings] == ["episode-too-long"]


def test_calls_that_match_nothing_are_counted(read):
    tally = Tally()
    assert not read(
        har(entry("/orders/1/gifts?key=k"), entry("/orders/2/gifts")), tally
    )
    assert tally.unmatched == {"GET /orders/*/gifts": 2}
    assert [warning.code for warning in tally.warnings] == ["traces-unmatched"]


def test_a_call_of_an_excluded_operation_passes_for_no_other(api, tmp_path):
    left_out = replace(api, excluded=(Excluded("GET /customers/export", "config"),))
    file, tally = write_lines(tmp_path / "t", [line("GET /customers/export")]), Tally()
    assert not list(read_calls([file], left_out, tally))
    assert tally.unmatched == {"GET /customers/export (excluded)": 1}


def test_a_folder_is_read_once_and_its_other_files_are_reported(api, tmp_path):
    (tmp_path / "deep").mkdir()
    file = tmp_path / "deep/a.HAR"
    file.write_text(FILES["har"])
    (tmp_path / "empty.har").write_text(har())
    (tmp_path / "README").write_text("Recorded on staging.")
    tally = Tally()
    assert len(list(read_calls([tmp_path, file], api, tally))) == 1
    assert [warning.code for warning in tally.warnings] == [
        "trace-format",
        "traces-empty",
    ]


@pytest.mark.parametrize(
    ("content", "code", "place"),
    [
        (har(entry())[:-60], "trace-broken", "#/log/entries/0"),
        (gzip.compress(FILES["har"].encode())[:-20], "trace-format", "traces"),
        ("interactions:\n- request: {a: [}\n", "trace-broken", ":2"),
        (har({"request": {}}), "trace-record", "#/log/entries/0"),
        ('{"method": "GET"}', "trace-record", ":1"),
        ('{"operation": "a", "status": "fine"}', "trace-record", ":1"),
        ('{"openapi": "3.0.0"}', "trace-format", "traces"),
        (FILES["har"].encode("utf-16"), "trace-format", "traces"),
        ("", "trace-format", "traces"),
        ('{"log": {"entries": [' + "[" * 10_000, "trace-limit", "#/log/entries/0"),
        ("interactions: " + "[" * 300 + "]" * 300, "trace-limit", "#/interactions/0"),
        ('{"url": "/", "request_body": ' + "[" * 100_000, "trace-record", ":1"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "file",
)
def test_bad_input_is_refused_with_its_place(read, content, code, place):
    with pytest.raises(InputError) as refused:
        read(content)
    (diagnostic,) = refused.value.diagnostics
    assert diagnostic.code == code
    assert str(diagnostic.place).endswith(place)


LINE = FILES["lines by url"]
SPANS = FILES["otlp"].partition("\n")[2]


@pytest.mark.parametrize(
    ("content", "calls", "said"),
    [
        (har(entry(), entry())[:-60], 1, "#/log/entries/1: Not read: 1 document."),
        (har(entry(), {}, {}, entry()), 2, "/1: Not read: 2 entries, the first"),
        (f'{LINE}\n{{"method": "GE\n{LINE}', 2, ":2: Not read: 1 entry."),
        (f'e": 1}}\n{LINE}', 1, ":1: Not read: 1 entry."),
        (f"{SPANS}\n{SPANS[:50]}\n{SPANS}", 2, ":2: Not read: 1 document."),
        (LINE.replace("{", '{"time": "noon", ', 1), 1, "1 `time` value"),
        (har(entry(content={"_file": "../traces"})), 1, "Not read: 1 body."),
        (har(entry(), entry(), entry(), entry("//b.test/orders/1")), 3, "1 other host"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_an_odd_entry_is_counted_and_costs_no_other(read, content, calls, said):
    tally = Tally()
    assert sum(map(len, read(content, tally))) == calls
    (warning,) = tally.warnings
    assert said in str(warning)
    assert warning.place.portable == "one of the trace files"


def test_a_body_beside_its_har_is_read(read, tmp_path):
    (tmp_path / "1f.json").write_text(REPLY)
    ((call,),) = read(har(entry(content={"_file": "1f.json"})))
    assert call.data == {"id": 7}


@pytest.mark.parametrize("padding", range(14))
def test_half_a_character_costs_only_itself_wherever_a_chunk_ends(
    read, monkeypatch, padding
):
    monkeypatch.setattr(stream, "_CHUNK", 32)
    reply = json.dumps(
        {"said": "x" * padding + "\U0001f600\udc8b\ud83d"}, ensure_ascii=False
    )
    ((call,),) = read(har(entry(content={"text": reply})))
    assert call.data == {"said": "x" * padding + "\U0001f600\ufffd\ufffd"}


def test_a_line_may_hold_half_a_character_or_a_huge_number(read):
    body = r'{"id": 7, "said": "\ud83d", "ratio": 1e999}'
    ((call,),) = read(f'{{"method": "GET", "url": "{URL}", "response_body": {body}}}')
    assert call.data["id"] == 7


@pytest.mark.parametrize("unit", [1, 10**3, 10**6, 10**9])
def test_a_time_may_count_any_unit_since_1970(read, unit):
    times = [(1_740_000_000 + second) * unit for second in (0, 1, 900)]
    lines = (json.dumps({"method": "GET", "url": URL, "time": time}) for time in times)
    assert list(map(len, read("\n".join(lines)))) == [2, 1]


def test_the_specs_own_host_outranks_a_busier_one(api, tmp_path):
    urls = ["https://shop.test:443/orders/1", *["https://chat.test/orders/2"] * 3]
    (file := tmp_path / "a.har").write_text(har(*map(entry, urls)))
    tally = Tally()
    ((exchange, _),) = read_calls(
        [file], replace(api, server="https://shop.test"), tally
    )
    assert (exchange.url, tally.calls) == (urls[0], 1)
    assert tally.unmatched == {"(other hosts)": 3}


@pytest.mark.parametrize(
    ("server", "own", "other"),
    [
        ("/v2", ["/v2/orders/1"], ["/billing/orders/2", "/orders/3", "/orders/4"]),
        ("", ["/orders/1", "/orders/2"], ["/billing/orders/3"]),
        ("/v2", ["/api/orders/1"] * 3 + ["/beta/orders/2"], ["/billing/tags"]),
    ],
)
def test_another_service_on_the_same_host_is_no_evidence(
    api, tmp_path, server, own, other
):
    urls = [f"https://gateway.test{path}" for path in (*own, *other)]
    (file := tmp_path / "a.har").write_text(har(*map(entry, urls)))
    tally = Tally()
    calls = read_calls([file], replace(api, server=f"https://shop.test{server}"), tally)
    assert [exchange.url for exchange, _ in calls] == urls[: len(own)]
    assert f"Left out: {len(other)} call" in tally.warnings[0].message


GET = "GET /orders/7?since=May+1 HTTP/1.1"
ENVOY = '"{address}" "cli/1 (x)" "4f1b" "shop.test" "10.0.0.9:80"'
ACCESS_LOGS = {
    "nginx": f'{{address}} - - [01/Mar/2026:13:00:00 +0100] "{GET}" 404 9 "-" "cli/1"',
    "nginx behind a proxy, in Docker": f'web-1  | 10.1.1.1 - - [01/Mar/2026:12:00:00 +0000] "{GET}" 404 9 "-" "cli/1" "{{address}}"',
    "envoy": f'[2026-03-01T12:00:00.000Z] "{GET}" 404 - 0 9 3 2 {ENVOY}',
    "istio": f'[2026-03-01T12:00:00.000Z] "{GET}" 404 - via_upstream - "-" 0 9 3 2 {ENVOY} inbound|80|| - - default',
    "istio in JSON": json.dumps(
        {
            "start_time": "2026-03-01T12:00:00.000Z",
            "method": "GET",
            "path": "/orders/7?since=May+1",
            "response_code": 404,
            "downstream_remote_address": "{address}:5011",
            "user_agent": None,
        }
    ),
    "nginx in JSON": json.dumps(
        {
            "msec": "1772366400.000",
            "remote_addr": "{address}",
            "request": GET,
            "status": "404",
        }
    ),
}


@pytest.mark.parametrize("logged", ACCESS_LOGS.values(), ids=ACCESS_LOGS)
def test_an_access_log_gives_calls_and_their_clients(api, tmp_path, logged):
    lines = [logged.replace("{address}", f"10.0.0.{n}") for n in (1, 2, 1)]
    (file := tmp_path / "access.log").write_text("\r\n".join(["Starting", *lines]))
    tally = Tally()
    exchanges, calls = zip(*read_calls([file], api, tally), strict=True)
    assert {(it.time, it.status) for it in exchanges} == {(1772366400, 404)}
    assert exchanges[0].client == exchanges[2].client != exchanges[1].client
    assert list(calls[0].arguments.values()) == ["7", "May 1"]
    assert [it.code for it in tally.warnings] == [
        "trace-record",
        "traces-without-bodies",
    ]


def test_a_record_past_the_size_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(stream, "MAX_RECORD", 100)
    with pytest.raises(InputError, match="trace-limit"):
        read(har(entry(content={"text": "x" * 3_000_000})))


def test_a_missing_file_and_an_empty_folder_are_refused(api, tmp_path):
    for path, code in (
        (tmp_path / "no.har", "trace-unreadable"),
        (tmp_path, "trace-format"),
    ):
        with pytest.raises(InputError, match=code):
            list(read_calls([path], api, Tally()))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(list(FILES.values())), st.data())
def test_a_damaged_file_is_read_or_refused_but_never_crashes(
    api, tmp_path_factory, text, data
):
    start = data.draw(st.integers(0, len(text)))
    patch = data.draw(
        st.sampled_from(["", "null", "[]", "{}", "1e999", "\\ud800", '"', "\0"])
    )
    file = tmp_path_factory.getbasetemp() / "damaged"
    file.write_text(
        text[:start] + patch + text[start + data.draw(st.integers(0, 12)) :]
    )
    with suppress(InputError):
        assert len(list(read_episodes([file], api, TracesConfig(), Tally()))) <= 1
