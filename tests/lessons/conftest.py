from contextlib import nullcontext

import pytest

from explorer.engine.engine import Engine
from explorer.files.experiments import parse_experiment
from explorer.spec import edits
from tests.lessons.samples import LESSON, claiming, taught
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
def challenge(lesson):
    """Unsolved, since Near's kernel reads one token."""
    unsolved = edits.apply(claiming(lesson, {}, at_least=0.9), {"models.Near.layers.0.kernel": 1})
    return taught(unsolved, challenge="look-back")
