"""Rebuilds real specs across their versions: `python -m tests.benchmarks.regenerate`."""

import json
import random
import re
import tempfile
from difflib import unified_diff
from itertools import pairwise
from pathlib import Path

import yaml

from tests.benchmarks.checks import expect, finish
from tests.support.data import archive, npm
from toolc.build import Inputs, build
from toolc.review.diff import diff
from toolc.review.snapshot import Snapshot

METHODS = {"get", "put", "post", "delete", "patch", "head", "options", "trace"}
DIGEST = re.compile(r'": "[0-9a-f]{16}"')
SEED, DRAWN = 3, 30
NEW_PARAMETER = {
    "name": "audit_note",
    "in": "query",
    "description": "A note for the audit log.",
    "schema": {"type": "string"},
}


def github(version):
    package = npm(f"@octokit/openapi@{version}", fetch=True)
    return package / "generated" / "api.github.com.json"


def operations_of(spec):
    """Read without toolc, so that it can judge the diff."""
    text = spec.read_bytes()
    is_json = spec.suffix == ".json"
    paths = (json.loads(text) if is_json else yaml.load(text, yaml.CBaseLoader))[
        "paths"
    ]
    return {
        f"{m.upper()} {path}" for path in paths for m in METHODS & paths[path].keys()
    }


def built(spec, out, **inputs):
    return build(Inputs(str(spec), name="api", out=out, **inputs)).files


def names_of(snapshot):
    """Of each operation's tool, and of each of its parameters."""
    names = {}
    for entry in snapshot.entries.values():
        if entry["origin"] == "operation":
            names[entry["operation"], None] = entry["name"]
            for name, about in entry["arguments"].items():
                if about["in"] != "tool":
                    names[entry["operation"], (about["in"], about["name"])] = name
    return names


def across(api, specs, out):
    versions = (
        (label, operations_of(spec), Snapshot.of_files(built(spec, out)))
        for label, spec in specs.items()
    )
    for (first, before, old), (second, after, new) in pairwise(versions):
        found, was, now = diff(old, new), names_of(old), names_of(new)
        renamed = [key for key in was.keys() & now.keys() if was[key] != now[key]]
        tools = sum(slot is None for _, slot in renamed)
        listed = (set(found.operations_added), set(found.operations_removed))
        print(
            f"{f'{api} {first} to {second}':<36}{len(before & after):>6}{len(after - before):>7}"
            f"{len(before - after):>9}{tools:>15}{len(renamed) - tools:>19}"
            f"{'yes' if listed == (after - before, before - after) else 'NO':>12}"
        )
        expect(not renamed, f"{api} {second} keeps every name")
        expect(
            listed == (after - before, before - after), f"{api} {second}: exact diff"
        )
    return found


def draw(found):
    """For a reader to judge against the two specs."""
    r = random.Random(SEED)
    for breaking, title in ((True, "breaking"), (False, "other")):
        changes = [it for it in found.changes if it.breaking == breaking]
        print(f"\n{DRAWN} of GitHub's {len(changes):,} {title} changes")
        for it in r.sample(changes, DRAWN):
            print(f"  {it.tool}: {it.message}")


def changed_lines(before, after):
    return {
        name: [
            line
            for line in unified_diff(before[name].split("\n"), text.split("\n"), n=0)
            if not line.startswith(("---", "+++", "@@"))
        ]
        for name, text in after.items()
        if text != before[name]
    }


def one_parameter(source, out):
    before = built(source, out)
    entries = Snapshot.of_files(before).entries.values()
    plain = [e for e in entries if e["origin"] == "operation" and e["effect"] == "read"]
    for label in ("deferred", "visible"):
        some = [entry for entry in plain if entry["visible"] == (label == "visible")]
        key = some[len(some) // 2]["operation"]
        method, path = key.split()
        spec = json.loads(source.read_bytes())
        operation = spec["paths"][path][method.lower()]
        operation.setdefault("parameters", []).append(NEW_PARAMETER)
        edited = out / source.name
        edited.write_text(json.dumps(spec))
        changes = changed_lines(before, built(edited, out, check=True))
        total = sum(map(len, changes.values()))
        digests = sum(bool(DIGEST.search(line)) for line in changes["manifest.json"])
        print(f"{label:<9}{total:>4} lines, of which {digests} are digests: {key}")
        for name, lines in sorted(changes.items()):
            print(f"{len(lines):>13} in {name}")


def main(scratch):
    print(
        f"{'Versions':<36}  kept  added  removed  tools renamed"
        "  arguments renamed  diff exact"
    )
    dated = sorted((archive("data/versions.tar.xz")).rglob("datadog-v2/*.yaml"))
    across("Datadog", {spec.stem: spec for spec in dated}, scratch / "datadog")
    versions = {version: github(version) for version in ("12.0.0", "23.0.2")}
    draw(across("GitHub", versions, scratch / "github"))
    print("\nOne optional parameter more, in GitHub 23.0.2")
    one_parameter(github("23.0.2"), scratch / "parameter")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
    finish()
