"""Parameters that are really credentials. The runtime fills them; no model sees them."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import chain

from msgspec import Struct

from toolc.facts.model import Api, Operation
from toolc.openapi.model import Parameter, Slot
from toolc.runtime.endpoint import Endpoint, Scheme, Security
from toolc.words import snake, split, word_set

_ALWAYS = word_set(
    """authorization apikey xapikey apitoken xapitoken accesstoken xaccesstoken
    authtoken xauthtoken oauthtoken"""
)
_SOMETIMES = word_set("token key secret xtoken xkey")
_SAYS_CREDENTIAL = re.compile(
    r"\W*(?:(?:your|the|an?) )?(?:auth(?:entication|orization)?|access|api|oauth|bearer)"
    r"[ -](?:token|key)\b",
    re.IGNORECASE,
)


class Access(Struct):
    """How one operation authenticates."""

    security: Security
    hidden: set[Slot] = set()
    filled: dict[str, str] = {}
    """Slots, each with the scheme whose credential goes there."""


class Credentials:
    def __init__(self, api: Api) -> None:
        self._api = api
        self.schemes = {
            name: Scheme(
                name, s.kind, s.location, s.parameter, s.token_url, s.scopes, s.login
            )
            for name, s in api.schemes.items()
        }
        """The spec's, and one for each credential that it lists only as a parameter."""
        self._places = {(s.location, s.parameter.lower()) for s in api.schemes.values()}

    def access(self, op: Operation) -> Access:
        access = Access(op.security)
        for slot, parameter in op.inputs.items():
            if self._is_credential(op, parameter):
                access.hidden.add(slot)
                self._supply(parameter, access)
        return access

    def usual(self, endpoints: Collection[Endpoint]) -> Security:
        """What an operation takes that says nothing of its own.

        Where the document says nothing either, that is whatever the user configures: the
        API still knows its users, and may answer a stranger with 404 or with public data.
        """
        if any(self._api.security):
            return self._api.security
        marked = Counter(o for e in endpoints for o in e.security or () if o)
        if not (marked or any(e.credential_slots for e in endpoints)):
            self.schemes = self.schemes or {"token": Scheme("token", "bearer")}
            marked[tuple(sorted(self.schemes))] = 1
        fullest = sorted(marked, key=lambda names: (-len(names), -marked[names], names))
        alone = sorted({*self._api.schemes, *chain(*marked)})
        return tuple(dict.fromkeys((*fullest, *((name,) for name in alone), ())))

    def _is_credential(self, op: Operation, parameter: Parameter) -> bool:
        if parameter.location == "path":
            return False
        if (parameter.location, parameter.name.lower()) in self._places:
            return True
        name = "".join(split(parameter.name))
        if name in _ALWAYS and parameter.location != "body":
            return True
        # In a body such a field is as often the thing that the operation is about.
        if parameter.location == "body" and op.body and "json" in op.body.media_type:
            return False
        named = name in _ALWAYS or name in _SOMETIMES
        return named and _SAYS_CREDENTIAL.match(parameter.description) is not None

    def _supply(self, parameter: Parameter, access: Access) -> None:
        place = (parameter.location, parameter.name.lower())
        own = [name for names in access.security for name in names]
        at_place = [
            name
            for name, scheme in self.schemes.items()
            if (scheme.location, scheme.parameter.lower()) == place
        ]
        if set(own) & set(at_place):
            return
        if parameter.location == "body" or (own and _is_token(parameter)):
            if parameter.required or not own:
                name = own[0] if own else self._add(parameter)
                access.filled[str(parameter.slot)] = name
            return
        name = at_place[0] if at_place else self._add(parameter)
        if parameter.required and access.security:
            access.security = tuple((*names, name) for names in access.security)
        elif access.security == ((),):
            names = dict.fromkeys((name, *self._api.schemes))
            access.security = (*((one,) for one in names), ())
        else:
            access.security = (*access.security, (name,))

    def _add(self, parameter: Parameter) -> str:
        location = parameter.location
        name = snake(parameter.name)
        scheme = Scheme(name, "api_key")
        if location == "header" or location == "query" or location == "cookie":
            scheme = Scheme(name, "api_key", location, parameter.name)
        if self.schemes.setdefault(name, scheme) != scheme and location != "body":
            name = f"{name}_{location}"
            self.schemes[name] = Scheme(
                name, "api_key", scheme.location, parameter.name
            )
        return name


def _is_token(parameter: Parameter) -> bool:
    """A second spelling of the token that the operation's scheme already carries."""
    return split(parameter.name)[-1:] == ("token",) and parameter.location != "cookie"
