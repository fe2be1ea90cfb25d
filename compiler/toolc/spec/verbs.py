"""The verbs that APIs use, and where an operation states its own."""

import re
from functools import lru_cache

from toolc.words import singular, split, word_set

READING = word_set("""autocomplete browse calculate check compare compute count describe download
    enumerate estimate explain fetch filter find get inspect list lookup obtain parse
    preview query read render retrieve return search show suggest validate view""")
DESTROYING = word_set("""abort ban cancel clear deactivate decommission del delete deprovision deregister
    destroy discard drop erase evict expire flush invalidate kick kill logoff logout
    merge overwrite prune purge redact refund regenerate remove reset reverse revert
    revoke rollback rotate shutdown signout terminate transfer trash truncate uninstall
    unregister void wipe withdraw""")
WRITING = word_set("""accept acknowledge activate add allocate append apply approve archive assign
    associate attach authenticate authorize block book build buy capture change charge
    claim clone close commit complete configure confirm connect convert copy create
    decline decrement deny deploy detach disable disassociate disconnect dismiss dispatch
    duplicate edit enable end enqueue enroll evaluate exchange execute export finalize
    finish follow fork generate grant hide import increment initialize initiate insert
    install invite invoke join launch leave link lock login make mark migrate modify move
    mute notify open patch pause pay perform pin ping place post process promote
    provision publish purchase push put reactivate reboot rebuild record redeem
    redeliver refresh register reindex reject release reload rename renew reopen reorder
    replace reply request rerequest rerun reschedule resend reserve resize resolve
    restart restore resume retry run save schedule send set share sign signin signup
    simulate snooze star start stop store submit subscribe suspend swap switch sync test
    toggle track translate trigger unarchive unassign unblock undelete unfollow unlink
    unlock unmute unpause unpin unpublish unset unshare unstar unsubscribe unsuspend
    unwatch update upgrade upload upsert verify vote watch write""")
VERBS = READING | WRITING | DESTROYING

ALSO_NOUNS = word_set("""archive ban block book build capture change charge check claim clone commit
    complete compute connect copy count deploy dispatch download drop duplicate end
    estimate exchange export filter fork grant import install invite launch leave link
    list lock login mark merge move open patch pay pin ping place post preview process
    provision purchase push query read record refresh refund release reply request
    reserve reset resume retry return reverse rollback run schedule set share sign star
    start stop store swap switch sync test track transfer trash trigger update upgrade
    upload view vote watch""")
"""Alone in a path, these name a thing as often as a deed."""

MANNER = frozenset(
    {"batch", "bulk", "force", "hard", "partially", "permanently", "soft"}
)
"""Words that may stand before the verb."""

_PHRASAL = re.compile(
    r"\b(?:(log|sign)s?[ -](in|out|off|up)|(look)s?[ -](up)|(shut)s?[ -](down)"
    r"|(roll)s?[ -](back)|(re|un)-(\w+))\b"
)
_PREAMBLE = re.compile(
    r"^(?:\W*[\[(][^\])]*[\])]|\W*(?:deprecated|beta)\b|\W*(?:use )?th(?:is|e) "
    r"(?:api|call|endpoint|method|operation)(?: will| to| allows you to| lets you)?)"
)
_END = re.compile(r"[.;:!?](?:\s|$)|\s[-(]|\n")
_LONGEST_SUMMARY = 200


@lru_cache(maxsize=1 << 15)
def sentence(summary: str) -> tuple[str, ...]:
    """The words of a summary's first clause, a leading `Deletes` made `delete`."""
    text = _PREAMBLE.sub("", summary[:_LONGEST_SUMMARY].lower()).lstrip(" :-")
    text = _PHRASAL.sub(lambda m: "".join(filter(None, m.groups())), text)
    words = split(_END.split(text, maxsplit=1)[0].replace("(s)", "s"))
    if words and singular(words[0]) in VERBS and words[1:] and words[1] not in VERBS:
        return (singular(words[0]), *words[1:])
    return words


def leading_verb(words: tuple[str, ...]) -> str | None:
    """The verb that a phrase opens with."""
    first = next((word for word in words if word not in MANNER), None)
    return first if first in VERBS else None


def identifier_words(method: str, operation_id: str) -> tuple[str, ...]:
    """An operation id's words, without those that only restate a writing method."""
    words = split(operation_id)
    if "using" in words[-3:-1] and method.lower() in words[-2:]:
        words = words[: words.index("using")]
    if operation_id.startswith(f"{method}_"):
        return words[1:]
    if method == "GET":
        return words
    return tuple(word for word in words if word != method.lower() or word in DESTROYING)


def identifier_verb(words: tuple[str, ...]) -> str | None:
    """The verb among an identifier's words, wherever it stands: `check_run_create`."""
    verbs = [word for word in words if word in VERBS]
    return next((v for v in verbs if v not in ALSO_NOUNS), verbs[0] if verbs else None)
