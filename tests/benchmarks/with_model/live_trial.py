"""Lets a model that can run shell commands do the live tasks with one package's tools.

    python -m tests.benchmarks.with_model.live_trial prefect rows PKG FOLDER --size 5000

starts the server and writes the command FOLDER/tools, through which the model gets its
tasks, calls tools and answers. After the last answer it prints the score. FOLDER also
gets the transcripts and the package's recording.

Tell the model to use nothing else. It does a server's tasks one after another, so it
may remember how the tools work; tell it to reuse no data. Writes are checked on the
server.
"""

import argparse
import json
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx2

from tests.benchmarks.with_model.live_tasks import tasks_for
from tests.live.harness import NAMES, SIZE, running
from tests.support.packages import import_package
from tests.support.texts import real_tokens
from toolc.evals.outcomes import outcome
from toolc.evals.tables import outcome_text
from toolc.evals.tasks import Task
from toolc.evals.transcripts import Transcript

COMMAND = """#!/bin/sh
# tools list | tools task | tools call NAME JSON | tools answer TEXT
printf %s "${{3-$2}}" | curl -s --noproxy '*' --data-binary @- \\
    "http://127.0.0.1:{port}/$1/${{3+$2}}"
"""


class Trial:
    def __init__(self, box, tasks, label):
        self.box, self.tasks, self.label = box, tasks, label
        self.transcripts, self.messages = [], []

    @property
    def is_done(self):
        return len(self.transcripts) == len(self.tasks)

    def list(self, *_):
        tools = self.box.definitions("anthropic")
        return "\n".join(json.dumps(it, separators=(",", ":")) for it in tools)

    def task(self, *_):
        if self.is_done:
            return "There are no more tasks."
        number = len(self.transcripts)
        return f"Task {number + 1} of {len(self.tasks)}: {self.tasks[number].prompt}"

    def call(self, name, arguments):
        turn = f"{self.label}-{len(self.transcripts)}"
        result = self.box.call_sync(name, arguments or "{}", turn_id=turn)
        call = {"function": {"name": name, "arguments": arguments}}
        self.messages += [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "content": result.text},
        ]
        return result.text

    def answer(self, _, text):
        number = len(self.transcripts)
        holds = self.tasks[number].holds
        faults = [] if holds is None or holds() else ["The server is not as asked."]
        messages = [*self.messages, {"role": "assistant", "content": text}]
        self.transcripts.append(
            Transcript(str(number + 1), self.label, messages, check_faults=faults)
        )
        self.messages = []
        return self.task()

    def score(self):
        tasks = [
            Task(str(n), it.prompt, expect_answer=it.facts)
            for n, it in enumerate(self.tasks, 1)
        ]
        scored = outcome(self.label, tasks, self.transcripts, {})
        read = sum(
            real_tokens(text) for it in self.transcripts for text, _ in it.results
        )
        totals = f"{scored.totals.calls} calls; {read:,} tokens of results; {real_tokens(self.list()):,} of tools"
        return f"{outcome_text([scored])}\n{totals}"


def serve(trial, folder):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            _, verb, name = self.path.split("/", 2)
            text = self.rfile.read(int(self.headers["content-length"])).decode()
            known = verb in ("list", "task", "call", "answer")
            said = (
                getattr(trial, verb)(name, text) if known else COMMAND.splitlines()[1]
            )
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"{said}\n".encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        command = folder / "tools"
        command.write_text(COMMAND.format(port=listener.server_port))
        command.chmod(0o755)
        while not trial.is_done:
            listener.handle_request()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", choices=NAMES)
    parser.add_argument("tasks", choices=["first", "second", "rows"])
    parser.add_argument("package", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=SIZE)
    parser.add_argument("--scripts", action="store_true")
    options = parser.parse_args()
    folder = options.folder
    folder.mkdir(parents=True)
    with running(options.server, options.size) as server:
        # As a header, so that any build of toolc can send it.
        login = server.http.auth and server.credentials["token"]
        with import_package(options.package).Toolbox(
            base_url=server.url,
            credentials={} if login else server.credentials,
            client=httpx2.AsyncClient(
                headers={"Authorization": login} if login else {}, timeout=300
            ),
            approve=lambda approval: True,
            ledger=server.home / "ledger.sqlite",
            record=folder / "calls.jsonl",
            timeout=600,
            **({"scripts": True} if options.scripts else {}),
        ) as box:
            trial = Trial(box, tasks_for(server, options.tasks), folder.name)
            serve(trial, folder)
    lines = (json.dumps(asdict(it)) for it in trial.transcripts)
    (folder / "transcripts.jsonl").write_text("\n".join(lines))
    print(trial.score())


if __name__ == "__main__":
    main()
