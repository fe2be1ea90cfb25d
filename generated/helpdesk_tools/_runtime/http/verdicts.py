"""What the reply to a write shows: that it is done, was refused, or may have been made.

A refusal may be sent again, so a reply is one only if it shows no sign of work done.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from ..errors import ToolError, clip
from ..response import Response
from ..secrets import mask
from ..values import count, leaves, to_json, to_text
from .complaints import SPEAKS_FOR_ITSELF, as_data, explains, words_of
from .failures import (
    PROBLEM,
    SUCCESS_FLAGS,
    answer_of,
    denies_success,
    refusal,
    stated_class,
)
from .markup import is_web_page
from .redirects import SIGN_IN
from .request import Request

_NOT_TAKEN_UP = (501, 505, 511)
"""The server errors that say that nothing was tried."""
_NAMES_A_THING = re.compile(r"/(\d+|(?=[^/]*\d)[^/]{8,})/?$")
_PASSWORD_FIELD = re.compile(r"(?i)type=[\"']?password")
_STATES = ("status", "result", "stat")
_DONE = ("200", "201", "204", "created", "ok", "success", "true")
_ERRORS = ("error", "errors", "errcode", "errorcode", "fault")
_NO_ERROR = re.compile(r"(?i)0*|200|false|none|null|ok|success")
_WRAPPER = re.compile(r"(?i).*response|body|meta")
_FAILED = {"error", "fail", "failed", "failure", "false"}
_ENVELOPE = re.compile(
    r"(?i).*(err|fail|invalid|reject|warn|detail|message|field|violation|trace|request"
    r"|req_?id|correlation|meta|link).*"
)
_WORK_DONE = re.compile(
    r"(?i)((num|total|rows|items|records)_?)?(applied|created|deleted|imported|inserted"
    r"|processed|saved|sent|succeeded|success(ful|es)?|updated|written)(_?(count|ids|items))?"
)
_ID = re.compile(r"(.*_)?(uu)?id|.*[a-z]I[dD]")
_COUNT = re.compile(r"[1-9][0-9]{0,8}")
"""A greater number under `created` is a time."""
_DEEPEST = 3


def verdict(request: Request, response: Response) -> ToolError | None:
    """None if the write is done. Otherwise its `doubt` says why it may have been."""
    status = response.status
    if 300 <= status < 400:
        return _of_redirect(request, response)
    if status < 300 and (flaw := _flaw(request, response)):
        return _unknown(response, f"the reply was HTTP {status}, but {flaw}")
    data = as_data(response)
    own = _not_echoed(request, data)
    is_problem = response.media_type.startswith(PROBLEM)
    if status < 300 and not (is_problem or _denies(request, data)):
        return None
    if _shows_work(own, answered_well=status < 300):
        shown = clip(to_json(mask(response.data)), 600)
        return _unknown(response, f"it reports a failure, and also work done: {shown}")
    broke = status >= 499 and status not in _NOT_TAKEN_UP
    stated = _unwrapped(own)
    says_it_broke = isinstance(stated, dict) and stated_class(stated) == "5"
    if broke or status == 201 or (status < 300 and says_it_broke):
        return _unknown(response, answer_of(response))
    return refusal(response)


def _unknown(response: Response, cause: str) -> ToolError:
    error = refusal(response)
    error.doubt = cause
    return error


def _of_redirect(request: Request, response: Response) -> ToolError | None:
    """Servers answer Found and See Other both after a write and in place of one."""
    if response.status not in (302, 303):
        # Not Modified: there was nothing to change.
        return None if response.status == 304 else refusal(response)
    try:
        here = urlsplit(response.url)
        there = urlsplit(urljoin(response.url, response.header("location") or ""))
    except ValueError:
        return _unknown(response, answer_of(response))
    is_near = there.netloc == here.netloc
    names_thing = bool(_NAMES_A_THING.search(there.path))
    is_below = there.path.startswith(here.path)
    # A row may itself be named `sso-setup`, by its path or by what was sent.
    names = [*request.path.values(), *(leaves(request.body) if is_below else ())]
    own = {_plain(to_text(name)) for name in names}
    way = "/".join(it for it in there.path.split("/") if _plain(unquote(it)) not in own)
    to_sign_in = SIGN_IN.search(way if is_near else f"{there.netloc}/{way}")
    if to_sign_in and not (names_thing or SIGN_IN.search(request.endpoint.path)):
        return refusal(response)
    # It leads to a thing, or to the list that the write was sent to.
    related = is_below or here.path.startswith(there.path)
    leads_on = (related and there.path.strip("/")) or (names_thing and not to_sign_in)
    if response.status == 303 and is_near and leads_on:
        return None
    # Whatever the spec says, a home page is no answer, nor one that will lead back here.
    turns_away = not there.path.strip("/") or here.path in unquote(there.query)
    if response.status in request.endpoint.redirects and not (to_sign_in or turns_away):
        return None
    return _unknown(response, answer_of(response))


def _flaw(request: Request, response: Response) -> str:
    """What keeps a body under a status of success from being the API's answer."""
    if response.stalled and response.media_type != "text/event-stream":
        return f"it stalled after: {words_of(response, 200)}"
    if response.broken and not response.cut:
        return f"its JSON is broken: {words_of(response, 200)}"
    # What stands between us and the API says 200. Only the API says Created or Accepted.
    page = response.data if isinstance(response.data, str) else ""
    foreign = "html" not in request.endpoint.accept or _PASSWORD_FIELD.search(page)
    if response.status == 200 and is_web_page(page) and foreign:
        return f"it is a web page, such as one to sign in on: {words_of(response)}"
    return ""


