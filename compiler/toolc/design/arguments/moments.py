"""Times that an API wants with no offset, which the standard formats would force."""

import re

from toolc.openapi.schema import Schema

_LOCAL_FORMATS = {
    "date-time-local": "date-time",
    "local-date-time": "date-time",
    "time-local": "time",
    "partial-time": "time",
}
_FORMS = {"date-time": "YYYY-MM-DDThh:mm:ss", "time": "hh:mm:ss"}
_ENDS_IN_TIME = re.compile(r"(?:^|[T ])\d\d:\d\d(?::\d\d(?:\.\d+)?)?$")
_SAYS_LOCAL = re.compile(
    r"\b(?:no|without(?: an?| any)?) (?:UTC |time ?zone )?(?:offset|time ?zone)\b",
    re.IGNORECASE,
)


def local_form(schema: Schema) -> str:
    """How the value is written if it has no offset, and otherwise nothing."""
    if schema.format in _LOCAL_FORMATS:
        return _FORMS[_LOCAL_FORMATS[schema.format]]
    if schema.format not in _FORMS:
        return ""
    sample = schema.example or schema.default
    if isinstance(sample, str):
        local = bool(_ENDS_IN_TIME.search(sample))
    else:
        # Hardly any API gives a time of day the offset that the standard asks for.
        local = schema.format == "time" or bool(_SAYS_LOCAL.search(schema.description))
    return _FORMS[schema.format] if local else ""
