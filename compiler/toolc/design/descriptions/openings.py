"""Whether a description opens by saying what its operation does, or with a notice."""

import re

from toolc.design.descriptions import prose
from toolc.facts.model import Operation
from toolc.facts.paths import own_verbs
from toolc.facts.resources import noun
from toolc.facts.verbs import identifier_words, leading_verb, sentence
from toolc.words import singular, split

_LABEL = re.compile(r"\W*\w+(?: \w+)?:\s")
"""As in `Note:` and `Required scope:`."""
_STEM = 5
"""So many letters are enough to meet `authenticates` in `authentication`."""


def own_account(op: Operation) -> tuple[str, ...]:
    """The sentences of its summary, or of a description that can stand for one."""
    if said := prose.sentences(op.summary):
        return said
    said = prose.sentences(op.description)
    return said if said and _tells_job(op, said[0]) else ()


def _tells_job(op: Operation, text: str) -> bool:
    if leading_verb(sentence(text)) or not text[:20].isascii():
        return True
    if label := _LABEL.match(text):
        return bool(leading_verb(sentence(text[label.end() :])))
    named = (word for word in identifier_words(op) if len(word) > 3)
    own = {*own_verbs(op), *split(noun(op)), *named}
    stems = {singular(word)[:_STEM] for word in split(text)}
    return any(singular(word)[:_STEM] in stems for word in own)
