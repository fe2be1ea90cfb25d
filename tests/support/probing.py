"""Builds a package, probes a scripted server with it, and builds again."""

import itertools
from argparse import ArgumentParser
from dataclasses import dataclass
from pathlib import Path

from tests.support.packages import build_package
from tests.support.server import Answer, Server
from tests.support.sketch import document
from toolc.probe.run import Options, Target, probe
from toolc.runtime.http.options import declare

_folders = itertools.count()


def boats(count, **fields):
    """A field's value is a function of the row's number."""
    usual = {"id": lambda n: n, "name": lambda n: f"Boat {n}"}
    made = (usual | fields).items()
    return [{k: of(n) for k, of in made if of} for n in range(1, count + 1)]


def pages(rows, *, first=1, cap=100, wrap=lambda rows: rows, heeds=()):
    """Takes `page` and `limit`, and filters by the fields that it `heeds`."""

    def answer(request):
        asked = request.query
        kept = [r for r in rows if all(asked.get(k) in (None, r[k]) for k in heeds)]
        size = min(int(asked.get("limit", 20)), cap)
        start = max(int(asked.get("page", first)) - first, 0) * size
        return wrap(kept[start : start + size])

    return answer


def by(field, rows):
    def answer(request):
        key = request.path.rpartition("/")[2]
        found = (row for row in rows if str(row[field]) == key)
        return next(found, Answer({"message": "Not found"}, 404))

    return answer


@dataclass
class Bench:
    server: Server
    folder: Path

    def build(self, operations=None, *traces, config=None, spec=None, **keys):
        """Into a new folder, so that no earlier build has a say."""
        if operations or spec:
            self.spec, self.config = spec or document(operations, **keys), config
        folder = self.folder / str(next(_folders))
        self.package = build_package(
            self.spec, folder, config=self.config, traces=traces
        )
        return self.package

    def probe(self, **options):
        self.record, self.findings = self.folder / "p.jsonl", self.folder / "p.json"
        declare((flags := ArgumentParser()).add_argument)
        connection = flags.parse_args(["--base-url", self.server.url])
        options = Options(self.record, self.findings, connection, **options)
        self.report = probe(Target(self.package.path), self.package.module, options)
        return {tool.operation: tool for tool in self.report.tools}

    def learn(self, operations, **how):
        """The outcomes of a probe, after which `package` is built with its recording."""
        self.build(operations, **how)
        outcomes = self.probe()
        self.build(None, self.record)
        return outcomes

    def op(self, key):
        return self.package.built.toolset.api.operations[key]

    def arguments(self, key):
        return self.package.definition(key)["input_schema"]["properties"]

    def call(self, key, **arguments):
        with self.package.toolbox(self.server.url, ledger=self.folder / "l") as box:
            return box.call_sync(self.package.entry(key)["name"], arguments).data
