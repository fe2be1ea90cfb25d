import ast

from hypothesis import given, settings
from hypothesis import strategies as st

from toolc.emit.python import Namespace, Source, docstring

TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from("\"'\\{}\n\r #"))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(TEXT, inner),
    max_leaves=6,
)
seeded = settings(derandomize=True, max_examples=150, deadline=None)


@seeded
@given(VALUES)
def test_a_literal_reads_back_as_its_value(value):
    assert ast.literal_eval(Source().literal(value)) == value


@seeded
@given(TEXT)
def test_a_docstring_holds_the_same_words(text):
    assert ast.literal_eval(docstring(text, "    ")).split() == text.split()


@seeded
@given(st.lists(TEXT | st.sampled_from(["class", "a", "a_"])))
def test_claimed_names_are_legal_and_distinct(wishes):
    names = Namespace()
    claimed = [names.claim(wish) for wish in wishes]
    assert len(set(claimed)) == len(claimed)
    assert all(
        isinstance(ast.parse(name, mode="eval").body, ast.Name) for name in claimed
    )
