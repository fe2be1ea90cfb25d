"""Invented APIs that are at once a spec, a server, and a source of scripted traces."""

import gzip
import json
import re
from contextlib import contextmanager
from dataclasses import dataclass

import yaml

from tests.support.server import Answer, Received, Server
from tests.support.sketch import call, document

HOST = "https://planted.test"
TOKEN = "Bearer planted-4711"


class Service:
    def __init__(self, **keys):
        """`keys` are the schemas of path parameters that are not text."""
        self._operations, self._handlers, self._keys = {}, {}, keys

    def on(self, key, returns, handler, **operation):
        """The handler takes the request, and then the path's values."""
        self._operations[key] = call(returns, **operation)
        self._handlers[re.sub(r"\{\w+\}", "([^/]+)", key)] = handler

    @property
    def spec(self):
        return json.loads(json.dumps(document(self._operations, **self._keys)))

    def answer(self, request):
        for pattern, handler in self._handlers.items():
            if found := re.fullmatch(pattern, f"{request.method} {request.path}"):
                answer = handler(request, *found.groups())
                return answer if isinstance(answer, Answer) else Answer(answer)
        return Answer({"message": "no such route"}, 404)

    @contextmanager
    def running(self):
        with Server() as server:
            server.on("*", self.answer)
            yield server

    def record(self, count, *scripts):
        """So many episodes of each script, which takes a client and a number."""
        return [self._episode(it, n) for n in range(1, count + 1) for it in scripts]

    def _episode(self, script, number):
        calls = []

        def client(request, body=None):
            method, target = request.split()
            sent = json.dumps(body) if body else ""
            answer = self.answer(Received(method, target, {}, sent.encode()))
            calls.append(Recorded(method, HOST + target, sent, answer))
            return answer.headers or answer.body

        script(client, number)
        return calls


@dataclass
class Recorded:
    method: str
    url: str
    sent: str
    answer: Answer

    @property
    def reply(self):
        body = self.answer.body
        return body if isinstance(body, str | None) else json.dumps(body)


def as_har(folder, episodes):
    def pairs(headers):
        return [{"name": name, "value": value} for name, value in headers.items()]

    def entry(it):
        return {
            "request": {
                "method": it.method,
                "url": it.url,
                "headers": pairs({"Authorization": TOKEN}),
                "postData": {"text": it.sent},
            },
            "response": {
                "status": it.answer.status,
                "headers": pairs(it.answer.headers),
                "content": {"text": it.reply},
            },
        }

    for n, episode in enumerate(episodes):
        har = {"log": {"entries": list(map(entry, episode))}}
        (folder / f"planted{n}@example.com.har").write_text(json.dumps(har))


def as_cassettes(folder, episodes):
    def interaction(it):
        return {
            "request": {"method": it.method, "uri": it.url, "body": it.sent},
            "response": {
                "status": {"code": it.answer.status},
                "headers": {name: [value] for name, value in it.answer.headers.items()},
                "body": {"string": it.reply},
            },
        }

    for n, episode in enumerate(episodes):
        cassette = {"interactions": list(map(interaction, episode))}
        text = yaml.dump(cassette, Dumper=yaml.CSafeDumper)
        (folder / f"planted{n}.yaml").write_text(text)


def as_zipped_lines(folder, episodes):
    lines = (
        {
            "episode": f"planted-{n}",
            "method": it.method,
            "url": it.url,
            "request_body": it.sent,
            "status": it.answer.status,
            "response_headers": it.answer.headers,
            "response_body": it.answer.body,
        }
        for n, episode in enumerate(episodes)
        for it in episode
    )
    text = "\n".join(map(json.dumps, lines))
    (folder / "planted.jsonl.gz").write_bytes(gzip.compress(text.encode()))


def as_spans(folder, episodes):
    """OTLP, which has no bodies."""

    def span(trace, time, it):
        attributes = {
            "http.request.method": it.method,
            "url.full": it.url,
            "http.response.status_code": str(it.answer.status),
        }
        return {
            "traceId": f"{trace:032x}",
            "kind": 3,
            "startTimeUnixNano": str(time * 10**9),
            "attributes": [
                {"key": key, "value": {"stringValue": value}}
                for key, value in attributes.items()
            ],
        }

    spans = [
        span(trace, time, it)
        for trace, episode in enumerate(episodes)
        for time, it in enumerate(episode, 1)
    ]
    export = {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
    (folder / "planted.json").write_text(json.dumps(export))
