import pytest
import torch

from widgets import command_line


@pytest.fixture(autouse=True, scope="package")
def _one_thread():
    """On tiny models, two would only wait for each other."""
    torch.set_num_threads(1)


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs a command line in this process, and returns its status, its output and its errors."""
    monkeypatch.chdir(tmp_path)
    return lambda line: (command_line._run(line.split()), *capsys.readouterr())
