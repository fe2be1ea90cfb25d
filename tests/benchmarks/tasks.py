"""The 14 Gitea tasks against a live server: `python -m tests.benchmarks.tasks [-v]`.

A script chooses the calls, so this is what an agent that makes no mistake would pay.
The tools come from scripted traces with no config, and the peer's figures from a
recording of the same tasks. The rules for results were tuned on this data.
"""

import sys

from tests.benchmarks.checks import expect, finish
from tests.live.gitea.agent import running
from tests.live.gitea.tasks import recorded, solve
from tests.support.texts import real_tokens


def measure(gitea, task):
    with gitea.agent() as agent:
        try:
            found, expected = solve(agent, task)
        except (AssertionError, LookupError) as problem:
            found, expected = repr(problem), None
        deferred = [entry["name"] for entry, _ in agent.calls if not entry["visible"]]
        searches = [
            agent.box.call_sync("gitea_search_tools", {"query": name.replace("_", " ")})
            for name in deferred
        ]
    if "-v" in sys.argv:
        print(*(result.text for _, result in agent.calls), found, sep="\n")
    return {
        "calls": len(agent.calls),
        "tokens": sum(real_tokens(result.text) for _, result in agent.calls),
        "facts": int(found == expected),
        "visible": int(not deferred),
        "searches": len(searches),
        "+tokens": sum(real_tokens(result.text) for result in searches),
        "peer calls": task["n_calls"],
        "peer tokens": task["result_tokens"],
    }


def main():
    with running() as gitea:
        table = {task["id"]: measure(gitea, task) for task in recorded()}
    columns = list(next(iter(table.values())))
    table["total"] = {it: sum(row[it] for row in table.values()) for it in columns}
    table["target"] = {"calls": "<=24", "tokens": "<=12500", "facts": ">=13"}
    table["target"]["visible"] = ">=12"
    print(f"{'':20}" + "".join(f"{column:>12}" for column in columns))
    for name, row in table.items():
        print(f"{name:20}" + "".join(f"{cell:>12}" for cell in row.values()))
    print("A deferred tool must first be found: `searches` and `+tokens` count that.")
    total = table["total"]
    expect(total["calls"] <= 24 and total["tokens"] <= 12_500, "few calls and tokens")
    expect(total["facts"] >= 13 and total["visible"] >= 12, "the tasks are solved")


if __name__ == "__main__":
    main()
    finish()
