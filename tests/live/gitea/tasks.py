"""The Gitea tasks, each scripted as the fewest calls, none with `fields`.

A task takes an agent and the task's inputs, and gives the facts that it read. They
change the server, and so run in the order of `tasks.json`.
"""

import json
import re

from tests.support.data import shared
from tests.support.reading import rows

# In the recorded facts: the host, hashes, and times on the day of the recording.
_VARIES = re.compile(r"http://[\d.:]+|\b[0-9a-f]{40}\b|2026-12-25T[\d:]+Z")


def recorded():
    return json.loads(shared("gitea/tasks.json").read_bytes())["tasks"]


def solve(agent, task):
    """The facts that were read, and those expected, comparable across servers."""
    inputs = {k: v for k, v in task["inputs"].items() if k not in ("owner", "repo")}
    facts = SCRIPTS[task["id"]](agent, **inputs)
    return _steady(facts, task["facts"]), task["facts"]


def _steady(found, expected):
    """Takes over the host, server-made hashes and seeding times, if of the same form."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: _steady(it, expected.get(key)) for key, it in found.items()}
    if isinstance(found, list) and len(found) == len(expected or ()):
        return list(map(_steady, found, expected))
    if isinstance(found, str) and isinstance(expected, str):
        form = r"(?:http://[\d.:]+|[0-9a-f]{40}|[\d-]{10}T[\d:+-]+Z?)"
        if re.fullmatch(form.join(map(re.escape, _VARIES.split(expected))), found):
            return expected
    return found


def _only(record, *keys, **renamed):
    return {key: record[key] for key in keys} | {
        new: record[old] for new, old in renamed.items()
    }


def _title(milestone):
    return milestone["title"] if isinstance(milestone, dict) else milestone


def triage_issue(agent, index):
    context = agent.call("GET issues/{index}", workflow=True, index=index)
    issue = context["issue"]
    keys = ("number", "title", "body", "state", "labels", "assignees")
    return _only(issue, *keys, author="user") | {
        "milestone": _title(issue["milestone"]),
        "comments": [
            _only(comment, "body", by="user", at="created_at")
            for comment in rows(context["comments"])
        ],
    }


def review_pr(agent, index):
    context = agent.call(
        "GET pulls/{index}", workflow=True, index=index, include=["comments"]
    )
    pull, status = context["pull_request"], context["status"]

    def review(it):
        remarks = rows(it.get("comments", []))
        return _only(it, "state", "body", by="user") | {
            "comments": [_only(one, "path", "position", "body") for one in remarks]
        }

    return _only(pull, "title", "body", "state", "mergeable", author="user") | {
        "head": pull["head"]["ref"],
        "base": pull["base"]["ref"],
        "files": [
            _only(it, "filename", "additions", "deletions")
            for it in rows(context["files"])
        ],
        "reviews": [review(it) for it in rows(context["reviews"])],
        "ci": status["state"],
        "checks": [
            _only(it, "context", "status", "description") for it in _checks(status)
        ],
    }


def _checks(status):
    return rows(status.get("statuses", status))


def failing_ci(agent):
    return [
        _only(pull, "number", "title")
        | {
            "ci": pull["status"]["state"],
            "failing": [
                it["context"]
                for it in _checks(pull["status"])
                if it["status"] == "failure"
            ],
        }
        for pull in rows(agent.call("GET pulls", workflow=True, state="open"))
    ]


def who_works_on_what(agent):
    listed = agent.call("GET issues", state="open", type="issues", max_results=200)
    assert "truncated" not in listed
    work = {}
    for issue in rows(listed):
        for person in issue.get("assignees", ()):
            work.setdefault(person, []).append(f"#{issue['number']} {issue['title']}")
    return work


def milestone_progress(agent, milestone):
    context = agent.call("GET milestones", workflow=True, name=milestone)
    [found] = rows(context["milestones"])
    counts = {"open": "open_issues", "closed": "closed_issues", "due": "due_on"}
    return _only(found, "title", **counts) | {
        "left": [
            _only(issue, "number", "title") | {"assignees": issue.get("assignees", [])}
            for issue in rows(context["issues"])
        ]
    }


def _part(context, holding):
    """The one part of a workflow's result whose records have this field."""
    for part in context.values():
        listed = isinstance(part, list) or {"items", "rows"} & part.keys()
        if holding in (rows(part)[0] if listed else part):
            return rows(part) if listed else part
    raise KeyError(holding)


