import json

import pytest

from tests.support.data import ROOT
from tests.support.spec_files import refusal, write
from toolc.config.load import find_config, load_settings
from toolc.config.model import Config, ToolConfig
from toolc.config.validate import json_schema
from toolc.diagnostics import InputError


def load(folder, content):
    return load_settings(write(folder / "toolc.yaml", content))


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("name: a\ntool: {}", 2, "Did you mean 'tools'?"),
        ("tools:\n  a:\n    visable:", 3, "Did you mean 'visible'?"),
        ("tools:\n  a:\n    arguments:\n      b: {desciption: c}", 4, "'description'"),
        (
            "workflows:\n  a:\n    steps:\n      b: {call: c, wait: {untill: d}}",
            4,
            "until",
        ),
        ("workflows: {a: {steps: {b: {call: c, require: [{tht: d}]}}}}", 1, "'that'"),
        ("traces: {zzz: 1}", 1, "It takes: episode_header, idle_seconds."),
        ("tools:\n  a: {effect: safe}", 2, "'read', 'write' or 'destructive'"),
        ("include: tag:pets", 1, "should be a list"),
        ("tools: [a]", 1, "should be a mapping"),
        ("server_variables: {version: 1.10}", 1, "put it in quotes"),
        ("workflows:\n  a: {description: b}", 2, "`steps` is missing"),
        ("format: 2", 1, "should be 1"),
        ("- a", None, "The config: input should be a mapping"),
        ("false", None, "The config: input should be a mapping"),
    ],
)
def test_a_mistake_has_its_line_and_a_next_step(tmp_path, text, line, said):
    with pytest.raises(InputError) as raised:
        load(tmp_path, text)
    assert said in str(raised.value)
    assert {found.place.line for found in raised.value.diagnostics} == {line}


@pytest.mark.parametrize("text", ["", "# Nothing yet\n", "tools:\nmined:\n  accept:\n"])
def test_a_file_that_says_nothing_is_no_config(tmp_path, text):
    assert load(tmp_path, text).config == Config()


def test_an_entry_may_have_its_settings_commented_out(tmp_path):
    settings = load(tmp_path, "tools:\n  a:\n  b:\n    arguments:\n    # c: {}\n")
    assert settings.config.tools == {"a": ToolConfig(), "b": ToolConfig()}


def test_a_null_argument_of_a_step_is_kept(tmp_path):
    text = "workflows: {a: {steps: {b: {call: c, args: {d: null}}}}}"
    assert load(tmp_path, text).config.workflows["a"].steps["b"].args == {"d": None}


def test_a_section_given_twice_is_not_lost_silently(tmp_path):
    (warning,) = load(tmp_path, "tools: {a: {}}\ntools: {b: {}}").warnings
    assert (warning.code, warning.place.line) == ("duplicate-key", 2)


def test_a_file_saved_on_windows_is_found_and_read(tmp_path):
    spec = write(tmp_path / "openapi.yaml", "")
    write(tmp_path / "Toolc.YML", "\ufeffname: depot\r\n\r\n")
    assert load_settings(find_config(str(spec))).config.name == "depot"


def test_a_config_that_was_asked_for_must_exist(tmp_path):
    assert refusal(load_settings, tmp_path / "none.yaml").place.file.endswith(
        "none.yaml"
    )


def test_the_schema_for_editors_is_current():
    stored = json.loads((ROOT / "docs" / "toolc.schema.json").read_bytes())
    assert stored == json_schema(), "Run: toolc config-schema > docs/toolc.schema.json"
