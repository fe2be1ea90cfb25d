"""An API of picks and teams, for scripts to join."""

from tests.support.server import Answer
from tests.support.sketch import NAMED, NUMBER, TEXT, call, crud, many, record

KEY = "k-4471-farmhouse"
UUID = {"type": "string", "format": "uuid"}
TEAMS = [
    {"id": f"00000000-0000-4000-8000-00000000000{n}", "name": name}
    for n, name in enumerate(["north", "south"])
]
PICKS = [
    {"id": n, "team_id": TEAMS[n % 2]["id"], "kg": n % 5, "note": None}
    for n in range(1, 251)
]
_PICK = record(id=NUMBER, team_id=UUID, kg=NUMBER)
_PAGED = {"offset": NUMBER, "limit": {"type": "integer", "maximum": 100}}
OPERATIONS = {
    "GET /picks": call(record(items=many(_PICK), total=NUMBER), query=_PAGED),
    "GET /picks/{pick_id}": call(_PICK),
    **crud("/teams", record(id=UUID, name=TEXT), "team_id"),
    "GET /weather": call(record(sky=TEXT), query={"region": TEXT}),
    "POST /jobs/next": call(NAMED, summary="Fetch the next job"),
}
SPEC = {
    "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    "security": [{"key": []}],
}
_DAY = {"teams": {"call": "GET /teams"}, "picks": {"call": "GET /picks"}}
CONFIG = {
    "workflows": {"get_day": {"steps": _DAY}},
    "tools": {"POST /jobs/next": {"visible": False}},
}
CUSTOM = """
from . import Context, Endpoint, tool
from .tools.picks import LIST_PICKS

@tool(effect="read")
async def weights(ctx: Context) -> object:
    '''Each pick's weight.'''
    return [row.at("kg") for row in (await ctx.collect(LIST_PICKS)).rows()]

@tool(effect="read")
async def asker(ctx: Context) -> object:
    '''Who asks.'''
    return {"caller": ctx.caller, "region": ctx.values.get("region")}

@tool(effect="read")
async def misdeclared(ctx: Context) -> object:
    '''A write that is called a read.'''
    return await ctx.send(Endpoint("DELETE", "/teams/1", effect="destructive"))
"""


def stock(server):
    server.on("GET /picks", page_of_picks)
    server.on("GET /picks/*", _one_of(PICKS))
    server.on("GET /teams", TEAMS)
    server.on("GET /teams/*", _one_of(TEAMS))
    server.on("GET /weather", {"sky": "clear"})


def page_of_picks(request):
    start = int(request.query.get("offset", 0))
    end = start + int(request.query.get("limit", 20))
    return {"items": PICKS[start:end], "total": len(PICKS)}


def _one_of(rows):
    by_id = {str(row["id"]): row for row in rows}
    missing = Answer({"message": "no such row"}, 404)
    return lambda request: by_id.get(request.path.rpartition("/")[2], missing)
