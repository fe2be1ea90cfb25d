import base64

from tests.support.reading import rows

REPO = "/repos/{owner}/{repo}"
BILLING = {"owner": "acme", "repo": "billing-api"}
CONSOLE = {"owner": "acme", "repo": "web-console"}


def _get(server, path, repo=BILLING, **query):
    return server.get(f"{REPO.format(**repo)}/{path}", **query)


def list_every_issue(agent, server):
    found = agent.every_row(f"GET {REPO}/issues", state="all", type="issues", **BILLING)
    assert sorted(it["number"] for it in found) == list(range(1, 131))


def list_the_open_bugs_of_a_milestone(agent, server):
    wanted = {"labels": "bug", "milestones": "v1.2", "state": "open"}
    found = agent.every_row(f"GET {REPO}/issues", **wanted, **BILLING)
    true = _get(server, "issues", **wanted)
    assert [it["number"] for it in found] == [it["number"] for it in true] != []


def read_the_comments_of_an_issue(agent, server):
    found = agent.every_row(f"GET {REPO}/issues/{{index}}/comments", index=7, **BILLING)
    true = _get(server, "issues/7/comments")
    assert [it["body"] for it in found] == [it["body"] for it in true]


def say_which_check_of_a_pull_request_fails(agent, server):
    pull = agent.call(f"GET {REPO}/pulls/{{index}}", index=131, **BILLING)
    head = {"ref": pull["head"]["sha"], **BILLING}
    found = agent.call(f"GET {REPO}/commits/{{ref}}/status", **head)
    checks = rows(found.get("statuses", found))
    assert [it["context"] for it in checks if it["status"] == "failure"] == ["ci/test"]


def list_the_members_of_a_team(agent, server):
    found = agent.every_row("GET /teams/{id}/members", id="backend", org="acme")
    assert {it["login"] for it in found} == {"mira", "tomas", "priya", "jonah"}


def file_an_issue_with_labels_and_a_milestone(agent, server):
    issue = {"title": "Slow start", "labels": ["performance"], "milestone": "v2.0"}
    made = agent.call(f"POST {REPO}/issues", **issue, **CONSOLE)
    true = _get(server, f"issues/{made['number']}", CONSOLE)
    assert [it["name"] for it in true["labels"]] == ["performance"]
    assert (true["title"], true["milestone"]["title"]) == ("Slow start", "v2.0")


def close_an_issue_with_a_comment(agent, server):
    before = _get(server, "issues", CONSOLE, type="issues")[-1]
    issue, number = f"{REPO}/issues/{{index}}", before["number"]
    agent.call(f"POST {issue}/comments", index=number, body="Fixed.", **CONSOLE)
    agent.call(f"PATCH {issue}", index=number, state="closed", **CONSOLE)
    true = _get(server, f"issues/{number}", CONSOLE)
    assert (true["state"], true["body"]) == ("closed", before["body"])
    assert _get(server, f"issues/{number}/comments", CONSOLE)[-1]["body"] == "Fixed."


def edit_a_file_on_a_branch_and_open_a_pull_request(agent, server):
    path, file = f"{REPO}/contents/{{filepath}}", {"filepath": "config/app.yaml"}
    old = agent.call(f"GET {path}", **file, **CONSOLE)
    text = old["content"].replace("retries: 3", "retries: 5")
    change = {"content": text, "sha": old["sha"], "new_branch": "retries"}
    agent.call(f"PUT {path}", message="Retry more", **change, **file, **CONSOLE)
    pull = {"head": "retries", "base": "main", "title": "Retry more"}
    made = agent.call(f"POST {REPO}/pulls", **pull, **CONSOLE)
    head = _get(server, f"pulls/{made['number']}", CONSOLE)["head"]["sha"]
    true = _get(server, "contents/config/app.yaml", CONSOLE, ref=head)["content"]
    assert base64.b64decode(true) == b"timeout: 30\nretries: 5\nregion: eu-west\n"


def add_someone_to_a_team(agent, server):
    agent.call(
        "PUT /teams/{id}/members/{username}", id="sre", org="acme", username="priya"
    )
    [team] = server.get("/orgs/acme/teams/search", q="sre")["data"]
    members = server.get(f"/teams/{team['id']}/members")
    assert {it["login"] for it in members} == {"jonah", "priya"}


def delete_a_label_by_its_name(agent, server):
    agent.call(f"DELETE {REPO}/labels/{{id}}", id="needs-info", **CONSOLE)
    left = [it["name"] for it in _get(server, "labels", CONSOLE)]
    assert len(left) == 7 and "needs-info" not in left
