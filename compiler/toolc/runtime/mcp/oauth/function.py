"""The operator's function, which gives a signed-in user's credentials for the API."""

import asyncio
import logging
import os
import sys
from collections.abc import Mapping
from inspect import signature
from pkgutil import resolve_name
from typing import Any

import anyio

from ...calls import settled
from ...endpoint import Api
from ...errors import ToolError
from ...http.auth import Secret
from ...steps.missing_values import is_blank
from ..callers import User

_FLAG = "--credential-function"
_logger = logging.getLogger("toolc")


class CredentialFunction:
    def __init__(self, name: str, api: Api, timeout: float) -> None:
        self._schemes = [scheme.name for scheme in api.schemes]
        self._timeout = timeout
        if not self._schemes:
            raise ValueError(f"{_FLAG}: the API has no security scheme to fill.")
        # `python -m` looks in the working folder, and an installed command does not.
        sys.path.append(os.getcwd())
        try:
            self._function = resolve_name(name)
            signature(self._function).bind("user")
        except Exception as problem:
            raise ValueError(
                f"{_FLAG}: cannot use {name} ({type(problem).__name__}: {problem}). Name a"
                " function of one argument, in this folder or on PYTHONPATH."
            ) from problem

    async def __call__(self, user: User) -> Mapping[str, Secret]:
        try:
            async with asyncio.timeout(self._timeout):
                # Not in asyncio's few threads, which the ledger needs.
                started = await anyio.to_thread.run_sync(
                    self._function, user, abandon_on_cancel=True
                )
                given = await settled(started)
        except (Exception, SystemExit) as problem:
            # With an errno it is the system's, and says nothing about this user.
            if isinstance(problem, PermissionError) and problem.errno is None:
                raise _refusal(str(problem)) from None
            _logger.exception("The credential function failed")
            # Its text may hold the operator's own secrets.
            raise _failure(
                f"failed ({type(problem).__name__})", retryable=True
            ) from None
        if isinstance(given, Mapping):
            # As from `keys.get(user.subject)`. The request would go with no credential.
            given = {scheme: it for scheme, it in given.items() if not is_blank(it)}
        if not given:
            raise _refusal("")
        if not self._is_by_scheme(given):
            fault = (
                f"must return a dict of texts by scheme ({' or '.join(self._schemes)})"
            )
            _logger.error("The credential function %s", fault)
            raise _failure(fault)
        return dict(given)

    def _is_by_scheme(self, given: Any) -> bool:
        return isinstance(given, Mapping) and all(
            scheme in self._schemes and isinstance(part, str)
            for scheme, secret in given.items()
            for part in (secret if isinstance(secret, tuple) else [secret])
        )


def _refusal(reason: str) -> ToolError:
    return ToolError(
        "no_credential",
        "The server has no API credential for this user, so nothing was sent."
        f" {reason or 'They can ask whoever runs it for access.'}",
    )


def _failure(fault: str, *, retryable: bool = False) -> ToolError:
    return ToolError(
        "no_credential",
        f"The server's credential function {fault}, so nothing was sent. Ask the user to"
        " tell whoever runs the server.",
        retryable=retryable,
    )
