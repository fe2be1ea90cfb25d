"""The verbs that APIs use, and where an operation states its own."""

import re
from functools import lru_cache

from toolc.openapi.model import Operation, per_operation
from toolc.words import singular, split, word_set

READING = word_set("""autocomplete browse calculate check compare compute count describe download
    enumerate estimate explain fetch filter find get inspect list lookup obtain paginate parse
    preview query read render retrieve return search show suggest validate view""")
DESTROYING = word_set("""abort anonymise anonymize ban cancel chargeback clear deactivate decommission del delete deprovision deregister
    destroy discard drop empty erase evict expire flush invalidate kick kill logoff logout
    merge overwrite prune purge redact refund regenerate reimage remove reset reverse revert
    revoke rollback rotate shutdown signout terminate transfer trash truncate uninstall
    unregister void wipe withdraw""")
WRITING = word_set("""accept acknowledge activate add allocate append apply approve archive assign
    associate attach authenticate authorize block book build buy calibrate capture change charge
    claim clone close commit complete configure confirm connect convert copy create
    decline decrement deny deploy dequeue detach disable disassociate disconnect dismiss dispatch
    duplicate edit enable end enqueue enroll evaluate exchange execute export fail finalize
    finish follow fork generate grant hide import increment indicate initialize initiate insert
    install invite invoke join kickoff launch leave link lock login make mark migrate modify move
    mute notify open patch pause pay perform pin ping place post process promote
    provision publish purchase push put reactivate reboot rebuild record redeem
    redeliver refresh register reindex reject release reload rename renew reopen reorder
    replace replay reply request rerequest rerun reschedule resend reserve resize resolve restart restrict restore resume retry run save schedule select send set share sign signin signup
    simulate snooze star start stop store submit subscribe suspend swap switch sync test
    toggle track translate trigger unarchive unassign unblock undelete unfollow unlink
    unlock unmute unpause unpin unpublish unset unshare unstar unsubscribe unsuspend
    untrash unwatch update upgrade upload upsert verify vote watch write""")
VERBS = READING | WRITING | DESTROYING

# The four plain jobs, each in the verbs that say no more than that.
GETTING = word_set(
    "browse enumerate fetch get list obtain read retrieve return show view"
)
CREATING = word_set("add append create insert post")
UPDATING = word_set("change edit modify patch rename replace save set update")
DELETING = word_set("del delete destroy erase expunge purge remove trash truncate wipe")

PLAIN_WRITES = {"create": CREATING, "update": UPDATING, "delete": DELETING}
JOB_OF_METHOD = {
    "POST": "create",
    "PUT": "update",
    "PATCH": "update",
    "DELETE": "delete",
}
ALSO_NOUNS = word_set("""archive ban block book build capture change charge chargeback check claim clone commit
    complete compute connect copy count deploy dispatch download drop duplicate empty end
    estimate exchange export filter follow fork grant import install invite launch leave link
    list lock login mark merge move open patch pay pin ping place post preview process
    provision purchase push query read record refresh refund reindex release reply request
    reserve reset resume retry return reverse rollback run schedule set share sign star
    start stop store swap switch sync test track transfer trash trigger update upgrade
    upload view vote watch""")
"""Alone in a path, these name a thing as often as a deed."""

MANNER = frozenset(
    {"batch", "bulk", "factory", "force", "hard", "partially", "permanently", "soft"}
)
"""Words that may stand before the verb."""

_OPPOSITES = word_set("""activate:deactivate archive:restore attach:detach close:open close:reopen disable:enable
    hide:show join:leave off:on pause:resume resume:suspend start:stop""")
_SELDOM_NOUNS = word_set("list patch read set update watch")
_COMPOUND_NOUNS = (("add", "on"), ("add", "ons"), ("send", "as"))
_PHRASAL = re.compile(
    r"\b(?:(log|sign)s?[ -](in|out|off|up)|(look)s?[ -](up)|(shut)s?[ -](down)"
    r"|(roll)s?[ -](back)|(kick)s? (off)|(re|un)-(\w+))\b"
)
_PREAMBLE = re.compile(
    r"^(?:\W*[\[(][^\])]*[\])]|\W*(?:deprecated|beta|invoke function)\b|\W*(?:use )?th(?:is|e) "
    r"(?:api|call|endpoint|method|operation)(?: will| to| allows you to| lets you)?)+"
)
_ODATA_FILLER = re.compile(r"navigation property(?: to\b)?")
_END = re.compile(r"[.;:!?](?:\s|$)|\s[-(]|\n")
_LONGEST_SUMMARY = 120


@lru_cache(maxsize=1 << 15)
def sentence(summary: str) -> tuple[str, ...]:
    """The words of a summary's first clause, a leading `Deletes` made `delete`."""
    text = summary[:_LONGEST_SUMMARY]
    text = text.lower() if " " in text.strip() else " ".join(split(text))
    text = _END.split(_PREAMBLE.sub("", text).lstrip(" :-"), maxsplit=1)[0]
    if phrasal := _PHRASAL.match(text):
        text = "".join(filter(None, phrasal.groups())) + text[phrasal.end() :]
    words = split(_ODATA_FILLER.sub("", text).replace("(s)", "s"))
    if (
        words[1:]
        and singular(words[0]) in VERBS
        and (words[1] not in VERBS or words[1] in ALSO_NOUNS)
    ):
        return (singular(words[0]), *words[1:])
    return words


@lru_cache(maxsize=1 << 15)
def leading_verb(words: tuple[str, ...]) -> str | None:
    """The verb that a phrase opens with."""
    first = next((word for word in words if word not in MANNER), None)
    return first if first in VERBS and words[:2] not in _COMPOUND_NOUNS else None


@per_operation
def identifier_words(op: Operation) -> tuple[str, ...]:
    """An operation id's words; none if it only spells out the method and the path."""
    method, path, operation_id = op.method, op.path, op.operation_id
    words, spelled = split(operation_id), method.lower()
    if {spelled, *split(path)}.issuperset(words):
        return ()
    if "using" in words[-3:-1] and spelled in words[-2:]:
        words = words[: words.index("using")]
    if operation_id.startswith(f"{method}_") or (method, words[:1]) == (
        "POST",
        ("post",),
    ):
        return words[1:]
    return words[:-1] if (method, words[-1:]) == ("POST", ("post",)) else words


@lru_cache(maxsize=1 << 15)
def identifier_verb(words: tuple[str, ...]) -> str | None:
    """The verb among an identifier's words: in `check_run_create` and `listAddOns`."""
    if "for" in words[2:]:
        words = words[: words.index("for", 2)]
    verbs = [w for n, w in enumerate(words) if w in VERBS and leading_verb(words[n:])]
    sure = [verb for verb in verbs if verb not in ALSO_NOUNS]
    usual = [verb for verb in verbs if verb in _SELDOM_NOUNS]
    if usual and usual[0] == verbs[0] and words[-1] not in sure:
        return usual[0]
    return next(iter(sure or usual or verbs), None)


def opposites(verb: str) -> list[str]:
    """The verbs that would undo it: `stop` for `start`, and `unpin` for `pin`."""
    pairs = (pair.split(":") for pair in sorted(_OPPOSITES))
    listed = [it for pair in pairs if verb in pair for it in pair if it != verb]
    return [*listed, verb[2:] if verb.startswith("un") else f"un{verb}"]
