import pytest

from tests.support.depot import CREATE_ORDER, GET_CARRIER, GET_ORDER
from tests.support.sketch import NUMBER, call
from toolc.review.audit import audit

READS_ONLY = {"include": ["method:get"]}


def twin_summaries(d):
    d.operation("GET /bays")["summary"] = d.operation("GET /orders")["summary"]


def hidden_text(d):
    d.operation(GET_CARRIER)["summary"] += "\u200b\U000e0041"
    d.parameter(GET_CARRIER, "code")["description"] += "\u202e"


def undescribed(d):
    del d.parameter("GET /orders", "weight")["description"]
    del d.parameter("GET /orders", "weight")["schema"]["description"]


def pattern_alone(d):
    d.parameter("GET /manuals/{docKey}", "docKey")["schema"]["pattern"] = "^m-[0-9]+$"


def orphan(d):
    pallet = {"name": "palletId", "in": "query", "required": True, "schema": NUMBER}
    d.operation(GET_ORDER)["parameters"].append(pallet | {"description": "Which."})


def second_write(d):
    d.spec["paths"]["/bays"]["post"] = call(summary="Open a new bay")


@pytest.mark.parametrize(
    ("code", "fault", "inputs"),
    [
        ("similar-descriptions", twin_summaries, READS_ONLY),
        ("invisible-characters", hidden_text, READS_ONLY),
        ("argument-undescribed", undescribed, READS_ONLY),
        ("argument-no-sample", pattern_alone, READS_ONLY),
        ("id-without-source", orphan, READS_ONLY),
        ("risks-meet", second_write, {}),
    ],
)
def test_a_finding_goes_once_its_config_is_applied(depot, code, fault, inputs):
    fault(depot)
    (finding,) = audit(depot.snapshot(**inputs))
    assert finding.code == code
    depot.config = finding.mend.replace("LIST_OPERATION", "listBays")
    assert audit(depot.snapshot(**inputs)) == []


def test_a_mend_reaches_a_renamed_workflow(depot):
    depot.config = (
        "tools: {get_order_context: {name: get_order}, getOrder: {name: bare}}"
    )
    depot.operation(GET_ORDER)["summary"] += "\u200b"
    findings = audit(depot.snapshot(traces=[depot.traces()], **READS_ONLY))
    (mend,) = (f.mend for f in findings if f.tool == "depot_get_order")
    assert mend.startswith("tools: {depot_get_order_context: {description: ")


def test_marked_risks_replace_the_cautious_ones(depot):
    depot.config = f"tools: {{{CREATE_ORDER}: {{risks: []}}}}"
    assert audit(depot.snapshot()) == []
    depot.config = "tools: {getManual: {risks: [outbound]}}"
    (finding,) = audit(depot.snapshot(**READS_ONLY))
    assert finding.mend == "tools: {depot_get_manual: {approval: true}}"


def test_the_sentences_that_toolc_adds_make_no_two_tools_alike(depot):
    depot.spec["paths"]["/bays"]["delete"] = call(summary="Delete an aisle")
    assert audit(depot.snapshot(exclude=["method:post"])) == []


def test_wording_of_deferred_tools_is_checked_on_request(depot):
    undescribed(depot)
    depot.config = "tools: {listOrders: {visible: false}}"
    snapshot = depot.snapshot(**READS_ONLY)
    assert audit(snapshot) == []
    assert [found.code for found in audit(snapshot, all=True)] == [
        "argument-undescribed"
    ]
