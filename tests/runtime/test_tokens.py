import pytest

from tests.support.texts import real_tokens, recorded_texts, written_texts
from toolc.runtime.tokens import estimate


@pytest.mark.parametrize("texts", [written_texts, recorded_texts])
def test_is_never_a_tenth_under(texts):
    for kind, samples in texts().items():
        for text in (sample[:5000] for sample in samples[:12]):
            assert estimate(text) >= 0.9 * real_tokens(text), kind


@pytest.mark.parametrize("kind", ["english", "code in json", "numbers"])
def test_is_close_on_what_tools_are_made_of(kind):
    text = "".join(written_texts()[kind])
    assert estimate(text) <= 1.15 * real_tokens(text)


def test_takes_any_string():
    assert estimate("") == 0
    assert estimate("\ud800") > 0
