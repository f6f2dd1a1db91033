"""Random use of every view, and of files, in which nothing may break and no text may be lost.

A soak: MONKEY_ACTIONS=20000 MONKEY_SEED=1 scripts/test -k monkey -s
"""

import gc
import os
import random
import sys
from collections import Counter

import psutil
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit, QPlainTextEdit, QWidget

from explorer.files.experiments import save_experiment
from explorer.files.opening import load_experiment
from explorer.files.presets import presets
from explorer.hub.catalogue import LANGUAGE_MODELS
from explorer.hub.folders import CHECKSUMS, download_folder
from tests.strategies import DOUBLED, LINES, PROSE, WORDS
from tests.tiny import chatting, experiment_on, tiny
from tests.widgets.driver import LEFT, NO, NO_KEYS, SMALL, enter
from tests.widgets.ledger import Ledger
from widgets.charts.canvas import Canvas
from widgets.charts.drawn import Drawn
from widgets.charts.heat_map import HeatMap
from widgets.kit.controls import MenuButton, Slider
from widgets.kit.text_entry import finish_typing
from widgets.views.example.canvas import PictureCanvas
from widgets.views.inside.lines import Lines
from widgets.views.lessons.screen_view import ScreenView
from widgets.views.lessons.text_field import TextField
from widgets.views.network.canvas import NetworkCanvas
from widgets.views.network.palette import LayerButton

ACTIONS = int(os.environ.get("MONKEY_ACTIONS", "400"))
SEED = int(os.environ.get("MONKEY_SEED", "0"))
TEXTS = [
    "",
    "0",
    "1",
    "2",
    "3",
    "7",
    "-1",
    "0,5",
    "1e99",
    "nan",
    "off",
    "a=1 b=2",
    "1 2 3 4 5",
    "<b>&x",
    "x[i]*2",
    "x[",
    "dog bites man",
]
KEYS = [
    *"123456789SER[]FV",
    "Right",
    "Left",
    "Space",
    "PgDown",
    "PgDown",
    "PgUp",
    "Esc",
    "F1",
    "Ctrl+Z",
    "Ctrl+Y",
    "Ctrl+R",
    "Ctrl+B",
    "Tab",
]
DIAGRAM_KEYS = ["Left", "Right", "Shift+Left", "Shift+Right", "Up", "Down", "Del", "+", "-", "0"]
# These end the app, or start work that takes minutes.
SPARED = ("Quit", "The atlas", "Prepare", "This view over", "Handout", "Slides")
SPARED += ("Download", "Ask the hub")  # and these would use the network
# With these, and with typing over a text, a user asks for words to go.
TAKING_BACK = ("Ctrl+Z", "Ctrl+Y", "Undo", "Redo", "TextField")
GIVING_UP = ("Discard", "Replace the file")
ON_TABLE = SMALL.replace('kind = "lookup"\npairs = 3', 'kind = "table"\nfile = "words.csv"')
ON_PICTURES = """
task = { kind = "%s" }
training = { steps = 10, batch = 4, seeds = 1 }
[[models]]
name = "Compact"
width = 8
patch = 2
layers = [{ kind = "conv", stride = 2, pool = 2 }, { kind = "attention" }, { kind = "gate" }]
[[models]]
name = "Patches"
width = 8
position = "learned"
layers = [{ kind = "gru" }, { kind = "attention" }, { kind = "mlp" }]
"""
DEEDS = (
    "press",
    "slide",
    "type",
    "poke",
    "key",
    "upheaval",
    "write",
    "file",
    "edit",
    "answer",
    "restart",
    "menu",
    "build",
)
HABITS = {
    "exploring": (40, 10, 8, 12, 27, 3, 2, 2, 1, 1, 0.3, 3, 4),
    "on a pretrained model": (40, 6, 12, 16, 20, 3, 1, 1, 0, 1, 0.1, 3, 3),
    "on pictures": (36, 8, 4, 24, 20, 3, 0, 1, 0, 1, 0.1, 3, 6),
    "writing": (8, 2, 2, 0, 10, 1, 20, 26, 10, 10, 3, 1, 1),
}


