import pytest

from tests.support.sketch import NAMED, NUMBER, TEXT, call, document, many, record
from tests.support.spec_files import read, ref
from toolc.diagnostics import Place
from toolc.facts.decide import decide, decide_one
from toolc.openapi.model import Api, Operation

# The effect, the operation, then its id, its summary and its description.
TABLE = """
read        GET /refunds
read        GET /refunds/{id} | GetRefundsId
read        GET /pulls/{n}/merge | | Check if a pull request has been merged
read        GET /release-notes | | Release notes
read        GET /follow_requests
read        GET /replicasets/{name} | readReplicaSet
read        GET /phones/{id}/AddOns | ListAddOns
read        GET /delete-status | | Get the status of a deletion
read        GET /auth.test
read        GET /time | | Request the current time
read        HEAD /files/{id}
read        POST /search
read        POST /search/artifacts
read        POST /issues/search | | Search for issues
read        POST /markdown | | Renders a document
read        POST /databases/{id}/query | | Query a database
read        POST /things:batchGet
read        POST /users/list
read        POST /#X-Target=Store.DescribeTable | DescribeTable
read        GET /settings/sendAs | settings.sendAs.list | | Lists the aliases.
read        GET /reports#endTime&startTime | ListReports
read        GET /logs/deleted | | | Returns the ids and delete time of logs.
read        POST /keys/query | | | Submit a query for keys.
write       GET /oauth.access | | | Exchanges a code for a token.
write       GET /flows.stepCompleted | | | Indicate that a step is done.
write       GET /meetings/{id}/start | | Start meeting
write       GET /refresh_token | | Refreshes your token
destructive POST /disks/{id}/purge_with_snapshots/retry
write       POST /refund/{id}/retry
write       POST /rooms | | | Returns the new room.
write       POST /rooms/find | | | Creates a room if none is found.
write       POST /rooms.unarchive | | | Reverses the archival.
write       POST /reindex | | Kicks off a reindex
write       POST /token/new | | Obtain JWT pair
destructive POST /keys/{id}:obliterate | | | Deletes a key for good.
write       GET /views.open
write       GET /session/create/{name}
write       GET /#Action=CreateQueue | GET_CreateQueue
write       GET /jobs/{id}/stop | | Stop a job
write       POST /saved_searches
write       POST /saved-search
write       POST /queries
write       POST /check-runs
write       POST /check-runs | check_run_create
write       POST /boards/{id}/list
write       POST /folders/{id}/list | | Create list
write       POST /query | | Execute a query
write       POST /graphql
write       POST /views/{id} | getView | Selects a view and returns it
write       POST /rooms/find | | Find or create a room
write       POST /rooms | getOrCreateRoom
write       POST /notifications/read | | Read notifications
write       POST /bookings/{id}/arrival | | Check in a guest
write       POST /oauth/token | | Get an access token
write       POST /transfers/{transfer} | PostTransfersTransfer
write       PATCH /refunds/{id} | patchRefund
write       PUT /search | | Search settings
destructive POST /bills/{id}/undo | | | <p>Voids a bill.</p>
destructive GET /auth.revoke
destructive GET /logout | getLogout | Get logout
destructive GET /users/{id}/delete
destructive POST /refunds | PostRefunds
destructive POST /orders/{id}/cancel
destructive POST /orders/{id}:cancel
destructive POST /chat.delete
destructive POST /repos/{id}/transfer
destructive POST /caches | purgeCaches
destructive POST /users/{id}/password | | Resets a password
destructive POST /sessions/current | | Log out
destructive PUT /pulls/{n}/merge
destructive DELETE /labels/{id}
write       POST /disks/{id}/expand | compute.disks.expand
write       POST /pools/{id}/grow | ComputePool_Grow
read        POST /#X-Target=Store.ListTables | ListTables | | Returns the tables.
write       POST /list-items | | | Adds an item.
write       POST /contacts/find-or-create
write       POST /users | getOrCreateUser
write       POST /coins | mintAndGet
read        POST /coins | searchAndCount
write       POST /coupons/{id}/validate-and-redeem
write       GET /messages/{id}/markAsRead
destructive POST /devices/{id}/factory-reset
destructive POST /trash/empty
destructive POST /accounts/{id}/close | | Close an account permanently
destructive POST /bills/{id}/finalize | | Finalize a bill | It is sent. This cannot be undone.
write       PATCH /bills/{id} | | Edit a bill | A change of currency cannot be undone.
write       POST /coupons/validate | | Validate and consume a coupon
write       POST /tasks/fetchAndLease
write       POST /tasks | getAndBump
read        POST /tasks | | Search and list tasks
read        POST /terms | | Get terms and conditions
write       POST /visits/desk | | Check out a guest
write       POST /login | getUser
write       POST /users | createSearch
read        POST /users/list | | List users | It creates nothing.
read        POST /rooms/list | | | Returns the rooms.
read        POST /room/list | | | Returns the rooms.
write       POST /room/list
write       POST /rooms/{id}/list
read        POST /rooms | listRooms
write       POST /rooms | checkRooms
read        GET /exports/{id}/export | | Export a report
read        GET /jobs | listJobs | | Deletes nothing.
write       GET /jobs | | | Starts a job.
destructive GET /jobs | resetCounter
write       GET /door | lockDoor
write       POST /refunds/{id}
write       PUT /refunds
destructive POST /refunds/create
destructive POST /bills/{id}/partial_early_refunds
write       POST /refunds/approve
destructive POST /purge_old_disks/retry
write       POST /disks/old_purge/retry
write       POST /purges/{id}/retry
write       POST /bills | | Sign a bill | Before then nothing is permanent.
write       GET /jobs | | Build a list
read        GET /builds/{id} | | Build details
read        GET /jobs | listJobs | | Starts a job.
read        GET /jobs | jobStart
write       POST /guests | | Get a new session
write       POST /guests/new_api_token | getGuest
read        POST /token_kinds | getKinds
read        POST /guests | | Get the guests who have a session
read        POST /guests | | Check the guests in
write       POST /guests | | Return a guest
write       POST /boards/{id}/list_cards
read        POST /dock/small_boats/list
write       POST /boats/small_dock/list
write       POST /boats/search/hull
"""


