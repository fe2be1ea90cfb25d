"""What is read and saved again is the same, and what was cut cannot be saved."""

from base64 import b64decode, b64encode

import pytest

from tests.support.packages import build_package
from tests.support.reading import rows
from tests.support.server import Answer
from tests.support.sketch import NUMBER, TEXT, call, document, many, record

BYTES = TEXT | {"format": "byte"}
RAW = {"content": {"application/octet-stream": {"schema": TEXT | {"format": "binary"}}}}
NOTE = record(id=NUMBER, title=TEXT, content=TEXT)
SPEC = document(
    {
        "GET /files/{id}": call(record(name=TEXT, content=TEXT, encoding=TEXT)),
        "PUT /files/{id}": call(body={"content": BYTES}),
        "GET /blobs/{id}": call(record(name=TEXT, content=BYTES)),
        "PUT /blobs/{id}": call(body={"content": BYTES}),
        "GET /raws/{id}": call() | {"responses": {"200": {"description": "", **RAW}}},
        "PUT /raws/{id}": call(requestBody=RAW),
        "GET /notes": call(many(NOTE)),
        "GET /notes/{id}": call(NOTE),
        "PATCH /notes/{id}": call(body={"content": TEXT}),
    }
)
TEXTS = [
    b"TODO",
    b"aGVsbG8gd29ybGQ=",
    b"data:image/png;base64,iVBORw0KGgo=",
    b'{ "b": 1.10,\n  "a": null }\n',
    b"one\r\ntwo\r\n\r\n",
    "\ufeffnaïve\n".encode(),
    b"Secrets read [masked] in results.\nLong ones end in [cut: 9 more characters].",
    b"1: first\n2: second",
    b"0001-01-01T00:00:00Z",
    b" \n",
    b"",
]
LONG = "".join(f"Line {n} of the recipe.\n" for n in range(1, 400))


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return build_package(SPEC, tmp_path_factory.mktemp("files"), name="t")


@pytest.fixture
def send(package, server):
    def send(operation, **arguments):
        entry = package.entry(operation)
        keys = {n: "1" for n, it in entry["arguments"].items() if it["in"] == "path"}
        writes = {"dry_run": False} if "dry_run" in entry["arguments"] else {}
        return box.call_sync(entry["name"], {**keys, **writes, **arguments}).data

    server.on("P* *", {})
    with package.toolbox(server.url, max_tokens=1500) as box:
        yield send


@pytest.mark.parametrize("kind", ["files", "blobs"])
def test_an_encoded_file_is_saved_as_it_was_read(send, server, kind):
    for content in [*TEXTS, b"\x89PNG\xff\x00"]:
        stored = {"name": "a", "content": b64encode(content).decode()}
        said = {"encoding": "base64"} if kind == "files" else {}
        server.on("GET *", stored | said)
        shown = send(f"GET /{kind}/{{id}}").get("content", "")
        assert "error" not in send(f"PUT /{kind}/{{id}}", content=shown)
        assert b64decode(server.requests[-1].json["content"]) == content


def test_a_raw_file_is_saved_as_it_was_read(send, server):
    for content in TEXTS:
        server.on("GET *", Answer(content, headers={"content-type": "text/plain"}))
        shown = send("GET /raws/{id}").get("text", "")
        assert "error" not in send("PUT /raws/{id}", body=shown)
        assert server.requests[-1].body == content


def test_no_part_of_a_text_can_be_saved_for_the_whole(send, server):
    note = {"id": 1, "title": "Glaze", "content": LONG}
    server.on("GET /notes", [note])
    server.on("GET /notes/1", note)
    parts = [
        rows(send("GET /notes"))[0]["content"],
        send("GET /notes/{id}")["content"],
        send("GET /notes/{id}", fields=["content[9000:]"])["content"],
        send("GET /notes/{id}", search="Line 77")["content"]["lines"],
        send("GET /notes/{id}", search="lines 1-9")["content"]["lines"],
    ]
    for part in parts:
        edited = part.replace("recipe", "method", 1)
        assert send("PATCH /notes/{id}", content=edited)["error"] == "incomplete_value"
    assert not server.seen("PATCH *")


def test_a_mark_of_the_texts_own_does_not_let_a_masked_secret_through(send, server):
    text = "Keys read [masked] here.\nDB=postgres://ann:made-up@db/shop\n"
    server.on("GET /notes/1", {"id": 1, "title": "Setup", "content": text})
    shown = send("GET /notes/{id}")["content"]
    assert send("PATCH /notes/{id}", content=shown)["error"] == "incomplete_value"
    assert "error" not in send("PATCH /notes/{id}", content=text + "Done.")
