import keyword
import random
import re

import pytest

from tests.support.sketch import NAMED, call, many, sketch
from toolc.design.names.tools import api_name, fit, module_name, name_operations

# The name, the operation, then its summary. What `list` or `search` names has rows.
FORGE = """
list_issues             GET /repos/{repo}/issues | List a repository's issues
create_issue            POST /repos/{repo}/issues | Create an issue. Dates are days.
update_issue            PATCH /repos/{repo}/issues/{index} | Edit an issue
list_issue_comments     GET /repos/{repo}/issues/{index}/comments | List all comments
list_issue_comments_in_repository GET /repos/{repo}/issues/comments | List comments in a repo
get_pull_request        GET /repos/{repo}/pulls/{index} | Get a pull request
merge_pull_request      POST /repos/{repo}/pulls/{index}/merge | Merge a pull request
list_labels             GET /repos/{repo}/labels
get_latest_release      GET /repos/{repo}/releases/latest
list_workflow_runs      GET /repos/{repo}/actions/runs | List workflow runs for a repo
list_organization_labels GET /orgs/{org}/labels
add_team_member         PUT /teams/{id}/members/{username} | Add a team member
get_current_user        GET /user | Get the authenticated user
get_user                GET /users/{username}
list_my_repositories    GET /user/repos
search_issues           GET /search/issues
"""
BARE = """
create_refund           POST /v1/refunds
cancel_refund           POST /v1/refunds/{refund}/cancel
update_customer         POST /v1/customers/{customer}
create_checkout_session POST /v1/checkout/sessions
get_account             GET /v1/accounts/{account}
get_current_account     GET /v1/account
delete_card             DELETE /v1/cards/{card}
delete_cards            DELETE /v1/cards
delete_coupon           DELETE /v1/coupons/{coupon} | Destroy a coupon
fulfill_order           POST /v1/orders/{order}/fulfill | Fulfill order
update_order_note       PUT /v1/orders/{order}/note | updateOrdersNoteByOrder
"""
METHODS = """
post_message            POST /chat.postMessage
delete_message          POST /chat.delete | Deletes a message.
list_conversations      GET /conversations.list
set_conversation_topic  POST /conversations.setTopic
get_user                GET /users.info
"""
MANNERS = """
list_jobs               POST /jobs/filter | Read Jobs
get_job                 GET /jobs/{id} | Check the status of a job
get_job_by_name         GET /jobs/name/{name} | Read Job By Name
list_jobs_owned_by      GET /jobs/owned-by/{resource}
list_job_runs           GET /jobs/{id}/jobRuns | Get Job Runs
get_joining_rule        GET /joining-rules/{id} | Get a single rule
get_premium_account     GET /accounts/premium/{id}
unassign_job            DELETE /jobs/{id}/assign
delete_timer            DELETE /timer/delete
copy_pad                GET /copyPad | Copies a pad
get_measure             GET /getmeasure
deactivate_meter        POST /MeterDeactivate
romanize_name_batch     POST /nameBatch | Romanize the names
upload_snapshot         PUT /snapshots/{id}/uploads/{session} | Upload a database
remove_job_owner        DELETE /jobs/{id}/$links/owners/{owner} | Remove an owner
list_threads            GET /threads | List a user's threads
"""
RIVALS = """
get_boat                GET /v1/boats/{id}
get_boat_v2             GET /v2/boats/{id}
update_boat             PATCH /v1/boats/{id}
replace_boat            PUT /v1/boats/{id}
get_berth               GET /v1/berths/{id}
get_berth_by_number     GET /v1/berths/{harbour}/{number}
"""


def table(text):
    operations, expected = {}, {}
    for row in text.strip().splitlines():
        head, _, summary = row.partition(" | ")
        name, key = head.split(maxsplit=1)
        answer = many(NAMED) if name.startswith(("list", "search")) else NAMED
        operations[key], expected[key] = call(answer, summary=summary), f"x_{name}"
    return operations, expected


@pytest.mark.parametrize("text", [FORGE, BARE, METHODS, MANNERS, RIVALS], ids=range(5))
@pytest.mark.parametrize("order", [list, reversed])
def test_names(tmp_path, text, order):
    operations, expected = table(text)
    api = sketch(tmp_path, dict(order(operations.items())))
    assert name_operations(api, "x", {}, set()) == expected


def test_a_name_keeps_the_verb_of_its_path_and_says_no_word_twice(tmp_path):
    said = {
        "POST /forms/validate": ("forms_validate_create", "Validate form"),
        "GET /current-user/whoami": ("read_user", "Retrieve user"),
        "GET /users/{id}": ("users_read", "Retrieve user"),
    }
    operations = {
        key: call(NAMED, summary=summary) | {"operationId": name}
        for key, (name, summary) in said.items()
    }
    api = sketch(tmp_path, operations)
    names = name_operations(api, "x", {}, set())
    assert [names[key] for key in said] == [
        "x_validate_form",
        "x_get_current_user",
        "x_get_user",
    ]


def test_locked_names_stay_and_others_avoid_them(tmp_path):
    api = sketch(tmp_path, table(RIVALS)[0])
    locked = {"GET /v2/boats/{id}": "x_get_boat"}
    names = name_operations(api, "x", locked, {"x_get_berth"})
    assert names["GET /v2/boats/{id}"] == "x_get_boat"
    assert names["GET /v1/boats/{id}"] == "x_get_boat_v1"
    assert "x_get_berth" not in names.values()


def test_any_paths_get_legal_and_distinct_names(tmp_path):
    draw = random.Random(1)
    pieces = [
        "import",
        "pass",
        "2",
        "v1",
        "{id}",
        "名前",
        "a" * 70,
        "list",
        "me",
        "-",
        "x.y",
    ]
    operations = {}
    for _ in range(300):
        path = "/".join(draw.sample(pieces, draw.randint(0, 5)))
        method = draw.choice(["GET", "POST", "PUT", "DELETE"])
        operations[f"{method} /{path}"] = call(summary=" ".join(draw.sample(pieces, 2)))
    api = sketch(tmp_path, operations)
    names = list(name_operations(api, "x", {}, set()).values())
    assert len(set(names)) == len(api.operations) > 100
    assert all(re.fullmatch(r"x_[a-z][a-z0-9_]{0,61}", name) for name in names)
    stems = [name[2:] for name in names] + [*map(module_name, api.operations.values())]
    assert all(stem.isidentifier() and not keyword.iskeyword(stem) for stem in stems)


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Harbour API", "harbour"),
        ("BoatHub v3 REST API", "boathub"),
        ("The Harbour Cloud platform REST API", "harbour"),
        ("Swagger Petstore - OpenAPI 3.0", "petstore"),
        ("Harbour's official API (beta)", "harbour"),
        ("Tide Tables and Currents", "tide_tables"),
        ("3D Charts", "api_3d_charts"),
        ("Import API", "import_api"),
        ("港湾", "api"),
        ("", "api"),
    ],
)
def test_api_name(title, expected):
    assert api_name(title) == expected


def test_a_workflow_takes_a_hint_only_when_it_must():
    assert fit("x", "get_boat", set(), ["crew"]) == "x_get_boat"
    assert fit("x", "get_boat", {"x_get_boat"}, ["crew"]) == "x_get_boat_crew"


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("GET /repos/{repo}/issues/{index}/comments", "issues"),
        ("GET /runs/{id}/log", "runs"),
        ("POST /chat.postMessage", "chat"),
        ("GET /", "general"),
    ],
)
def test_module(tmp_path, key, expected):
    assert module_name(sketch(tmp_path, {key: call()}).operations[key]) == expected
