"""Finds tools by what they do: BM25 over weighted fields, with stems and synonyms."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain, pairwise, takewhile
from typing import Any

# Chinese and Japanese put no spaces between words, and Korean none before endings.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_WORD = re.compile(
    rf"[A-Z]{{2,}}s?(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z{_UNSPACED}]+"
)
_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}|(?<![{_UNSPACED}])[{_UNSPACED}]))")
_ACCENT = re.compile("[\u0300-\u036f]")
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_PLURAL = re.compile(r"(?<=\w[^su])s$")
_SUFFIX = re.compile(r"(?<=\w{3})(?:(?<!e)ed|ing)$|(?<=\w{3}[ts])ion$")
_TAIL = re.compile(r"(?<=\w\w)(?:ie|[eiy])$|(?<=\w(\w))\1$")
_FILLER = re.compile(
    "a|an|and|are|as|at|be|been|by|can|did|do|does|for|from|has|have|if|in|into|is|it"
    "|its|of|on|one|or|our|please|s|some|that|the|their|them|there|these|they|this|those"
    "|to|using|was|we|were|will|with|you|your"
)
_QUOTED = re.compile(r'(?<=\s)"[^"]*"')
_NUMBERED = re.compile(r"[!-~]*\d[!-~]*")
_LAST_PLURAL = re.compile(r"\b[a-z]+s(?=\W*$)")
_INITIALS = re.compile(r"\b(?!ID)([A-Z]{2})s?\b")
_ASKING = re.compile(
    r"\W*(?:wh(?:at|ich|o|en|ere)|how m\w+|is|are|did|does|get|list|show|see|find|look"
    r"|fetch|read|retrieve|search|view)\b",
    re.IGNORECASE,
)
# Words that tools use, and words that people use for them.
_VERBS = {
    "create add": "make new open start register submit post insert define file put save",
    "get": "show read view see fetch retrieve download describe detail look what check",
    "list": "show see browse all which what who recent find get retrieve fetch search",
    "search": "find look lookup query",
    "update set": "edit change modify rename patch replace adjust make",
    "delete remove": "erase drop destroy clear revoke kick purge discard",
    "cancel": "stop abort end terminate halt",
    "close": "finish resolve",
    "run dispatch": "start trigger execute launch",
    "retry rerun": "restart redo again",
    "send post": "email notify",
    "attach add": "link assign give grant",
    "upload": "attach",
    "detach remove": "unlink disconnect unassign off",
    "enable": "activate",
    "disable": "deactivate",
    "reverse revert restore": "undo",
    "move transfer": "",
}
_OTHERS = {
    "comment reply": "respond",
    "latest": "newest last",
    "user member": "person people someone who",
    "my authenticated current": "me i",
    "issue ticket": "bug",
    "file content": "document",
    "user account": "profile",
}
_SYNONYM_WEIGHT = 0.9
_KIN_WEIGHT = 0.85
_SAME_ENDING = 1.3
_KIN_LETTERS = 5
_COMMON_PHRASE = 10
_LONGEST_QUERY = 2000

# Name; first, second and other sentences; argument names and descriptions.
_FIELD_WEIGHTS = (1.5, 2.0, 1.5, 0.3, 0.4, 0.4)
_SATURATION = 1.2
_LENGTH_EFFECT = 0.5
_ASKING_PRIOR = {"read": 1.0, "write": 0.7, "destructive": 0.6}
_OTHER_PRIOR = {"read": 0.8, "write": 1.0, "destructive": 0.9}


class Index:
    def __init__(self, definitions: Iterable[Mapping[str, Any]]) -> None:
        tools = {tool["name"]: tool for tool in definitions}
        fields = {name: _fields(tool) for name, tool in tools.items()}
        self._effects = {name: tool.get("effect", "") for name, tool in tools.items()}
        self._names = {name: found[0] for name, found in fields.items()}
        self._headings = {
            word for found in fields.values() for word in pairwise(found[0] + found[1])
        }
        """Neighbouring terms in the names and first sentences."""
        starts = zip(*(name.split("_")[:-1] for name in tools), strict=False)
        shared = takewhile(lambda words: len({*words}) == 1, starts)
        self._prefix = "".join(f"{words[0]}_" for words in shared)
        self._counts: dict[str, dict[str, float]] = defaultdict(dict)
        for at, weight in enumerate(_FIELD_WEIGHTS):
            self._add({name: found[at] for name, found in fields.items()}, weight)

    def search(self, query: str, limit: int) -> list[str]:
        """The names of the tools that match any word of the query, best first."""
        query = query.strip()[:_LONGEST_QUERY]
        words = self._read(query)
        scores: dict[str, float] = {}
        for term, meanings in words.items():
            for name, score in self._matches(term, meanings).items():
                scores[name] = scores.get(name, 0.0) + score
        asked = set(chain.from_iterable(words.values()))
        prior = _ASKING_PRIOR if _ASKING.match(query) else _OTHER_PRIOR
        last = _LAST_PLURAL.search(query.lower())
        for name in scores:
            # What a name ends in is what it gives: `run_tasks` are tasks, not `task_runs`.
            if last and name.endswith(f"_{last[0]}"):
                scores[name] *= _SAME_ENDING
            # Of tools that match alike, the plain one is meant, not a special case.
            own = self._names[name]
            covered = len(asked.intersection(own)) / (len(own) or 1)
            scores[name] *= (1 + covered) * prior.get(self._effects[name], 1)
        for spelled in (*re.findall(r"\w+_\w+", query), query.replace(" ", "_")):
            for name in {spelled, self._prefix + spelled} & self._names.keys():
                scores[name] = math.inf
        return sorted(scores, key=lambda name: (-scores[name], name))[:limit]

    def _add(self, field: Mapping[str, list[str]], weight: float) -> None:
        total = sum(map(len, field.values())) or 1
        for name, terms in field.items():
            length = len(terms) * len(field) / total
            share = weight / (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length)
            for term in set(terms):
                counts = self._counts[term]
                counts[name] = counts.get(name, 0.0) + share

    def _read(self, query: str) -> dict[str, dict[str, float]]:
        """The query's terms, each with the weight of every term that it may mean."""
        # Values, such as ids and quoted text, say nothing of what to do with them.
        text = _NUMBERED.sub(self._unless_value, _QUOTED.sub(" ", query))
        terms = _terms(_INITIALS.sub(self._spell_out, text)) or _terms(query)
        # Only one word is the verb: in "show a file", `file` does not mean create.
        verb = next((term for term in terms if term in _FOR_VERB), None)
        words = {}
        for term in terms:
            synonyms = _FOR_OTHER.get(term, []) + (
                _FOR_VERB[term] if term == verb else []
            )
            words[term] = {
                **dict.fromkeys(self._kin(term), _KIN_WEIGHT),
                **dict.fromkeys(synonyms, _SYNONYM_WEIGHT),
                term: 1.0,
            }
        return words

    def _unless_value(self, word: re.Match[str]) -> str:
        """A word with a digit is a value, unless the API says it too, as with `ipv6`."""
        pairs = set(pairwise(_terms(word[0])))
        return word[0] if pairs and pairs <= self._headings else " "

    def _spell_out(self, initials: re.Match[str]) -> str:
        """`PR` becomes the two words that many tool names have for it."""
        phrases = Counter(
            f"{first} {second}"
            for name in sorted(self._names)
            for first, second in pairwise(name.split("_")[2:])
            if (first[:1] + second[:1]).upper() == initials[1]
        )
        common = (it for it, count in phrases.most_common(1) if count >= _COMMON_PHRASE)
        return next(common, initials[0])

    def _kin(self, term: str) -> list[str]:
        """Terms that begin alike, as repo and repository do."""
        start = term[:_KIN_LETTERS]
        return [it for it in self._counts if it.startswith(start)] if term[2:] else []

    def _matches(self, term: str, meanings: Mapping[str, float]) -> dict[str, float]:
        """Each tool's score for one word of the query, by its best meaning."""
        postings = {it: self._counts.get(it, {}) for it in meanings}
        best: dict[str, float] = {}
        # A rare synonym of a common word is no better evidence than that word.
        shared = self._rarity(postings.values())
        for meaning, counts in postings.items():
            rarity = (
                (self._rarity([counts]) + shared) / 2 if meaning == term else shared
            )
            for name, count in counts.items():
                score = meanings[meaning] * rarity * count / (count + _SATURATION)
                best[name] = max(score, best.get(name, 0.0))
        return best

    def _rarity(self, postings: Iterable[Mapping[str, float]]) -> float:
        """A passing mention counts as a part of a tool, so it makes no word common."""
        tools = math.fsum(
            min(count, 1.0) for counts in postings for count in counts.values()
        )
        return math.log(1 + len(self._names) / (tools + 1))


