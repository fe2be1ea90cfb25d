import pytest

from tests.support.data import archive
from tests.support.spec_files import codes, read, ref, refusal, spec, takes, write
from toolc.openapi.documents import load_document
from toolc.openapi.overlays import apply_overlay

DOCUMENT = "a: &a {x-y: 1, list: [1, 2, 3]}\nb: *a\n"
SHARED = {"x-y": 1, "list": [1, 2, 3]}


def overlay(folder, *actions):
    return write(folder / "overlay.json", {"overlay": "1.1.0", "actions": actions})


def applied(folder, *actions):
    document = load_document(write(folder / "a.yaml", DOCUMENT))
    return apply_overlay(document, load_document(overlay(folder, *actions)))


@pytest.mark.parametrize(
    ("action", "changed"),
    [
        (
            {"target": "$.a", "update": {"list": [4], "z": 1}},
            {"list": [1, 2, 3, 4], "z": 1},
        ),
        ({"target": "$.a.list", "update": 4}, {"list": [1, 2, 3, 4]}),
        ({"target": "$.a.x-y", "update": "new"}, {"x-y": "new"}),
        ({"target": "$.a..x-y", "copy": "$.b.list[2]"}, {"x-y": 3}),
        ({"target": "$.a.list[2, 0, 0]", "remove": True}, {"list": [2]}),
    ],
)
def test_an_action_changes_its_target_alone(tmp_path, action, changed):
    assert applied(tmp_path, action).data == {"a": SHARED | changed, "b": SHARED}


@pytest.mark.parametrize(
    "action",
    [
        {"update": {}},
        {"target": "$.a[", "remove": True},
        {"target": "$", "remove": True},
        {"target": "$.a", "remove": "false"},
        {"target": "$.a", "updat": {}},
        {"target": "$.a", "update": 1},
        {"target": "$.a", "copy": "$.*"},
    ],
)
def test_a_bad_action_is_refused_where_it_stands(tmp_path, action):
    diagnostic = refusal(applied, tmp_path, action)
    assert diagnostic.code == "invalid-overlay"
    assert diagnostic.place.pointer.startswith("/actions/0")


def test_copies_cannot_grow_without_bound(tmp_path):
    seed = {"target": "$.a.list", "update": "x" * 1_000_000}
    doubling = {"target": "$.a.list", "copy": "$.a.list"}
    assert refusal(applied, tmp_path, seed, *[doubling] * 40).code == "too-large"


def test_an_overlay_mends_a_spec_and_reports_what_misses(tmp_path):
    mend = {
        "target": "$",
        "update": {"components": {"schemas": {"Pet": {"type": "string"}}}},
    }
    overlays = [overlay(tmp_path, mend, {"target": "$.none", "remove": True})]
    api = read(tmp_path, spec({"/a": takes(ref("Pet"))}), overlays=overlays)
    assert (list(api.operations), codes(api)) == (["POST /a"], {"overlay-no-match"})


def test_the_official_triples():
    folder = archive("data/annotations.tar.xz") / "annotations/overlay/compliant-sets"
    triples = sorted(folder.iterdir())
    assert len(triples) == 8
    for triple in triples:
        names = ("openapi", "overlay", "output")
        before, changes, after = (load_document(triple / f"{n}.yaml") for n in names)
        assert apply_overlay(before, changes).data == after.data, triple.name


SIZE = {"name": "size", "in": "query", "required": True, "schema": {"enum": [1]}}


@pytest.mark.parametrize("listed", [SIZE, {"$ref": "#/shared/size"}])
@pytest.mark.parametrize("target", ["$.get", "$.get.parameters"])
def test_a_restated_parameter_is_mended(tmp_path, listed, target):
    mend = {"name": "size", "in": "query", "schema": {"enum": [2]}}
    more = [mend, mend | {"in": "header"}]
    update = {"parameters": more} if target == "$.get" else more
    data = {"get": {"parameters": [listed]}, "shared": {"size": SIZE}}
    document = load_document(write(tmp_path / "a.json", data))
    changes = load_document(overlay(tmp_path, {"target": target, "update": update}))
    mended = {"get": {"parameters": [SIZE | mend, more[1]]}}
    assert apply_overlay(document, changes).data == data | mended
