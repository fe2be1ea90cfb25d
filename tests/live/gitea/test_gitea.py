"""Tools built with no config, against a real Gitea and what its spec does not say.

Writes go to web-console and infra, since the tasks count on billing-api as seeded.
"""

import re

import pytest

from tests.support.reading import rows
from tests.support.texts import real_tokens

CONSOLE, INFRA = {"repo": "web-console"}, {"repo": "infra"}


def test_an_issue_comes_with_its_comments(agent):
    context = agent.call("GET issues/{index}", workflow=True, index=7)
    assert context["issue"]["title"] == "Login session drops the last row"
    assert context["issue"]["labels"] == ["bug", "priority/high"]
    people = [comment["user"] for comment in rows(context["comments"])]
    assert people == ["mira", "tomas", "jonah", "mira", "tomas"]


def test_a_pull_request_comes_with_files_reviews_and_the_status_of_its_head(agent):
    context = agent.call("GET pulls/{index}", workflow=True, index=131)
    assert context["status"]["sha"] == context["pull_request"]["head"]["sha"]
    assert context["status"]["state"] == "failure"
    files = [file["filename"] for file in rows(context["files"])]
    assert files == ["src/invoice.py", "tests/test_invoice.py"]
    verdicts = [review["state"] for review in rows(context["reviews"])]
    assert verdicts == ["APPROVED", "REQUEST_CHANGES"]


def test_an_issue_takes_labels_and_milestone_by_name_and_is_filed_once(agent):
    issue = {
        "title": "By name",
        "labels": ["docs", "bug"],
        "milestone": "v2.0",
        **CONSOLE,
    }
    number = agent.call("POST issues", **issue)["number"]
    assert agent.call("POST issues", **issue)["number"] == number
    filed = agent.call(
        "GET issues/{index}", index=number, response_format="detailed", **CONSOLE
    )
    assert [label["name"] for label in filed["labels"]] == ["bug", "docs"]
    assert filed["milestone"]["title"] == "v2.0"


def test_a_list_goes_past_the_servers_page_limit_without_gaps(agent):
    numbers, cursor = [], None
    while cursor or not numbers:
        page = agent.call(
            "GET issues", state="all", type="issues", max_results=70, cursor=cursor
        )
        assert page["total"] == 130
        numbers += [issue["number"] for issue in rows(page)]
        cursor = page.get("cursor")
    assert sorted(numbers) == list(range(1, 131))


def test_pull_requests_among_issues_can_be_told_apart(agent):
    marked = [
        it["number"] for it in rows(agent.call("GET issues")) if "pull_request" in it
    ]
    assert sorted(marked) == [131, 132, 133, 134, 135]


@pytest.mark.parametrize(
    ("name", "wrong", "meant"),
    [("labels", "bugs", "bug"), ("milestones", "v1.3", "v1.2")],
)
def test_an_unknown_name_in_a_filter_is_an_error(agent, name, wrong, meant):
    result = agent.attempt("GET issues", **{name: wrong})
    assert result.data["error"] == "unknown_name"
    assert meant in result.data["did_you_mean"]


def test_a_label_id_that_the_server_would_drop_does_not_pass_unnoticed(agent):
    result = agent.attempt("POST issues", title="Bad label", labels=["9999"], **CONSOLE)
    assert "9999" in result.data["ignored"]["labels"], result.text


def test_a_review_that_stays_pending_does_not_pass_for_an_approval(agent):
    result = agent.attempt(
        "POST pulls/{index}/reviews", index=15, event="APPROVE", body="Fine.", **CONSOLE
    )
    assert result.data["state"] == "PENDING", result.text
    assert "still pending" in result.data["ignored"]["event"]


def test_a_404_says_what_it_may_mean(agent):
    result = agent.attempt("GET issues/{index}", index=9999)
    assert result.is_error and not result.data["retryable"]
    assert re.search("credentials|permission", result.text)


def test_a_team_is_matched_exactly_though_the_server_matches_substrings(agent):
    agent.call(
        "POST /orgs/{org}/teams",
        name="api-backend",
        permission="read",
        units=["repo.code"],
    )
    assert len(rows(agent.call("GET /teams/{id}/members", id="backend"))) == 4


def test_a_file_is_text_both_ways_even_where_the_text_is_valid_base64(agent):
    path = {"filepath": "notes/c# & more?.md", **INFRA}
    written = agent.call("POST contents/{filepath}", content="TODO", **path)
    assert "TODO" not in str(written)
    assert agent.call("GET contents/{filepath}", **path)["content"] == "TODO"
    assert agent.call("GET raw/{filepath}", **path) == {"text": "TODO"}


@pytest.mark.parametrize("operation", ["GET contents/{filepath}", "GET raw/{filepath}"])
def test_a_huge_file_is_cut_and_can_be_searched(agent, operation):
    file = {"filepath": "data/rates.csv", **INFRA}
    cut = agent.attempt(operation, **file)
    assert cut.data["truncated"] and "search=" in cut.data["next_step"]
    assert real_tokens(cut.text) <= 8000
    assert (
        "20000: 19999,EUR," in agent.attempt(operation, search="19999,EUR", **file).text
    )


def test_a_huge_diff_is_cut_and_can_be_searched(agent):
    diff = {"index": 9, "diffType": "diff", **INFRA}
    operation = "GET pulls/{index}.{diffType}"
    assert agent.call(operation, **diff)["truncated"]
    assert (
        "+TIMEOUT = 90" in agent.call(operation, search="TIMEOUT = ", **diff)["lines"]
    )


def test_a_picture_is_described_and_offered(agent):
    result = agent.attempt("GET raw/{filepath}", filepath="assets/logo.png", **INFRA)
    assert result.data == {"binary": True, "media_type": "image/png", "bytes": 20_008}
    assert len(result.images[0].data) == 20_008


def test_an_update_leaves_alone_what_it_does_not_mention(agent):
    made = agent.call(
        "POST issues",
        title="Keep",
        body="Text",
        assignees=["mira"],
        milestone="v1.2",
        **CONSOLE,
    )
    left_out = {"body": None, "assignees": None, "milestone": None}
    changed = agent.call(
        "PATCH issues/{index}",
        index=made["number"],
        title="Kept",
        **left_out,
        **CONSOLE,
    )
    assert changed["title"] == "Kept"
    assert all(changed[key] == made[key] for key in left_out)


def test_the_credential_reaches_no_result(gitea, agent):
    made = agent.attempt(
        "POST issues", title="Leak", body=f"Use {gitea.server.token}", **CONSOLE
    )
    assert made.data["body"] == "Use [masked]"
