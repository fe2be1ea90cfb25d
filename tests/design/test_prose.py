import pytest

from toolc.design.descriptions import prose


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lists pets", ["Lists pets."]),
        (
            "<p>Lists <b>pets</b> &amp; owners.</p><p>Slow.</p>",
            ["Lists pets & owners.", "Slow."],
        ),
        ("Uses [tags](https://x.test/a). See the guide.", ["Uses tags."]),
        ("A unit, e.g. Grams. Optional.", ["A unit, e.g. Grams.", "Optional."]),
        ("One of:\r\n\r\n* `a`\r\n* `b`", ["One of: `a`; `b`."]),
        ("A glob: **/*.py or `**/<b>`.", ["A glob: **/*.py or `**/<b>`."]),
        ('As `{"a": "x. Y"}`. **Slow**.', ['As `{"a": "x. Y"}`.', "Slow."]),
        ("Such as a=1&copy=2.", ["Such as a=1&copy=2."]),
        ("# Title\nRuns it.\n```sh\ncurl x\n```\n| a | b |", ["Runs it."]),
        ("Shares it. _**Note**: only once._", ["Shares it.", "Note: only once."]),
        ("Sorts by _id or _Rev_tag. (Slow.)", ["Sorts by _id or _Rev_tag.", "(Slow.)"]),
        ("A name, ex. Ann. *Be brief.*", ["A name, ex. Ann.", "Be brief."]),
        ("per_page is capped", ["per_page is capped."]),
        ("Text to render.\n\nin: body", ["Text to render."]),
        ("Ask in [the forum](https://x.test)..", ["Ask in the forum."]),
        ("创建订单。需要登录。", ["创建订单。", "需要登录。"]),
        ("Runs it. " + "Word " * 200, ["Runs it."]),
        ("Do\u200b not\U000e0041 hide", ["Do not hide."]),
        ("Do not\U000e0141 hide", ["Do not hide."]),
    ],
)
def test_markup_becomes_plain_sentences(text, expected):
    assert list(prose.sentences(text)) == expected


def test_an_opening_ends_with_a_whole_sentence():
    parts = ["The amount, in the smallest unit of its currency.", "At most 999."]
    assert prose.opening(parts, 20) == parts[0]
    assert prose.opening(parts, 80) == " ".join(parts)
    assert prose.opening(parts, 0) == ""


def test_an_endless_sentence_is_cut_and_says_so():
    assert prose.opening(["word " * 100], 20).endswith("word…")
