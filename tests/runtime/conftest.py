import pytest

from tests.support.shop import toolbox_class, write_package


@pytest.fixture(scope="session")
def shop_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    write_package(folder)
    return folder


@pytest.fixture
def open_shop(shop_folder, server, monkeypatch):
    """Opens toolboxes on `server`. `api` holds keywords for their Api."""
    monkeypatch.setattr("toolc.runtime.http.retries._FIRST_PAUSE", 0.001)
    opened = []

    def open_one(api=None, **options):
        shop = toolbox_class(shop_folder, **api or {})
        opened.append(shop(**{"base_url": server.url, **options}))
        return opened[-1]

    yield open_one
    for box in opened:
        box.close()


@pytest.fixture
def shop(open_shop):
    return open_shop()
