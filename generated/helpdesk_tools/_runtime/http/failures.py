"""Turns a reply that reports failure into an error with a next move."""

import re
import time
from email.utils import parsedate_to_datetime
from html import unescape
from typing import Any

from ..errors import ToolError, clip
from ..response import Response
from ..secrets import is_secret, mask
from ..values import at, listed, to_text

_FIX = "Correct what it names; the same arguments will fail again."
_CODES = {
    401: "unauthorized",
    402: "forbidden",
    403: "forbidden",
    404: "not_found",
    408: "server_error",
    409: "conflict",
    410: "gone",
    412: "conflict",
    422: "rejected",
    423: "conflict",
    429: "rate_limited",
}
_CODES_BY_CLASS = {2: "api_error", 3: "redirected", 4: "bad_request"}
_MOVES = {
    "api_error": f"Its reply says that the call failed. {_FIX}",
    "redirected": "It has moved. Ask the user to check the base URL.",
    "bad_request": f"The API did not understand the request. {_FIX}",
    "unauthorized": "The credentials are missing, wrong or expired.",
    "forbidden": "These credentials may not do this. Do not retry or work around it;"
    " tell the user what was denied.",
    "not_found": "A value in the path is wrong, or these credentials may not see it."
    " Check each value with the tool that lists it, the outermost first.",
    "conflict": "It exists already, or has changed. Read its present state, then decide"
    " whether the call is still needed.",
    "gone": "It was removed for good. Do not retry; tell the user.",
    "rejected": f"A value breaks one of the API's rules. {_FIX}",
    "rate_limited": "Too many requests. Wait, then make the same call again.",
    "server_error": "The arguments are not at fault. Try again later, and tell the user"
    " if it lasts.",
}
# Keys whose values speak for themselves, and keys whose values help no caller.
_PLAIN_KEY = re.compile(
    r"(?i)(error_?)?(s|messages?|msg|details?|description|summary)?|title|reason|code"
    r"|fault(string)?|defaultMessage|non_field_errors"
)
_NOISE_KEY = re.compile(
    r"(?i).*(url|uri|link|trace|stack|(request|trace|correlation).?id)s?"
    r"|type|status(_?code)?|instance|timestamp|exception|ok|success|input"
    r"|codes|arguments|objectName"
)
_DEEPEST = 4
_PLACE_KEYS = ("loc", "field", "param", "propertyPath", "source.pointer")
"""Where one of several complaints names the value that it is about."""
_NOT_A_FIELD = re.compile(r"(?i).*(errors|messages?|details?|trace|traceback|stack)")
_MARKUP = re.compile(r"(?is)<(script|style)\b.*?(?:</\1>|$)|<[^<>]*>")
_STACK_FRAME = re.compile(r'(?m)^Traceback .*|^[ \t]+(at .*|File ".*(\n {4}.*)*)')


