"""How the servers and credentials that a package or a tool needs changed."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product

from toolc.design.arguments.folding import Json
from toolc.design.descriptions import prose
from toolc.review.findings import Finding, names
from toolc.review.snapshot import Snapshot

_Grant = Mapping[str, set[str]]
"""Credentials that are enough together: the scopes of each scheme."""
_MOST_GRANTS = 256


def connection_changes(old: Json, new: Json) -> Iterator[Finding]:
    yield from _server(old["server"], new["server"])
    yield from _security(old["security"], new["security"])
    before, after = (set(m.get("allow_origins", ())) for m in (old, new))
    if lost := before - after:
        yield Finding("origin-refused", True, f"can no longer reach {names(lost)}")
    if won := after - before:
        yield Finding("origin-allowed", False, f"can now reach {names(won)}")
    for name, was in old["schemes"].items():
        now = new["schemes"].get(name)
        if now != was:
            what = "is gone" if now is None else f"is now {', '.join(now.values())}"
            yield Finding("auth-changed", True, f"the credential `{name}` {what}")
    for name in sorted(new["schemes"].keys() - old["schemes"].keys()):
        yield Finding("auth-added", False, f"the credential `{name}` is new")
    for name, was in old.get("logins", {}).items():
        now = new.get("logins", {}).get(name, {})
        for key in sorted(it for it in now if it.endswith("_url")):
            if was.get(key) != now[key]:
                text = f"to sign in for `{name}`, the {key} is now `{now[key]}`"
                yield Finding("auth-changed", key in was, text)


def access_changes(
    old: Snapshot, new: Snapshot, was: Json, now: Json
) -> Iterator[Finding]:
    """`was` and `now` are one tool's entries."""
    yield from _server(was.get("server"), now.get("server"))
    if "security" in was or "security" in now:
        yield from _security(old.security(was), new.security(now))
    keys = set(now.get("injected", ())) - set(was.get("injected", ()))
    if keys and old.states_all:
        text = f"now needs {names(keys)} in the call's context"
        yield Finding("context-required", True, text)
    told = set[str]()
    for called, key, purpose in _calls(was, now):
        needs = _grants(new, key)
        for held in _enough(old, called):
            # Whether the tool's own operation takes these schemes was told above.
            fit = [it for it in needs if it.keys() <= held.keys()]
            lacking = [{s for n in it for s in it[n] - held[n]} for it in fit]
            if fit and all(lacking) and "scopes" in old.manifest:
                text = f"its token also needs {' or '.join(map(names, lacking))}"
                if text not in told:
                    told.add(text)
                    yield Finding("auth-changed", True, text + purpose)
            elif purpose and not fit and _schemes(old, key) != new.security_of(key):
                yield Finding("auth-changed", True, _needs(needs) + purpose)


def _schemes(old: Snapshot, key: str) -> list[list[str]] | None:
    """None for an operation that is new, and so was never called with anything."""
    return old.security_of(key) if key in old.own_entries else None


def _calls(was: Json, now: Json) -> Iterator[tuple[list[str], str, str]]:
    """What a call used to send, an operation that it sends now, and what that is for."""
    optional = {s["name"]: s for s in was.get("plan", ()) if s.get("optional")}
    asked = {step["operation"] for step in optional.values()}
    always = [key for key in was["steps"] if key not in asked]
    steps = {step["operation"]: step for step in now.get("plan", ())}
    for key in now["steps"]:
        step = steps.get(key, {})
        purpose = "" if key == now["operation"] else f" to call `{key}`"
        if not step.get("optional"):
            yield always, key, purpose
        elif earlier := optional.get(step["name"]):
            yield [*always, earlier["operation"]], key, purpose
    for name, about in now["arguments"].items():
        listing = was["arguments"].get(name, {}).get("lookup")
        if listing and "lookup" in about:
            yield [*always, listing], about["lookup"], f" to look up `{name}` by name"


def _grants(package: Snapshot, key: str) -> list[_Grant]:
    unscoped = [dict.fromkeys(it, "") for it in package.security_of(key) or [[]]]
    found = package.manifest.get("scopes", {}).get(key, unscoped)
    return [{name: set(scopes.split()) for name, scopes in it.items()} for it in found]


def _enough(package: Snapshot, keys: Sequence[str]) -> Iterator[_Grant]:
    """The least that a caller may have held, to call all these operations."""
    for chosen in islice(product(*(_grants(package, k) for k in keys)), _MOST_GRANTS):
        schemes = {name for it in chosen for name in it}
        yield {n: {s for it in chosen for s in it.get(n, ())} for n in schemes}


def _server(was: str | None, now: str | None) -> Iterator[Finding]:
    if was != now:
        old, new = (f"`{url}`" if url else "the base URL" for url in (was, now))
        yield Finding("host-changed", True, f"requests go to {new}, not {old}")


def _security(was: list[list[str]], now: list[list[str]]) -> Iterator[Finding]:
    if was != now:
        still_met = all(
            any(set(it) <= set(held) for it in now or [[]]) for held in was or [[]]
        )
        yield Finding("auth-changed", not still_met, _needs(now or [[]]))


def _needs(alternatives: Sequence[_Grant | list[str]]) -> str:
    each = (" with ".join(f"`{name}`" for name in it) for it in alternatives)
    return f"now needs {prose.series((it or 'no credential' for it in each), 'or')}"
