import pytest

from tests.support.designed import designed
from tests.support.sketch import NUMBER, TEXT, call, crud, many, record

UUID = {"type": "string", "format": "uuid"}
PICK = record(id=NUMBER, team_id=UUID, state=TEXT, kg=NUMBER, closed_at=TEXT)
SIZE = {"type": "integer", "maximum": 500}
PAGE = record(items=many(PICK), total=NUMBER)
PICKS = {"call": "GET /picks"}
SCALE = {
    "call": "GET /scales/{pick}",
    "args": {"pick": "$row.id"},
    "for_each": "$steps.picks",
}
WORKFLOWS = {
    "ripe": {"steps": {"picks": {**PICKS, "where": "state == 'ripe'"}}},
    "day": {"steps": {"weather": {"call": "GET /weather"}, "picks": PICKS}},
    "grams": {"steps": {"picks": {**PICKS, "show": False}, "scale": SCALE}},
    "weighed": {"steps": {"picks": PICKS, "scale": SCALE}},
}


@pytest.fixture(scope="session")
def orchard(tmp_path_factory):
    paged = {"offset": NUMBER, "limit": SIZE}
    operations = {
        "GET /picks": call(PAGE, query={**paged, "state": TEXT}),
        "POST /picks": call(PICK, body={"kg": NUMBER}),
        "POST /picks/search": call(PAGE, body={**paged, "state": TEXT}),
        **crud("/teams", record(id=UUID, name=TEXT), "team_id"),
        "GET /reports": call(many(record(id=NUMBER)), query={"sql": TEXT}),
        "GET /things": call(),
        "GET /weather": call(record(sky=TEXT)),
        "GET /scales/{pick}": call(record(grams=NUMBER)),
    }
    config = {
        "mask": ["grower.phone"],
        "shapes": {"GET_PICKS": {"rename": {"kg": "mass"}}},
        "workflows": WORKFLOWS,
        "tools": {"GET /reports": {"visible": False}},
    }
    spec = {
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}
        },
        "security": [{"key": []}],
    }
    folder = tmp_path_factory.mktemp("orchard")
    return designed(folder, operations, config=config, spec=spec, team_id=UUID)


@pytest.fixture
def serve(server):
    """Serves these rows as the picks, a page at a time."""

    def serve(rows):
        def page(request):
            asked = request.json if request.body else request.query
            kept = [it for it in rows if asked.get("state") in (None, it.get("state"))]
            start = int(asked.get("offset", 0))
            end = start + int(asked.get("limit", 20))
            return {"items": kept[start:end], "total": len(kept)}

        server.on("GET /picks", page)
        server.on("POST /picks/search", page)
        return page

    return serve


@pytest.fixture
def box(orchard, server):
    with orchard.toolbox(server.url, credentials={"key": "k-4471-orchard"}) as box:
        yield box


@pytest.fixture
def ask(box):
    def ask(sql, tool="x_list_picks", **arguments):
        return box.call_sync(tool, {"sql": sql, **arguments}).data

    return ask
