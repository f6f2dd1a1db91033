"""The Embeddings page on pictures: the first filters, the grid of positions, a head's habits."""

from functools import partial
from typing import Any

from explorer.analysis.picture_questions import FilterPictures, Filters
from explorer.analysis.questions import HeadHabits, MeasureHabits, Question
from explorer.figures import picture_weights as figures
from explorer.figures.on_pictures import grid_read_by
from explorer.figures.vectors import positions_question, why_absent
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.tasks.scoring import HELD_OUT_ROWS
from widgets.charts.patch_view import PatchView
from widgets.kit.controls import Label
from widgets.kit.layouts import STRETCH, column, row
from widgets.kit.titled import TitledCard
from widgets.views.inside.embeddings import EmbeddingParts
from widgets.views.inside.page import Questions
from widgets.views.pointing import PointingView


class PictureEmbeddingsPage(EmbeddingParts):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Filters")
        self.wall, self.about = PointingView(session, "Embeddings"), Label("", "muted", wrap=True)
        self.card = TitledCard("", (self.wall, 1), self.about)
        self.offsets = PatchView("Attention by offset")
        about = Label(figures.OFFSETS_KEY, "muted", wrap=True)
        self.beside = TitledCard(figures.OFFSETS_TITLE, (self.offsets, 1), about)
        cards = row((self.card, 3), (self.beside, 2), spacing=8)
        self.setLayout(column(row(self.parts, STRETCH), (cards, 1), spacing=5))

    def _question(self, frame: Frame, runs: ModelRuns) -> Question[Any] | None:
        """None where the model has nothing of the kind."""
        if frame.task.has_open_end and self.name == "habits":  # it has no pictures to average over
            self.parts.mark("embeddings")
        if self.name == "habits":
            head = frame.selection.head_of(runs.model)
            return MeasureHabits(*head, frame.intervention(runs)) if head else None
        return Filters() if self.name == "embeddings" else positions_question(runs.model)

    def questions(self, frame: Frame, runs: ModelRuns) -> Questions:
        if question := self._question(frame, runs):
            yield question, HELD_OUT_ROWS if isinstance(question, MeasureHabits) else 0

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        self.parts.buttons["habits"].setVisible(not frame.task.has_open_end)
        model, question = runs.model, self._question(frame, runs)
        found = frame.answer(runs, question) if question else None
        self.beside.setVisible(isinstance(question, MeasureHabits))
        title, about = self.parts.buttons[self.name].text(), ""
        if isinstance(found, FilterPictures):
            title = figures.filters_title(model, found)
            about = f"They have {figures.filters_key(found)}"
            self.wall.show_drawing(partial(figures.draw_filters, found))
        elif isinstance(found, HeadHabits) and isinstance(question, MeasureHabits):
            title = figures.habits_title(model, (question.layer, question.head))
            about, grid = (
                figures.habits_key(found),
                grid_read_by(frame.shown, model, question.layer),
            )
            self.wall.show_drawing(partial(figures.draw_habits, found.looks_for, grid))
            self.offsets.show_picture(figures.by_offset(found.looks_for, grid))
        elif found:
            title = figures.positions_title(model)
            draw, about = figures.positions_wall(frame.shown, model, found)
            self.wall.show_drawing(draw)
            if isinstance(found, dict) and "bias" in found:
                about += " Point at another."
        else:
            waiting = (
                frame.placeholder(runs, question) if question else why_absent(self.name, model)
            )
            self.wall.show_message(waiting)
            self.offsets.show_message("")
        self.card.title.setText(title)
        self.about.show_text(about)
