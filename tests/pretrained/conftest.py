import pytest
import torch


@pytest.fixture(autouse=True, scope="package")
def _one_thread():
    """On tiny models, two would only wait for each other."""
    torch.set_num_threads(1)
