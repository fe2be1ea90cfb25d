"""The `mask` and `unmask` of toolc.yaml, in the API's own spelling."""

from collections.abc import Collection, Iterator

from toolc.config.load import Settings
from toolc.diagnostics import Diagnostic, suggest
from toolc.facts.marked_fields import MarkedFields, roots_of
from toolc.facts.model import Api
from toolc.words import snake


def declared_masks(api: Api, mask: Collection[str]) -> list[str]:
    """The entries of `mask` that name something in the spec."""
    names = set(map(snake, _names(api))) if mask else set()
    return [it for it in mask if snake(it.rpartition(".")[2]) in names]


def _names(api: Api) -> set[str]:
    ops = api.operations.values()
    names = MarkedFields(schema for op in ops for _, schema in roots_of(op)).names
    return names | {parameter.name for op in ops for parameter in op.parameters}


class Masking:
    def __init__(self, api: Api, settings: Settings) -> None:
        self._settings, config = settings, settings.config
        self._names = sorted(_names(api)) if config.mask or config.unmask else []
        self.mask = tuple(it for path in config.mask for it in self._spelled(path))
        self.unmask = tuple(it for path in config.unmask for it in self._spelled(path))

    def warnings(self) -> Iterator[Diagnostic]:
        """No errors, since a reply may hold fields that the spec lacks."""
        for key in ("mask", "unmask"):
            for index, path in enumerate(getattr(self._settings.config, key)):
                name = path.rpartition(".")[2]
                if path not in self._names and not self._alike(name):
                    yield Diagnostic(
                        "config-no-match",
                        self._settings.place(key, index),
                        f"The spec has no field or parameter {name!r}.",
                        suggest(name, self._names, "Keep it if the API sends it."),
                    )

    def _spelled(self, path: str) -> list[str]:
        """A user may write the argument's `card_number` for the API's `cardNumber`."""
        parent, dot, name = path.rpartition(".")
        return sorted({path, *(parent + dot + it for it in self._alike(name))})

    def _alike(self, name: str) -> list[str]:
        return [it for it in self._names if snake(it) == snake(name)]