def _not_echoed(request: Request, data: Any) -> Any:
    """Less what was sent: a test result that is stored as failed was stored all right."""
    if not isinstance(data, dict) or "jsonrpc" in data:
        return data
    body = request.body if isinstance(request.body, Mapping) else {}
    sent = {**request.path, **request.query, **body}
    return {k: v for k, v in data.items() if k == "id" or sent.get(k, ...) != v}


def _unwrapped(data: Any) -> Any:
    """What stands alone in `response`, or in SOAP's `Body`, if it explains itself."""
    if isinstance(data, dict):
        held = [(k, v) for k, v in data.items() if k != "Header" and any(leaves(v))]
        if len(held) == 1 and _WRAPPER.fullmatch(held[0][0]):
            inner = held[0][1]
            return inner if isinstance(inner, dict) and explains(inner) else data
    return data


def _denies(request: Request, reply: Any) -> bool:
    whole = _unwrapped(reply)
    data = _not_echoed(request, whole)
    if not isinstance(data, dict):
        return False
    is_echo, explained = count(data) < count(whole), explains(data)
    said = {_plain(key).removeprefix("is"): value for key, value in data.items()}
    flags = [str(said[key]).lower() for key in SUCCESS_FLAGS if key in said]
    # With no explanation, a zero may be a count.
    flags += ["false"] if explained and "0" in flags else []
    if is_echo and not explained:
        return False
    if denies_success(data) or "true" in flags:
        return "true" not in flags
    if "id" in said:
        # A record's own fields tell of its state, and not of the call.
        return "false" in flags and explained and not is_echo
    rest = _content(data)
    states = {str(said.get(key)).lower() for key in _STATES}
    if "false" in flags or (explained and states & {"error", "false"}):
        return True
    if states & _FAILED:
        # A job may have failed long before this write.
        return not is_echo and rest.keys() <= {"data"}
    errors = leaves([said.get(key) for key in _ERRORS])
    complains = any(it and not _NO_ERROR.fullmatch(str(it)) for it in errors)
    # Beside a thing that was made, errors are only warnings.
    return complains and not (is_echo or any(leaves(rest)))


def _shows_work(data: Any, *, answered_well: bool) -> bool:
    is_record = isinstance(data, dict) and any(leaves(_content(data)))
    for key, value, depth in _fields(data, 0):
        is_count = value is True or _COUNT.fullmatch(str(value))
        is_rows = isinstance(value, list) and bool(value)
        counted = _WORK_DONE.fullmatch(key) and (is_count or is_rows)
        part_done = depth and key in ("ok", "status") and str(value).lower() in _DONE
        # The envelope's own `id` is that of the request, unless a record comes with it.
        is_id = value and _ID.fullmatch(key) and (depth or key != "id" or is_record)
        # Under a status of success, whatever looks made may have been.
        looks_made = answered_well and (is_id or (is_rows and not depth))
        if counted or part_done or looks_made:
            return True
    return False


def _fields(data: Any, depth: int) -> Iterator[tuple[str, Any, int]]:
    """Those that are not about the failure itself."""
    if isinstance(data, list) and depth < _DEEPEST:
        for row in data:
            yield from _fields(row, depth + 1)
    elif isinstance(data, dict) and depth <= _DEEPEST:
        for key, value in data.items():
            if _WORK_DONE.fullmatch(key) or not _is_envelope(key):
                yield key, value, depth
                yield from _fields(value, depth + 1)


def _content(data: dict[str, Any]) -> dict[str, Any]:
    """The fields that are about something else than the call."""
    usual = (*_STATES, *SUCCESS_FLAGS, "id", "jsonrpc")
    return {
        k: v for k, v in data.items() if not _is_envelope(k) and k.lower() not in usual
    }


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower()


def _is_envelope(key: str) -> bool:
    return bool(SPEAKS_FOR_ITSELF.fullmatch(key) or _ENVELOPE.fullmatch(key))
