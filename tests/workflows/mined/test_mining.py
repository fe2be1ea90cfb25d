"""The rules, on scripted traces of an invented shop: what merges, and what must not."""

import random

import pytest

from tests.support.scripted import line, mined_from, shop, times
from toolc.openapi.model import Slot
from toolc.workflows.mined.profile import counts
from toolc.workflows.model import (
    Comparison,
    Constant,
    Field,
    ForEach,
    Input,
    Items,
    Row,
    Support,
    Template,
)

ORDER = "GET /orders/{order_id}"
ITEMS, NOTES, ALERTS, PARCELS = (
    f"{ORDER}/{part}" for part in ("items", "notes", "alerts", "parcels")
)
CUSTOMER = "GET /customers/{customer_id}"
SCANS = "GET /parcels/{parcel_id}/scans"
CREATE, SUBMIT = "POST /orders", "POST /orders/{order_id}/submit"
ORDER_ID = Slot("path", "order_id")
TEAMS = [{"id": number, "name": f"team {number}"} for number in range(1, 30)]
OTHER_WORK = times(10, lambda n: [line(f"GET /plans/plan-{n}")])


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    return shop(tmp_path_factory.mktemp("shop"))


@pytest.fixture
def mine(api, tmp_path):
    return lambda episodes, **verdicts: mined_from(api, tmp_path, episodes, **verdicts)


def order(n, **more):
    return line(f"GET /orders/{n}", {"id": n, "customer_id": f"cus-{n}"}, **more)


def part(n, name, reply=None, **more):
    return line(f"GET /orders/{n}/{name}", reply, **more)


def create(n):
    return line(CREATE, {"id": n}, send={"note": f"note {n}"})


def steps(mined):
    """Of the only workflow, by operation."""
    (workflow,) = mined.workflows
    return {step.operation: step for step in workflow.steps}


def verdict(mined, source, target):
    return next(
        e.verdict for e in mined.edges if (e.source, e.target) == (source, target)
    )


def refusal(mined, source, target):
    assert not mined.workflows
    return verdict(mined, source, target)


def test_reads_that_go_together_share_their_inputs_and_need_no_bodies(mine):
    mined = mine(times(5, lambda n: [line(f"GET /orders/{n}"), part(n, "items")]))
    found = steps(mined)
    assert mined.workflows[0].anchor == ORDER
    assert (
        found[ORDER].bindings == found[ITEMS].bindings == {ORDER_ID: Input("order_id")}
    )
    assert (found[ORDER].open, found[ITEMS].open) == (True, False)
    assert found[ITEMS].support == Support(5, 5)
    assert (mined.workflow_usage, mined.usage) == ({ORDER: 5}, {})


def test_two_episodes_are_only_a_near_miss(mine):
    mined = mine(times(2, lambda n: [order(n), part(n, "items")]))
    assert refusal(mined, ORDER, ITEMS) == "too-few"
    assert [str(edge) for edge in mined.near_misses] == [f"{ORDER} -> {ITEMS}"]


def test_a_step_reads_the_reply_of_the_anchor_or_of_another_step(mine):
    def script(n):
        customer = line(f"GET /customers/cus-{n}", {"plan_id": f"plan-{n}"})
        return [order(n), customer, line(f"GET /plans/plan-{n}")]

    _, customer, plan = steps(mine(times(6, script))).values()
    assert list(customer.bindings.values()) == [Field("order", "customer_id")]
    assert list(plan.bindings.values()) == [Field("customer", "plan_id")]


def test_the_anchor_is_the_parent_even_where_it_is_often_read_alone(mine):
    together = times(6, lambda n: [part(n, "items"), order(n), part(n, "notes")])
    mined = mine(together + times(30, lambda n: [order(n)]))
    assert mined.workflows[0].anchor == ORDER
    assert list(steps(mined)) == [ORDER, ITEMS, NOTES]
    assert steps(mined)[ITEMS].support == Support(6, 36)
    assert mined.usage == {ORDER: 30}


def test_steps_of_some_episodes_are_optional_and_rare_ones_are_left_out(mine):
    def script(n):
        pdf = n % 5 < 2 and line(f"GET /orders/{n}.pdf")
        file = n % 5 > 2 and part(n, f"files/docs/{n}.txt")
        return [order(n), part(n, "items"), pdf, file, n < 4 and part(n, "notes")]

    mined = mine(times(30, script))
    found = steps(mined)
    pdf, file = found[f"{ORDER}.{{format}}"], found[f"{ORDER}/files/{{path}}"]
    assert (pdf.name, pdf.optional) == ("pdf", True)
    assert pdf.defaults == {Slot("path", "format"): "pdf"}
    assert (file.optional, list(file.bindings)) == (True, [ORDER_ID])
    assert NOTES not in found
    assert mined.slashes == {(file.operation, "path")}


