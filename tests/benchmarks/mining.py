"""What mining finds in scripted and public traces, and what it costs at scale.

Name parts to run only those: gitea, cassettes, trails, tau, secrets, scale.

The Gitea episodes are scripted. The cassettes are test suites' traffic, in which the
right finding is no workflow.
"""

import json
import re
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from tests.benchmarks import mining_scale, mining_tau, mining_trails, mining_traps
from tests.benchmarks.checks import expect, finish
from tests.support.data import archive, npm, shared
from tests.support.sketch import decided
from toolc.config.model import Config
from toolc.workflows.mined.mine import mine
from toolc.workflows.mined.rules.reads import is_under

UNSCORED = ("update_file", "branch_edit_pr", "close_duplicate")


def operations_of(workflow):
    return {step.operation for step in workflow.steps}


def is_found(api, mined, truth):
    """One tool has every required step, as a step that always runs or as a lookup."""
    required = [
        {api.find(step[key]).key for key in ("op", "alternative") if key in step}
        for step in truth["steps"]
        if not step.get("optional")
    ]
    flows = {flow["to"].partition(":")[0] for flow in truth["flows"]}
    if len(required) == 1 and truth["kind"] != "read":
        required += [{api.find(name).key} for name in flows]
    tools = [{s.operation for s in w.steps if not s.optional} for w in mined.workflows]
    for key in mined.usage:
        tools.append(
            {
                key,
                *(it.listing.operation for it in mined.lookups if it.operation == key),
            }
        )
    return any(all(choices & tool for choices in required) for tool in tools)


def gitea():
    api = decided(str(shared("gitea/swagger.json")))
    truth = json.loads(shared("gitea/truth.json").read_text())
    folder = archive("gitea/traces.tar.xz")
    mined = mine(api, [folder / "traces"], Config())
    mixed = mine(api, [folder / "interleaved.har"], Config())
    scored = {k: v for k, v in truth["workflows"].items() if k not in UNSCORED}
    missed = [name for name, it in scored.items() if not is_found(api, mined, it)]
    same = repr((mined.workflows, mined.lookups)) == repr(
        (mixed.workflows, mixed.lookups)
    )
    print(
        f"Gitea: {len(scored) - len(missed)} of {len(scored)} workflows; missed {missed}"
    )
    traps = mining_traps.sprung(api, mined, truth)
    sprung = [trap for trap in traps if traps[trap]]
    print(f"  {len(sprung)} of {len(traps)} traps sprung: {sprung}")
    print(f"  the same from interleaved.har: {same}")
    expect(not missed, "every workflow is found")
    expect(not sprung, "no trap is sprung")
    expect(same, "one interleaved file gives the same")


def report(name, api, mined):
    destructive = parents = chains = 0
    for workflow in mined.workflows:
        steps = [api.operations[key] for key in operations_of(workflow)]
        destructive += any(op.effect == "destructive" for op in steps)
        parents += any(is_under(api.operations[workflow.anchor], op) for op in steps)
        chains += len(steps) > 1 and any(op.effect != "read" for op in steps)
    print(f"{name}: {mined.calls} calls matched, {len(mined.workflows)} workflows")
    print(
        f"  destructive {destructive}, parent re-reads {parents}, write chains {chains}"
    )
    for workflow in mined.workflows:
        print(f"  {' + '.join(step.operation for step in workflow.steps)}")
    expect(mined.calls, f"{name}'s calls match its spec")
    expect(not (destructive or parents or chains), f"{name}'s fixtures are not merged")


def undo_flows(api, mined, undo, folder):
    """Of the vendor's id flows in three or more cassettes: those with an edge's flow."""
    edges = {(edge.source, edge.target) for edge in mined.edges if edge.flows}
    cassettes = [requests_in(file) for file in folder.rglob("*.har")]
    frequent = []
    for name, entry in undo.items():
        pair = api.find(name), api.find(entry["undo"].get("operationId", ""))
        if all(pair):
            # Counted without toolc, or a pair that mining missed would not be missed.
            keys = [re.sub(r"{\w+}", r"[^/\\n]+", op.key) for op in pair]
            both = re.compile("^{}$.*^{}$".format(*keys), re.DOTALL | re.MULTILINE)
            if sum(bool(both.search(text)) for text in cassettes) >= 3:
                frequent.append((pair[0].key, pair[1].key))
    return sum(pair in edges for pair in frequent), len(frequent)


def requests_in(file):
    entries = json.loads(file.read_bytes())["log"]["entries"]
    done = (it["request"] for it in entries if it["response"]["status"] < 300)
    return "\n".join(f"{it['method']} {urlsplit(it['url']).path}" for it in done)


def cassettes():
    traces = archive("data/traces.tar.xz") / "traces"
    specs = archive("data/specs.tar.xz") / "specs/datadog"
    api = decided(str(specs / "v1.openapi.yaml"))
    mined = mine(api, [traces / "datadog-v1"], Config())
    report("Datadog v1", api, mined)
    undo = json.loads((specs / "v1.undo.json").read_text())
    found, frequent = undo_flows(api, mined, undo, traces / "datadog-v1")
    print(f"  undo.json pairs that are edges with a flow: {found} of {frequent}")
    expect(found == frequent > 0, "every frequent pair of undo.json is an edge")
    spec = npm("@octokit/openapi@23.0.2", fetch=True) / "generated/api.github.com.json"
    api = decided(str(spec))
    report("GitHub", api, mine(api, [traces / "github"], Config()))


def secrets():
    """Replaces Gitea's invented names, emails and token, and looks for them in findings."""
    api = decided(str(shared("gitea/swagger.json")))
    text = (archive("gitea/traces.tar.xz") / "interleaved.har").read_text()
    planted = {
        "FAKE-TOKEN-0000": "planted-token-4711",
        "example.invalid": "planted.example",
        "acme": "plantedorg",
        "billing-api": "planted-repo",
        "tomas": "planteduser",
        "main(?!t)": "plantedbranch",
        "/api/v1/version": "/api/v1/invites/planted@example.com",
    }
    for old, new in planted.items():
        text = re.sub(old, new, text)
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "planted.har")).write_text(text)
        mined = mine(api, [file], Config())
    found = repr(mined) + repr([field_names(body) for body in mined.bodies.values()])
    print(
        f"Planted values: {text.count('planted')} in the traces, {found.count('planted')} in the findings"
    )
    expect(mined.workflows and "planted" in text, "the planted traces are mined")
    expect("planted" not in found, "no planted value is handed on")


def field_names(schema):
    if schema.items:
        return field_names(schema.items)
    return {name: field_names(child) for name, child in schema.properties.items()}


PARTS = {
    "gitea": gitea,
    "cassettes": cassettes,
    "trails": mining_trails.main,
    "tau": mining_tau.main,
    "secrets": secrets,
    "scale": mining_scale.main,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
    finish()
