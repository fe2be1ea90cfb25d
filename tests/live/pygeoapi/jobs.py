from tests.support.reading import rows

TREES, DISTRICTS = "/collections/trees/items", "/collections/districts/items"


def _matches(server, **filters):
    return server.get(TREES, **filters)["numberMatched"]


def _properties(feature):
    return feature.get("properties", feature)


def list_the_collections(agent, server):
    found = agent.every_row("GET /collections")
    assert {it["id"] for it in found} == {"trees", "districts"}


def list_every_tree(agent, server):
    found = agent.every_row(f"GET {TREES}")
    assert len({it["id"] for it in found}) == len(found) == _matches(server)


def count_the_diseased_oaks(agent, server):
    wanted = {"species": "oak", "condition": "diseased"}
    found = agent.call(f"GET {TREES}", max_results=1, **wanted)
    assert found.get("total") == _matches(server, **wanted), found


def find_the_trees_in_an_area(agent, server):
    found = agent.every_row(f"GET {TREES}", bbox=[10, 50, 10.3, 50.3])
    assert len(found) == _matches(server, bbox="10,50,10.3,50.3") < _matches(server)


def say_where_a_tree_stands(agent, server):
    found = agent.call(f"GET {TREES}/{{featureId}}", featureId="tree-7")
    true = server.get(f"{TREES}/tree-7")
    assert _properties(found)["species"] == true["properties"]["species"]
    assert found["geometry"]["coordinates"] == true["geometry"]["coordinates"]


def compare_the_districts_despite_their_huge_outlines(agent, server):
    found = rows(agent.call(f"GET {DISTRICTS}"))
    true = server.get(DISTRICTS)["features"]
    people = [[_properties(it)["population"] for it in side] for side in (found, true)]
    assert people[0] == people[1], people


def plant_a_tree(agent, server):
    place = {"type": "Point", "coordinates": [10.5, 50.5]}
    about = {"species": "yew", "district": "Harbour", "height": 1, "condition": "good"}
    tree = {"type": "Feature", "id": "tree-new", "geometry": place, "properties": about}
    agent.call(f"POST {TREES}", body=tree)
    assert server.get(f"{TREES}/tree-new")["properties"] == about


def correct_the_height_of_a_tree(agent, server):
    before = server.get(f"{TREES}/tree-9")
    tree = agent.call(
        f"GET {TREES}/{{featureId}}", featureId="tree-9", response_format="detailed"
    )
    tree = {key: tree[key] for key in ("type", "id", "geometry", "properties")}
    tree["properties"]["height"] = 40
    agent.call(f"PUT {TREES}/{{featureId}}", featureId="tree-9", body=tree)
    after = server.get(f"{TREES}/tree-9")
    assert after["properties"] == before["properties"] | {"height": 40}
    assert after["geometry"] == before["geometry"]


def fell_a_tree(agent, server):
    before = _matches(server)
    agent.call(f"DELETE {TREES}/{{featureId}}", featureId="tree-11")
    assert _matches(server) == before - 1
    assert server.http.get(f"{server.url}{TREES}/tree-11").status_code == 404


def run_a_process(agent, server):
    inputs = {"inputs": {"name": "Mira"}}
    found = agent.attempt("POST /processes/hello-world/execution", body=inputs)
    assert "Hello Mira" in found.text, found.text
    assert server.get("/jobs")["jobs"][0]["status"] == "successful"
