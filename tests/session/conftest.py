import pytest

from explorer.engine.engine import Engine


@pytest.fixture(scope="module")
def engine():
    with Engine(1) as shared:
        yield shared
