"""The limits of the clients that people use. The compiler reads this too."""

from collections.abc import Iterable

RESULT_BYTES = 38_000
"""Gemini CLI cuts at 40,000 characters, and Codex at about as many bytes."""
EVENT_BYTES = 1_000_000
"""The Python SDK's client fails on a server-sent event of over a mebibyte."""
NAME_CHARACTERS = 59
"""Cursor hides a tool if its name and its server's have 60 or more together."""
_SHORTEST_SERVER_NAME = 3
_USUAL_TOKENS = 25_000


def result_bytes(max_tokens: int | None) -> int:
    """Whoever raises the cap on tokens has clients that take more."""
    return RESULT_BYTES * max(max_tokens or 0, _USUAL_TOKENS) // _USUAL_TOKENS


def server_name(api: str, tools: Iterable[str]) -> str:
    """For a client's config: as much of the API's name as its listed tools leave room for."""
    rooms = (NAME_CHARACTERS - len(tool) for tool in tools)
    least = min(len(api), _SHORTEST_SERVER_NAME)
    return api[: min((it for it in rooms if it >= least), default=None)].rstrip("_")


def too_long(server: str, tools: Iterable[str]) -> list[str]:
    return [tool for tool in tools if len(server) + len(tool) > NAME_CHARACTERS]
