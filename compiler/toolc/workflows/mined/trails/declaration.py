"""A trail as a declaration in toolc.yaml, so that mining can say nothing that a user cannot."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from toolc.facts.logs import lists_lines
from toolc.facts.model import Operation
from toolc.runtime.results.fields import name_field
from toolc.runtime.values import at, listed, to_text
from toolc.words import last_word, plural, snake
from toolc.workflows.mined.equals import thing
from toolc.workflows.mined.trails.arguments import Arguments, Json
from toolc.workflows.mined.trails.growth import Stop, Trail
from toolc.workflows.mined.trails.picks import Rule, name_place
from toolc.workflows.mined.trails.visits import Visit

_TAIL = 30


class Declaration(NamedTuple):
    name: str
    config: Json
    names: Mapping[Stop, str]
    """Of its steps."""


def declare(trail: Trail) -> Declaration:
    names: dict[Stop, str] = {}
    for stop in (*trail.stops, *trail.beside):
        name = _step_name(stop)
        # A row is often read in full once it is picked.
        while name in names.values():
            name += "_details"
        names[stop] = name
    arguments = Arguments(trail, names)
    steps = {name: _step(trail, stop, name, arguments) for stop, name in names.items()}
    config = {
        "description": " ".join(_description(trail, names, arguments)),
        "anchor": names[trail.stops[-1]],
        "inputs": arguments.declared(),
        "steps": steps,
    }
    return Declaration(
        _name(trail, names), {k: v for k, v in config.items() if v}, names
    )


def _is_log(op: Operation) -> bool:
    return thing(op) == "log" or lists_lines(op)


def _step_name(stop: Stop) -> str:
    op = stop.operation
    is_many = op.rows is not None and not (stop.rule or last_word(thing(op)) == "log")
    return plural(thing(op)) if is_many else thing(op)


def _step(trail: Trail, stop: Stop, name: str, arguments: Arguments) -> Json:
    op, rule = stop.operation, stop.rule
    is_log = rule is None and _is_log(op)
    step: Json = {"call": op.key, "args": arguments.of(stop, is_log=is_log)}
    if is_log:
        step["tail"] = _TAIL
    if stop.optional:
        step["optional"] = True
    if rule:
        step |= _pick(trail, stop, rule, name, arguments)
    return {key: value for key, value in step.items() if value not in ("", {}, None)}


def _pick(
    trail: Trail, stop: Stop, rule: Rule, name: str, arguments: Arguments
) -> Json:
    visits = [visit for _, visit in trail.visits(stop)]
    if rule.basis == "name":
        if where := _by_name(stop, visits, name, arguments):
            return {"where": where, "pick": "only", "show": False}
        # A loose search may find another row than was meant, or several.
        return {"pick": "only", "key": stop.key}
    where = None
    if state := rule.state:
        given = arguments.state_inputs.get(stop, "")
        # The API's own filter is enough if no list on record held a row that fails it.
        if not (given and all(state.fits(row) for it in visits for row in it.rows)):
            values = ", ".join(map(_literal, state.values))
            where = (
                f"{state.field} in {given or f'[{values}]'}"
                if state.values[1:]
                else f"{state.field} == {given or values}"
            )
    return {"where": where, "pick": rule.pick.rule, "by": rule.pick.by, "key": stop.key}


def _by_name(
    stop: Stop, visits: Sequence[Visit], name: str, arguments: Arguments
) -> str | None:
    """A search may match parts of names, so one that callers gave whole is compared too."""
    field = name_field(visits[0].row) or ""
    if (given := arguments.name_inputs.get(stop)) is None:
        label = f"{name}_{snake(field)}"
        return f"{field} == {arguments.input(stop, None, label, {'required': True})}"
    asked = [(it, place) for it in visits if (place := name_place(it))]
    is_whole = all(it.given[place] == at(it.row, field) for it, place in asked)
    return f"{field} == {given}" if is_whole else None


def _literal(value: Any) -> str:
    return (
        "'" + value.replace("'", "''") + "'"
        if isinstance(value, str)
        else to_text(value)
    )


def _main(trail: Trail) -> Stop:
    """The first stop whose row is chosen by more than its name."""
    chosen = (it for it in trail.stops if it.rule and it.rule.basis != "name")
    return next(chosen, trail.stops[0])


def _qualities(rule: Rule | None) -> list[str]:
    """`latest` and `failed`."""
    if rule is None:
        return []
    words: list[str] = [rule.pick.rule] if rule.pick.by else []
    if state := rule.state:
        value = state.values[0]
        flag = ("" if value else "not_") + snake(state.field).removeprefix("is_")
        words.append(flag if isinstance(value, bool) else snake(to_text(value)))
    return [word for word in words if word]


def _name(trail: Trail, names: Mapping[Stop, str]) -> str:
    main = _main(trail)
    end = names[trail.stops[-1]].removeprefix(f"{names[main]}_")
    words = ["get", *_qualities(main.rule), names[main]]
    return "_".join(words if end == names[main] else [*words, end])


def _description(
    trail: Trail, names: Mapping[Stop, str], arguments: Arguments
) -> Iterator[str]:
    main, end = _main(trail), trail.stops[-1]
    shown = [it for it in (end, *trail.beside) if not it.optional]
    ends = " and ".join(_spoken(names[it]) for it in shown)
    subject = _spoken("_".join([*_qualities(main.rule), names[main]]))
    article = "the" if _qualities(main.rule) else "one"
    yield f"Get the {ends} of {article} {subject}, in one call."
    if picks := [_told(it.rule, names[it]) for it in trail.stops if it.rule]:
        yield f"Finds {', then '.join(picks)}, and says what other rows there were."
    defaults = [
        f"{name} {' or '.join(map(to_text, listed(value)))}"
        for own in arguments.defaults.values()
        for name, value in own.items()
    ]
    if defaults:
        yield f"Defaults: {', '.join(defaults)}."
    if optional := [f"`{names[it]}`" for it in trail.beside if it.optional]:
        yield f"`include` adds {' and '.join(optional)}."
    if any(_is_log(it.operation) for it in shown):
        yield f"Returns the rows that it chose, and the log's last {_TAIL} lines; `search` finds others."


def _told(rule: Rule, name: str) -> str:
    noun, pick = _spoken(name), rule.pick
    if rule.basis == "name":
        return f"the named {noun}"
    said = f"the {pick.rule} {noun}" + (f" by {pick.by}" if pick.by else "")
    if state := rule.state:
        said += f" whose {state.field} is {' or '.join(map(to_text, state.values))}"
    return said


def _spoken(name: str) -> str:
    return name.replace("_", " ")
