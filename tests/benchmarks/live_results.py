"""Concise over raw tokens, for the large replies of live servers: `[-v] [SERVER...]`.

Each read that needs no argument is called once, with the cap lifted, since a cut
would flatter.

The rules for results were tuned on Gitea, Airflow, Prefect and pygeoapi, and not on
Kubernetes or Kinto. Each median is of few replies: Kinto's only one is its own spec.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.live.harness import NAMES, running
from tests.support.packages import build_package
from tests.support.texts import compact, real_tokens

LARGE = 2000


def ratios(server, scratch):
    package, record = build_package(server.spec, scratch), scratch / "calls.jsonl"
    options = {"credentials": server.credentials or None, "record": record}
    with package.toolbox(server.url, max_tokens=10**6, **options) as box:
        for tool in package.built.toolset.tools:
            draft, key = tool.draft, tool.draft.anchor.key
            needs = any(it.required for it in draft.arguments) or "/watch/" in key
            if draft.effect != "read" or draft.origin != "operation" or needs:
                continue
            record.write_text("")
            result = box.call_sync(tool.name)
            calls = map(json.loads, record.read_text().splitlines())
            bodies = [
                it.get("response_body") for it in calls if it.get("role") != "lookup"
            ]
            raw = real_tokens(compact(bodies))
            if raw >= LARGE and not result.is_error:
                yield real_tokens(result.text) / raw
                if "-v" in sys.argv:
                    print(key, raw, real_tokens(result.text), result.text[:900])


def main():
    print(f"{'':12}{'replies':>8}{'median':>8}")
    for name in [it for it in sys.argv[1:] if it != "-v"] or NAMES:
        with running(name) as server, tempfile.TemporaryDirectory() as scratch:
            if server.certificate:
                os.environ["SSL_CERT_FILE"] = str(server.certificate)
            found = list(ratios(server, Path(scratch)))
            os.environ.pop("SSL_CERT_FILE", None)
        print(
            f"{name:12}{len(found):8}{median(found) if found else 0:8.2f}", flush=True
        )


if __name__ == "__main__":
    main()
