"""The values that a spec lets stand for every id, or for one that no listing names."""

import re

from toolc.openapi.model import Operation, Parameter, per_operation

_WILDCARD = re.compile(
    r"""[`'"(]([-~*%_@$.]{1,2}|[_@$]?(?:all|any|current|default|me|none|self))[`'")]"""
    r"|(?<!\S)(?<!\n)(?<!^)([~*]|[_@$](?:all|any|current|default|me|self))(?![^\s.,])"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z*])|\n\n")


def wildcards(op: Operation, parameter: Parameter) -> tuple[str, ...]:
    """From its own description, and the operation's sentences that name it."""
    found = _found(f"{parameter.description} {parameter.schema.description}")
    for sentence, said in _sentences(op):
        if re.search(rf"(?<!\w){re.escape(parameter.name)}(?!\w)", sentence):
            found += said
    return tuple(dict.fromkeys(found))


@per_operation
def _sentences(op: Operation) -> list[tuple[str, list[str]]]:
    """Those that give a wildcard, each with the ones that it gives."""
    if not _WILDCARD.search(op.description):
        return []
    sentences = _SENTENCE_END.split(op.description)
    return [(it, said) for it in sentences if (said := _found(it))]


def _found(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in _WILDCARD.findall(text)]
