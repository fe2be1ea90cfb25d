"""Build from the spec, record an agent's work, and build again with the recording."""

from tests.live.gitea.agent import REPOSITORY, Agent
from tests.support.data import shared
from tests.support.packages import build_package
from tests.support.reading import rows
from toolc.frozen import replace

PULL, STATUS = f"GET {REPOSITORY}/pulls/{{index}}", "GET commits/{ref}/status"
TEAMS = ("backend", "release-managers")


def read(agent, operation, **values):
    """Through the operation's context where the spec gave it one, as a model would."""
    key = operation.replace("GET ", f"GET {REPOSITORY}/").rstrip("/")
    tools = agent.package.manifest["tools"]
    found = [t for t in tools if (t["operation"], t["origin"]) == (key, "spec")]
    if not found:
        return agent.call(operation, **values)
    names = {it.get("name"): name for name, it in found[0]["arguments"].items()}
    given = {"owner": "acme", "repo": "billing-api", **values}
    arguments = {names[name]: value for name, value in given.items()}
    result = agent.box.call_sync(found[0]["name"], arguments, turn_id=agent.turn)
    assert not result.is_error, result.text
    return next(iter(result.data.values()))


def open_ones(agent, what, **filters):
    return rows(agent.call(f"GET {what}", state="open", **filters))


def head_of(agent, number):
    return read(agent, "GET pulls/{index}", index=number)["head"]["sha"]


def tasks(number, pull, issue):
    """Those that only read: the server is shared with tests that count what it holds."""
    return [
        lambda agent: read(agent, "GET issues/{index}", index=issue),
        lambda agent: agent.call(STATUS, ref=head_of(agent, pull)),
        lambda agent: [
            agent.call(STATUS, ref=row["head"]["sha"])
            for row in open_ones(agent, "pulls", response_format="detailed")
        ],
        lambda agent: open_ones(agent, "issues", type="issues"),
        lambda agent: (
            agent.call("GET milestones", name="v1.2"),
            open_ones(agent, "issues", milestones="v1.2"),
        ),
        lambda agent: (
            read(agent, "GET "),
            agent.call("GET releases/latest"),
            agent.call("GET commits", max_results=5),
        ),
        lambda agent: agent.call("GET /teams/{id}/members", id=TEAMS[number % 2]),
    ]


def steps(package, origin):
    return set(package.entry(PULL, origin)["steps"])


def test_a_rebuild_adds_the_step_that_agents_kept_adding(gitea, agent, tmp_path):
    spec, recording = shared("gitea/swagger.json"), tmp_path / "calls.jsonl"
    pulls = rows(agent.call("GET pulls", state="all"))
    issues = open_ones(agent, "issues", type="issues")
    first = build_package(spec, tmp_path, name="gitea")
    before, name = steps(first, "spec"), first.entry(PULL, "spec")["name"]
    with replace(gitea, package=first).agent(record=recording) as worker:
        for n in range(5):
            for task in tasks(n, pulls[n]["number"], issues[n]["number"]):
                task(Agent(worker.box, first))

    second = build_package(spec, tmp_path, name="gitea", traces=(recording,))
    status = f"GET {REPOSITORY}/commits/{{ref}}/status"
    assert status not in before
    assert steps(second, "traces") == before | {status}
    assert second.entry(PULL, "traces")["name"] == name
    with replace(gitea, package=second).agent() as worker:
        context = worker.call("GET pulls/{index}", workflow=True, index=131)
        alone = worker.call(STATUS, ref=context["pull_request"]["head"]["sha"])
    assert context["status"]["state"] == alone["state"]
