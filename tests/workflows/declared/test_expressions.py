import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolc.workflows.declared.expressions import (
    Mistake,
    parse_condition,
    parse_value,
    split_reference,
)
from toolc.workflows.model import (
    Comparison,
    Constant,
    Count,
    Input,
    Items,
    Junction,
    Record,
    Shifted,
    Template,
)

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def is_true(name):
    return Comparison(Input(name), "==", Constant(True))


@pytest.mark.parametrize(
    ("raw", "value"),
    [
        (7, Constant(7)),
        ("failed", Constant("failed")),
        ("$5 off", Constant("$5 off")),
        ("$$filter", Constant("$filter")),
        ("count(*)", Constant("count(*)")),
        ("{plain} braces", Constant("{plain} braces")),
        (["a", 1], Constant(["a", 1])),
        ("$a.b-c", Input("$a.b-c")),
        ("$a.at - 6h", Shifted(Input("$a.at"), -21600)),
        ("$a.at +2d", Shifted(Input("$a.at"), 172800)),
        ("count($a)", Count(Input("$a"))),
        ("{$a}", Input("$a")),
        ("{$a}...{$b#/c}", Template((Input("$a"), "...", Input("$b#/c")))),
        ({"k": ["$a", 1]}, Record({"k": Items((Input("$a"), Constant(1)))})),
    ],
)
def test_values(raw, value):
    assert parse_value(raw, Input) == value


@pytest.mark.parametrize(
    ("text", "operator", "right"),
    [
        ("a == 'it''s'", "==", "it's"),
        ('a != "x y"', "!=", "x y"),
        ("a>=-1.5", ">=", -1.5),
        ("a < 2", "<", 2),
        ("a == null", "==", None),
        ("a in ['x', 2]", "in", ["x", 2]),
        ("a NOT IN []", "not in", []),
        (r"a matches '^\d+$'", "matches", r"^\d+$"),
    ],
)
def test_comparisons(text, operator, right):
    assert parse_condition(text, Input) == Comparison(
        Input("a"), operator, Constant(right)
    )


@pytest.mark.parametrize("text", ["a or not b and c", "a || (!b && c)"])
def test_not_binds_before_and_which_binds_before_or(text):
    both = Junction("and", (Junction("not", (is_true("b"),)), is_true("c")))
    assert parse_condition(text, Input) == Junction("or", (is_true("a"), both))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "ends where it needs a value"),
        ("a = 1", "has '='"),
        ("a == 'open", 'has "\'"'),
        ("(a == 1", "needs `\\)`"),
        ("a and or b", "has 'or'"),
        ("a > b - 6", "has '-'"),
        ("a matches '('", "not a regular expression"),
        ("(" * 500 + "a" + ")" * 500, "nests more than"),
        ("a in " + "[" * 500, "nests more than"),
        ("a or " * 1000 + "a", "longer than"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_condition_names_its_cause(text, cause):
    with pytest.raises(Mistake, match=cause):
        parse_condition(text, Input)


def test_dots_brackets_and_pointers_name_the_same_parts():
    assert split_reference("$a.b[0].c") == split_reference("$a#/b/0/c")
    assert split_reference("$a#/x~1y~0") == ["$a", "x/y~"]


@quick
@given(st.text(max_size=50))
def test_any_text_can_be_quoted(text):
    quoted = "'{}'".format(text.replace("'", "''"))
    assert parse_condition(f"a == {quoted}", Input).right == Constant(text)


PIECES = [*'()[],<!{}#"é1 ', "$a", "a.b", "==", "&&", " not ", " in ", "count", "-6h"]


@quick
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_a_condition_or_a_mistake(text):
    try:
        assert isinstance(parse_condition(text, Input), Comparison | Junction)
    except Mistake as mistake:
        assert mistake.code == "bad-expression"
