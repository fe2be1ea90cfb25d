"""Asks openapi-core whether a request or a reply is what the spec describes.

What it finds is worded from the spec alone: openapi-core's own messages quote values.
"""

import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from textwrap import shorten
from typing import Any
from urllib.parse import parse_qsl, unquote

import openapi_core
from jsonschema.exceptions import best_match
from jsonschema_path import SchemaPath
from openapi_core.templating.media_types.exceptions import MediaTypeNotFound
from openapi_core.templating.responses.exceptions import ResponseNotFound
from openapi_core.testing import MockRequest, MockResponse
from openapi_core.validation.request import exceptions as request_errors
from openapi_core.validation.response import validators as replies
from openapi_core.validation.response.exceptions import MissingData
from openapi_core.validation.schemas.exceptions import InvalidSchemaValue

from toolc.review.validity import SKIPPED
from toolc.spec import media
from toolc.spec.excerpts import Excerpts
from toolc.spec.model import Operation, Slot
from toolc.spec.reading import Reading

_VALIDATORS = {
    "3.0": (openapi_core.V30RequestValidator, replies.V30ResponseDataValidator),
    "3.1": (openapi_core.V31RequestValidator, replies.V31ResponseDataValidator),
    "3.2": (openapi_core.V32RequestValidator, replies.V32ResponseDataValidator),
}
_HOST = "http://localhost"


@dataclass(frozen=True, slots=True)
class Message:
    """A request or a reply, less its first line."""

    headers: Mapping[str, str]
    """Names are in lower case."""
    body: bytes


@dataclass(frozen=True, slots=True, order=True)
class Breach:
    code: str
    detail: str


class Judge:
    def __init__(self, reading: Reading) -> None:
        self._excerpts = Excerpts(reading)
        version = self._excerpts.version[:3]
        self._requests, self._replies = _VALIDATORS.get(version, _VALIDATORS["3.0"])
        self._specs: dict[Operation, SchemaPath] = {}

    def request(
        self, operation: Operation, path: Mapping[str, str], query: str, sent: Message
    ) -> set[Breach]:
        """Credentials are not judged."""
        usual = operation.body.media_type if operation.body else media.JSON
        content_type = sent.headers.get("content-type", usual)
        pairs: Any = parse_qsl(query, keep_blank_values=True)
        request = MockRequest(
            _HOST,
            "post",
            "/",
            args=pairs,
            view_args=dict(path),
            headers=dict(sent.headers),
            cookies=_cookies(sent.headers.get("cookie", "")),
            data=sent.body,
            content_type=content_type,
        )

        def breaches() -> Iterator[Breach]:
            validator = self._validator(self._requests, operation, content_type)
            for error in validator.iter_errors(request):
                found = list(_request_breaches(error, operation, request))
                if found and _is_bracketed(error, operation, request):
                    found = [
                        Breach(
                            SKIPPED,
                            "values that are written with brackets are not judged",
                        )
                    ]
                yield from found

        return _guarded(breaches)

    def reply(self, operation: Operation, status: int, reply: Message) -> set[Breach]:
        """A reply with no body is judged by its status alone."""
        usual = operation.success.media_type or media.JSON
        content_type = reply.headers.get("content-type", usual)
        response = MockResponse(reply.body, status, content_type=content_type)

        def breaches() -> Iterator[Breach]:
            validator = self._validator(self._replies, operation, content_type)
            for error in validator.iter_errors(
                MockRequest(_HOST, "post", "/"), response
            ):
                if isinstance(error, ResponseNotFound):
                    yield Breach(
                        "undeclared-status", f"{status} is not a declared status"
                    )
                elif not isinstance(error, MissingData):
                    yield from _explained(
                        error, "invalid-response", f"the {status} reply"
                    )

        return _guarded(breaches)

    def _validator(self, kind: Any, operation: Operation, content_type: str) -> Any:
        if operation not in self._specs:
            document = self._excerpts.document(operation)
            self._specs[operation] = SchemaPath.from_dict(document)
        # Of the many names for JSON, openapi-core knows a few.
        is_json = media.kind(content_type) == "json"
        readers = {media.essence(content_type): _read_json} if is_json else {}
        return kind(self._specs[operation], extra_media_type_deserializers=readers)


