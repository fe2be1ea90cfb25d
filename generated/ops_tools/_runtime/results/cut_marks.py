"""What a result shows in place of the part of a value that it leaves out."""

import re

TOO_DEEP = "[nested too deeply to show]"
CLIPPED = "…[cut]"

MARK = re.compile(
    r"\[cut: (?:\d+ (?:more|earlier)[ a-z]*|the rest was not read)\]?"
    rf"|{re.escape(TOO_DEEP)}|{re.escape(CLIPPED)}|\[cut\](?:$|\W+\d+ more fields)"
    r"|\[\d+ bytes of binary data, not shown\]"
)
SKIPPED = re.compile(r"\[cut: \d+ earlier characters\]\Z")
UNREAD = "[cut: the rest was not read]"


def cut(count: int, what: str) -> str:
    """`what` opens with `more` or `earlier`."""
    return f"[cut: {count} {what}]"


def binary(size: int) -> str:
    return f"[{size} bytes of binary data, not shown]"
