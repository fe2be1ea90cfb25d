"""The cells of a CSV or TSV text that stand under a secret's name."""

import re
from collections.abc import Callable, Iterator

from .names import MASK, Suspicion, holds_secret
from .settings import Span

_HEADING = re.compile(
    r'\ufeff?"?[\w .-]{1,64}+"?([,;\t])(?:"?[\w .-]{1,64}+"?\1)*+"?[\w .-]{1,64}+"?\r?\n'
)


def secret_cells(text: str, level_of: Callable[[str], Suspicion]) -> Iterator[Span]:
    if not (heading := _HEADING.match(text)):
        return
    comma = heading[1]
    names = [it.strip('\ufeff" \r\n') for it in heading[0].split(comma)]
    levels = [level_of(name) for name in names]
    # A first line of prose has commas too, but seldom as many as the next.
    second = text[heading.end() :].partition("\n")[0]
    if not any(levels) or (second.count(comma) < len(names) - 1 and '"' not in second):
        return
    cell = re.compile(rf'("(?:[^"]|"")*+"?|[^{comma}\r\n]*+)({comma}|\r?\n)?')
    column = 0
    for found in cell.finditer(text, heading.end()):
        if column < len(levels) and holds_secret(levels[column], found[1].strip('"')):
            yield found.start(1), found.end(1), MASK
        column = column + 1 if found[2] == comma else 0