class Monkey:
    def __init__(self, launch, folder, seed):
        self.launch, self.folder, self.chance = launch, folder, random.Random(seed)
        self.done, self.tally, self.ledger = [], Counter(), Ledger(folder)
        rows = "".join(f"{row},{self.ledger.new_mark()}\n" for row in WORDS.splitlines())
        (folder / "words.csv").write_text(rows)
        (folder / "words.toml").write_text(ON_TABLE)
        self.app, self.lessons = launch(runs=()), list(presets().values())

    def keep_to_pretrained(self):
        """Tiny models stand in for those that the app offers."""
        for name, family in zip(LANGUAGE_MODELS, ("gpt2", "gpt2", "llama", "llama"), strict=True):
            (tiny(download_folder(name), family) / CHECKSUMS).write_text("{}")
        chatting(download_folder(name))
        self.lessons = [path for path in self.lessons if path.stem.startswith("gpt2")]
        (self.folder / "experiment.toml").write_text(experiment_on("smollm2-135m"))
        self.app = self.launch(self.folder / "experiment.toml")

    def keep_to_pictures(self):
        self.lessons = [self.folder / f"{kind}.toml" for kind in ("shapes", "twins")]
        for path in self.lessons:
            path.write_text(ON_PICTURES % path.stem)
        self.app = self.launch(self.chance.choice(self.lessons))

    @property
    def window(self):
        return self.app.window

    def pick(self, *kinds):
        widgets = self.window.findChildren(QWidget)
        usable = [w for w in widgets if isinstance(w, kinds) and w.isVisible() and w.isEnabled()]
        usable = [w for w in usable if not w.accessibleName().startswith(SPARED)]
        chosen = self.chance.choice(usable) if usable else None
        self.done += [type(chosen).__name__, chosen.accessibleName()] if chosen else []
        return chosen

    def point(self, widget):
        return QPoint(
            self.chance.randrange(widget.width() + 1), self.chance.randrange(widget.height() + 1)
        )

    def press(self):
        if not (button := self.pick(QAbstractButton)):  # Present shows none until the mouse moves
            self.app.move(self.app.screen, self.point(self.app.screen))
            return
        if not isinstance(button, MenuButton):
            QTest.mouseClick(button, LEFT)
            return
        self.browse(button.menu())

    def menu(self):
        if not self.window.presenter.on:
            self.browse(self.chance.choice(self.window.menuBar().actions()).menu())

    def browse(self, menu):
        menu.aboutToShow.emit()
        while menu and (
            actions := [
                a for a in menu.actions() if a.isEnabled() and not a.text().startswith(SPARED)
            ]
        ):
            action = self.chance.choice(actions)
            self.done.append(action.text())
            if not (menu := action.menu()):
                action.trigger()

    def slide(self):
        if slider := self.pick(Slider):
            QTest.mousePress(slider, LEFT, NO_KEYS, self.point(slider))
            self.app.move(slider, self.point(slider), LEFT)
            QTest.mouseRelease(slider, LEFT, NO_KEYS, self.point(slider))

    def type(self):
        if field := self.pick(QLineEdit, QPlainTextEdit):
            field.setFocus()
            field.selectAll()
            QTest.keyClicks(field, self.chance.choice(TEXTS))
            QTest.keyClick(field, Qt.Key.Key_Return)

    def poke(self):
        if picture := self.pick(HeatMap, Canvas, Lines, ScreenView, Drawn, PictureCanvas):
            self.app.move(picture, self.point(picture))
            if isinstance(picture, PictureCanvas):
                self.app.drag(picture, self.point(picture), self.point(picture))
            self.chance.choice([QTest.mouseClick, QTest.mouseDClick])(
                picture, LEFT, NO_KEYS, self.point(picture)
            )

    def build(self):
        """Click, drag and press keys all over the diagram."""
        self.window.player.show_view("network")
        self.app.shown()
        if canvas := self.pick(NetworkCanvas):
            canvas.grab()
            source = self.chance.choice([canvas, self.pick(LayerButton) or canvas])
            end = source.mapFromGlobal(canvas.mapToGlobal(self.point(canvas)))
            self.app.drag(source, self.point(source), end)
            QTest.mouseClick(canvas, LEFT, NO_KEYS, self.point(canvas))
            for keys in self.chance.sample(DIAGRAM_KEYS, 3):
                QTest.keySequence(canvas, keys)

    def key(self):
        self.done.append(keys := self.chance.choice(KEYS))
        self.window.body.setFocus()
        QTest.keySequence(self.window, keys)

    def upheaval(self):
        what = self.chance.randrange(6)
        if what == 0 or self.window.presenter.on:
            self.window.commands["present"].trigger()
        elif what == 1:
            self.window.resize(self.chance.randrange(960, 1920), self.chance.randrange(560, 1080))
        elif what == 2:
            self.window.files.paste(self.chance.choice([LINES, PROSE, DOUBLED, "a\tb"]))
        else:
            self.done.append(path := self.chance.choice(self.lessons))
            self.window.files.open(path)

    def own_file(self, *suffixes):
        return self.chance.choice(sorted(p for p in self.folder.iterdir() if p.suffix in suffixes))

    def write(self):
        """Add to the notes or the answer, and leave the typing unfinished."""
        side = self.window.side
        side.tabs.choose("lesson")
        if side.lesson and self.chance.random() < 0.8:
            side.lesson.writing.setChecked(True)
            side.refresh()
        names = ("Notes", "What did you change")
        for field in side.findChildren(TextField):
            can_be_typed_in = field.isVisible() and field.isEnabled()
            if can_be_typed_in and field.accessibleName().startswith(names):
                field.setFocus()
                QTest.keySequence(field, "Ctrl+End")
                QTest.keyClicks(field, f" {self.ledger.new_mark()}")
                self.tally["typed"] += 1

    def file(self):
        what = self.chance.choice(
            ["Ctrl+S"] * 4 + ["Ctrl+Shift+S", "Ctrl+N", "open", "open", "export", "record"]
        )
        self.done.append(what)
        if what == "open":
            self.window.files.open(self.own_file(".toml", ".attx"))
        elif self.window.presenter.on or self.window.session.task.spec.own_model:
            QTest.keySequence(self.window, what * what.startswith("Ctrl"))
        elif what == "record":
            self.app.menu("File", "Export", "Recording")
        elif what == "export":
            self.app.menu("File", "Export", "Measurements")
        elif what.startswith("Ctrl"):
            QTest.keySequence(self.window, what)

    def edit(self):
        """As a text editor would, and most often to the open file."""
        path = self.window.session.document.state.file
        if not (path and path.suffix == ".toml"):
            path = self.own_file(".toml")
        self.done.append(f"edit {path.name}")
        if self.chance.random() < 0.3:
            path.write_text(f"# {self.ledger.new_mark()}\n{path.read_text('utf-8')}", "utf-8")
        elif len((given := load_experiment(path)).description) < 1900:
            words = f"{given.description} {self.ledger.new_mark()}"
            save_experiment(given.but(description=words), path)
        QTest.qWait(self.chance.choice([0, 0, 300]))

    def answer(self):
        notice = self.window.notice
        if offers := [
            b for b in notice.findChildren(QAbstractButton) if b.isVisible() and b.text()
        ]:
            self.done.append((button := self.chance.choice(offers)).text())
            self.tally[button.text()] += 1
            QTest.mouseClick(button, LEFT)

    def restart(self):
        if self.window.presenter.on:
            self.window.toggle_present()
        if self.chance.random() < 0.5:
            self.window.commands["quit"].trigger()
        else:  # a crash may cost the last second's typing, and no more
            QTest.qWait(350)
            self.app.wait(lambda: not self.window.unsaved.drafts.outdated)
            self.app.crash()
        assert self.ledger.owed <= self.ledger.on_disk(), " ".join(map(str, self.done[-40:]))
        self.app = self.launch(self.own_file(".toml", ".attx"))
        self.window.unsaved.offer()

    def act(self, habit):
        (deed,) = self.chance.choices(DEEDS, HABITS[habit])
        self.tally[deed] += 1
        start, ledger = len(self.done), self.ledger
        self.done.append(deed)
        # A dialog gets Enter, or a file's name without its suffix and then No.
        taken = self.own_file(".toml", ".attx", ".csv").with_suffix("")
        self.app.dialog_answers[:] = self.chance.choice([[enter], [taken, NO]])
        state, before = self.window.session.document.state, ledger.in_use(self.window)
        getattr(self, deed)()
        did = [str(each) for each in self.done[start:]]
        same = state.identity == self.window.session.document.state.identity
        if same and any(each.startswith(TAKING_BACK) for each in did):
            finish_typing()
            self.window.side.refresh()
            ledger.owed -= before - ledger.in_use(self.window)
        if any(each.startswith(GIVING_UP) for each in did):
            ledger.owed -= ledger.lost(self.window)
        QTest.qWait(self.chance.choice([0, 1, 1, 5, 30]))
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        assert not ledger.lost(self.window), " ".join(map(str, self.done[-40:]))


