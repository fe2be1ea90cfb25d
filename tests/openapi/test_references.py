import pytest

from tests.support.server import Answer, Server
from tests.support.spec_files import (
    codes,
    gives,
    read,
    ref,
    refusal,
    spec,
    takes,
    write,
)
from toolc.openapi.read import read_api
from toolc.openapi.schema import ANY

TEXT = {"type": "string"}
FINE = {"/fine": {"get": {}}}


def body_types(api):
    return api.operations["POST /a"].body.schema.types


def test_references_cross_files_and_stand_for_paths_and_operations(tmp_path):
    write(tmp_path / "paths/a.yaml", "post: {$ref: 'the%20operation.yaml#/a~1b'}")
    write(
        tmp_path / "paths/the operation.yaml",
        "\na/b:\n  requestBody: {content: {application/json: {schema: {$ref: ../Pet.yaml}}}}",
    )
    write(tmp_path / "Pet.yaml", "properties: {friend: {$ref: '#'}}")
    operation = read(tmp_path, spec({"/a": {"$ref": "paths/a.yaml"}})).operations[
        "POST /a"
    ]
    assert operation.place.portable == "the operation.yaml:2"
    assert operation.body.schema.name == "Pet"
    assert operation.body.schema.properties["friend"] is operation.body.schema


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#word"},
        {"$ref": "urn:zoo:word"},
        {"$ref": "#/components/schemas/Alias/items"},
        {"$ref": "#/$defs/Own", "$defs": {"Own": TEXT}},
    ],
)
def test_anchors_ids_and_indirect_pointers(tmp_path, schema):
    word = {**TEXT, "$anchor": "word", "$id": "urn:zoo:word"}
    schemas = {"Words": {"items": word}, "Alias": ref("Words")}
    api = read(tmp_path, spec({"/a": takes(schema)}, components={"schemas": schemas}))
    assert body_types(api) == ("string",)


def test_a_dangling_reference_excludes_the_requests_that_reach_it(tmp_path):
    schemas = {
        "Pet": {"properties": {"owner": ref("Owner"), "tag": ref("Tga")}},
        "Owner": {"properties": {"pet": ref("Pet")}},
        "Tag": TEXT,
    }
    paths = {
        "/a": takes(ref("Pet")),
        "/b": takes(ref("Owner")),
        "/c": gives(ref("Pet")),
    }
    api = read(tmp_path, spec(paths, components={"schemas": schemas}))
    assert [each.operation for each in api.excluded] == ["POST /a", "POST /b"]
    assert api.operations["GET /c"].success.schema.properties["tag"].types == ANY.types
    warning = api.warnings[0]
    assert (
        "Tga"
        in (tmp_path / "spec.json").read_text().splitlines()[warning.place.line - 1]
    )
    assert warning.next_step == "Did you mean 'Tag'?"
    assert api.excluded[0].reason == f"spec.json:{warning.place.line}: dangling-ref"


def test_a_dangling_reference_in_a_response_only_warns(tmp_path):
    api = read(tmp_path, spec({"/a": gives({"$ref": "none.yaml"})}))
    assert (list(api.operations), codes(api)) == (["GET /a"], {"dangling-ref"})


def test_a_spec_left_with_no_operation_is_refused(tmp_path):
    assert (
        refusal(read, tmp_path, spec({"/a": takes(ref("Pet"))})).code == "dangling-ref"
    )


@pytest.mark.parametrize("use", [takes, gives])
@pytest.mark.parametrize("back", ["A", "A/items"])
def test_a_loop_of_references_is_refused(tmp_path, use, back):
    components = {"schemas": {"A": ref("B"), "B": ref(back)}}
    document = spec({"/a": use(ref("A")), **FINE}, components=components)
    assert refusal(read, tmp_path, document).code == "ref-loop"


@pytest.mark.parametrize("address", ["../word.json", "link.json", "URL/word.json"])
def test_leaving_the_folder_takes_the_flag(tmp_path, server, address):
    server.on("GET /word.json", TEXT)
    folder = tmp_path / "spec"
    folder.mkdir()
    (folder / "link.json").symlink_to(write(tmp_path / "word.json", TEXT))
    document = spec({"/a": takes({"$ref": address.replace("URL", server.url)}), **FINE})
    assert codes(read(folder, document)) == {"outside-ref"}
    assert not server.requests
    assert body_types(read(folder, document, outside_refs=True)) == ("string",)


def test_leaving_the_origin_by_a_redirect_takes_the_flag(server):
    document = spec({"/a": takes({"$ref": "word"}), "/b": takes({"$ref": "near"})})
    server.on("GET /v1/spec", document)
    server.on("GET /v1/near", TEXT)
    with Server() as other:
        other.on("GET /word", TEXT)
        server.on(
            "GET /v1/word",
            Answer(status=302, headers={"location": f"{other.url}/word"}),
        )
        api = read_api(f"{server.url}/v1/spec")
        assert (list(api.operations), codes(api)) == (["POST /b"], {"outside-ref"})
        assert api.server == server.url
        assert not other.requests
        assert body_types(read_api(f"{server.url}/v1/spec", outside_refs=True)) == (
            "string",
        )


def test_a_spec_from_a_url_never_reads_a_local_file(tmp_path, server):
    local = write(tmp_path / "word.json", TEXT).as_uri()
    server.on("GET /spec", spec({"/a": takes({"$ref": local}), **FINE}))
    assert list(read_api(f"{server.url}/spec", outside_refs=True).operations) == [
        "GET /fine"
    ]


def test_what_another_site_defines_costs_only_the_writes_that_it_may_limit(
    tmp_path, server
):
    remote = {"$ref": f"{server.url}/common.yaml#/it"}
    uses = {"parameters": [remote]}
    body = {"properties": {"name": TEXT, "place": remote}}
    paths = {
        "/a": {"get": uses, "delete": uses, **takes(body)},
        "/a/{id}": {"put": uses},
    }
    api = read(tmp_path, spec(paths))
    assert set(api.operations) == {"GET /a", "POST /a", "PUT /a/{id}"}
    assert [it.name for it in api.operations["PUT /a/{id}"].parameters] == ["id"]
    fields = api.operations["POST /a"].body.schema.properties
    assert (fields["name"].types, fields["place"].types) == (("string",), ())
    assert len([it for it in api.warnings if it.code == "outside-ref"]) == 4
    assert not server.requests
