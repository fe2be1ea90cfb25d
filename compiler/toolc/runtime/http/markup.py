"""XML and HTML in replies. No entity is expanded, and nothing is fetched."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from contextlib import suppress
from html import unescape
from typing import Any
from xml.parsers import expat

_LONGEST_DECLARATION = 256
_DEEPEST = 32
_UNSEEN = re.compile(r"(?is)<(script|style|svg|nav)\b.*?(?:</\1>|$)|<!--.*?(?:-->|$)")
_TAG = re.compile(r"<!\[CDATA\[|\]\]>|<[!?][^<>]*>|</?([A-Za-z][\w:-]*+)[^<>]*>")
_PAGE = re.compile(
    r"(?i)\s*<(!doctype html|!--|(html|head|body|meta|script|form|div|br|h1|p)\b)"
)
_NEED_NO_END = frozenset(
    {"body", "br", "head", "hr", "html", "img", "input", "li", "link", "meta", "p"}
)


def xml_charset(body: bytes) -> str | None:
    """The encoding that a document names for itself."""
    if body.startswith((BOM_UTF16_BE, BOM_UTF16_LE)):
        return "utf-16"
    named: list[str | None] = []
    parser = _parser()
    parser.XmlDeclHandler = lambda version, encoding, alone: named.append(encoding)
    # It reports the name even of an encoding that it then cannot read.
    with suppress(expat.ExpatError, ValueError, LookupError):
        parser.Parse(body[:_LONGEST_DECLARATION])
    return next(iter(named), None)


def xml_value(text: str) -> Any:
    """Elements and attributes as fields, and an element's text under the empty key.

    None if the document is not well formed.
    """
    open_elements: list[dict[str, list[Any]]] = [{}]

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(open_elements) > _DEEPEST:
            raise ValueError("nested too deeply")
        own = (key for key in attributes if not key.startswith(("xml", "xsi:")))
        open_elements.append({_local(key): [attributes[key]] for key in own})

    def end(name: str) -> None:
        value = _element(open_elements.pop())
        open_elements[-1].setdefault(_local(name), []).append(value)

    parser = _parser()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda it: (
        open_elements[-1].setdefault("", []).append(it)
    )
    try:
        parser.Parse(text.strip(), True)
    except (expat.ExpatError, ValueError):
        return None
    return _element(open_elements[0])


def is_web_page(body: Any) -> bool:
    return isinstance(body, str) and bool(_PAGE.match(body))


def page_text(html: str) -> str:
    """Less its tags. What never closes, such as `<class 'str'>`, is the server's words."""
    html = _UNSEEN.sub(" ", html)
    tags = _NEED_NO_END | {it.lower() for it in re.findall(r"</([\w:-]+)", html)}
    return unescape(
        _TAG.sub(lambda it: it[0] if it[1] and it[1].lower() not in tags else " ", html)
    )


def _parser() -> expat.XMLParserType:
    def refuse(*declaration: object) -> None:
        raise ValueError("declares an entity")

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse
    return parser


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _element(content: dict[str, list[Any]]) -> Any:
    text = "".join(content.pop("", ())).strip()
    fields = {key: it if it[1:] else it[0] for key, it in content.items()}
    if text or not fields:
        return {"": text, **fields} if fields else text
    (name, only), *others = fields.items()
    if name.lower() in ("error", "fault"):
        return fields
    # Any other element that only wraps another, as SOAP's do, says nothing.
    return only if isinstance(only, dict) and not others else fields
