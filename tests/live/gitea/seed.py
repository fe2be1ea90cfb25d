"""An invented company's repositories. Only times, tokens and some hashes vary by run."""

import base64
import time

USERS = {
    "mira": "Mira Okafor",
    "tomas": "Tomas Lindqvist",
    "priya": "Priya Raman",
    "jonah": "Jonah Weiss",
}
REPOS = {
    "billing-api": ("Invoices, payments and refunds", 130, 5),
    "web-console": ("Customer web console", 14, 2),
    "infra": ("Deployment and monitoring", 8, 1),
}  # description, issues, pull requests
LABELS = {
    "bug": "d73a4a",
    "enhancement": "a2eeef",
    "docs": "0075ca",
    "performance": "fbca04",
    "security": "b60205",
    "needs-info": "d876e3",
    "priority/high": "e11d21",
    "good first issue": "7057ff",
}
AREAS = [
    "invoice export",
    "refund flow",
    "tax calculation",
    "webhook delivery",
    "currency rounding",
    "login session",
    "PDF renderer",
    "usage metering",
    "coupon validation",
    "audit log",
    "dunning email",
    "ledger sync",
]
FAULTS = [
    ("times out for large accounts", "performance"),
    ("returns 500 on empty input", "bug"),
    ("drops the last row", "bug"),
    ("ignores the account time zone", "bug"),
    ("needs a dry-run option", "enhancement"),
    ("is missing from the guide", "docs"),
    ("logs customer emails", "security"),
    ("should support CSV", "enhancement"),
    ("retries forever after a 410", "bug"),
    ("uses too much memory", "performance"),
    ("runs twice at midnight", "bug"),
]
REMARKS = [
    "I can reproduce this on staging with account {n}. It starts after the second page.",
    "Could you attach the request id? I see nothing in the logs for that window.",
    "This looks related to the cache change in v1.1.0. Reverting it locally makes it go away.",
    "Workaround for now: set `BATCH_SIZE={n}` and rerun the job.",
    "Support has {n} tickets about this, so I would like it in the next milestone.",
    "I have a draft fix, but it needs a migration. Pairing on it tomorrow.",
]


def module(name, n):
    return f'"""{name} helpers."""\n\nTIMEOUT = 30\n\n' + "".join(
        f"\ndef {name}_step_{i}(account, amount):\n    if amount < 0:\n        raise ValueError('negative amount')\n"
        f"    return account.apply({i}, round(amount, 2))\n\n"
        for i in range(n)
    )


