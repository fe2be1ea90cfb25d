"""The tasks build on one another's changes, so they are one test."""

from tests.live.gitea.tasks import recorded, solve
from tests.support.reading import rows
from tests.support.texts import real_tokens


def test_the_tasks_get_their_facts_in_few_calls_and_tokens(agent):
    for task in recorded():
        found, expected = solve(agent, task)
        assert found == expected, task["id"]
    assert len(agent.calls) <= 24
    assert sum(real_tokens(result.text) for _, result in agent.calls) <= 12_500

    # Two tasks end in an empty reply, so look at what they did.
    team = rows(agent.call("GET /teams/{id}/members", id="release-managers"))
    assert "tomas" in [member["login"] for member in team]
    assert agent.call("GET issues/{index}", index=115)["labels"] == ["security"]
