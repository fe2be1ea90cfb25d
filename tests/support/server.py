"""A scripted HTTP server on loopback.

with Server() as server:
    server.on("GET /pets", [{"id": 1}])             # a value is a JSON reply
    server.on("POST /pets", Answer(status=503), {"id": 2})  # the last one repeats
    server.on("GET /pets/*", lambda request: {"path": request.path})
    ...  # call server.url, then look at server.requests
"""

import contextlib
import json
import socket
import struct
import threading
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

RESET = object()
"""In place of an answer: drops the connection after reading the request."""


@dataclass
class Answer:
    body: object = None
    """JSON, text, bytes, None, or an iterator of bytes to stream."""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Received:
    method: str
    target: str
    headers: dict
    """By lower-case name."""
    body: bytes

    @property
    def path(self):
        """Raw: nothing is decoded."""
        return self.target.partition("?")[0]

    @property
    def pairs(self):
        return parse_qsl(self.target.partition("?")[2], keep_blank_values=True)

    @property
    def query(self):
        return dict(self.pairs)

    @property
    def json(self):
        return json.loads(self.body)


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self._routes = {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def on(self, route, *answers):
        """Scripts `METHOD /path`, where `*` matches anything. A later route wins."""
        self._routes.pop(route, None)
        self._routes[route] = list(answers)

    def seen(self, route):
        return [request for request in self.requests if _matches(request, route)]

    def answer(self, request):
        self.requests.append(request)
        for route, answers in reversed(self._routes.items()):
            if _matches(request, route):
                answer = answers.pop(0) if len(answers) > 1 else answers[0]
                return answer(request) if callable(answer) else answer
        return Answer({"message": "no such route"}, 404)


def _matches(request, route):
    return fnmatchcase(f"{request.method} {request.path}", route)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self._serve
        raise AttributeError(name)

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def _serve(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.answer(Received(self.command, self.path, headers, body))
        if answer is RESET:
            linger = struct.pack("ii", 1, 0)
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
            self.close_connection = True
        else:
            self._write(answer if isinstance(answer, Answer) else Answer(answer))

    def _write(self, answer):
        body, headers = answer.body, {"content-type": "application/json"}
        if isinstance(body, str):
            body, headers = body.encode(), {"content-type": "text/plain; charset=utf-8"}
        elif not (isinstance(body, bytes) or hasattr(body, "__next__")):
            body = b"" if body is None else json.dumps(body).encode()
        if isinstance(body, bytes):
            headers["content-length"], body = len(body), [body]
        else:
            headers["connection"] = "close"
        headers |= {name.lower(): value for name, value in answer.headers.items()}
        self.send_response(answer.status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        for chunk in body:
            self.wfile.write(chunk)
