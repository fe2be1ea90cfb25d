"""A patch with no mask would, on some APIs, reset every field that it leaves out."""

import pytest

from tests.support.packages import build_package
from tests.support.sketch import NUMBER, TEXT, call, document, record

LIMITS = record(burst=NUMBER, rate=NUMBER)
QUEUE = {"title": TEXT, "etag": TEXT, "limits": LIMITS}
SPEC = document({"PATCH /queues/{id}": call(body=QUEUE, query={"updateMask": TEXT})})


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return build_package(SPEC, tmp_path_factory.mktemp("masks"), name="t")


@pytest.mark.parametrize(
    ("given", "mask"),
    [
        ({"title": "A", "etag": "7"}, "title"),
        ({"title": "A", "limits": {"rate": 2}}, "limits.rate,title"),
        ({"title": "A", "update_mask": "*"}, "*"),
    ],
)
def test_a_patch_names_the_fields_that_it_changes(package, server, given, mask):
    server.on("* *", {})
    with package.toolbox(server.url) as box:
        name = package.entry("PATCH /queues/{id}")["name"]
        result = box.call_sync(name, {"queue_id": "1", "dry_run": False, **given})
    assert not result.is_error, result.text
    (sent,) = server.seen("PATCH *")
    assert sent.query == {"updateMask": mask}
