import pytest

from toolc.words import fingerprint, plural, singular, snake


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("getHTTPStatus", "get_http_status"),
        ("userIDs", "user_ids"),
        ("listCoreV1beta1Pods", "list_core_v1beta1_pods"),
        ("OAuth2Application", "oauth2_application"),
        ("X-Request-ID", "x_request_id"),
        ("filter[flag]", "filter_flag"),
        ("sha256", "sha256"),
        ("Größe für", "grosse_fur"),
        ("名前", ""),
    ],
)
def test_snake(text, expected):
    assert snake(text) == expected


@pytest.mark.parametrize(
    ("one", "many"),
    [
        ("issue", "issues"),
        ("pull_request", "pull_requests"),
        ("policy", "policies"),
        ("key", "keys"),
        ("status", "statuses"),
        ("address", "addresses"),
        ("branch", "branches"),
        ("cache", "caches"),
        ("release", "releases"),
        ("alias", "aliases"),
        ("movie", "movies"),
        ("person", "people"),
        ("sku", "skus"),
        ("id", "ids"),
        ("series", "series"),
    ],
)
def test_number(one, many):
    assert (singular(one), singular(many)) == (one, one)
    assert (plural(one), plural(many)) == (many, many)


def test_a_fingerprint_never_looks_like_a_counter():
    assert all(fingerprint(str(number)).isalpha() for number in range(200))