def test_a_filter_that_both_reads_sometimes_get_is_one_optional_input(mine):
    def script(n):
        since = f"?since=day-{n}" if n % 5 < 2 else ""
        return [line(f"GET /orders/{n}{since}"), part(n, f"items{since}")]

    mined = mine(times(20, script))
    assert {s.bindings[Slot("query", "since")] for s in steps(mined).values()} == {
        Input("since")
    }
    assert not mined.workflows[0].inputs


def test_lists_tied_only_by_a_filter_require_it(mine):
    def script(n):
        return [
            line(f"GET /orders?team=team-{n}&view=open"),
            line(f"GET /teams?name=team-{n}"),
        ]

    alone = [[line("GET /orders")], [line("GET /teams")]] * 12
    mined = mine(times(6, script) + alone)
    (workflow,) = mined.workflows
    assert workflow.anchor == "GET /teams"
    assert [declared.required for declared in workflow.inputs.values()] == [True]
    assert steps(mined)["GET /orders"].defaults == {Slot("query", "view"): "open"}


def test_the_unbound_half_of_a_template_is_an_input_though_it_never_varied(mine):
    def script(n):
        reply = {"edition": f"v1.{n}", "channel": "draft"}
        return [
            line("GET /catalog/current", reply),
            line(f"GET /catalog/changes/v1.{n}...draft"),
        ]

    mined = mine(times(5, script))
    current, changes = steps(mined).values()
    assert changes.bindings[Slot("path", "range")] == Template(
        (Field(current.name, "edition"), "...", Input(f"{changes.name}_to"))
    )
    assert "draft" not in repr(mined)


def test_small_numbers_that_collide_bind_nothing(mine):
    mined = mine(times(10, lambda n: [order(n), line(f"GET /parcels/{n}/scans")]))
    assert refusal(mined, ORDER, SCANS) == "unlinked"


def test_agreement_tells_an_id_from_a_number(mine):
    def script(n):
        rows = [{"id": k + n % 2 * 50, "number": k} for k in (n, n + 1)]
        return [line("GET /orders", rows), part(n, "notes"), part(n + 1, "notes")]

    assert steps(mine(times(8, script)))[NOTES].bindings[ORDER_ID] == Row("number")


def test_a_background_poll_joins_nothing_and_is_no_use(mine):
    work = times(10, lambda n: [order(n), part(n, "items")]) + OTHER_WORK
    mined = mine([[line("GET /health"), *episode] for episode in work])
    assert list(steps(mined)) == [ORDER, ITEMS]
    assert mined.polls == {"GET /health"}
    assert "GET /health" not in mined.usage


def test_a_list_is_a_poll_only_if_it_goes_with_any_task(mine):
    tags = line("GET /tags", TEAMS)
    work = times(10, lambda n: [order(n)]) + OTHER_WORK
    assert mine([[tags, *episode] for episode in work]).polls == {"GET /tags"}
    assert not mine([[tags]] * 20 + OTHER_WORK).polls


def test_a_list_that_many_tasks_start_from_is_no_poll(mine):
    names = ("items", "notes", "alerts", "parcels", "files/a")

    def script(n):
        return [line("GET /orders", [{"id": n}, {"id": 99}]), part(n, names[n % 5])]

    assert not mine(times(20, script)).polls


def test_a_read_that_is_as_common_without_the_anchor_is_no_step(mine):
    episodes = times(30, lambda n: [n % 3 == 0 and order(n), part(n, "alerts")])
    assert refusal(mine(episodes), ORDER, ALERTS) == "independent"


def test_a_read_that_is_repeated_all_along_is_no_step(mine):
    def script(n):
        return [order(n), part(n, "alerts"), part(n, "items"), part(n, "alerts")]

    assert list(steps(mine(times(8, script)))) == [ORDER, ITEMS]


def test_a_parent_that_a_client_library_reads_first_is_no_step(mine):
    names = ("items", "notes", "alerts", "parcels")
    episodes = times(20, lambda n: [order(n), part(n, names[n % 4])])
    assert refusal(mine(episodes), ITEMS, ORDER) == "parent"


