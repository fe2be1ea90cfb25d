"""A union of objects is shown as one object, whose fields say which kind has them."""

from functools import lru_cache
from typing import Any

from toolc.design.descriptions import prose
from toolc.openapi.schema import Schema
from toolc.runtime.values import to_text

_MOST_KINDS = 4
_LONGEST_TEXTS = 300


def variant_texts(union: Schema, key: str) -> str | None:
    """If the variants describe a field in different ways: all their texts, or none.

    One of them alone may say the opposite of what another variant means.
    """
    texts: dict[str, list[Schema]] = {}
    for variant in union.holders.get(key, ()) if union.variants else ():
        if said := prose.sentences(variant.properties[key].description):
            texts.setdefault(said[0], []).append(variant)
    if not texts:
        return None
    tag, spoken = _tag(union), sum(map(len, texts.values()))
    # What one variant says of its own tag is not said of the other values.
    if len(texts) == 1 and (key != tag or spoken == len(union.variants)):
        return None
    parts: list[str] = []
    for text, variants in texts.items():
        values = (
            [v for it in variants for v in it.properties[tag].enum or ()] if tag else []
        )
        kinds = (
            prose.series([to_text(value) for value in values], "or") if values else ""
        )
        where = f"If {kinds}" if key == tag else f"Where `{tag}` is {kinds}"
        parts.append(f"{where if kinds else 'Or' if parts else 'Either'}: {text}")
    whole = " ".join(parts)
    return prose.plain(whole, _LONGEST_TEXTS) if len(whole) <= _LONGEST_TEXTS else ""


def variant_note(union: Schema, key: str) -> str:
    """Which values of the union's tag allow or need this field, if only some do."""
    if not union.variants or key in union.required:
        return ""
    if not (tag := _tag(union)):
        return _choice_note(union, key)
    having = union.holders.get(key, [])
    needing = [variant for variant in having if key in variant.required]
    only = len(having) < len(union.variants)
    variants = having if only else needing
    kinds = [str(kind) for v in variants for kind in v.properties[tag].enum or ()]
    if not 0 < len(kinds) <= _MOST_KINDS:
        return ""
    where = prose.plain(f"where `{tag}` is {prose.series(kinds, 'or')}", 120)
    if not only:
        return f"Required {where}."
    return f"Only {where}{', and then required' if needing == having else ''}."


def variant_needs(union: Schema) -> dict[str, Any]:
    """What each variant requires, for `diff`. Only the API applies it."""
    if not (union.variants and union.is_record):
        return {}
    if not (tag := _tag(union)) and _choices(union) == {()}:
        return {}
    needs = []
    for it in union.variants:
        kinds = it.properties[tag].enum or () if tag else ()
        required = (n for n in it.required if not it.properties[n].read_only)
        when = [f"{tag}={to_text(kind)}" for kind in kinds]
        needs.append({"when": when, "required": sorted(required)})
    return {"x-variants": needs}


def _choice_note(union: Schema, key: str) -> str:
    """With no tag, what each variant requires is all that tells them apart."""
    choices = _choices(union)
    if (
        () in choices
        or len(choices) > _MOST_KINDS
        or all(key not in c for c in choices)
    ):
        return ""
    each = [" with ".join(f"`{name}`" for name in choice) for choice in sorted(choices)]
    return prose.plain(f"Give {', or '.join(each)}.", 160)


@lru_cache(maxsize=4096)
def _choices(union: Schema) -> set[tuple[str, ...]]:
    return {tuple(sorted(v.required - union.required)) for v in union.variants}


@lru_cache(maxsize=4096)
def _tag(union: Schema) -> str | None:
    """The field whose value tells the variants apart."""
    for key in union.variants[0].properties:
        fields = [variant.properties.get(key) for variant in union.variants]
        enums = [field.enum for field in fields if field and field.enum]
        values = [repr(value) for enum in enums for value in enum]
        if len(enums) == len(fields) and len(set(values)) == len(values):
            return key
    return None
