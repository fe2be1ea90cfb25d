"""The one way in which toolc tells a user that something is wrong with an input."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import PurePath

LOST_GUARD = "guard-no-match"
"""The code of a safety setting that no longer applies. It stops the build."""


@dataclass(frozen=True, slots=True)
class Place:
    """A file or URL, and a line or a JSON pointer in it."""

    file: str
    line: int | None = None
    pointer: str = ""

    def __str__(self) -> str:
        if self.line is not None:
            return f"{self.file}:{self.line}"
        return f"{self.file}#{self.pointer}" if self.pointer else self.file

    @property
    def portable(self) -> str:
        """For generated files, which must not depend on where the build ran."""
        name = PurePath(self.file.partition("?")[0]).name
        return str(Place(name, self.line, self.pointer))


@dataclass(frozen=True, slots=True)
class Diagnostic:
    code: str
    """Stable and kebab-case. Warnings are grouped by it."""
    place: Place
    message: str
    next_step: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message} [{self.code}]\n  {self.next_step}"


class InputError(Exception):
    """Input that toolc cannot go on with. The command line prints it and exits 2."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__("\n".join(map(str, diagnostics)))
        self.diagnostics = diagnostics


def refuse(code: str, place: Place, message: str, next_step: str) -> InputError:
    return InputError(Diagnostic(code, place, message, next_step))


def by_code(diagnostics: Iterable[Diagnostic]) -> dict[str, list[Diagnostic]]:
    groups: dict[str, list[Diagnostic]] = {}
    for diagnostic in diagnostics:
        groups.setdefault(diagnostic.code, []).append(diagnostic)
    return dict(sorted(groups.items()))


def suggest(word: str, known: Iterable[str], otherwise: str) -> str:
    """A next step for a name that matches nothing: the nearest one, if any is near."""
    by_folded = {name.casefold(): name for name in known}
    near = get_close_matches(word.casefold(), by_folded, n=1)
    return f"Did you mean {by_folded[near[0]]!r}?" if near else otherwise
