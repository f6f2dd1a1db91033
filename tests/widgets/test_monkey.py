"""Random use of every view. A soak: MONKEY_ACTIONS=20000 MONKEY_SEED=1 scripts/test -k monkey"""

import gc
import os
import random
import sys

import psutil
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit, QPlainTextEdit, QWidget

from explorer.files.presets import presets
from tests.widgets.driver import LEFT, NO_KEYS, SMALL
from widgets.charts.canvas import Canvas
from widgets.charts.heat_map import HeatMap
from widgets.controls import MenuButton, Slider
from widgets.inside.messages import Lines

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
    *"1234567SER[]",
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
# These end the app, or start work that takes minutes.
SPARED = ("Quit", "The atlas", "Prepare", "This view over", "Handout")


class Monkey:
    def __init__(self, app, seed):
        self.app, self.window, self.chance = app, app.window, random.Random(seed)
        self.done = []

    def pick(self, *kinds):
        widgets = self.window.findChildren(QWidget)
        usable = [w for w in widgets if isinstance(w, kinds) and w.isVisible() and w.isEnabled()]
        usable = [w for w in usable if not w.accessibleName().startswith(SPARED)]
        chosen = self.chance.choice(usable) if usable else None
        self.done.append(chosen and (type(chosen).__name__, chosen.accessibleName()))
        return chosen

    def point(self, widget):
        return QPoint(
            self.chance.randrange(widget.width() + 1), self.chance.randrange(widget.height() + 1)
        )

    def press(self):
        button = self.pick(QAbstractButton)
        if not isinstance(button, MenuButton):
            QTest.mouseClick(button, LEFT)
            return
        button.refill()
        menu = button.menu()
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
            field.selectAll()
            QTest.keyClicks(field, self.chance.choice(TEXTS))
            QTest.keyClick(field, Qt.Key.Key_Return)

    def poke(self):
        if picture := self.pick(HeatMap, Canvas, Lines):
            target = picture.viewport() if isinstance(picture, Canvas) else picture
            self.app.move(target, self.point(target))
            self.chance.choice([QTest.mouseClick, QTest.mouseDClick])(
                target, LEFT, NO_KEYS, self.point(target)
            )

    def key(self):
        self.done.append(keys := self.chance.choice(KEYS))
        self.window.body.setFocus()
        QTest.keySequence(self.window, keys)

    def upheaval(self):
        what = self.chance.randrange(5)
        if what == 0 or self.window.presenter.on:
            self.window.commands["present"].trigger()
        elif what == 1:
            self.window.resize(self.chance.randrange(960, 1920), self.chance.randrange(560, 1080))
        else:
            self.done.append(path := self.chance.choice(list(presets().values())))
            self.window.files.open(path)

    def act(self):
        deeds = [self.press, self.slide, self.type, self.poke, self.key, self.upheaval]
        self.chance.choices(deeds, [40, 10, 8, 12, 27, 3])[0]()
        QTest.qWait(self.chance.choice([0, 1, 1, 5, 30]))
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def test_a_monkey_breaks_nothing(launch, monkeypatch):
    app = launch()
    monkey, errors = Monkey(app, SEED), []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: errors.append(error))
    for count in range(1, ACTIONS + 1):
        monkey.act()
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

    if app.window.presenter.on:
        app.window.toggle_present()
    app.session.jobs.clear()
    with open("experiment.toml", "w", encoding="utf-8") as stream:
        stream.write(SMALL)
    app.drop(os.path.abspath("experiment.toml"))
    app.session.playback.pace = "full"
    app.settle()
    assert app.frame.step == 40
    assert len(QApplication.allWidgets()) < 2500
    app.window.choose_theme("system")
