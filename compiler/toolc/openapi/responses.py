"""What an operation answers when it works, from OpenAPI 3 or Swagger 2.0."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote

from toolc.openapi import media
from toolc.openapi.model import Link, Success
from toolc.openapi.nodes import Node
from toolc.openapi.reading import Reading
from toolc.openapi.schema import Schema

_SUCCESS = re.compile(r"2(\d\d|XX)", re.IGNORECASE)
_TURNS_AWAY = re.compile(
    r"(?i)\b(log|sign)(ged|ed)?.?in\b|auth|session|error|fail|invalid"
)
_OPERATION_POINTER = re.compile(r".*#/paths/([^/]+)/(?:additionalOperations/)?(\w+)")


class _Content(NamedTuple):
    media_type: str | None = None
    schema: Schema | None = None
    example: Any = None


def _is_answer(redirect: Node, *, alone: bool) -> bool:
    """Beside another success, a redirect is more often the way to a sign-in page."""
    headers = {name.lower() for name, _ in redirect.at("headers").entries()}
    turns_away = _TURNS_AWAY.search(redirect.text("description"))
    return (alone or "location" in headers) and not turns_away


class Responses:
    def __init__(self, reading: Reading, keys: Mapping[str, str]) -> None:
        """`keys` has each operation's key, by its id and by the key itself."""
        self._reading = reading
        self._keys = keys
        self._surveyed: set[int] = set()

    def success(self, operation: Node) -> Success:
        resolve = self._reading.resolve_or_warn
        responses = {
            status: resolve(node)
            for status, node in resolve(operation.at("responses")).entries()
            if not status.startswith("x-")
        }
        for response in responses.values():
            self._survey(response)
        statuses = tuple(filter(_SUCCESS.fullmatch, responses))
        # With no 2xx, `default` is all that the spec says of success.
        good = [responses[s] for s in statuses or ["default"] if s in responses]
        redirects = tuple(
            int(status)
            for status in ("302", "303")
            if status in responses and _is_answer(responses[status], alone=not statuses)
        )
        if not good:
            return Success(redirects=redirects)
        main = next((r for r in good if r.get("content") or r.get("schema")), good[0])
        content = self._content(main) or self._swagger_content(main, operation)
        answers = [*good, *(responses[s] for s in ("303", "304") if s in responses)]
        headers = {
            name.lower(): node
            for answer in answers
            for name, node in answer.at("headers").entries()
        }
        return Success(
            statuses,
            *content,
            headers=tuple(sorted(headers)),
            redirects=redirects,
            secret_headers=tuple(it for it in headers if self._is_secret(headers[it])),
            links=self._links(main) if main.get("links") else (),
        )

    def _is_secret(self, node: Node) -> bool:
        header = self._reading.resolve_or_warn(node)
        # Swagger 2.0 has a header's keywords on the header itself.
        raw = header.get("schema") or header.mapping
        return self._reading.schemas.schema(raw).format == "password"

    def _survey(self, response: Node) -> None:
        has_body = response.get("content") or response.get("schema")
        if not has_body or id(response.value) in self._surveyed:
            return
        self._surveyed.add(id(response.value))
        entries = [node for _, node in response.at("content").entries()]
        for holder in map(self._reading.resolve_or_warn, entries or [response]):
            for key in ("schema", "itemSchema"):
                if holder.get(key):
                    self._reading.survey_response(holder.at(key))

    def _content(self, response: Node) -> _Content | None:
        content = response.at("content")
        if not content.mapping:
            return None
        media_type = media.by_preference(content.mapping)[0]
        entry = self._reading.resolve_or_warn(content.at(media_type))
        raw = entry.get("schema")
        if raw is None and entry.get("itemSchema") is not None:
            raw = {"type": "array", "items": entry.get("itemSchema")}
        return self._described(media_type, raw, self._reading.example(entry))

    def _swagger_content(self, response: Node, operation: Node) -> _Content:
        raw, examples = response.get("schema"), response.at("examples").mapping
        if raw is None and not examples:
            return _Content()
        produces = operation.texts("produces") or self._reading.root.texts("produces")
        media_type = media.by_preference(produces or examples or [media.JSON])[0]
        return self._described(media_type, raw, examples.get(media_type))

    def _described(self, media_type: str, raw: Any, example: Any) -> _Content:
        if raw is None:
            return _Content(media_type, None, example)
        schema = self._reading.schemas.schema(raw)
        if media.essence(media_type) == "*/*" and schema.format != "binary":
            media_type = media.JSON
        return _Content(
            media_type, schema, schema.example if example is None else example
        )

    def _links(self, response: Node) -> tuple[Link, ...]:
        links = []
        for name, entry in response.at("links").entries():
            node = self._reading.resolve_or_warn(entry)
            if target := self._keys.get(_link_target(node)):
                parameters = dict(sorted(node.at("parameters").mapping.items()))
                links.append(Link(name, target, parameters, node.place))
            elif node.value is not None:
                self._reading.warn(
                    "unknown-link-target",
                    node,
                    f"The link {name!r} leads to no operation of this spec.",
                    "Correct its `operationId` or `operationRef`.",
                )
        return tuple(links)


def _link_target(link: Node) -> str:
    if found := _OPERATION_POINTER.fullmatch(unquote(link.text("operationRef"))):
        return f"{found[2].upper()} {found[1].replace('~1', '/').replace('~0', '~')}"
    return link.text("operationId")
