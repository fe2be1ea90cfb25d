"""The API's own words about a failure, whatever form they came in."""

import re
from dataclasses import replace
from typing import Any

from ..errors import clip
from ..response import Response
from ..secrets import is_secret, mask
from ..values import at, listed, to_text
from .markup import page_text, xml_value

SPEAKS_FOR_ITSELF = re.compile(
    r"(?i)(error_?)?(s|messages?|msg|details?|description|summary)?|title|reason|code"
    r"|fault(string)?|defaultMessage|non_field_errors"
)
"""A key whose value needs no label."""
_ECHO_KEY = re.compile(r"(?i).*(trace|traceback|stack)s?|input|codes|arguments")
_REFERENCE_KEY = re.compile(
    r"(?i).*(url|uri|link|(request|trace|correlation|host).?id)s?"
    r"|type|status(_?code)?|instance|timestamp|exception|ok|success|objectName"
)
"""Its value helps no caller, unless it is a sentence."""
_NOT_A_FIELD = re.compile(r"(?i).*(errors?|messages?|details?|trace|traceback|stack)")
_PLACE_KEYS = ("loc", "field", "param", "pointer", "propertyPath", "source.pointer")
"""Where one of several complaints names the value that it is about."""
_STACK_FRAME = re.compile(
    r"(?m)^Traceback .*"
    r'|^[ \t]+(at .*(\)|:(line )?\d{1,9})\r?$|File ".*(\n {4}.*)*)'
)
_DEEPEST = 8
_MOST_COMPLAINTS = 30
_LONGEST_BODY = 100_000
_LONGEST_PAGE = 600


def as_data(response: Response) -> Any:
    """The body, with XML as fields, so that one set of rules reads both forms."""
    text, kind = response.data, response.media_type
    if not isinstance(text, str) or "html" in kind or len(text) > _LONGEST_BODY:
        return text
    text = text.removeprefix("\ufeff").strip()
    is_xml = text.startswith("<?xml") or "xml" in kind
    return (is_xml and xml_value(text)) or response.data


def words_of(response: Response, longest: int = 2000) -> str:
    data, kind = response.data, response.media_type
    if isinstance(data, str):
        # Masked before its markup and its spaces are taken out.
        data = text = mask(data[:_LONGEST_BODY]).removeprefix("\ufeff").strip()
        if not isinstance(value := as_data(replace(response, data=text)), str):
            data = value
        elif "html" in kind or text.startswith("<"):
            data, longest = page_text(text), min(longest, _LONGEST_PAGE)
    data = mask(_labelled(data), echoes=True)
    said = _said(data) or _said(at(data, "error.type")) or _said(data, labels=True)
    said = _said([_STACK_FRAME.sub("", said).strip(), *mask(_in_headers(response))])
    text = " ".join(said.split())
    return clip(text, longest).rstrip(".")


def explains(data: dict[str, Any]) -> bool:
    """Whether a body has a message, a code or an error."""
    return any(data[key] for key in data if SPEAKS_FOR_ITSELF.fullmatch(key))


def _in_headers(response: Response) -> list[str]:
    """Such as OAuth's `error="insufficient_scope"`, which no body need repeat."""
    return [
        f"{name}: {text}"
        for name, text in response.headers.items()
        if (name == "www-authenticate" and "error" in text)
        or (not response.data and re.search("error|message|reason", name))
    ]


def _labelled(value: Any, depth: int = 0, *, by_field: bool = False) -> Any:
    """With each field's name in its complaint, as `password: too short` is no secret."""
    if isinstance(value, list | dict) and depth > _DEEPEST:
        return "…"
    if isinstance(value, list):
        rest = len(value) - _MOST_COMPLAINTS
        first = [_labelled(child, depth + 1) for child in value[:_MOST_COMPLAINTS]]
        return [*first, f"and {rest} more"] if rest > 0 else first
    if not isinstance(value, dict):
        return value
    told, others = [], {}
    for key, child in value.items():
        texts = listed(child)
        is_text = bool(child) and all(isinstance(it, str) for it in texts)
        is_prose = is_text and all(" " in it for it in texts)
        names_field = isinstance(child, list) and not _NOT_A_FIELD.fullmatch(key)
        # Further down, it is more likely an echo of the request, such as its cookies.
        is_echo = is_secret(key) if depth or not is_prose else False
        is_complaint = is_prose or (is_text and not depth)
        if (by_field and is_prose) or (names_field and is_complaint and not is_echo):
            told.append(f"{key}: {' '.join(texts)}")
        else:
            others[key] = _labelled(child, depth + 1, by_field=key == "errors")
    return {**others, "": [*listed(others.get("")), *told]} if told else others


def _said(value: Any, *, labels: bool = False) -> str:
    """The telling parts of an error body. With `labels`, every key is one."""
    if isinstance(value, list):
        parts = [_placed(child) for child in value]
        if {} in value:
            # One entry for each row that was sent, so only its place names the row.
            parts = [it and f"[{index}] {it}" for index, it in enumerate(parts)]
    elif isinstance(value, dict):
        parts = []
        for key in sorted(value, key=lambda key: not SPEAKS_FOR_ITSELF.fullmatch(key)):
            # The keys of an `errors` object are the fields at fault, whatever they are.
            text = _said(value[key], labels=key == "errors")
            if SPEAKS_FOR_ITSELF.fullmatch(key) and not (labels and key):
                parts.append(text)
            elif text and (labels or _helps(key, text)):
                parts.append(f"{key}: {text}")
    else:
        parts = [] if isinstance(value, bool | bytes | None) else [to_text(value)]
    return "; ".join(dict.fromkeys(filter(None, parts)))


def _helps(key: str, text: str) -> bool:
    is_sentence = " " in text and text[0].isalpha()
    is_reference = _REFERENCE_KEY.fullmatch(key) and not is_sentence
    return not (is_reference or _ECHO_KEY.fullmatch(key))


def _placed(complaint: Any) -> str:
    """`body.name: Field required`, so that in a list each stays with its field."""
    if not isinstance(complaint, dict):
        return _said(complaint)
    path = next((it for it in _PLACE_KEYS if at(complaint, it)), None)
    rest = {k: v for k, v in complaint.items() if not path or k != path.split(".")[0]}
    said = (_said(rest) or _said(rest, labels=True)).replace("; ", ", ")
    if path is None:
        return said
    return f"{'.'.join(map(to_text, listed(at(complaint, path))))}: {said}"
