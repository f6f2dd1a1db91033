import pytest
import torch

from explorer.engine.engine import Engine
from explorer.engine.store import Store
from tests.engine.driving import settle


@pytest.fixture(scope="module")
def _pair():
    torch.set_num_threads(1)
    with Engine(2) as engine:
        yield engine


@pytest.fixture
def engine(_pair):
    """Two real workers, shared between tests because loading torch is slow, with nothing known."""
    _pair.want([])
    _pair.ask([])
    settle(_pair)
    _pair.store, _pair.snapshots, _pair.replaced = Store(), True, 0
    return _pair
