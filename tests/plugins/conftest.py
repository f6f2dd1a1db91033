import pytest
import torch

from explorer.files.plugins import PLUGINS


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path / "hôme dir"))
    monkeypatch.chdir(tmp_path)
    torch.set_num_threads(1)  # as in a worker


@pytest.fixture
def plugin(tmp_path):
    """Writes a file, and names it as --plugin does."""

    def use(source, name="mine.py"):
        (path := tmp_path / name).write_text(source, encoding="utf-8")
        PLUGINS.begin([path], forgiving=True)
        return path

    return use
