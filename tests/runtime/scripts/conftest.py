import pytest

from tests.support.designed import designed
from tests.support.farm import CONFIG, CUSTOM, KEY, OPERATIONS, SPEC, UUID, stock
from tests.support.sketch import NUMBER


@pytest.fixture(scope="session")
def farm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("farm")
    keys = {"pick_id": NUMBER, "team_id": UUID}
    built = designed(folder, OPERATIONS, config=CONFIG, spec=SPEC, **keys)
    (built.path / "custom.py").write_text(CUSTOM)
    return built


@pytest.fixture
def open_box(farm, server):
    stock(server)
    opened = []

    def open_one(**options):
        usual = {"scripts": True, "credentials": {"key": KEY}}
        opened.append(farm.toolbox(server.url, **usual | options))
        return opened[-1]

    yield open_one
    for box in opened:
        box.close()


@pytest.fixture
def run(open_box):
    def run(code, as_call=None, **options):
        box = open_box(**options)
        return box.call_sync("x_run_script", {"code": code}, **as_call or {}).data

    return run
