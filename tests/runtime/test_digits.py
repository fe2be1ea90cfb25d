"""A number keeps every digit, by each way in and out."""

import asyncio
import json
from decimal import Decimal
from importlib import import_module

import pytest
import yaml
from mcp import Client

from tests.support.operations import (
    NUMBER,
    WHOLE,
    array,
    caller,
    given,
    gives,
    record,
    spec_of,
    takes,
)
from tests.support.packages import build_package

LONG, NEXT, BIG = "1.123456789012345678", "1.123456789012345679", "9223372036854775807"
PAY, BALANCE = "POST /payments", "GET /balance"
PAYMENT = record(amount=NUMBER, ref=WHOLE)
OPERATIONS = {
    BALANCE: gives(PAYMENT),
    PAY: takes(
        record(
            **PAYMENT["properties"],
            share=NUMBER | {"maximum": 1},
            lines=array(PAYMENT),
            rates={"type": "object", "additionalProperties": NUMBER},
        )
    ),
    "GET /payments": given("query", above=NUMBER) | gives(array(PAYMENT)),
    "GET /entries": given("query", cursor=WHOLE)
    | gives(record(items=array(PAYMENT), next_cursor=WHOLE)),
}
PAY_ALL = {
    "balance": {"call": BALANCE},
    "paid": {"call": PAY, "args": {"amount": "$steps.balance.amount"}},
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    config = {"workflows": {"pay_all": {"steps": PAY_ALL}}}
    folder = tmp_path_factory.mktemp("digits")
    return build_package(spec_of(OPERATIONS), folder, name="t", config=config)


@pytest.fixture
def box(package, server, tmp_path):
    server.on(PAY, lambda request: request.body)
    server.on(BALANCE, f'{{"amount":{LONG},"ref":{BIG}}}'.encode())
    with package.toolbox(server.url, record=tmp_path / "calls.jsonl") as toolbox:
        yield toolbox


@pytest.fixture
def call(package, box):
    return caller(package, box)


@pytest.mark.parametrize(
    ("members", "sent"),
    [
        (f'"amount":{LONG},"ref":{BIG}', None),
        ('"amount":19.90', None),
        (f'"amount":"{LONG}","ref":"{BIG}"', f'"amount":{LONG},"ref":{BIG}'),
        (f'"ref":{BIG}.0', f'"ref":{BIG}'),
        (f'"lines":[{{"amount":"{LONG}"}}]', f'"lines":[{{"amount":{LONG}}}]'),
        (f'"lines":"[{{\\"amount\\":{LONG}}}]"', f'"lines":[{{"amount":{LONG}}}]'),
        (f'"rates":{{"eth":"{LONG}"}}', f'"rates":{{"eth":{LONG}}}'),
        (f'"rates":"{{\\"eth\\":{LONG}}}"', f'"rates":{{"eth":{LONG}}}'),
    ],
)
def test_a_write_and_its_echo_keep_every_digit(call, server, members, sent):
    result = call(PAY, members, response_format="detailed")
    assert server.requests[-1].body.decode() == f"{{{sent or members}}}"
    assert (sent or members) in result.text


@pytest.mark.parametrize(
    "members",
    [
        '"share":1.00000000000000000001',
        '"ref":1.00000000000000000001',
        '"ref":9.223372036854776e+18',
        '"amount":1e999',
        '"amount":1e-999999999',
    ],
)
def test_a_number_is_never_rounded_to_fit(call, server, members):
    error = call(PAY, members).data
    assert (error["error"], server.requests) == ("invalid_arguments", [])
    assert "corrected_call" not in error


def test_a_corrected_call_and_a_preview_keep_the_digits(call):
    assert f'"amount":{LONG}}}' in call(PAY, f'"Amount":{LONG}').text
    assert f'"amount":{LONG}' in call(PAY, f'"amount":{LONG}', dry_run=True).text


def test_rows_that_share_a_float_stay_apart(call, server):
    rows = ",".join(
        f'{{"amount":{n},"ref":{i}}}' for i, n in enumerate([LONG, NEXT] * 4)
    )
    server.on("GET /payments", f"[{rows}]".encode())
    text = call("GET /payments", f'"above":{LONG}').text
    assert (text.count(LONG), text.count(NEXT)) == (4, 4)
    assert server.requests[0].query == {"above": LONG}


def test_data_holds_only_plain_json(call):
    result = call(BALANCE)
    assert yaml.safe_load(yaml.safe_dump(result.data)) == json.loads(result.text)


def test_a_binding_and_a_recording_keep_the_digits(box, server, tmp_path):
    box.call_sync("t_pay_all", {"dry_run": False})
    assert server.seen(PAY)[0].body.decode() == f'{{"amount":{LONG}}}'
    assert (tmp_path / "calls.jsonl").read_text().count(LONG) == 3


def test_the_ledger_tells_near_amounts_apart_and_replays_them(package, box, server):
    name = package.entry(PAY)["name"]
    for amount in (LONG, NEXT, NEXT):
        arguments = {"amount": Decimal(amount), "dry_run": False}
        assert amount in box.call_sync(name, arguments, turn_id="1").text
    assert len(server.seen(PAY)) == 2


def test_a_cursor_keeps_the_digits(call, server):
    def page(request):
        start = 2 if "cursor" in request.query else 0
        rows = json.dumps([{"ref": start}, {"ref": start + 1}])
        return f'{{"items":{rows},"next_cursor":{"null" if start else BIG}}}'.encode()

    server.on("GET /entries", page)
    cursor = call("GET /entries", max_results=3).data["cursor"]
    server.requests.clear()
    call("GET /entries", cursor=cursor)
    assert server.requests[0].query["cursor"] == BIG


@pytest.mark.parametrize("target", ["openai", "anthropic", "gemini"])
def test_each_provider_sends_and_is_told_every_digit(package, box, target):
    arguments = {"amount": LONG, "ref": BIG, "dry_run": False}
    text = f'{{"amount":{LONG},"ref":{BIG},"dry_run":false}}'
    item = {
        "openai": {"type": "function_call", "call_id": "1", "arguments": text},
        "anthropic": {"type": "tool_use", "id": "1", "input": arguments},
        "gemini": {"args": arguments},
    }[target]
    answer = box.respond_sync(target, [item | {"name": package.entry(PAY)["name"]}])
    assert f'"amount":{LONG},"ref":{BIG}' in repr(answer)


def test_mcp_carries_a_long_decimal_as_text(package, box):
    module = import_module(f"{package.module.__name__}._runtime.mcp.server")

    async def pay():
        async with Client(module.build_server(box)) as client:
            arguments = {"amount": LONG, "ref": int(BIG), "dry_run": False}
            return await client.call_tool(package.entry(PAY)["name"], arguments)

    result = asyncio.run(pay())
    assert f'"amount":{LONG},"ref":{BIG}' in result.content[0].text
    assert (
        result.structured_content.items() >= {"amount": LONG, "ref": int(BIG)}.items()
    )


def test_the_command_line_keeps_the_digits(package, box, server, capsys):
    cli = import_module(f"{package.module.__name__}._runtime.cli")
    options = [
        "--base-url",
        server.url,
        "--args",
        f'{{"amount":{LONG},"dry_run":false}}',
    ]
    cli.main(type(box), ["call", package.entry(PAY)["name"], *options])
    assert f'"amount":{LONG}' in capsys.readouterr().out