def test_episodes_that_all_hold_the_same_many_tasks_merge_only_by_replies(mine):
    def script(n):
        reads = [part(n, name) for name in ("items", "notes", "alerts", "parcels")]
        files = [line(f"GET /orders/{n}.pdf"), part(n, "files/a.txt")]
        return [order(n), line(f"GET /customers/cus-{n}"), *reads, *files]

    mined = mine(times(5, script))
    assert list(steps(mined)) == [ORDER, CUSTOMER]
    assert verdict(mined, ITEMS, NOTES) == "no-contrast"


def test_failed_probes_are_no_steps(mine):
    def script(n):
        return [order(n), part(n, "notes", status=404), part(n, "items", {"ok": False})]

    mined = mine(times(6, script))
    assert (mined.workflows, mined.usage) == ((), {ORDER: 6})


def test_a_read_that_checks_a_write_is_no_step(mine):
    def script(n):
        added = line(f"POST /orders/{n}/items", send={"sku": f"sku-{n}"})
        return [order(n), added, part(n, "items")]

    assert refusal(mine(times(6, script)), ORDER, ITEMS) == "after-write"
    by_chance = times(3, script) + times(30, lambda n: [order(n)])
    assert refusal(mine(by_chance), ORDER, ITEMS) == "rare"


def test_reading_again_after_a_write_spoils_no_context(mine):
    def script(n):
        return [order(n), part(n, "items"), submit(n), part(n, "items")]

    assert list(steps(mine(times(6, script)))) == [ORDER, ITEMS]


def test_a_list_with_values_of_the_callers_own_is_not_bound(mine):
    def script(n):
        return [line("POST /tags", {"id": n}), line(CREATE, send={"tag_ids": [n, 99]})]

    assert refusal(mine(times(6, script)), "POST /tags", CREATE) == "unlinked"


def test_the_write_that_another_prepares_for_is_the_anchor(mine):
    def script(n):
        return [line("POST /tags", {"id": n}), line(CREATE, send={"tag_ids": [n]})]

    mined = mine(times(6, script))
    assert mined.workflows[0].anchor == CREATE
    assert list(steps(mined)[CREATE].bindings.values()) == [
        Items((Field("tag", "id"),))
    ]


def parcels(n, lost):
    rows = [
        {"id": n * 5 + k, "state": "lost" if k in lost else "delivered"}
        for k in range(5)
    ]
    return part(n, "parcels", rows)


def scans(n, rows):
    return [line(f"GET /parcels/{n * 5 + k}/scans") for k in rows]


def test_a_read_of_every_row_fans_out(mine):
    step = steps(mine(times(5, lambda n: [parcels(n, ()), *scans(n, range(5))])))[SCANS]
    assert step.for_each == ForEach(Field("parcels"))
    assert list(step.bindings.values()) == [Row("id")]


def test_a_fan_out_keeps_the_condition_that_explains_its_rows(mine):
    def script(n):
        lost = [n % 5, (n + 2) % 5]
        return [parcels(n, lost), *scans(n, lost)]

    episodes = times(6, script)
    where = steps(mine(episodes))[SCANS].for_each.where
    assert where == Comparison(Row("state"), "==", Constant("lost"))


def test_rows_picked_by_judgement_do_not_fan_out(mine):
    episodes = times(10, lambda n: [parcels(n, ()), *scans(n, [n % 5, (n + 2) % 5])])
    assert refusal(mine(episodes), PARCELS, SCANS) == "picked"


def test_lists_read_for_ids_become_lookups_and_no_context(mine):
    def script(n):
        made = line(CREATE, send={"team_id": n, "tag_ids": [n + 1, n + 3]})
        return [line("GET /teams", TEAMS), line("GET /tags", TEAMS), made]

    mined = mine(times(6, script) + OTHER_WORK)
    assert {it.slot.name: it.listing.operation for it in mined.lookups} == {
        "team_id": "GET /teams",
        "tag_ids": "GET /tags",
    }
    assert not mined.workflows
    assert "GET /teams" not in mined.usage


def test_a_lookup_serves_every_path_that_names_the_item(mine):
    episodes = times(
        4, lambda n: [line("GET /teams", TEAMS), line(f"GET /teams/{n}/members")]
    )
    assert {it.operation: it.support for it in mine(episodes).lookups} == {
        "GET /teams/{team_id}/members": Support(4, 4),
        "DELETE /teams/{team_id}": None,
    }


