"""What the example servers share: routing, a credential, JSON and a loopback socket."""

import argparse
import json
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.message import Message
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

Json = dict[str, Any]
Answer = tuple[int, Json | str]
"""A status, and a body that is sent as JSON or as plain text."""


class Problem(Exception):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.answer: Answer = (
            status,
            {"title": HTTPStatus(status).phrase, "status": status, "detail": detail},
        )


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: Mapping[str, list[str]]
    headers: Message
    content: bytes

    def param(self, name: str, default: str = "") -> str:
        return self.query.get(name, [default])[0]

    def number(self, name: str, default: int) -> int:
        text = self.param(name, str(default))
        if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
            raise Problem(400, f"{name} must be a positive whole number.")
        return int(text)

    def json(self, *required: str) -> Json:
        try:
            body = json.loads(self.content)
        except ValueError:
            body = None
        if not isinstance(body, dict):
            raise Problem(400, "The body must be a JSON object.")
        if missing := [name for name in required if not body.get(name)]:
            raise Problem(422, f"Missing: {', '.join(missing)}.")
        return body


class Service:
    """An API's state. `routes` maps `GET /runs/{run_id}` to the method that answers."""

    credential: tuple[str, str]
    """A header, and the value that it must have."""

    def __init__(self, routes: Mapping[str, Callable[..., Answer]]) -> None:
        self.requests: list[Request] = []
        self._lock = threading.Lock()
        self._routes = {
            re.compile(re.sub(r"\{\w+\}", "([^/]+)", route)): handler
            for route, handler in routes.items()
        }

    def answer(self, request: Request) -> Answer:
        with self._lock:
            self.requests.append(request)
            try:
                return self._route(request)
            except Problem as problem:
                return problem.answer

    def _route(self, request: Request) -> Answer:
        header, value = self.credential
        if request.headers[header] != value:
            raise Problem(401, f"The {header} header is missing or wrong.")
        for pattern, handler in self._routes.items():
            if match := pattern.fullmatch(f"{request.method} {request.path}"):
                return handler(request, *map(unquote, match.groups()))
        raise Problem(404, f"There is no {request.method} {request.path}.")


def find(rows: Sequence[Json], key: str, value: str, noun: str) -> Json:
    for row in rows:
        if row[key] == value:
            return row
    raise Problem(404, f"There is no {noun} {value!r}.")


def page(request: Request, rows: Sequence[Json]) -> Answer:
    number, size = request.number("page", 1), min(request.number("per_page", 20), 100)
    items = rows[(number - 1) * size : number * size]
    return 200, {"items": items, "total": len(rows), "page": number, "per_page": size}


@contextmanager
def running(service: Service, port: int = 0) -> Iterator[str]:
    """Serves on loopback, by default on a free port, and gives the base URL."""
    with ThreadingHTTPServer(("127.0.0.1", port), _handler(service)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def main(service: Service) -> None:
    parser = argparse.ArgumentParser(description=service.__doc__)
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    port = parser.parse_args().port
    try:
        with running(service, port) as url, suppress(KeyboardInterrupt):
            print(f"Serving {url}\nSend {': '.join(service.credential)}", flush=True)
            threading.Event().wait()
    except (OSError, OverflowError) as error:
        parser.error(f"cannot listen on port {port} ({error}). Give another --port.")


def _handler(service: Service) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            url = urlsplit(self.path)
            content = self.rfile.read(int(self.headers["Content-Length"] or 0))
            query = parse_qs(url.query)
            request = Request(self.command, url.path, query, self.headers, content)
            self._reply(*service.answer(request))

        do_POST = do_PUT = do_GET

        def _reply(self, status: int, body: Json | str) -> None:
            if isinstance(body, str):
                media_type, content = "text/plain; charset=utf-8", body.encode()
            else:
                kind = "json" if status < 400 else "problem+json"
                media_type, content = f"application/{kind}", json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Type", media_type)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, format: str, *args: Any) -> None:
            """Keeps quiet: `Service.requests` is the log."""

    return Handler
