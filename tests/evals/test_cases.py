import pytest

from toolc.diagnostics import InputError
from toolc.evals.cases import read_cases

CASES = """\
system: Be brief.
cases:
  - prompt: Who is   pet 1?
    expect_tool: shop_get_pet
    forbid_args: [fields]

  - {name: chat, prompt: Hello, expect_tool: [], system: Be kind., held_out: true}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_cases_are_read_however_they_were_saved(tmp_path, encoding, newline):
    path = tmp_path / "cases.yaml"
    path.write_text(CASES, encoding=encoding, newline=newline)
    first, second = read_cases(path)
    assert (first.name, first.system) == ("Who is pet 1?", "Be brief.")
    assert (first.expect_tool, first.forbid_args) == (
        ("shop_get_pet",),
        {"fields": None},
    )
    assert (second.expect_tool, second.system, second.held_out) == (
        (),
        "Be kind.",
        True,
    )
    assert second.place.line == 7


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("cases: []", "holds no cases"),
        ("Just words.", "holds no cases"),
        ("- Just words.", "cases.yaml:1: Each entry is a mapping"),
        ("- {expect_tool: a}", "no prompt"),
        ("- {prompt: Hi, forbid_tool: []}", "checks nothing"),
        ("- prompt: Hi\n  Expect_Tools: a", r"(?s)yaml:2.*Did you mean 'expect_tool'"),
        ("- {prompt: Hi, expect_tool: [], expect_args: {a: 1}}", "asks for no call"),
        ("- {prompt: Hi, expect_tool: [[a]]}", "must be a tool's name"),
        ("- {prompt: Hi, expect_tool: a, held_out: yes}", "true or false"),
        ("- {prompt: Hi, expect_tool: a, expect_tool: b}", "expect_tool"),
        ("sytem: x\ncases: [{prompt: Hi, expect_tool: a}]", "Did you mean 'system'"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, text, complaint):
    path = tmp_path / "cases.yaml"
    path.write_text(text)
    with pytest.raises(InputError, match=complaint):
        read_cases(path)


LINE = '{"prompt": "Hi", "expect_tool": "a"}\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_lines_hold_a_case_each(tmp_path, encoding):
    path = tmp_path / "cases.jsonl"
    path.write_text(f"{LINE}\n{LINE}", encoding=encoding, newline="\r\n")
    assert [case.place.line for case in read_cases(path)] == [1, 3]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('{"prompt": "Hi"', "not JSON"),
        ('{"prompt": "Hi", "expect": "a"}', "not a key"),
        ('{"prompt": "Hi", "prompt": "Ho"}', "given twice"),
    ],
)
def test_a_fault_in_json_lines_is_named_with_its_line(tmp_path, line, complaint):
    path = tmp_path / "cases.jsonl"
    path.write_text(LINE + line)
    with pytest.raises(InputError, match=f"cases.jsonl:2: .*{complaint}"):
        read_cases(path)
