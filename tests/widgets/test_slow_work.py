"""An oversized model costs only its own time, says how far it is, and can be taken back."""

import psutil
import pytest

from explorer.engine.engine import Engine
from explorer.spec import edits
from tests.widgets.driver import SMALL

# Measuring it at step 0 writes hundreds of tokens, which takes minutes.
LONG = """
task = { kind = "induction", length = 16 }
training = { steps = 40, seeds = 2, batch = 2 }
[[models]]
name = "Writer"
position = "learned"
layers = [{ kind = "attention", causal = true }]
"""


@pytest.fixture(scope="module")
def engine():
    with Engine(2) as own:
        yield own


def alive(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


def test_a_long_wait_shows_progress_and_an_undo_drops_the_work(launch, engine):
    app = launch(LONG, engine)
    app.settle()
    expected, (free, _), sheet = app.numbers(), engine.pids, app.window.wait_sheet
    app.set("task", "length", 1024)
    app.wait(lambda: "Measuring “Writer” at step 0: writing token" in app.text())
    assert "Half the length would be about" in app.text()
    shown = sheet.bar.value()
    app.wait(lambda: sheet.bar.value() != shown)
    app.wait(lambda: sum(bool(worker.late) for worker in engine.pool.workers) == 2)
    occupied = [pid for pid in engine.pids if pid != free]

    app.key("Ctrl+Z")
    app.key("Ctrl+R")
    app.key("Space")
    app.settle()
    assert (app.numbers(), sheet.isVisible()) == (expected, False)
    app.wait(lambda: not any(map(alive, occupied)))
    assert (free in engine.pids, len(engine.pids), engine.replaced) == (True, 2, 0)


def test_the_other_models_train_on_beside_one_whose_step_takes_minutes(launch, engine):
    app = launch(SMALL, engine)
    app.settle()
    huge = {"models.Attention.width": 1024, "models.Attention.layers.1.hidden": 8192}
    huge["models.Attention.training.batch"] = 2048
    app.session.edit(lambda draft: edits.apply(draft, huge | {"models.Dense.width": 12}))
    assert not app.session.document.problems
    dense, attention = (track.histories for track in app.session.playback.tracks)
    app.wait(lambda: all(history.has(15) for history in dense))  # a race's lead is three stops
    app.wait(lambda: "“Attention”" in app.text(app.window.wait_sheet))
    assert not any(history.has(5) for history in attention)
    app.key("Ctrl+Z")
    app.settle()
    assert app.frame.step == 40


def test_in_present_a_long_wait_is_in_the_foot_and_covers_nothing(launch, engine):
    lesson = '[lesson]\nscenes = [{ title = "Wait", show = "chart", step = 0 }]'
    app = launch(LONG + lesson, engine)
    app.settle()
    app.key("F5")
    app.session.edit(lambda draft: edits.apply(draft, {"task.length": 1024}))
    app.wait(lambda: app.session.long_wait and app.session.long_wait.share)
    app.wait(lambda: any("“Writer”" in each.text for each in app.screen.drawing.texts))
    assert not app.window.wait_sheet.isVisible()
    app.key("Ctrl+Z")
    app.settle()
