import pytest

from toolc.facts.effect import classify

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
"""


@pytest.mark.parametrize("row", TABLE.strip().splitlines())
def test_effect(row):
    head, *texts = (part.strip() for part in f"{row}|||".split("|"))
    effect, method, path = head.split()
    assert classify(method, path, *texts[:3]) == effect
