"""Which fields of a row hold its id and its names."""

from collections.abc import Iterator, Mapping

from toolc.facts.kinds import PEOPLE, is_a
from toolc.facts.paths import noun_of
from toolc.openapi.schema import Schema
from toolc.runtime.lists.names import JOINED
from toolc.words import split, word_set

# In order of preference, lower case and without separators.
_IDS = "id pk gid sid uuid guid uid"
_PERSON_IDS = f"{_IDS} accountid"
_NAMES = "name title displayname fullname friendlyname slug handle label"
_PERSON_NAMES = """username login handle name realname fullname displayname
    userprincipalname email emailaddress"""
STAND_IN = "display"
"""Serves where there is no name, and only if it can be searched for or the rows are few."""
WHOLE_NAMES = ("fullname", "displayname", "realname", "friendlyname")
_NAME_PARTS = (
    ("firstname", "givenname", "forename", "namefirst", "namegiven"),
    ("lastname", "familyname", "surname", "namelast", "namefamily"),
)
_NAME_FORMS = word_set("display formatted full rendered text value")
"""Where a name is a record, its field that holds the whole of it."""
_OWN_PARTS = word_set(
    """attribute basic config data datum detail field general identity info meta metadata
    metadatum person profile property setting spec"""
)
"""A record that says more of its row, where `owner` or `status` is another thing."""


def plain_name(name: str, thing: str, openings: tuple[str, ...] = ("filter",)) -> str:
    """`teamName`, `filter[name]` and `name` are all `name`, for a team."""
    words, own = split(name), tuple(thing.split("_"))
    while len(words) > 1 and words[0] in openings:
        words = words[1:]
    # The `team_id` of a team member is its team's, so the noun must come to its end.
    for start in range(len(own)):
        if words[: len(own) - start] == own[start:] and words[len(own) - start :]:
            return "".join(words[len(own) - start :])
    return "".join(words)


def id_and_names(row: Schema, thing: str) -> tuple[str | None, dict[str, str]]:
    """The path of the id, and those of the names by their plain names."""
    is_person = is_a(thing, PEOPLE)
    ids, called = (_PERSON_IDS, _PERSON_NAMES) if is_person else (_IDS, _NAMES)
    fields = _scalars(row, thing)
    has_id = bool(_chosen(fields, ids))
    has_name = bool(_chosen(fields, called)) and not is_person
    for holder, inner in _parts(row, thing):
        # With an id beside the row's own, it is another thing.
        if holder == "attributes" or not (has_id and (has_name or "id" in inner)):
            fields = {key: f"{holder}.{path}" for key, path in inner.items()} | fields
    names = _chosen(fields, called)
    parts = [next(filter(None, map(fields.get, keys)), "") for keys in _NAME_PARTS]
    if all(parts) and names.keys().isdisjoint(("name", *WHOLE_NAMES)):
        names["name"] = JOINED.join(parts)
    id_field = next(iter(_chosen(fields, ids).values()), None)
    if not names and STAND_IN in fields:
        # People know a prefix by its `prefix`, which its display may only begin with.
        names = _chosen(fields, f"{STAND_IN} {thing.rpartition('_')[2]}")
    return id_field, names


def _chosen(fields: Mapping[str, str], keys: str) -> dict[str, str]:
    return {key: fields[key] for key in keys.split() if key in fields}


def _parts(row: Schema, thing: str) -> Iterator[tuple[str, dict[str, str]]]:
    """The records within a row that may name it, each with its fields."""
    for holder, part in row.properties.items():
        if not part.is_record:
            continue
        key, whose = plain_name(holder, thing), noun_of(split(holder))
        if key in ("name", "title"):
            yield (
                holder,
                {
                    key if it in _NAME_FORMS else it if "name" in it else key + it: path
                    for it, path in _scalars(part, thing).items()
                },
            )
        elif whose in _OWN_PARTS or whose == thing:
            yield holder, _scalars(part, thing)


def _scalars(record: Schema, thing: str) -> dict[str, str]:
    """The fields that could identify a thing, by plain name."""
    fields = record.properties
    # Longest first, so that `id` wins over `team_id`.
    return {
        plain_name(name, thing): name
        for name in sorted(fields, key=len, reverse=True)
        if not fields[name].enum
        and {"array", "boolean", "object"}.isdisjoint(fields[name].types)
    }