def test_writes_that_always_go_together_are_a_chain(mine):
    def script(n):
        added = line(f"POST /orders/{n}/items", send={"sku": f"sku-{n}"})
        return [create(n), added, line(f"POST /orders/{n}/submit")]

    mined = mine(times(5, script))
    made, added, submitted = steps(mined).values()
    assert mined.workflows[0].anchor == made.operation == CREATE
    assert submitted.bindings == {ORDER_ID: Field(made.name, "id")}
    assert added.bindings == {**submitted.bindings, Slot("body", "sku"): Row("sku")}


def submit(n):
    return line(f"POST /orders/{n}/submit")


@pytest.mark.parametrize(
    ("script", "why"),
    [
        (lambda n: [create(n), n % 3 and submit(n)], "one-way"),
        (lambda n: [n % 3 == 0 and create(n), submit(n)], "one-way"),
        (lambda n: [create(n), part(n, "alerts"), submit(n)], "interrupted"),
        (lambda n: [create(n), submit(n), line(f"DELETE /orders/{n}")], "fixture"),
    ],
)
def test_writes_are_not_chained(mine, script, why):
    assert refusal(mine(times(30, script)), CREATE, SUBMIT) == why


def test_a_write_that_runs_any_number_of_times_takes_a_list(mine):
    def script(n):
        skus = (f"sku-{k}" for k in range(1 + n % 3))
        return [
            create(n),
            *(line(f"POST /orders/{n}/items", send={"sku": s}) for s in skus),
        ]

    _, added = steps(mine(times(9, script))).values()
    assert added.for_each == ForEach(Input("items"))


def test_create_then_delete_is_an_edge_and_nothing_more(mine):
    mined = mine(times(9, lambda n: [create(n), line(f"DELETE /orders/{n}")]))
    edge = next(edge for edge in mined.edges if edge.source == CREATE)
    assert (edge.verdict, edge.flows) == ("destructive", ("path.order_id <- id",))
    assert "9 of the 9" in edge.why
    assert not (mined.workflows or mined.near_misses)


def test_a_read_that_only_fills_in_a_write_joins_it(mine):
    remind = "POST /customers/{customer_id}/reminders"
    mined = mine(
        times(6, lambda n: [order(n), line(f"POST /customers/cus-{n}/reminders")])
    )
    assert (mined.workflows[0].anchor, list(steps(mined))) == (remind, [ORDER, remind])


def test_a_write_that_depends_on_what_was_read_stays_apart(mine):
    assert (
        refusal(mine(times(20, lambda n: [order(n), submit(n)])), ORDER, SUBMIT)
        == "judgement"
    )


def test_a_version_token_is_never_fetched_silently(mine):
    def script(n):
        version = {"version": f"rev-{n}"}
        return [
            line(f"GET /orders/{n}", version),
            line(f"PUT /orders/{n}", send=version),
        ]

    assert (
        refusal(mine(times(9, script)), ORDER, "PUT /orders/{order_id}")
        == "version-token"
    )


def polled(kind, states):
    def script(n):
        polls = [line(f"GET /{kind}/job-{n}", {"status": state}) for state in states]
        return [line(f"POST /{kind}", {"id": f"job-{n}"}, status=202), *polls]

    return times(4, script)


@pytest.mark.parametrize("states", [("queued", "running", "ready"), ("ready",)])
def test_an_accepted_write_waits_for_a_final_value_of_the_enum(mine, states):
    (step,) = steps(mine(polled("exports", states))).values()
    assert step.wait.bindings == {Slot("path", "export_id"): Field(step.name, "id")}
    assert step.wait.until == Comparison(
        Row("status"), "in", Constant(("ready", "failed"))
    )
    assert step.wait.failed == Comparison(Row("status"), "in", Constant(("failed",)))


def test_without_an_enum_only_our_own_words_end_a_wait(mine):
    mined = mine(polled("imports", ("RUNNING", "LANDED")))
    (step,) = steps(mined).values()
    assert step.wait.until.operator == "not in"
    assert "RUNNING" in step.wait.until.right.value
    assert "LANDED" not in repr(mined)
    assert not mine(polled("imports", ("running", "brewing", "landed"))).workflows


def test_a_recorded_tool_gains_a_step_and_its_own_steps_are_no_evidence(mine):
    def script(n):
        inner = part(n, "items", role="step"), line("GET /teams", TEAMS, role="lookup")
        return [order(n, role="anchor"), *inner, line(f"GET /customers/cus-{n}")]

    mined = mine(times(5, script))
    assert list(steps(mined)) == [ORDER, CUSTOMER]
    assert (mined.tool_use, mined.usage) == ({ORDER: 5}, {})


