"""Finds the parameters that `inject` means, however the spec spells them."""

from toolc.config.load import Settings
from toolc.diagnostics import LOST_GUARD, Diagnostic, suggest
from toolc.frozen import replace
from toolc.openapi.model import Api
from toolc.words import split


def with_every_spelling(settings: Settings, api: Api) -> Settings:
    """Where one operation says `tenantId` for `tenant_id`, no model may choose it."""
    inject = settings.config.inject
    if not inject:
        return settings
    slots = (slot for op in api.operations.values() for slot in op.inputs)
    names = sorted({slot.name for slot in slots if slot.name})
    known = {name.lower() for name in names}
    lost = (
        Diagnostic(
            LOST_GUARD,
            settings.place("inject", name),
            f"No operation has a parameter {name!r}, so nothing would be injected.",
            suggest(name, names, "Use the parameter's name in the spec."),
        )
        for name in inject
        if name.lower() not in known
    )
    by_letters = {_letters(name): key for name, key in inject.items()}
    said = {name.lower() for name in inject}
    others = {
        name: by_letters[_letters(name)]
        for name in names
        if _letters(name) in by_letters and name.lower() not in said
    }
    config = replace(settings.config, inject=inject | others)
    return replace(settings, config=config, warnings=(*settings.warnings, *lost))


def _letters(name: str) -> str:
    return "".join(split(name)) or name
