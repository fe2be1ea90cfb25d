"""What a rebuild learns from a package's own recording, beside its requests."""

import json

import pytest

from tests.support.operations import TEXT, array, given, gives, record, spec_of
from tests.support.packages import build_package
from tests.support.server import Answer, Server

PRIVATE = "ann-okafor"
KILN = record(
    id=TEXT, name=TEXT, manual_url=TEXT, api_key=TEXT, labels={"type": "object"}
)
OTHERS = "oven tray glaze shelf wheel mould brush stamp crate label cone sieve bucket sponge apron bench rack lamp"
SPEC = spec_of(
    {
        **{
            f"GET /{it}s": gives(array(record(id=TEXT, name=TEXT)))
            for it in OTHERS.split()
        },
        "GET /kilns": gives(array(KILN)),
        "GET /kilns/{kiln_id}": given("path", kiln_id=TEXT) | gives(KILN),
        "GET /admin/v2/internal/humidity": gives(record(level=TEXT)),
    }
)
ROW = {
    "id": "k1",
    "name": "Big",
    "manual_url": "https://docs.test/big",
    "api_key": "made-up-key-8841",
    "labels": {PRIVATE: "owner"},
}
HUMIDITY, KILNS = "GET /admin/v2/internal/humidity", "GET /kilns"


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Before and after, the recording's lines, and the server."""
    folder = tmp_path_factory.mktemp("uses")
    config = {
        "name": "t",
        "tools": {
            "GET /kilns/{kiln_id}": {"arguments": {"kiln_id": {"lookup": False}}}
        },
    }
    before, file = build_package(SPEC, folder, config=config), folder / "calls.jsonl"
    name = lambda key: before.entry(key)["name"]
    with Server() as server:
        server.on("GET /kilns", [ROW])
        server.on("GET /admin/*", {"level": "dry"})
        server.on("GET /kilns/*", Answer({"message": f"No {PRIVATE}"}, 404))
        with before.toolbox(server.url, record=file) as box:
            for turn in "ab":

                def call(tool, /, turn=turn, **arguments):
                    return box.call_sync(tool, arguments, turn_id=turn, caller=PRIVATE)

                call("t_search_tools", query=f"humidity for {PRIVATE}")
                call("t_call_read_tool", tool=name(HUMIDITY), arguments="{}")
                call(
                    name(KILNS),
                    fields=["manual_url", "api_key", f"labels.{PRIVATE}", PRIVATE],
                )
                call(name("GET /kilns/{kiln_id}"), kiln_id=PRIVATE)
                call(
                    "t_call_read_tool",
                    tool=name("GET /kilns/{kiln_id}"),
                    arguments="{}",
                )
                call(f"t_{PRIVATE}")
        (folder / "next").mkdir()
        after = build_package(
            SPEC, folder / "next", config={"name": "t"}, traces=[file]
        )
        yield (
            before,
            after,
            list(map(json.loads, file.read_text().splitlines())),
            server,
        )


def test_the_recording_tells_of_searches_fields_and_refusals(builds):
    before, _, lines, _ = builds
    search, wish, missing, refused, unknown = [
        it["use"] for it in lines if "use" in it
    ][:5]
    assert search["search"].startswith("humidity")
    assert before.entry(HUMIDITY)["name"] in search["found"]
    assert (wish["operation"], wish["fields"][0]) == (KILNS, "manual_url")
    assert (missing["error"], unknown) == ("not_found", {"error": "unknown_tool"})
    assert (refused["error"], refused["arguments"]) == (
        "invalid_arguments",
        ["kiln_id"],
    )
    (client,) = {line["client"] for line in lines}
    assert PRIVATE not in client


def test_a_tool_that_search_led_to_becomes_visible(builds):
    before, after, _, _ = builds
    assert [it.entry(HUMIDITY)["visible"] for it in (before, after)] == [False, True]
    assert "Searches that led to it: 2" in after.built.files["REPORT.md"]


def test_fields_that_are_asked_for_join_the_concise_form_but_stay_masked(builds):
    before, after, _, server = builds

    def row(package):
        with package.toolbox(server.url) as box:
            return box.call_sync(package.entry(KILNS)["name"], {}).data["items"][0]

    assert "manual_url" not in row(before)
    assert row(after)["manual_url"] == ROW["manual_url"]
    assert ROW["api_key"] not in json.dumps(row(after))


def test_the_report_gives_config_that_builds_for_each_common_error(builds, tmp_path):
    section = builds[1].built.files["REPORT.md"].partition("Errors that agents hit")[2]
    rows = [
        line for line in section.partition("\n## ")[0].splitlines() if "| 2 |" in line
    ]
    assert len(rows) == 3
    lines = [
        row.rpartition("`tools: ")[2].partition("`")[0]
        for row in rows
        if "`tools: " in row
    ]
    assert len(lines) == 2
    mended = build_package(SPEC, tmp_path, config={"tools": json.loads(lines[0])})
    arguments = mended.definition("GET /kilns/{kiln_id}")["input_schema"]["properties"]
    assert arguments["kiln"]["description"].startswith("...")


def test_no_private_text_enters_the_package(builds):
    assert [
        path for path, text in builds[1].built.files.items() if PRIVATE in text
    ] == []


def test_a_line_after_one_that_a_full_disk_cut_is_whole(builds, tmp_path, monkeypatch):
    before, _, _, server = builds
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "calls.jsonl").write_text('{"method": "GE')
    with before.toolbox(server.url, record="~/calls.jsonl") as box:
        box.call_sync(before.entry(KILNS)["name"], {})
    assert (
        json.loads((tmp_path / "calls.jsonl").read_text().splitlines()[1])["status"]
        == 200
    )
