"""What was learned of each read. It holds names, limits and statuses, and no value."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from toolc.diagnostics import Place, refuse
from toolc.facts.model import ANYWHERE
from toolc.facts.resources import OPAQUE
from toolc.observed.reads import Read
from toolc.words import last_word

FINDINGS = "findings.json"
"""A package's copy of those that it was built with."""
BESIDE_SPEC = "toolc.findings.json"


class _Record(
    msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True
):
    pass


class Pages(_Record, frozen=True):
    """Where the server differs from the spec's `Paging`, whose names these are."""

    page: str | UnsetType | None = UNSET
    offset: str | UnsetType | None = UNSET
    size: str | UnsetType | None = UNSET
    location: Literal["query", "body"] | UnsetType = UNSET
    first: Literal[0, 1] | UnsetType = UNSET
    max_size: Annotated[int, Meta(ge=1)] | UnsetType = UNSET
    next: str | UnsetType = UNSET
    more: bool | UnsetType = UNSET
    total: str | bool | UnsetType = UNSET
    joined: bool = False
    """Whether a later page was seen to go on from an earlier one."""
    counted: bool = False
    """Whether the total was seen to be true."""

    @property
    def changes(self) -> dict[str, Any]:
        said = msgspec.structs.asdict(self)
        del said["joined"], said["counted"]
        return {
            name: it for name, it in said.items() if it is not UNSET and it is not True
        }


class Key(_Record, frozen=True):
    """What the last parameter of an item's path takes."""

    listed_by: str
    field: str
    names: tuple[str, ...] = ()
    """The fields by which people know such a row."""
    text: bool = False
    """Whether it is text, though the spec says that it is a number."""


class Finding(_Record, frozen=True):
    digest: str
    dead: int = 0
    """The status with which it always answered."""
    rows: str | UnsetType | None = UNSET
    within: str = ""
    """The envelope of an item whose `fields` were learned."""
    fields: dict[str, Any] = {}
    """Of a row or the item, where the spec is silent or wrong: `{"tags": ["string"]}`."""
    paging: Pages | None = None
    ignores: tuple[str, ...] = ()
    """Parameters that change nothing."""
    lax: tuple[str, ...] = ()
    """Filters that give every row for a value that matches none."""
    needs: tuple[str, ...] = ()
    """Optional parameters, without which a call was refused."""
    key: Key | None = None

    def corrections(self, read: Read) -> list[str]:
        """Where the server differs from the spec, a sentence each."""
        return list(_corrections(self, read))


class _File(_Record, frozen=True):
    toolc_findings: Literal[1]
    operations: dict[str, Finding]


def format_findings(findings: Mapping[str, Finding]) -> str:
    encode = msgspec.json.encode
    lines = (
        msgspec.json.format(encode({key: it}), indent=0)[1:-1].decode()
        for key, it in sorted(findings.items())
    )
    body = ",\n".join(f"  {line}" for line in lines)
    return f'{{"toolc_findings": 1, "operations": {{\n{body}\n}}}}\n'


def read_findings(path: Path) -> dict[str, Finding]:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=_File).operations
    except (OSError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise refuse(
            "findings-broken",
            Place(str(path)),
            f"These are not findings as `toolc probe` writes them: {error}.",
            "Restore the file from version control, or probe again.",
        ) from None


def as_schema(brief: Any) -> dict[str, Any]:
    """JSON Schema, from the short form of a finding's `fields`."""
    if isinstance(brief, dict):
        fields = {name: as_schema(it) for name, it in brief.items()}
        return {"type": "object", "properties": fields}
    if isinstance(brief, list):
        return {"type": "array", "items": as_schema(brief[0]) if brief else {}}
    kind, _, form = str(brief).partition(":")
    return {"type": kind, "format": form} if kind else {}


def rows_sentence(rows: str | None) -> str:
    if rows is None:
        return "Its answer is one item, and no list."
    return f"Its rows are in `{rows}`." if rows else "Its answer is an array of rows."


def paging_sentences(pages: Pages, read: Read) -> Iterator[str]:
    way, changes = read.way, pages.changes
    for role, does in (("page", "counts pages"), ("offset", "counts rows")):
        if changes.get(role):
            yield f"`{changes[role]}` {does}."
    if changes.get("size"):
        yield f"`{pages.size}` is the size of a page."
    is_page = bool(changes.get("page", way.page))
    if pages.first is not UNSET and (way.first is not None or pages.first != is_page):
        yield f"{'Pages' if is_page else 'Rows'} count from {pages.first}."
    if pages.max_size:
        yield f"A page holds at most {pages.max_size} rows."
    if pages.next:
        yield f"`{pages.next}` leads to the next page."
    if pages.more is False:
        yield "It says that the list ends where it does not."
    if pages.total is False:
        yield "Its total is not the number of its rows."
    elif isinstance(pages.total, str):
        yield f"`{pages.total}` counts its rows."


def _corrections(found: Finding, read: Read) -> Iterator[str]:
    if found.dead:
        why = "is forbidden to the credential" if found.dead == 403 else "is dead"
        yield f"It {why}: HTTP {found.dead}."
    is_as_expected = found.rows is None and read.rows == ANYWHERE
    if found.rows is not UNSET and found.rows != read.rows and not is_as_expected:
        yield rows_sentence(found.rows)
    if found.fields:
        lack = "are not those of the spec" if read.fields else "are not in the spec"
        yield f"Its fields {lack}."
    if found.paging:
        yield from paging_sentences(found.paging, read)
    yield from (f"It refused a call without `{name}`." for name in found.needs)
    yield from (f"It ignores `{name}`." for name in found.ignores)
    for name in found.lax:
        yield f"It may ignore `{name}`: a value that matches nothing gave every row."
    keys = [it for it in read.inputs if it.location == "path"]
    if (key := found.key) and keys:
        is_no_id = keys[-1].noun and last_word(key.field) not in OPAQUE
        if key.text or (is_no_id and keys[-1].name != key.field):
            kind = ", which is text" if key.text else ""
            yield f"Its path takes a row's `{key.field}`{kind}."
