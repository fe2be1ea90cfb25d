"""Whether one pattern takes every text that others do, by running both as automata."""

import re
import warnings
from collections import deque
from collections.abc import Iterable, Sequence
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_Ranges = tuple[tuple[int, int], ...]
_States = frozenset[int]

_LAST = 0x10FFFF
_EVERY: _Ranges = ((0, _LAST),)
_SURROGATES = range(0xD800, 0xE000)
"""ECMAScript spells a rare character as two of these, and no text holds one alone."""
_MOST_STATES = 3000
_MOST_STEPS = 60_000
_CLASSES: dict[str, _Ranges] = {
    "DIGIT": ((48, 57),),
    "WORD": ((48, 57), (65, 90), (95, 95), (97, 122)),
    "SPACE": (
        *((9, 13), (0x2000, 0x200A), (0x2028, 0x2029)),
        *((it, it) for it in (32, 0xA0, 0x1680, 0x202F, 0x205F, 0x3000, 0xFEFF)),
    ),
}
"""As ECMAScript has them, whose patterns JSON Schema uses."""


class Undecided(Exception):
    """A pattern looks around or refers back, or the two are too large to compare."""


class _Automaton:
    """State 0 starts and state 1 accepts. A pattern may match any part of a text."""

    def __init__(self, pattern: str) -> None:
        self.moves: list[list[tuple[_Ranges | str, int]]] = [
            [(_EVERY, 0)],
            [(_EVERY, 1)],
        ]
        """By state: characters, an anchor or nothing, and the state that they lead to."""
        try:
            # Python warns of what other dialects read otherwise, such as `[[:alpha:]]`.
            with warnings.catch_warnings(action="error"):
                parsed = _parser.parse(pattern)
            if parsed.state.flags != re.UNICODE:
                raise Undecided
            self.moves[self._sequence(parsed, 0)].append(("", 1))
        except (re.error, Warning, OverflowError, RecursionError):
            raise Undecided from None

    def start(self) -> _States:
        return self._reach([0], "^")

    def after(self, states: _States, code: int) -> _States:
        moves = (move for state in states for move in self.moves[state])
        return self._reach(
            to
            for by, to in moves
            if isinstance(by, tuple) and any(a <= code <= b for a, b in by)
        )

    def accepts(self, states: _States, text: str) -> bool:
        return 1 in self._reach(states, "$" if text else "^$")

    def _reach(self, states: Iterable[int], anchors: str = "") -> _States:
        found = set(waiting := list(states))
        while waiting:
            for by, to in self.moves[waiting.pop()]:
                if isinstance(by, str) and by in anchors and to not in found:
                    found.add(to)
                    waiting.append(to)
        return frozenset(found)

    def _new(self, start: int, by: _Ranges | str = "") -> int:
        if (state := len(self.moves)) > _MOST_STATES:
            raise Undecided
        self.moves[start].append((by, state))
        self.moves.append([])
        return state

    def _sequence(self, parts: Any, state: int) -> int:
        state = self._new(state)
        for operator, value in parts:
            state = self._part(operator.name, value, state)
        return state

    def _part(self, operator: str, value: Any, state: int) -> int:
        match operator, value:
            case "AT", _ if value.name in ("AT_BEGINNING", "AT_END"):
                return self._new(state, "$" if value.name == "AT_END" else "^")
            case "SUBPATTERN", (_, 0, 0, inner):
                return self._sequence(inner, state)
            case "BRANCH", (_, branches):
                return self._join([self._sequence(it, state) for it in branches])
            case "MAX_REPEAT" | "MIN_REPEAT", (least, most, inner):
                for _ in range(least):
                    state = self._sequence(inner, state)
                ends = [self._new(state)]
                if most == _parser.MAXREPEAT:
                    self.moves[self._sequence(inner, ends[0])].append(("", ends[0]))
                else:
                    for _ in range(most - least):
                        ends.append(self._sequence(inner, ends[-1]))
                return self._join(ends)
        return self._new(state, _characters(operator, value))

    def _join(self, ends: Sequence[int]) -> int:
        joined = self._new(ends[0])
        for end in ends[1:]:
            self.moves[end].append(("", joined))
        return joined


def _characters(operator: str, value: Any) -> _Ranges:
    match operator:
        case "LITERAL":
            return ((value, value),)
        case "NOT_LITERAL":
            return _others(((value, value),))
        case "ANY":
            return _others(((10, 10),))
        case "RANGE":
            return (value,)
        case "CATEGORY":
            ranges = _CLASSES[value.name.rpartition("_")[2]]
            return _others(ranges) if "_NOT_" in value.name else ranges
        case "IN":
            negated = value[0][0].name == "NEGATE"
            parts = (_characters(it.name, of) for it, of in value[negated:])
            ranges = tuple(one for part in parts for one in part)
            return _others(ranges) if negated else ranges
    raise Undecided


def _others(ranges: _Ranges) -> _Ranges:
    found, start = [], 0
    for low, high in (*sorted(ranges), (_LAST + 1, _LAST + 1)):
        if low > start:
            found.append((start, low - 1))
        start = max(start, high + 1)
    return tuple(found)


@lru_cache(maxsize=1024)
def refused_text(old: tuple[str, ...], least: int, most: float, new: str) -> str | None:
    """A shortest text of such a length that each old pattern takes, and the new does not."""
    automata = [_Automaton(pattern) for pattern in (new, *old)]
    moves = (by for it in automata for state in it.moves for by, _ in state)
    sets = {by for by in moves if isinstance(by, tuple)}
    # One character stands for all that no set tells apart. Legible ones come first.
    edges = {at for by in sets for low, high in by for at in (low, high + 1)}
    edges = (edges | {_SURROGATES.stop}) - {_LAST + 1}
    codes = sorted(edges, key=lambda it: (it in _SURROGATES, it < 33, it))
    alphabet: dict[tuple[bool, ...], int] = {}
    for code in (*b"a0A!", *codes):
        held = tuple(any(a <= code <= b for a, b in by) for by in sets)
        alphabet.setdefault(held, code)
    start = tuple(it.start() for it in automata)
    waiting, seen, steps = deque([(start, "")]), {(start, 0)}, 0
    while waiting:
        states, text = waiting.popleft()
        pairs = list(zip(automata, states, strict=True))
        takes, *took = (it.accepts(own, text) for it, own in pairs)
        if len(text) >= least and all(took) and not takes:
            if any(ord(character) in _SURROGATES for character in text):
                raise Undecided
            return text
        if (steps := steps + len(alphabet) + sum(map(len, states))) > _MOST_STEPS:
            raise Undecided
        for code in alphabet.values() if len(text) < most else ():
            then = tuple(it.after(own, code) for it, own in pairs)
            if (key := (then, min(len(text) + 1, least))) not in seen:
                seen.add(key)
                waiting.append((then, text + chr(code)))
    return None
