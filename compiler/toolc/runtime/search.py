"""Finds tools by what they do: BM25 over weighted fields, with stems and synonyms."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

_WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[^\W_A-Za-z]+")
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_PLURAL = re.compile(r"(?<=\w[^su])s$")
_SUFFIX = re.compile(r"(?<=\w{3})(?:(?<!e)ed|ing)$|(?<=\w{3}[ts])ion$")
_TAIL = re.compile(r"(?<=\w\w)(?:ie|[eiy])$|(?<=\w(\w))\1$")
_FILLER = re.compile(
    "a|an|and|are|as|at|be|been|by|can|did|do|does|for|from|has|have|i|if|in|into|is|it"
    "|its|of|on|one|or|our|please|s|some|that|the|their|them|there|these|they|this|those"
    "|to|using|was|we|were|will|with|you|your"
)
_SYNONYMS = (
    "create add make new open start register submit post insert define",
    "get show read view see fetch retrieve download describe detail look what",
    "list show see browse all which what who recent",
    "search find look lookup query",
    "list find search",
    "update edit change modify set rename patch replace adjust",
    "delete remove erase drop destroy clear revoke kick",
    "cancel stop abort end terminate halt",
    "run start trigger execute launch dispatch",
    "retry rerun restart",
    "send post email notify",
    "attach add link assign put upload",
    "detach remove unlink disconnect off",
    "enable activate",
    "disable deactivate",
    "reverse undo revert restore",
    "move transfer",
    "comment reply",
    "latest newest last",
    "user person people someone member",
    "authenticated my me current",
)
_SYNONYM_WEIGHT = 0.7

# Name, first sentence, other sentences, argument names, argument descriptions.
_FIELD_WEIGHTS = (3.0, 2.0, 0.4, 0.5, 0.15)
_SATURATION = 1.2
_LENGTH_EFFECT = 0.6


class Index:
    def __init__(self, definitions: Iterable[Mapping[str, Any]]) -> None:
        fields = {tool["name"]: _fields(tool) for tool in definitions}
        self._names = {name: frozenset(found[0]) for name, found in fields.items()}
        self._counts: dict[str, dict[str, float]] = {}
        for at, weight in enumerate(_FIELD_WEIGHTS):
            self._add({name: found[at] for name, found in fields.items()}, weight)

    def search(self, query: str, limit: int) -> list[str]:
        """The names of the tools that match any word of the query, best first."""
        scores: dict[str, float] = {}
        asked: set[str] = set()
        for term in dict.fromkeys(_terms(query)):
            meanings = {**_RELATED.get(term, {}), term: 1.0}
            asked.update(meanings)
            for name, score in self._matches(meanings).items():
                scores[name] = scores.get(name, 0.0) + score
        for name in scores:
            # Of tools that match alike, the plain one is meant, not a special case.
            words = self._names[name]
            scores[name] *= 1 + len(words & asked) / (len(words) or 1)
        if query.strip() in self._names:
            scores[query.strip()] = math.inf
        return sorted(scores, key=lambda name: (-scores[name], name))[:limit]

    def _add(self, field: Mapping[str, list[str]], weight: float) -> None:
        total = sum(map(len, field.values())) or 1
        for name, terms in field.items():
            length = len(terms) * len(field) / total
            share = weight / (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length)
            for term in set(terms):
                counts = self._counts.setdefault(term, {})
                counts[name] = counts.get(name, 0.0) + share

    def _matches(self, meanings: Mapping[str, float]) -> dict[str, float]:
        """Each tool's score for one word of the query, by its best meaning."""
        best: dict[str, float] = {}
        for term, weight in meanings.items():
            counts = self._counts.get(term, {})
            rarity = math.log((len(self._names) + 1) / (len(counts) + 0.5))
            for name, count in counts.items():
                score = weight * rarity * count / (count + _SATURATION)
                best[name] = max(score, best.get(name, 0.0))
        return best


def _fields(tool: Mapping[str, Any]) -> tuple[list[str], ...]:
    first, *rest = _SENTENCE_END.split(tool.get("description", ""), maxsplit=1)
    arguments = tool.get("input_schema", {}).get("properties", {})
    about = [argument.get("description", "") for argument in arguments.values()]
    texts = ([tool["name"]], [first], rest, arguments, about)
    return tuple(_terms(" ".join(text)) for text in texts)


def _terms(text: str) -> list[str]:
    return [term for chunk in text.split() for term in _chunk_terms(chunk)]


@lru_cache(maxsize=50_000)
def _chunk_terms(chunk: str) -> tuple[str, ...]:
    words = map(str.casefold, _WORD.findall(chunk))
    return tuple(_stem(word) for word in words if not _FILLER.fullmatch(word))


def _stem(word: str) -> str:
    return _TAIL.sub("", _SUFFIX.sub("", _PLURAL.sub("", word)))


def _related() -> dict[str, dict[str, float]]:
    related: dict[str, dict[str, float]] = {}
    for group in map(_terms, _SYNONYMS):
        for term in group:
            related.setdefault(term, {}).update(dict.fromkeys(group, _SYNONYM_WEIGHT))
    return related


_RELATED = _related()
