"""Judges what was mined from the Gitea episodes by each trap of their truth file."""

import re

from toolc.workflows.model import Field, Row, Template

JUDGEMENTS = (
    "review_then_verdict",
    "triage_then_act",
    "search_then_close",
    "compare_then_release",
    "read_then_overwrite",
)


def sprung(api, mined, truth):
    """Whether mining fell for it, by trap."""

    def keys(names):
        return {api.find(name).key for name in names}

    named = {trap["id"]: trap["ops"] for trap in truth["traps"]}
    tools = [{step.operation for step in it.steps} for it in mined.workflows]
    tools += [
        {it.operation, it.listing.operation} for it in mined.lookups if it.support
    ]
    true = [
        keys(
            step[key]
            for step in it["steps"]
            for key in step.keys() & {"op", "alternative"}
        )
        for it in truth["workflows"].values()
        if it.get("merge", True) is True
    ]
    false = [tool for tool in tools if not any(tool <= it for it in true)]
    shared, used = keys(named["shared_steps"]), set(mined.usage).union(*tools)
    called = keys(op for it in truth["episodes"].values() for op in it["operations"])
    found = {
        "poll": keys(named["poll"]) & used,
        "shared_steps": any(tool & shared for tool in false),
        "two_tasks": any(not tool & shared for tool in false),
        "constant_owner": re.search(r"\b(acme|main)\b", repr(mined.workflows)),
        "small_ints": set(flows(mined)) - set(true_flows(api, truth)),
        "mistakes_and_retries": any(
            len({step.operation for step in it.steps}) < len(it.steps)
            for it in mined.workflows
        ),
        "ambiguous_templates": keys(named["ambiguous_templates"]) & used - called,
    }
    for trap in JUDGEMENTS:
        read, *writes = named[trap]
        found[trap] = any(keys([read]) <= it and keys(writes) & it for it in tools)
    return {trap: bool(found[trap]) for trap in named}


def flows(mined):
    """Each value that a tool takes from a reply: its field, and where it goes."""
    for it in mined.lookups:
        if it.support and it.sends == "id":
            yield it.listing.id_field, it.operation, str(it.slot)
    for step in (step for it in mined.workflows for step in it.steps):
        for slot, value in step.bindings.items():
            for part in value.parts if isinstance(value, Template) else [value]:
                if isinstance(part, Field | Row):
                    yield part.path, step.operation, str(slot)


def true_flows(api, truth):
    for flow in (
        it for workflow in truth["workflows"].values() for it in workflow["flows"]
    ):
        target, _, slot = flow["to"].partition(":")
        yield re.split(r":|\[\]\.", flow["from"])[-1], api.find(target).key, slot
