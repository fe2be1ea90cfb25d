"""Asks openapi-core whether a request or a reply is what the spec describes.

What it finds is worded from the spec alone: openapi-core's own messages quote values.
"""

import json
import logging
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote

import openapi_core
from jsonschema_path import SchemaPath
from openapi_core.deserializing.styles.exceptions import EmptyQueryParameterValue
from openapi_core.templating.media_types.exceptions import MediaTypeNotFound
from openapi_core.templating.responses.exceptions import ResponseNotFound
from openapi_core.testing import MockRequest, MockResponse
from openapi_core.validation.request import exceptions as request_errors
from openapi_core.validation.response import validators as replies
from openapi_core.validation.response.exceptions import MissingData
from openapi_core.validation.schemas.exceptions import InvalidSchemaValue

from toolc.openapi import media
from toolc.openapi.excerpts import Excerpts
from toolc.openapi.model import Operation, Slot
from toolc.openapi.reading import Reading
from toolc.openapi.schema import Schema
from toolc.review.validity import SKIPPED
from toolc.runtime.errors import clip
from toolc.traces.calls import parse_json

_VALIDATORS = {
    "3.0": (openapi_core.V30RequestValidator, replies.V30ResponseDataValidator),
    "3.1": (openapi_core.V31RequestValidator, replies.V31ResponseDataValidator),
    "3.2": (openapi_core.V32RequestValidator, replies.V32ResponseDataValidator),
}
_HOST = "http://localhost"
_LACKS = "lacks a required field"
_UNLABELLED = "application/x-unlabelled"
"""Stands for a media type that was not recorded, and has the likeliest one's schema."""

# With no handler, its warnings would reach the terminal between our findings.
logging.getLogger("openapi_core").addHandler(logging.NullHandler())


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
    field: str = ""
    """Where in the value: `[]` is any item of a list, and `*` any key of a map."""


class Judge:
    def __init__(self, reading: Reading) -> None:
        self._excerpts = Excerpts(reading)
        version = self._excerpts.version[:3]
        self._requests, self._replies = _VALIDATORS.get(version, _VALIDATORS["3.0"])
        self._specs: dict[Operation, SchemaPath] = {}

    def request(
        self,
        operation: Operation,
        path: Mapping[str, str],
        query: str,
        sent: Message,
        credentials: Collection[Slot],
    ) -> set[Breach]:
        """Credentials are not judged, since recorders drop or mask them."""
        usual = operation.body.media_type if operation.body else media.JSON
        # A recorder may also keep a form as the object that it was made from.
        as_form = media.kind(usual) in ("form", "multipart")
        as_form = as_form and not isinstance(parse_json(sent.body), dict)
        content_type = sent.headers.get(
            "content-type", usual if as_form else _UNLABELLED
        )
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
                if not isinstance(error, request_errors.ParameterValidationError):
                    found = _body_breaches(error, operation, request)
                    yield from (
                        b for b in found if ("body", b.field) not in credentials
                    )
                elif (error.location, error.name) not in credentials:
                    yield from _parameter_breaches(error, operation, request)

        return _guarded(breaches)

    def reply(self, operation: Operation, status: int, reply: Message) -> set[Breach]:
        """A reply with no body is judged by its status alone."""
        content_type = reply.headers.get("content-type", _UNLABELLED)
        response = MockResponse(reply.body, status, content_type=content_type)

        def breaches() -> Iterator[Breach]:
            validator = self._validator(self._replies, operation, content_type)
            request, subject = MockRequest(_HOST, "post", "/"), f"the {status} reply"
            for error in validator.iter_errors(request, response):
                if isinstance(error, ResponseNotFound):
                    detail = f"{status} is not a declared status"
                    yield Breach("undeclared-status", detail)
                elif not isinstance(error, MissingData):
                    yield from _explained(error, "invalid-response", subject)

        return _guarded(breaches)

    def _validator(self, kind: Any, operation: Operation, content_type: str) -> Any:
        if operation not in self._specs:
            document = self._excerpts.document(operation)
            _adapt(document["paths"]["/"]["post"])
            self._specs[operation] = SchemaPath.from_dict(document)
        readers = {_UNLABELLED: _read_unlabelled}
        # Of the many names for JSON, openapi-core knows a few.
        if media.kind(content_type) == "json":
            readers[media.essence(content_type)] = _read_json
        return kind(self._specs[operation], extra_media_type_deserializers=readers)


def _adapt(operation: dict[str, Any]) -> None:
    for holder in (operation.get("requestBody", {}), *operation["responses"].values()):
        if content := holder.get("content"):
            content[_UNLABELLED] = content[media.by_preference(content)[0]]
    for parameter in operation["parameters"]:
        if isinstance(parameter.get("schema"), dict):
            parameter["schema"] = _without_null(parameter["schema"])


def _without_null(schema: dict[str, Any]) -> dict[str, Any]:
    """A parameter is never null, and openapi-core reads its text only by one `type`."""
    if isinstance(types := schema.get("type"), list):
        types = [name for name in types if name != "null"]
        rest = {key: value for key, value in schema.items() if key != "type"}
        return rest | {"type": types[0]} if len(types) == 1 else rest
    branches = [it for it in schema.get("anyOf", ()) if it != {"type": "null"}]
    return branches[0] if len(branches) == 1 else schema


def _read_json(body: bytes, **_: str) -> Any:
    return json.loads(body)


def _read_unlabelled(body: bytes, **_: str) -> Any:
    try:
        return json.loads(body)
    except ValueError:
        return body.decode(errors="replace")


