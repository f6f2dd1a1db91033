from contextlib import nullcontext

import pytest

from explorer.engine.engine import Engine
from explorer.files.experiments import parse_experiment, save_experiment
from tests.lessons.samples import LESSON, hand_in, look_back
from widgets import command_line


@pytest.fixture
def lesson():
    return parse_experiment(LESSON)


@pytest.fixture(scope="package")
def engine():
    """Real workers, shared between tests because loading torch is slow."""
    with Engine(2, snapshots=False) as shared:
        yield shared


@pytest.fixture
def check(capsys, monkeypatch, tmp_path, engine):
    """Runs the command in this process, on the shared workers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("explorer.commands.check.Engine", lambda *_, **__: nullcontext(engine))
    (tmp_path / "true.toml").write_text(LESSON)
    (tmp_path / "class").mkdir()
    return lambda *words: (command_line._run(["check", *words]), *capsys.readouterr())


@pytest.fixture
def challenge():
    return look_back()


@pytest.fixture
def work(challenge, tmp_path):
    """Makes the text of a student's file. The original is set.toml."""
    save_experiment(challenge, tmp_path / "set.toml")
    return hand_in
