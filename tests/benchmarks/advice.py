"""Central jobs that are visible with advice, from a model that saw only the brief.

    python -m tests.benchmarks.advice briefs FOLDER   writes NAME.md for each API
    python -m tests.benchmarks.advice score FOLDER    builds with each NAME.yaml there

Further arguments choose the APIs, by a part of their name, and `misses` lists the jobs.

The APIs are well known, so the model may remember them, and do worse on a private one.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.benchmarks.central_jobs import ROW, labelled, score
from tests.benchmarks.checks import expect, finish
from tests.benchmarks.corpus import specs
from tests.support.packages import build_package
from tests.support.texts import real_tokens
from toolc.advice.brief import brief
from toolc.advice.catalog import read_catalog

NO_PURPOSE = "My agent does the everyday work that most people use this service for."


def stem(name):
    return name.removesuffix(".json").replace("/", "_")


def write_briefs(folder, apis):
    folder.mkdir(parents=True, exist_ok=True)
    print(ROW("", "lines", "tokens", "limit", ""))
    for name, labels in apis.items():
        with tempfile.TemporaryDirectory() as scratch:
            catalog = read_catalog(build_package(specs() / name, scratch).path)
        asked = brief(catalog, labels.get("purpose") or NO_PURPOSE)
        (folder / f"{stem(name)}.md").write_text(asked.text, encoding="utf-8")
        size, limit = real_tokens(asked.text), 5000 + 60 * len(catalog.items)
        print(ROW(name, len(asked.items), size, limit, ""), flush=True)
        expect(asked.asks == "advice" and size <= limit, f"{name} fits one brief")


def score_answers(folder, apis, misses):
    print(ROW("", "jobs", "effects", "tools", "tokens"))
    total = Counter()
    for name, labels in apis.items():
        answer = folder / f"{stem(name)}.yaml"
        total += score(name, labels, misses=misses, advice=answer)
    print(ROW("All", f"{total['visible']}/{total['jobs']}", "", "", ""))
    expect(total["visible"] >= 0.85 * total["jobs"], "85% of central jobs are visible")


def main(mode, folder, *words):
    parts = [word for word in words if word != "misses"] or [""]
    apis = {k: it for k, it in labelled().items() if any(part in k for part in parts)}
    if mode == "briefs":
        write_briefs(Path(folder), apis)
    else:
        score_answers(Path(folder), apis, "misses" in words)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as default:
        main(*sys.argv[1:] or ("briefs", default))
    finish()