def _fields(tool: Mapping[str, Any]) -> tuple[list[str], ...]:
    sentences = _SENTENCE_END.split(tool.get("description", ""), maxsplit=2)
    arguments = tool.get("input_schema", {}).get("properties", {})
    about = [argument.get("description", "") for argument in arguments.values()]
    texts = (
        [tool["name"]],
        sentences[:1],
        sentences[1:2],
        sentences[2:],
        arguments,
        about,
    )
    return tuple(_terms(" ".join(text)) for text in texts)


def _terms(text: str) -> list[str]:
    return [*chain.from_iterable(map(_chunk_terms, text.split()))]


@lru_cache(maxsize=50_000)
def _chunk_terms(chunk: str) -> tuple[str, ...]:
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", chunk))
    plain = unicodedata.normalize("NFC", bare)
    words = map(str.casefold, [*_WORD.findall(plain), *_PAIR.findall(plain)])
    return tuple(_stem(word) for word in words if not _FILLER.fullmatch(word))


def _stem(word: str) -> str:
    return _TAIL.sub("", _SUFFIX.sub("", _PLURAL.sub("", word)))


def _related(synonyms: Mapping[str, str]) -> dict[str, list[str]]:
    related: dict[str, list[str]] = {}
    for used, said in synonyms.items():
        for term in _terms(f"{used} {said}"):
            related.setdefault(term, []).extend(_terms(used))
    return related


_FOR_VERB, _FOR_OTHER = _related(_VERBS), _related(_OTHERS)
