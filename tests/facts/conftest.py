import pytest

from tests.support.sketch import call, sketch


@pytest.fixture
def operation(tmp_path):
    """The one operation of an API, with its facts."""
    return lambda key, *answer, **rest: sketch(
        tmp_path, {key: call(*answer, **rest)}
    ).operations[key]