def failure(response: Response, *, of_write: bool = False) -> ToolError | None:
    status = response.status
    # A write answers See Other once it is done.
    succeeded = status < 300 or (status == 303 and of_write)
    if succeeded and not _denies_success(response.data, of_write):
        return None
    said, wait = _sentence(response.data), retry_after(response)
    code = _CODES.get(status) or _CODES_BY_CLASS.get(status // 100, "server_error")
    if status == 403 and wait is not None:
        code = "rate_limited"
    answer = f"HTTP {status}: {said}" if said else f"HTTP {status}"
    error = ToolError(
        code,
        f"{response.step} answered {answer}. {_MOVES[code]}",
        retryable=code in ("rate_limited", "server_error"),
        status=status,
        step=response.step,
        retry_after_seconds=None if wait is None else round(wait),
    )
    # Servers answer Found both after a write and in place of one.
    in_doubt = status >= 500 or status == 302
    in_doubt |= succeeded and _stated_class(response.data) == "5"
    error.doubt = answer if in_doubt else ""
    return error


def retry_after(response: Response) -> float | None:
    """The seconds that the server asks us to wait."""
    asked = response.header("retry-after")
    try:
        for limit in ("x-ratelimit", "x-rate-limit", "ratelimit"):
            if asked is None and response.header(f"{limit}-remaining") == "0":
                reset = int(response.header(f"{limit}-reset"))
                reset //= 1000 if reset > 10**12 else 1
                return max(0.0, reset - time.time()) if reset > 10**9 else reset
        if re.fullmatch(r"\d{1,9}(\.\d+)?", asked):
            return float(asked)
        return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
    except (TypeError, ValueError):
        return None


def _denies_success(data: Any, of_write: bool) -> bool:
    """A record with an id, or with no explanation, only has such a field."""
    if not isinstance(data, dict) or "id" in data:
        return False
    denied = any(data.get(key) is False for key in ("ok", "success", "Success"))
    if "data" in data and data["data"] is None:
        # APIs differ on their code for success, but none starts as HTTP's failures do.
        failed = _stated_class(data) in ("4", "5") and bool(
            {"msg", "message"} & {*data}
        )
        denied |= failed or bool(data.get("errors"))
    if of_write:
        # To a read, this may be the state of the thing that was asked about.
        denied |= data.get("status") == "error" or list(data) == ["error"]
    explained = any(data[key] for key in data if _PLAIN_KEY.fullmatch(key))
    return denied and (explained or data.keys() <= {"ok", "success", "status"})


def _stated_class(data: dict[str, Any]) -> str:
    """The first digit of a `code` that an envelope gives in place of a status."""
    code = data.get("code")
    return str(code)[0] if isinstance(code, int) and code >= 300 else ""


def _sentence(data: Any) -> str:
    if isinstance(data, str):
        data = unescape(_MARKUP.sub(" ", data[:100_000]))
    said = _said(mask(_complaints(data))) or _said(
        mask(at(data, "error.type") or at(data, "type"))
    )
    text = _STACK_FRAME.sub("", said)
    return clip(" ".join(text.split()), 600).rstrip(".")


def _complaints(value: Any, depth: int = _DEEPEST, *, by_field: bool = False) -> Any:
    """With each field's name in its complaint, as `password: too short` is no secret."""
    if isinstance(value, list) and depth:
        return [_complaints(child, depth - 1) for child in value[:10]]
    if not (isinstance(value, dict) and depth):
        return value
    told, rest = [], {}
    for key, child in value.items():
        is_prose = all(isinstance(it, str) and " " in it for it in listed(child))
        names_field = isinstance(child, list) and not _NOT_A_FIELD.fullmatch(key)
        # Further down, it is more likely an echo of the request, such as its cookies.
        is_echo = depth < _DEEPEST and is_secret(key)
        if child and is_prose and (by_field or (names_field and not is_echo)):
            told.append(f"{key}: {' '.join(listed(child))}")
        else:
            rest[key] = _complaints(child, depth - 1, by_field=key == "errors")
    return {**rest, "": told} if told else rest


def _said(value: Any, *, by_field: bool = False) -> str:
    """The telling parts of an error body, whatever its envelope."""
    if isinstance(value, list):
        parts = [_placed(child) for child in value[:10]]
    elif isinstance(value, dict):
        parts = []
        for key in sorted(value, key=lambda key: not _PLAIN_KEY.fullmatch(key)):
            # The keys of an `errors` object are the fields at fault, whatever they are.
            text = _said(value[key], by_field=key == "errors")
            if _PLAIN_KEY.fullmatch(key) and not (by_field and key):
                parts.append(text)
            elif text and (by_field or not _NOISE_KEY.fullmatch(key)):
                parts.append(f"{key}: {text}")
    else:
        parts = [] if isinstance(value, bool | bytes | None) else [to_text(value)]
    return "; ".join(dict.fromkeys(filter(None, parts)))


def _placed(complaint: Any) -> str:
    """`body.name: Field required`, so that in a list each stays with its field."""
    for path in _PLACE_KEYS if isinstance(complaint, dict) else ():
        if place := at(complaint, path):
            rest = {k: v for k, v in complaint.items() if k != path.partition(".")[0]}
            said = _said(rest).replace("; ", ", ")
            return f"{'.'.join(map(to_text, listed(place)))}: {said}"
    return _said(complaint)
