"""Fields that change what the rest of a record means: its unit, its state, its removal."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

_NAMES = re.compile(
    r"(?P<unit>(.*_)?(units?|uom|currency)(_code|_of_measure(ment)?)?)"
    r"|(?P<state>state|status)"
    r"|(is_|has_)?(?P<in_force>active|enabled|valid|available)"
    r"|(is_|has_)?(?P<lapsed>deleted|removed|trashed|archived|disabled|inactive|expired"
    r"|deactivated|suspended|blocked|cancell?ed|void(ed)?|revoked|refunded|discontinued"
    r"|deprecated)(?:_at|_on|_date|_time)?"
)
_FAULT = re.compile(
    r"(^|_)(errors?|exceptions?|failures?|fail|traceback|stack_?trace|stderr)"
    r"(_(code|message|msg|text|reason|type|details?|info|summary|output|body))?$"
)
_CAUSE = re.compile(
    r"(^|_)(reasons?|cause|exit_code|(state|status)_(message|details?|text))$"
)
_WARNING = re.compile(r"warn|error|fail|truncat|partial|incomplete|deprecat|stale")
_NEVER = re.compile(r"(?i)(false|0)$|1970-01-01")
"""A flag that is off, or the zero that stands for no time."""
_AS_EXPECTED = ("active", "available", "enabled", "ok", "open")


@lru_cache(maxsize=8192)
def qualifier(name: str) -> str | None:
    """Which kind a field is, if any, by its name in snake case."""
    match = _NAMES.fullmatch(name)
    return match.lastgroup if match else None


@lru_cache(maxsize=8192)
def is_fault(name: str) -> bool:
    """Whether a field says what went wrong, by its name in snake case."""
    is_setting = name.startswith(("on_", "max_")) or "_on_" in name
    return _FAULT.search(name) is not None and not is_setting


@lru_cache(maxsize=8192)
def explains(name: str) -> bool:
    """Whether a field says why a record stands as it does."""
    return is_fault(name) or _CAUSE.search(name) is not None


def is_warning(path: str) -> bool:
    return _WARNING.search(path) is not None


def surprises(name: str, values: Sequence[Any]) -> bool:
    """Whether one of these values would surprise a reader who saw only a name."""
    match qualifier(name):
        case "state":
            return any(str(it).lower() not in _AS_EXPECTED for it in values)
        case "in_force":
            return any(it in (False, "false") for it in values)
        case "lapsed":
            return not all(_NEVER.match(str(it)) for it in values)
    return False