def effect_of(method, path, *texts):
    op = Operation(method, path, Place(""), *texts)
    return decide_one(Api("", Place(""), {}), op).facts.effect


@pytest.mark.parametrize("row", TABLE.strip().splitlines())
def test_effect_from_words(row):
    head, *texts = (part.strip() for part in f"{row}|||".split("|"))
    effect, method, path = head.split()
    assert effect_of(method, path, *texts[:3]).value == effect


@pytest.mark.parametrize(
    ("operation", "source", "sure", "because"),
    [
        (("GET", "/jobs"), "spec", True, "method is GET"),
        (("DELETE", "/jobs"), "spec", True, "method is DELETE"),
        (("PUT", "/jobs"), "spec", True, "method is PUT"),
        (("POST", "/jobs", "", "Seal it permanently"), "spec", True, "undone"),
        (("POST", "/jobs/cancel"), "guess", False, "cancel"),
        (("POST", "/refunds"), "guess", False, "creates"),
        (("POST", "/jobs/search"), "guess", False, "nothing else shows"),
        (("GET", "/jobs", "", "Stop a job"), "guess", False, "stop"),
    ],
)
def test_words_alone_are_never_sure(operation, source, sure, because):
    fact = effect_of(*operation)
    assert (fact.source, fact.sure) == (source, sure)
    assert because in fact.reason


JOB, PAGE = ref("Job"), {"offset": NUMBER, "limit": NUMBER}
SURE, UNSURE, WRITE = ("read", True), ("read", False), ("write", True)
MADE = {
    "201": {"description": "", "content": {"application/json": {"schema": many(JOB)}}}
}