def _read_json(body: bytes, **_: str) -> Any:
    return json.loads(body)


def _cookies(header: str) -> dict[str, str]:
    crumbs = (crumb.strip().partition("=") for crumb in header.split(";"))
    return {name: unquote(value) for name, _, value in crumbs if name}


def _guarded(breaches: Callable[[], Iterable[Breach]]) -> set[Breach]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return set(breaches())
    # On a flawed schema or an unusual style, openapi-core may raise anything.
    except Exception as error:  # noqa: BLE001
        detail = f"openapi-core could not judge it ({type(error).__name__})"
        return {Breach(SKIPPED, detail)}


def _request_breaches(
    error: Exception, operation: Operation, request: MockRequest
) -> Iterator[Breach]:
    if isinstance(error, request_errors.MissingRequiredRequestBody):
        yield Breach("missing-body", "the required body is missing")
    elif not isinstance(error, request_errors.ParameterValidationError):
        yield from _explained(error, "invalid-body", "the body")
    elif isinstance(error, request_errors.MissingRequiredParameter):
        yield Breach(f"missing-{error.location}", f"{_named(error)} is missing")
    elif _is_given(error, operation, request):
        yield from _explained(error, f"invalid-{error.location}", _named(error))


def _is_bracketed(error: Exception, operation: Operation, request: MockRequest) -> bool:
    """openapi-core misreads lists, unions and nesting in the form `a[b][]=c`."""
    if isinstance(error, request_errors.ParameterValidationError):
        return _has_brackets(error.name, request)
    body = operation.body
    if body is None or media.kind(request.content_type) != "form":
        return False
    # It fails on such a field of a form even where the field is absent.
    return any(each.style == "deepObject" for each in body.encoding.values()) or any(
        "[" in key for key, _ in parse_qsl(request.body.decode(errors="replace"))
    )


def _has_brackets(name: str, request: MockRequest) -> bool:
    return any(key.startswith(f"{name}[") for key in request.parameters.query)


def _named(error: request_errors.ParameterValidationError) -> str:
    return f"the {error.location} parameter {error.name!r}"


def _is_given(error: Any, operation: Operation, request: MockRequest) -> bool:
    """openapi-core also faults an absent optional object, and an unused bad default."""
    given = request.parameters[error.location]
    return (
        error.name in given
        or operation.inputs[Slot(error.location, error.name)].required
        or _has_brackets(error.name, request)
    )


def _explained(error: Exception, code: str, subject: str) -> Iterator[Breach]:
    cause = error.__cause__
    if isinstance(cause, InvalidSchemaValue):
        errors: Iterable[Any] = cause.schema_errors
        for each in errors:
            rule = best_match([each])
            yield Breach(code, f"{_field(rule)}{subject} {_broken_rule(rule)}")
    elif isinstance(cause, MediaTypeNotFound):
        yield Breach(code, f"{subject} has a media type that is not declared")
    else:
        yield Breach(code, f"{subject} cannot be read as its declared type")


def _field(error: Any) -> str:
    """From the schema's path: the instance's may hold a map's keys, which are data."""
    steps = pairwise(error.absolute_schema_path)
    names = [str(name) for keyword, name in steps if keyword == "properties"]
    return f"`{'.'.join(names)}` in " if names else ""


def _broken_rule(error: Any) -> str:
    keyword, expected = error.validator, error.validator_value
    if error.instance is None:
        return "is null, which is not allowed"
    if keyword == "required":
        absent = [repr(name) for name in expected if name not in error.instance]
        return f"lacks {', '.join(absent)}"
    if keyword == "additionalProperties":
        return "has a field that is not declared"
    if keyword in ("oneOf", "anyOf"):
        return (
            "fits none of its alternatives"
            if error.context
            else "fits several alternatives"
        )
    return f"breaks `{keyword}: {shorten(json.dumps(expected), 80)}`"