def test_a_new_step_may_read_the_reply_of_a_recorded_step(mine):
    def script(n):
        return [
            order(n, role="anchor"),
            {**parcels(n, ()), "role": "step"},
            *scans(n, range(5)),
        ]

    assert list(steps(mine(times(5, script)))) == [ORDER, PARCELS, SCANS]


def test_use_of_a_tool_does_not_weaken_the_evidence_for_its_steps(mine):
    raw = times(4, lambda n: [order(n), part(n, "items")])
    used = times(40, lambda n: [order(n, role="anchor"), part(n, "items", role="step")])
    mined = mine(raw + used)
    assert steps(mined)[ITEMS].support == Support(4, 4)
    assert mined.workflow_usage == {ORDER: 40}


CONTEXT = times(
    20,
    lambda n: [
        order(n),
        part(n, "items"),
        part(n, "notes"),
        n < 3 and part(n, "alerts"),
    ],
)


def test_config_accepts_adjusts_and_rejects_steps(mine):
    mined = mine(
        CONTEXT,
        accept=[f"{ORDER} -> {ALERTS}"],
        optional=[f"{ORDER}->{ITEMS}"],
        reject=[f"{ORDER} -> {NOTES}"],
    )
    optional = {key: step.optional for key, step in steps(mined).items()}
    assert optional == {ORDER: False, ITEMS: True, ALERTS: False}
    assert verdict(mined, ORDER, NOTES) == "rejected"
    assert not mined.warnings
    assert not mine(CONTEXT, reject=[ORDER]).workflows


def test_config_reaches_the_step_from_which_a_context_was_tested(mine):
    together = times(6, lambda n: [part(n, "items"), order(n), part(n, "notes")])
    episodes = together + times(30, lambda n: [order(n)])
    assert steps(mine(episodes, optional=[f"{ORDER} -> {ITEMS}"]))[ITEMS].optional
    assert list(steps(mine(episodes, reject=[f"{ORDER} -> {ITEMS}"]))) == [ORDER, NOTES]


def test_accepting_a_near_miss_merges_it(mine):
    episodes = times(30, lambda n: [create(n), n % 3 and submit(n)])
    (miss,) = mine(episodes).near_misses
    assert list(steps(mine(episodes, accept=[str(miss)]))) == [CREATE, SUBMIT]


@pytest.mark.parametrize(
    ("verdicts", "advice"),
    [
        ({"accept": [f"{ORDER} -> {ORDER}/itemz"]}, f"Did you mean '{ITEMS}'"),
        ({"accept": [ORDER]}, "anchor -> step"),
        ({"optional": [f"{ORDER} -> {PARCELS}"]}, "Did you mean"),
        ({"reject": ["GET /health"]}, "REPORT.md"),
    ],
)
def test_an_entry_that_matches_nothing_is_a_warning(mine, verdicts, advice):
    (warning,) = mine(CONTEXT, **verdicts).warnings
    assert advice in warning.next_step


def test_forgetting_chance_meetings_costs_no_workflow(mine, monkeypatch):
    episodes = CONTEXT + times(40, lambda n: [part(n, "parcels"), n == 1 and order(n)])
    expected = mine(episodes).workflows
    monkeypatch.setattr(counts, "_ROOM", 1)
    assert mine(episodes).workflows == expected != ()


def test_the_order_of_episodes_changes_nothing(mine):
    shuffled = random.Random(1).sample(CONTEXT, len(CONTEXT))
    first, second = mine(CONTEXT), mine(shuffled)
    assert (first.workflows, first.edges) == (second.workflows, second.edges)


def test_bodies_keep_structure_and_no_values_or_keys_that_are_data(mine):
    def script(n):
        reply = {
            "home": f"https://shop.test/{n}",
            "cards": {f"card_48{n}1234": {"brand": "planted"}},
            "votes": {f"planted{'x' * n}": 1},
            "people": {"plantedann": {"age": 1}, "plantedbob": {"age": 2}},
            "seen": {"planted@example.com": True},
        }
        return [line(f"GET /orders/{n}", reply)]

    fields = mine(times(6, script)).bodies[ORDER].properties
    assert fields["home"].format == "uri"
    assert not any(
        fields[name].properties for name in ("cards", "votes", "people", "seen")
    )
