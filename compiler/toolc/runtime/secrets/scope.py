"""The secrets that one call has met, so that they are found wherever they are echoed."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ..endpoint import LOCATIONS, Api
from ..values import leaves
from ..words import snake
from .fields import named_texts
from .forms import is_card, is_phrase
from .keys import is_secret_key
from .known import Kind, Known
from .marks import at_places, hide, is_among
from .names import MASK, Suspicion, holds_secret, is_opaque, may_grant, suspicion
from .settings import assigned

if TYPE_CHECKING:
    from ..http.request import Request
    from ..response import Response

_MOST_LEARNED = {Kind.SENT: 200, Kind.INJECTED: 200, Kind.RECEIVED: 30}
"""Each is searched for in every text. The rest are still hidden where they stand."""
_SCHEME = re.compile(r"(?i)(basic|bearer|token) ")
_OF_A_SETTING = ("body.value", "reply.value", "data.value")
_NO_API = Api("", None)
EVERY_OPERATION = "*"
"""In an API's `not_secrets`, with the ids that sound like keys, in snake case."""

running: ContextVar["Secrets | None"] = ContextVar("secrets", default=None)


class Secrets:
    def __init__(self, api: Api = _NO_API) -> None:
        self._api = api
        self.masked, self.unmasked = _places(api.mask), _places(api.unmask)
        """The user's own places, from toolc.yaml."""
        self.ordinary: set[str] = set()
        """Names that sound secret, and that the spec shows to be none."""
        self._ids = api.not_secrets.get(EVERY_OPERATION, ())
        self.has_posted = False
        self._collections: set[str] = set()
        """The last word of each path that it has used."""
        self._names_in_text = set(map(_name, self.masked))
        self._unmasked_names = set(map(_name, self.unmasked))
        self.injected: dict[str, str] = {}
        """By the stem of the parameter's name."""
        self.shown_urls: dict[str, str] = {}
        """For the logs, each URL that was sent with a secret in it."""
        self._known: dict[Kind, dict[str, Known]] = {kind: {} for kind in Kind}

    @property
    def known(self) -> list[Known]:
        """The longest first, since one may hold another."""
        every = (it for found in self._known.values() for it in found.values())
        return sorted(every, key=lambda it: -len(it.text))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Makes these the ones for a `mask` that is given none, and for the logs."""
        mark = running.set(self)
        try:
            yield
        finally:
            running.reset(mark)

    def add(self, credential: str) -> None:
        known = self._known[Kind.CREDENTIAL]
        if credential and credential not in known:
            known[credential] = Known(str(credential), Kind.CREDENTIAL)
        if scheme := _SCHEME.match(credential):
            self.add(credential[scheme.end() :])
        user, colon, password = credential.partition(":")
        # A password that is the user's name, as in `admin:admin`, is all over the data.
        if colon and password != user:
            self.add(password)
            # Some APIs take their key as the user, with any word for a password.
            is_key = len(user) >= 16 and is_opaque(user) and not is_opaque(password)
            if len(password) <= 1 or (is_key and "@" not in user):
                self.add(user)

    def update(self, credentials: Iterable[str]) -> None:
        for credential in credentials:
            self.add(credential)

    def follow(self, inner: "Secrets") -> None:
        """Takes over what a call within this one has met, for a result made of its data."""
        self.ordinary |= inner.ordinary
        self._collections |= inner._collections
        self._known[Kind.CREDENTIAL] |= inner._known[Kind.CREDENTIAL]
        for kind in _MOST_LEARNED:
            for text in inner._known[kind]:
                self._learn(text, kind)

    def inject(self, name: str, key: str, value: Any) -> Any:
        """The value of the context's `key`, hidden, for the parameter `name`."""
        if name in self.unmasked:
            return value
        for text in _texts(value):
            grants = holds_secret(max(suspicion(name), suspicion(key)), text)
            self._learn(text, Kind.SENT if grants else Kind.INJECTED)
            self.injected[stem(name)] = text
        return hide(value)

    def in_arguments(
        self,
        entry: Mapping[str, Any],
        schemas: Mapping[str, Any],
        given: dict[str, Any],
    ) -> dict[str, Any]:
        """A tool's arguments with their secrets hidden. `entry` is from the manifest."""
        slots = entry.get("arguments", {})
        path = [given.get(name) for name, it in slots.items() if it["in"] == "path"]
        wire = {it for key in entry.get("steps", ()) for it in self._enter(key, path)}
        places = {it for it in wire if it.partition(".")[0] not in LOCATIONS}
        places |= {f"arguments.{n}" for n, it in schemas.items() if _is_marked(it)}
        for name, slot in slots.items():
            where, own = slot["in"], slot.get("name")
            if is_among(wire, where, own) if own else where in wire:
                places.add(f"arguments.{name}")
            # An argument may hold a field under another name, or several fields.
            parent = f"{own or where}."
            places |= {f"{name}.{_name(it)}" for it in wire if it.startswith(parent)}
        if isinstance(given.get("body"), str):
            self._read_text_for(wire)
        self.notice(given)
        hidden: dict[str, Any] = self._marked(given, places, "arguments", Kind.SENT)
        return hidden

    def in_request(self, request: "Request") -> "Request":
        places = self._enter(request.endpoint.key, request.path.values())
        self.notice([request.query, request.header, request.cookie, request.body])
        if not places:
            return request
        hidden = {
            where: self._marked(getattr(request, where), places, where, Kind.SENT)
            for where in LOCATIONS
        }
        return replace(request, **hidden)

    def in_reply(self, request: "Request", response: "Response") -> "Response":
        places = self._enter(request.endpoint.key, request.path.values())
        self.has_posted |= request.endpoint.method == "POST" and request.endpoint.writes
        headers = self._marked(response.headers, places, "reply_header", Kind.RECEIVED)
        data = self._in_data(response.data, places, response.status)
        return replace(response, data=data, headers=headers)

    def _in_data(self, data: Any, places: set[str], status: int) -> Any:
        if isinstance(data, str):
            self._read_text_for(places)
        if status < 400:
            return self._marked(data, places, "reply", Kind.RECEIVED)

        # A conflict may give the row. A sentence under the same name is a complaint.
        def unless_prose(value: Any) -> Any:
            may_complain = isinstance(value, list) or status in (400, 422)
            is_prose = may_complain and any(" " in text for text in _texts(value))
            return value if is_prose else self._hidden(Kind.RECEIVED, value)

        return at_places(data, places - {"reply"}, "", unless_prose)

    def level(self, name: str) -> Suspicion:
        """How far a name in a text says that its value is a secret."""
        if name in self._names_in_text:
            return Suspicion.SURE
        if name in self._unmasked_names or name in self.ordinary:
            return Suspicion.NONE
        return Suspicion.IF_RANDOM if self.may_grant(name) else suspicion(name)

    def may_grant(self, name: str) -> bool:
        """A random key that no operation takes is of no use as an id."""
        return may_grant(name) and not (suspicion(name) or snake(name) in self._ids)

    def is_key(self, text: str, parent: str, record: Mapping[Any, Any]) -> bool:
        """Whether a record's `key` is a secret."""
        return is_secret_key(text, record, [parent, *self._collections], self._ids)

    def notice(self, sent: Any) -> None:
        """Servers repeat what they were sent, and not always under its name."""
        for name, text in named_texts(sent):
            if suspicion(name) and holds_secret(self.level(name), text):
                self._learn(text, Kind.SENT)
            elif is_card(name, text) or is_phrase(name, text):
                if name not in self._unmasked_names:
                    self._learn(text, Kind.SENT)
            elif text.startswith(("<", "{")):
                for start, end, shown in assigned(text, self.level, lambda it: it):
                    if shown == MASK:
                        self._learn(text[start:end], Kind.SENT)

    def _read_text_for(self, places: Iterable[str]) -> None:
        """In XML, or in JSON that was cut off, only the name tells."""
        self._names_in_text |= set(map(_name, places)) - {"body", "reply"}

    def _enter(self, operation: str, path: Iterable[Any]) -> set[str]:
        """The places of an operation that this call uses, with these values in its path."""
        self.ordinary.update(self._api.not_secrets.get(operation, ()))
        self._collections.update(re.findall(r"/([^/{}]+)", operation)[-1:])
        marked = self._api.secrets.get(operation, ())
        # A setting may be named by its path alone, as in `/variables/DB_PASSWORD`.
        if any(self.level(str(it)) is Suspicion.SURE for it in path):
            marked = (*marked, *_OF_A_SETTING)
        kept = (it for it in marked if self.unmasked.isdisjoint((it, _name(it))))
        return {*kept, *self.masked}

    def _marked(self, value: Any, places: Collection[str], key: str, kind: Kind) -> Any:
        return at_places(value, places, key, partial(self._hidden, kind))

    def _hidden(self, kind: Kind, value: Any) -> Any:
        for text in _texts(value):
            self._learn(text, kind)
        return hide(value)

    def _learn(self, text: str, kind: Kind) -> None:
        known = self._known[kind]
        is_new = len(known) < _MOST_LEARNED[kind] and text not in known
        if is_new and text.strip("*") and MASK not in text:
            known[str(text)] = Known(str(text), kind)


def stem(name: str) -> str:
    """The same for `X-Tenant-Id`, `tenantId` and `tenant`."""
    return snake(name).removeprefix("x_").removesuffix("_id")


def _places(paths: Iterable[str]) -> frozenset[str]:
    """A field's own name may hold dots, so a longer path stands for itself too."""
    return frozenset(it for p in paths for it in (p, ".".join(p.split(".")[-2:])))


def _name(place: str) -> str:
    return place.rpartition(".")[2]


def _is_marked(schema: Any) -> bool:
    """For a tool of the user's own, whose only spec is its schema."""
    return isinstance(schema, dict) and schema.get("format") == "password"


def _texts(value: Any) -> list[str]:
    kept = (it for it in leaves(value) if isinstance(it, str | int))
    return [str(it) for it in kept if not isinstance(it, bool)]