def _cookies(header: str) -> dict[str, str]:
    crumbs = (crumb.strip().partition("=") for crumb in header.split(";"))
    return {name: unquote(value) for name, _, value in crumbs if name}


def _guarded(breaches: Callable[[], Iterable[Breach]]) -> set[Breach]:
    found: set[Breach] = set()
    try:
        with warnings.catch_warnings(action="ignore"):
            found.update(breaches())
    # On a flawed schema or an unusual style, openapi-core may raise anything.
    except Exception as error:  # noqa: BLE001
        detail = f"openapi-core could not judge it all ({type(error).__name__})"
        found.add(Breach(SKIPPED, detail))
    return found


# openapi-core misreads lists, unions and nesting in the form `a[b][]=c`.
_BRACKETS = Breach(SKIPPED, "values that are written with brackets are not judged")


def _parameter_breaches(
    error: Any, operation: Operation, request: MockRequest
) -> Iterator[Breach]:
    name, location, cause = error.name, error.location, error.__cause__
    subject = f"the {location} parameter {name!r}"
    required = operation.inputs[Slot(location, name)].required
    if any(key.startswith(f"{name}[") for key in request.parameters.query):
        yield _BRACKETS
    elif isinstance(error, request_errors.MissingRequiredParameter):
        yield Breach(f"missing-{location}", f"{subject} is missing")
    # It also faults an absent optional object, and a bad default that is not used.
    elif name not in request.parameters[location] and not required:
        return
    # With no type to go by, it holds the text "1" to `enum: [1]`.
    elif isinstance(cause, InvalidSchemaValue) and cause.type == "any":
        yield Breach(SKIPPED, f"{subject} has no single type, and is not judged")
    else:
        yield from _explained(error, f"invalid-{location}", subject)


def _body_breaches(
    error: Exception, operation: Operation, request: MockRequest
) -> Iterator[Breach]:
    body = operation.body
    if body and media.kind(request.content_type) == "form":
        keys = (key for key, _ in parse_qsl(request.body.decode(errors="replace")))
        # It fails on such a field of a form even where the field is absent.
        styles = {each.style for each in body.encoding.values()}
        if "deepObject" in styles or any("[" in key for key in keys):
            yield _BRACKETS
            return
    if isinstance(error, request_errors.MissingRequiredRequestBody):
        yield Breach("missing-body", "the required body is missing")
        return
    for breach in _explained(error, "invalid-body", "the body"):
        # It excuses these only in 3.0, and only where no `$ref` or `allOf` intervenes.
        if not (
            body and _LACKS in breach.detail and _read_only(body.schema, breach.field)
        ):
            yield breach


def _read_only(schema: Schema, field: str) -> bool:
    for step in field.replace("[]", ".[]").removeprefix(".").split("."):
        inner = schema.items if step == "[]" else schema.properties.get(step)
        if inner is None:
            return False
        schema = inner
    return schema.read_only


def _explained(error: Exception, code: str, subject: str) -> Iterator[Breach]:
    cause = error.__cause__
    if isinstance(cause, InvalidSchemaValue):
        for each in _causes(cause.schema_errors):
            rule, field = _broken_rule(each), _field(each)
            yield Breach(code, f"{subject} {rule}", field)
    elif isinstance(cause, MediaTypeNotFound):
        yield Breach(code, f"{subject} has a media type that is not declared")
    elif isinstance(cause, EmptyQueryParameterValue):
        yield Breach(code, f"{subject} is empty, which needs `allowEmptyValue`")
    else:
        yield Breach(code, f"{subject} cannot be read as its declared type")


def _causes(errors: Iterable[Any]) -> Iterator[Any]:
    """In place of a union's error, those of the one branch that can have been meant."""
    for error in errors:
        by_branch: dict[Any, list[Any]] = {}
        for inner in error.context:
            branch = next(iter(inner.relative_schema_path), None)
            by_branch.setdefault(branch, []).append(inner)
        branches = list(by_branch.values())
        # A branch of another type is out, and then one with another tag.
        for keywords, depth in (({"type", None}, 0), ({"enum", "const"}, 1)):
            if branches[1:]:
                branches = [
                    branch
                    for branch in branches
                    if not any(
                        it.validator in keywords and len(it.path) == depth
                        for it in branch
                    )
                ]
        yield from _causes(branches[0]) if len(branches) == 1 else [error]


def _field(error: Any) -> str:
    """A key that the schema does not name is a map's, and so is data."""
    named = set(error.absolute_schema_path)
    steps = [
        "[]" if isinstance(key, int) else f".{key if key in named else '*'}"
        for key in error.absolute_path
    ]
    if error.validator == "required":
        # There is an error for each, and only its message tells which.
        absent = (n for n in error.validator_value if error.message.startswith(repr(n)))
        steps.append(f".{next(absent)}")
    return "".join(steps).removeprefix(".")


def _broken_rule(error: Any) -> str:
    keyword, expected = error.validator, error.validator_value
    if keyword in (None, "additionalProperties", "unevaluatedProperties"):
        return "has a field that is not allowed"
    if error.instance is None:
        if keyword == "enum" and error.schema.get("nullable") is True:
            return "has a null that is `nullable` but not in the `enum`"
        return "has a null that is not allowed"
    if keyword == "required":
        return _LACKS
    if keyword in ("oneOf", "anyOf"):
        return f"fits {'none' if error.context else 'several'} of the alternatives"
    # A schema would show the references of the excerpt, which the spec does not have.
    if isinstance(expected, dict):
        return f"breaks `{keyword}`"
    return f"breaks `{keyword}: {clip(json.dumps(expected, ensure_ascii=False), 80)}`"
