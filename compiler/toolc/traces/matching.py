"""Turns a recorded exchange into a call of one of the spec's operations."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from toolc import words
from toolc.facts.model import Api, Operation
from toolc.openapi.model import Location, Slot
from toolc.traces.calls import LOCATIONS, Call, Exchange, Tally, parse_json
from toolc.traces.routes import Router, host_of, is_plain_word

_URL = re.compile(r"(?:[^/?#]*//[^/?#]*)?([^?#]*)\??([^#]*)")
_KEY = re.compile(r"[^\[\]]+")
_ASSET = re.compile(r"\.(?:css|gif|ico|jpe?g|m?js|map|png|svg|ttf|webp|woff2?)$")
_MAX_NESTING = 8
_MAX_UNMATCHED = 500


class Found(NamedTuple):
    key: str
    arguments: dict[Slot, Any]
    slashed: str | None = None
    base: str = ""


class Matcher:
    def __init__(self, api: Api, tally: Tally) -> None:
        self._api = api
        self._tally = tally
        self._router = Router(api)
        self._by_words = {
            words.snake(operation.operation_id): operation
            for operation in api.operations.values()
            if operation.operation_id
        }

    def find(self, exchange: Exchange) -> Found | None:
        """One that matches nothing is counted in the tally."""
        return self._by_url(exchange) if exchange.url else self._by_name(exchange)

    def call(self, exchange: Exchange, found: Found) -> Call:
        """Counts it in the tally as a call of this API."""
        self._tally.calls += 1
        host = host_of(exchange.url)
        self._tally.hosts[host] += 1
        operation, arguments = self._api.operations[found.key], found.arguments
        if found.slashed:
            self._tally.slashes.add((found.key, found.slashed))
        arguments |= _header_arguments(operation, exchange.request_headers)
        arguments |= _body_arguments(operation, exchange.request_body)
        headers = exchange.response_headers
        return Call(
            operation,
            arguments,
            exchange.status,
            exchange.response_body,
            exchange.role,
            {n: url for n in LOCATIONS if (url := headers.get(n.lower()))},
            host,
            exchange.tool,
        )

    def _by_url(self, exchange: Exchange) -> Found | None:
        path, query = _URL.findall(exchange.url)[0]
        route = self._router.match(exchange.method, path)
        if route is None:
            method = exchange.method if is_plain_word(exchange.method.lower()) else "*"
            # A browser makes these by the hundred, and they would bury what matters.
            if method == "OPTIONS" or _ASSET.search(path):
                self._miss("(preflights and static files)")
            else:
                self._miss(f"{method} {self._router.blank(path)}")
            return None
        operation = route.operation
        if operation.key not in self._api.operations:
            self._miss(f"{operation.key} (excluded)")
            return None
        arguments = {Slot("path", name): value for name, value in route.values.items()}
        arguments |= _declared(operation, "query", _form(query))
        return Found(operation.key, arguments, route.slashed, route.base)

    def _by_name(self, exchange: Exchange) -> Found | None:
        name, given = exchange.operation.strip(), exchange.arguments
        operation = self._api.find(name) or self._by_words.get(words.snake(name))
        if operation is None:
            self._miss(name if re.fullmatch(r"[A-Za-z_]{1,64}", name) else "*")
            return None
        arguments = {
            slot: given[parameter.name]
            for slot, parameter in operation.inputs.items()
            if given.get(parameter.name) is not None
        } | _declared(operation, "body", given.get("body"))
        return Found(operation.key, arguments)

    def _miss(self, label: str) -> None:
        unmatched = self._tally.unmatched
        has_room = label in unmatched or len(unmatched) < _MAX_UNMATCHED
        unmatched[label if has_room else "(others)"] += 1


def _declared(operation: Operation, location: Location, given: Any) -> dict[Slot, Any]:
    if not isinstance(given, dict):
        return {}
    slots = ((Slot(location, name), value) for name, value in given.items())
    return {
        s: value for s, value in slots if s in operation.inputs and value is not None
    }


def _form(text: str) -> dict[str, Any]:
    """`a[b]=1` gives both `a[b]` and `a`, since a spec may declare either."""
    flat: dict[str, Any] = {
        name: values[0] if len(values) == 1 and not name.endswith("[]") else values
        for name, values in parse_qs(text).items()
    }
    nested: dict[str, Any] = {}
    for name, value in flat.items():
        *way, last = _KEY.findall(name.removesuffix("[]"))[:_MAX_NESTING] or [name]
        holder = nested
        for key in way:
            if not isinstance(holder.get(key), dict):
                holder[key] = {}
            holder = holder[key]
        holder[last] = value
    return {name: _with_lists(value) for name, value in nested.items()} | flat


def _with_lists(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    parts = {key: _with_lists(child) for key, child in value.items()}
    return list(parts.values()) if all(map(str.isdigit, parts)) else parts


def _header_arguments(
    operation: Operation, headers: Mapping[str, str]
) -> dict[Slot, Any]:
    return {
        parameter.slot: headers[parameter.name.lower()]
        for parameter in operation.parameters
        if parameter.location == "header" and parameter.name.lower() in headers
    }


def _body_arguments(operation: Operation, body: bytes) -> dict[Slot, Any]:
    if not body or operation.body is None:
        return {}
    data = parse_json(body)
    whole = Slot("body", None)
    if whole in operation.inputs:
        return {whole: body if data is None else data}
    if data is None:
        data = _form(body.decode(errors="replace"))
    return _declared(operation, "body", data)
