import pytest

from explorer.engine.engine import Engine
from explorer.files.experiments import parse_experiment
from tests.lessons.samples import LESSON


@pytest.fixture
def lesson():
    return parse_experiment(LESSON)


@pytest.fixture(scope="package")
def engine():
    """Real workers, shared between tests because loading torch is slow."""
    with Engine(2, snapshots=False) as shared:
        yield shared