def repo_overview(agent):
    context = agent.call("GET ", workflow=True)
    readme = agent.call("GET contents/{filepath}", filepath="README.md")
    keys = ("description", "default_branch", "open_issues_count", "open_pr_counter")
    release = _part(context, "tag_name")
    return {
        **_only(context["repository"], *keys),
        **_only(release, release="tag_name", released="published_at"),
        "readme": readme["content"],
        "commits": [
            {"message": it["commit"]["message"].strip()}
            | _only(it["commit"]["author"], by="name", at="date")
            for it in _part(context, "commit")
        ],
    }


def team_roster(agent, team):
    members = rows(agent.call("GET /teams/{id}/members", id=team))
    return [_only(member, "login", name="full_name") for member in members]


def file_issue(agent, title, labels, milestone):
    body = f"Reported by support. {title}."
    issue = agent.call(
        "POST issues", title=title, body=body, labels=labels, milestone=milestone
    )
    return _only(issue, "number", "labels", url="html_url") | {
        "milestone": _title(issue["milestone"])
    }


def _append(agent, filepath, line, branch):
    file = agent.call("GET contents/{filepath}", filepath=filepath, ref="main")
    written = agent.call(
        "PUT contents/{filepath}",
        filepath=filepath,
        sha=file["sha"],
        content=f"{file['content']}{line}\n",
        message=f"Update {filepath}",
        **branch,
    )
    return file["content"], written


def update_file(agent, filepath, line):
    old, written = _append(agent, filepath, line, {})
    return {"old_content": old, "commit": written["commit"]["sha"]}


def branch_edit_pr(agent, branch, filepath, line):
    old, _ = _append(agent, filepath, line, {"new_branch": branch})
    pull = agent.call(
        "POST pulls",
        head=branch,
        base="main",
        title=f"Edit {filepath}",
        body=f"Adds: {line}",
    )
    return {"old_content": old, **_only(pull, "number", url="html_url")}


def cut_release(agent, tag):
    operation = "GET compare/{basehead}"
    entry = agent.package.entry(
        "GET /repos/{owner}/{repo}/compare/{basehead}", "traces"
    )
    [head] = {k for k, it in entry["arguments"].items() if it["in"] != "tool"} - {
        "owner",
        "repo",
    }
    context = agent.call(operation, workflow=True, **{head: "main"})
    messages = [it["commit"]["message"].strip() for it in _part(context, "commit")]
    release = agent.call(
        "POST releases",
        tag_name=tag,
        name=tag,
        target_commitish="main",
        body="\n".join(f"- {message}" for message in messages),
    )
    return {
        "previous": _part(context, "tag_name")["tag_name"],
        "commits": messages,
        **_only(release, tag="tag_name", url="html_url"),
    }


def add_to_team(agent, team, username):
    done = agent.call("PUT /teams/{id}/members/{username}", id=team, username=username)
    return {"added": username, "team": team} if done["ok"] else {}


def close_duplicate(agent, q):
    found = rows(agent.call("GET issues", q=q, state="open", type="issues"))
    matches = [_only(it, "number", "title") for it in found]
    matches.sort(key=lambda it: it["number"])
    oldest, newest = matches[0]["number"], matches[-1]["number"]
    body = f"Duplicate of #{oldest}."
    agent.call("POST issues/{index}/comments", index=newest, body=body)
    closed = agent.call("PATCH issues/{index}", index=newest, state="closed")
    return {"matches": matches, **_only(closed, "state", closed="number")}


def remove_label(agent, index, label):
    done = agent.call("DELETE issues/{index}/labels/{id}", index=index, id=label)
    return {"removed": [label] if done["ok"] else []}


SCRIPTS = {
    script.__name__: script
    for script in (
        triage_issue,
        review_pr,
        failing_ci,
        who_works_on_what,
        milestone_progress,
        repo_overview,
        team_roster,
        file_issue,
        update_file,
        branch_edit_pr,
        cut_release,
        add_to_team,
        close_duplicate,
        remove_label,
    )
}