@pytest.mark.parametrize("habit", HABITS)
def test_a_monkey_breaks_nothing_and_loses_nothing(launch, monkeypatch, tmp_path, habit):
    monkey, errors = Monkey(launch, tmp_path, SEED), []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: errors.append(error))
    if "pretrained" in habit:
        monkey.keep_to_pretrained()
    elif "pictures" in habit:
        monkey.keep_to_pictures()
    share = {"on a pretrained model": 2, "on pictures": 4}.get(habit, 1)  # these have less to try
    for count in range(1, ACTIONS // share + 1):
        monkey.act(habit)
        app = monkey.app
        if errors:
            errors[0].add_note(f"after {count} actions, the last: {monkey.done[-8:]}")
            raise errors[0]
        if count % 1000 == 0:
            gc.collect()
            megabytes = psutil.Process().memory_info().rss >> 20
            runs = sum(h.bytes for h in app.session.engine.store.histories.values()) >> 20
            print(
                f"{count} actions: {len(QApplication.allWidgets())} widgets, "
                f"{len(gc.get_objects())} objects, {megabytes} MB ({runs} of them runs)"
            )

    assert len(QApplication.allWidgets()) < 2500
    monkey.restart()
    app = monkey.app
    print(dict(monkey.tally), f"{len(monkey.ledger.owed)} of {monkey.ledger.made} marks kept")
    assert habit != "writing" or min(monkey.tally[x] for x in ("typed", "edit", "restart")) > 2
    with open("experiment.toml", "w", encoding="utf-8") as stream:
        stream.write(SMALL)
    app.drop(os.path.abspath("experiment.toml"))
    app.session.race.set_pace("full")
    app.settle()
    assert app.frame.step == 40
    app.window.choose_theme("system")
