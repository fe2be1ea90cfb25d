from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.scripted import choice
from tests.support.sketch import NUMBER, call, sketch
from toolc.traces.routes import Router

PATHS = """/me /users/{user} /reviews /reviews/latest /reviews/{id} /reviews/{id}.{format}
    /reviews/{id}/files /reviews/{base}/{head} /commits/{sha} /commits/{sha}.{format}
    /trees/{path} /branches/{branch}/status /jobs/{job}:logs"""


@pytest.fixture(scope="module")
def router(tmp_path_factory):
    operations = {f"GET {path}": call() for path in PATHS.split()}
    folder = tmp_path_factory.mktemp("routes")
    return Router(sketch(folder, operations, id=NUMBER, format=choice("diff", "patch")))


@pytest.mark.parametrize(
    ("path", "template", "values"),
    [
        ("/reviews/latest", "/reviews/latest", []),
        ("/reviews/7/", "/reviews/{id}", ["7"]),
        ("/reviews/7/files", "/reviews/{id}/files", ["7"]),
        ("/reviews/main/files", "/reviews/{base}/{head}", ["main", "files"]),
        ("/reviews/7.diff", "/reviews/{id}.{format}", ["7", "diff"]),
        ("/reviews/7%2Ediff", "/reviews/{id}.{format}", ["7", "diff"]),
        ("/commits/v1.2", "/commits/{sha}", ["v1.2"]),
        ("/commits/v1.2.patch", "/commits/{sha}.{format}", ["v1.2", "patch"]),
        ("/reviews/<ID>", "/reviews/{id}", ["<ID>"]),
        ("/jobs/nightly:logs", "/jobs/{job}:logs", ["nightly"]),
        ("/gateway/api/v2/users/ada", "/users/{user}", ["ada"]),
        ("/trees/docs/a.md", "/trees/{path}", ["docs/a.md"]),
        ("/branches/fix/it/status", "/branches/{branch}/status", ["fix/it"]),
    ],
)
def test_matches(router, path, template, values):
    route = router.match("GET", path)
    assert (route.operation.path, list(route.values.values())) == (template, values)


def test_only_bare_slashes_show_that_a_parameter_takes_them(router):
    assert router.match("GET", "/trees/a/b").slashed == "path"
    assert router.match("GET", "/trees/a%2Fb").slashed is None


@pytest.mark.parametrize(
    ("path", "blanked"),
    [
        ("/users/ada/badges", "/users/*/badges"),
        ("/users/ada/badges/gold", "/users/*/badges/*"),
        ("/projects/apollo/reviews", "/projects/*/reviews"),
        ("/invite/ada@example.com", "/invite/*"),
        ("/me/sk_live_4711", "/me/*"),
    ],
)
def test_an_unknown_path_matches_nothing_and_loses_its_values(router, path, blanked):
    assert router.match("GET", path) is None
    assert router.blank(path) == blanked


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(min_size=1))
def test_any_encoded_value_comes_back(router, value):
    assert router.match("GET", f"/users/{quote(value, safe='')}").values == {
        "user": value
    }
