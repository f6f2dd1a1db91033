"""A class without a window, and a small lesson for it."""

import time

from explorer.files.sources import open_source
from explorer.screens.composing import compose
from explorer.session.class_player import ClassPlayer
from explorer.session.document import State
from explorer.session.frame import ProbeRequests
from explorer.session.lesson_player import LessonPlayer
from explorer.session.session import Session

LESSON = """
title = "TITLE?"
task = { kind = "lookup", pairs = PAIRS }
training = { steps = 20, seeds = 1 }
models = [
  { name = "Dense", width = 8, layers = [{ kind = "dense", hidden = 8 }] },
  { name = "Attention", width = 8, layers = [{ kind = "attention", heads = 2 }, { kind = "mlp" }] },
]
[lesson]
takeaway = "Small networks guess."
prediction = { question = "Who?", options = ["Dense", "Nobody"], answer = 1, after = 1 }
figures = { dense = { model = "Dense" } }
claims = [{ text = "Dense gets {dense}.", figure = "dense", at_most = 0.9 }]
tries = [{ text = "One pair", set = { "task.pairs" = 1 } }]
scenes = [
  { title = "Begin", text = "A softmax.", show = "example", step = 0 },
  { title = "Nobody learns", text = "Watch.", show = "chart", pace = "full", claims = [0] },
  { title = "A head", text = "Its softmax is even.", show = "attention", head = 1, token = 3 },
]
"""


class Hall:
    """A session that shows its screens, as the window does."""

    def __init__(self, engine, source):
        self.session = Session(engine, State.of(open_source(source)))
        self.player = LessonPlayer(self.session)
        self.classes, self.told = ClassPlayer(self.player), []
        self.classes.tell = self.told.append
        self.session.take_requests_from(self._requests)
        self.player.begin()
        self.classes.follow()

    def _requests(self, frame):
        if not self.player.on_screen:
            return ProbeRequests()
        return compose(self.player, frame, self.player.findings())[1]

    def settle(self):
        deadline = time.monotonic() + 120
        while not self.session.settled:
            assert time.monotonic() < deadline
            self.session.tick()
            self.session.engine.wait(0.002)
        self.classes.follow()

    def go(self, *moves):
        for by in moves:
            self.classes.move(by)
            self.settle()

    def open(self, path):
        self.session.open(State.of(open_source(path)))
        self.player.begin()
        self.settle()

    def screen(self):
        return compose(self.player, self.session.make_frame(), self.player.findings())[0]

    def on_show(self):
        """All that the class is told, and the data of every picture."""
        self.settle()
        assert self.player.on_screen
        return self.screen().count, self.screen().description