def seed(server, tokens, rng):
    def api(method, path, body=None, who="agent"):
        headers = {"Authorization": f"token {tokens[who]}"}
        return server.api(method, path, body, headers=headers)

    day = iter(range(10**6))

    def commit(repo, message, files, who, **more):
        when = time.strftime(
            "%Y-%m-%dT%H:%M:%SZ", time.gmtime(1767225600 + 86400 * next(day))
        )
        return api(
            "POST",
            repo + "/contents",
            {
                "message": message,
                "dates": {"author": when, "committer": when},
                "files": [
                    {
                        "operation": "update" if sha else "create",
                        "path": p,
                        "sha": sha,
                        "content": base64.b64encode(
                            c if isinstance(c, bytes) else c.encode()
                        ).decode(),
                    }
                    for p, c, sha in files
                ],
                **more,
            },
            who,
        )

    people = list(USERS)
    api(
        "POST",
        "/orgs",
        {
            "username": "acme",
            "full_name": "Acme Payments",
            "description": "Invented company",
        },
    )
    for team, members in {
        "backend": people,
        "frontend": ["priya"],
        "release-managers": ["mira"],
        "sre": ["jonah"],
    }.items():
        t = api(
            "POST",
            "/orgs/acme/teams",
            {
                "name": team,
                "description": f"The {team} team",
                "permission": "write",
                "includes_all_repositories": True,
                "units": ["repo.code", "repo.issues", "repo.pulls", "repo.releases"],
            },
        )
        for u in members:
            api("PUT", f"/teams/{t['id']}/members/{u}")
    api(
        "POST", "/orgs/acme/labels", {"name": "customer-reported", "color": "#5319e7"}
    )  # an org-level label
    for name, (about, n_issues, n_pulls) in REPOS.items():
        R = "/repos/acme/" + name
        api(
            "POST",
            "/orgs/acme/repos",
            {"name": name, "description": about, "default_branch": "main"},
        )
        mods = ["invoice", "refund", "tax", "webhook", "ledger"]
        files = [
            (
                "README.md",
                f"# {name}\n\n{about}.\n\nRun `make test` before opening a pull request.\n",
                "",
            ),
            ("config/app.yaml", "timeout: 30\nretries: 3\nregion: eu-west\n", ""),
            (
                "docs/on call guide.md",
                "# On call\n\nAcknowledge pages within 15 minutes.\n",
                "",
            ),
        ]
        files += [(f"src/{m}.py", module(m, 5), "") for m in mods]
        if name == "infra":  # awkward content
            files += [
                (
                    "data/rates.csv",
                    "".join(f"{i},EUR,{rng.random():.6f}\n" for i in range(20000)),
                    "",
                ),
                ("assets/logo.png", b"\x89PNG\r\n\x1a\n" + rng.randbytes(20000), ""),
                ("docs/c#/what?.md", "odd name\n", ""),
                ("docs/100%.md", "percent\n", ""),
            ]
        shas = {
            f["path"]: f["sha"]
            for f in commit(R, "Initial import", files, "mira")["files"]
        }
        api(
            "POST",
            R + "/releases",
            {
                "tag_name": "v1.0.0",
                "name": "v1.0.0",
                "body": "First release.",
                "target_commitish": "main",
            },
            "mira",
        )
        commit(
            R,
            "Add changelog",
            [
                (
                    "CHANGELOG.md",
                    "# Changelog\n\n## v1.1.0\n- Cache exchange rates\n",
                    "",
                )
            ],
            "tomas",
        )
        api(
            "POST",
            R + "/releases",
            {
                "tag_name": "v1.1.0",
                "name": "v1.1.0",
                "body": "- Cache exchange rates",
                "target_commitish": "main",
            },
            "mira",
        )
        commit(
            R,
            "Document local setup",
            [("docs/setup.md", "# Setup\n\nCopy `.env.example` to `.env`.\n", "")],
            "priya",
        )
        labels = {
            n: api("POST", R + "/labels", {"name": n, "color": "#" + c})["id"]
            for n, c in LABELS.items()
        }
        stones = [
            api("POST", R + "/milestones", {"title": t, "due_on": d + "T00:00:00Z"})[
                "id"
            ]
            for t, d in [
                ("v1.2", "2027-02-01"),
                ("v2.0", "2027-06-01"),
                ("Backlog", "2027-12-01"),
            ]
        ]
        for area, (fault, label) in rng.sample(
            [(a, f) for a in AREAS for f in FAULTS], n_issues
        ):
            n = rng.randint(100, 999)
            body = (
                f"The {area} {fault}.\n\n**Steps**\n1. Sign in as account {n}.\n2. Run the {area} for last month.\n\n"
                f"**Expected** it finishes with correct totals.\n**Seen** on v1.1.0, request id `req_{rng.getrandbits(32):08x}`."
            )
            i = api(
                "POST",
                R + "/issues",
                {
                    "title": f"{area[0].upper()}{area[1:]} {fault}",
                    "body": body,
                    "closed": rng.random() < 0.2,
                    "labels": [labels[label]]
                    + [labels["priority/high"]] * (rng.random() < 0.15)
                    if rng.random() < 0.85
                    else [],
                    "milestone": rng.choice([*stones, 0, 0]),
                    "assignees": rng.sample(people, rng.choice([0, 1, 1])),
                },
                rng.choice(people),
            )
            for remark in rng.sample(
                REMARKS, 5 if i["number"] == 7 else rng.choice([0, 1, 1, 2, 3])
            ):
                api(
                    "POST",
                    f"{R}/issues/{i['number']}/comments",
                    {"body": remark.format(n=rng.randint(3, 400))},
                    rng.choice(people),
                )
        for k, m in enumerate(mods[:n_pulls]):
            author, branch = people[k % 4], f"fix/{m}-timeout"
            files = [
                (
                    f"src/{m}.py",
                    module(m, 6).replace("= 30", "= 90"),
                    shas[f"src/{m}.py"],
                ),
                (
                    f"tests/test_{m}.py",
                    f"from src import {m}\n\n\ndef test_timeout():\n    assert {m}.TIMEOUT == 90\n",
                    "",
                ),
            ]
            if name == "infra":  # a huge diff
                files.append(
                    (
                        "data/generated.csv",
                        "".join(f"{i},USD,{rng.random():.6f}\n" for i in range(8000)),
                        "",
                    )
                )
            sha = commit(
                R, f"Raise {m} timeout", files, author, branch="main", new_branch=branch
            )["commit"]["sha"]
            pr = api(
                "POST",
                R + "/pulls",
                {
                    "head": branch,
                    "base": "main",
                    "title": f"Raise the {m} timeout to 90 s",
                    "body": f"Large accounts hit the 30 s limit. Refs #{k + 1}.",
                    "labels": [labels["performance"]],
                },
                author,
            )
            for ctx in ["ci/lint", "ci/test", "ci/build"]:
                bad = ctx == "ci/test" and k % 2 == 0
                api(
                    "POST",
                    f"{R}/statuses/{sha}",
                    {
                        "context": ctx,
                        "state": "failure" if bad else "success",
                        "description": f"test_{m}_totals failed" if bad else "passed",
                        "target_url": f"https://ci.example.invalid/{name}/{pr['number']}",
                    },
                )
            api(
                "POST",
                f"{R}/pulls/{pr['number']}/reviews",
                {"event": "APPROVED", "body": "Looks fine to me."},
                people[(k + 1) % 4],
            )
            if k % 2 == 0:
                api(
                    "POST",
                    f"{R}/pulls/{pr['number']}/reviews",
                    {
                        "event": "REQUEST_CHANGES",
                        "body": "Please make it configurable.",
                        "comments": [
                            {
                                "path": f"src/{m}.py",
                                "new_position": 3,
                                "body": "Read this from config/app.yaml instead.",
                            }
                        ],
                    },
                    people[(k + 2) % 4],
                )


def more_issues(server, count, rng):
    """In a repository of their own, so that the others stay as the tasks expect them."""
    server.api("POST", "/orgs/acme/repos", {"name": "support", "auto_init": True})
    path = "/repos/acme/support"
    labels = {
        name: server.api("POST", f"{path}/labels", {"name": name, "color": color})["id"]
        for name, color in LABELS.items()
    }
    for number in range(count):
        fault, label = rng.choice(FAULTS)
        issue = {
            "title": f"Account {number}: {rng.choice(AREAS)} {fault}",
            "labels": [labels[label]],
            "assignees": rng.sample(list(USERS), rng.choice([0, 1])),
            "closed": rng.random() < 0.4,
        }
        server.api("POST", f"{path}/issues", issue)