@pytest.mark.parametrize(
    ("path", "operation", "verdict"),
    [
        ("/jobs/search", call(many(JOB), body={"query": TEXT}), SURE),
        ("/jobs/search", call(record(items=many(JOB), total=NUMBER)), SURE),
        ("/jobs/search", call(), UNSURE),
        ("/jobs/search", call(JOB), UNSURE),
        ("/jobs/search", call() | {"responses": MADE}, UNSURE),
        ("/jobs/search", call(many(JOB), body={"sql": TEXT}), UNSURE),
        ("/jobs/search", call(many(JOB), body={"sql": NUMBER}), SURE),
        ("/jobs/search", call(many(JOB), query={"script": TEXT}), SURE),
        ("/jobs/search", call(many(JOB), description="Finds and locks jobs."), UNSURE),
        (
            "/jobs/search",
            call(many(JOB), summary="Find jobs", description="Finds and hides them."),
            UNSURE,
        ),
        ("/jobs/fetch", call(many(JOB), body={"limit": NUMBER}), UNSURE),
        ("/jobs/fetch", call(many(JOB), body=PAGE), SURE),
        ("/jobs/fetch", call(JOB, body=PAGE), UNSURE),
        ("/jobs/query", call(many(JOB), body=PAGE), SURE),
        ("/jobs/query", call(many(JOB), body=PAGE | {"query": TEXT}), UNSURE),
        ("/jobs/count", call(NUMBER, summary="Count jobs"), SURE),
        ("/jobs/count", call(record(count=NUMBER), summary="Count jobs"), SURE),
        ("/jobs/count", call(JOB, summary="Count jobs"), UNSURE),
        ("/jobs/next", call(NUMBER, summary="Get the next number"), UNSURE),
        ("/jobs/{id}", call(JOB, summary="Get a job"), SURE),
        ("/jobs/{id}", call(NAMED, summary="Get a job"), UNSURE),
        ("/jobs/{id}", call(ref("Lot"), summary="Get a job"), UNSURE),
        ("/jobs/{id}", call(JOB), WRITE),
        ("/auftraege/seite", call(many(JOB), body=PAGE), SURE),
        ("/auftraege/seite", call(many(ref("Lot")), body=PAGE), ("write", False)),
        ("/auftraege/seite", call(many(NAMED), body=PAGE), ("write", False)),
        ("/auftraege/seite", call(many(JOB), query=PAGE), ("write", False)),
        ("/auftraege/seite", call(many(JOB), body={"limit": NUMBER}), ("write", False)),
        (
            "/auftraege/seite",
            call(many(JOB), body=PAGE | {"query": TEXT}),
            ("write", False),
        ),
        ("/jobs/filter", call(many(NAMED), body=PAGE, operationId="read_jobs"), SURE),
        ("/lots/seite", call(many(ref("Lot")), body=PAGE), SURE),
        ("/jobs/history", call(many(NAMED)), ("write", False)),
        ("/jobs/history", call(NAMED), WRITE),
        ("/jobs/history", call(many(NAMED), body={"sql": TEXT}), WRITE),
        ("/jobs", call(many(NAMED)), WRITE),
        ("/jobs/{id}", call(many(NAMED)), WRITE),
        ("/jobs/claim", call(many(JOB), body=PAGE), WRITE),
    ],
)
def test_a_post_is_a_sure_read_only_by_its_structure(
    tmp_path, path, operation, verdict
):
    spec = document({"GET /jobs/{id}": call(JOB), f"POST {path}": operation})
    spec["components"] = {"schemas": {"Job": NAMED, "Lot": NAMED}}
    fact = decide(read(tmp_path, spec)).operations[f"POST {path}"].facts.effect
    assert (fact.value, fact.sure) == verdict


BY_NEIGHBOURS = {
    "POST /rooms/{id}/show": (call(summary="Show a room"), ("write", False)),
    "POST /rooms/{id}/hide": (call(), WRITE),
    "POST /halls/{id}/show": (call(summary="Show a hall"), UNSURE),
    "GET /pumps/{id}/start": (call(), ("write", False)),
    "GET /pumps/{id}/stop": (call(), ("write", False)),
    "GET /trips/{id}/start": (call(), SURE),
    "GET /mail/read": (call(), SURE),
    "GET /mail/unread": (call(), SURE),
    "GET /pads/getPad": (call(), SURE),
    "GET /pads/getText": (call(), SURE),
    "GET /pads/getAuthor": (call(), SURE),
    "GET /pads/deletePad": (call(), ("destructive", False)),
    "GET /pads/movePad": (call(), ("write", False)),
    "GET /pads/changeLog": (call(many(NAMED)), SURE),
    "GET /pads/buildInfo": (call(summary="Get the build"), SURE),
    "GET /site/getTheme": (call(), SURE),
    "GET /site/buildInfo": (call(), SURE),
    "PUT /addresses/recognize": (call(summary="Parse an address"), ("write", False)),
}


def test_what_stands_beside_an_operation_shows_its_verb(tmp_path):
    spec = document({key: it for key, (it, _) in BY_NEIGHBOURS.items()})
    for key, op in decide(read(tmp_path, spec)).operations.items():
        assert (op.effect, op.facts.effect.sure) == BY_NEIGHBOURS[key][1], key


@pytest.mark.parametrize(
    ("summary", "scopes", "verdict"),
    [
        ("Evaluate a formula", ["jobs:read"], UNSURE),
        ("Pivot a table", ["jobs.readonly"], UNSURE),
        ("Evaluate a formula", ["jobs:read", "jobs:write"], WRITE),
        ("Evaluate a formula", ["marks:read"], WRITE),
        ("Evaluate a formula", [], WRITE),
        ("Watch the jobs", ["jobs:read"], WRITE),
        ("Evaluate a formula", ["read_write"], WRITE),
        ("Evaluate a formula", ["https://a.test/read/jobs"], WRITE),
    ],
)
def test_a_post_that_a_readers_token_may_call_is_an_unsure_read(
    tmp_path, summary, scopes, verdict
):
    spec = document(
        {
            "POST /formula": call(NAMED, summary=summary, security=[{"o": scopes}]),
            "PUT /marks/{id}": call(security=[{"o": ["marks:read"]}]),
        }
    )
    fact = decide(read(tmp_path, spec)).operations["POST /formula"].facts.effect
    assert (fact.value, fact.sure) == verdict
