"""The Embeddings page on pictures: the first filters, the grid of positions, a head's habits."""

from functools import partial
from typing import Any

from explorer.analysis.history import Floats
from explorer.analysis.picture_questions import FilterPictures, Filters, grid_of_positions
from explorer.analysis.questions import HeadHabits, MeasureHabits, Question, Vectors
from explorer.drawing.patch_picture import PatchPicture
from explorer.drawing.picture_wall import draw_wall
from explorer.figures import picture_weights as figures
from explorer.figures.maps import head_label
from explorer.figures.on_pictures import bias_on_picture, grid_read_by
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.explanation import number
from explorer.spec.patches import PatchGrid
from explorer.tasks.scoring import HELD_OUT_ROWS
from widgets.charts.patch_view import PatchView
from widgets.kit.controls import Label
from widgets.kit.layouts import STRETCH, column, row
from widgets.kit.titled import TitledCard
from widgets.views.inside.embeddings import (
    POSITION_TITLES,
    EmbeddingParts,
    positions_question,
    why_absent,
)
from widgets.views.inside.page import Questions
from widgets.views.pointing import PointingView

_LIKENESS = "Each small map stands at one {noun}, and shows how alike its vector is to all others."
_BY_OFFSET = "The same, with every patch moved to the marked middle."


class PictureEmbeddingsPage(EmbeddingParts):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Filters")
        self.wall, self.about = PointingView(session, "Embeddings"), Label("", "muted", wrap=True)
        self.card = TitledCard("", (self.wall, 1), self.about)
        self.offsets = PatchView("Attention by offset")
        about = Label(_BY_OFFSET, "muted", wrap=True)
        self.beside = TitledCard("From a patch's own place", (self.offsets, 1), about)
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
            title = f"{head_label(model, (question.layer, question.head))}: where it usually looks"
            about = self._show_habits(found, grid_read_by(frame.shown, model, question.layer))
        elif found:
            title = POSITION_TITLES.get(model.position, "The bias that its first attention adds")
            about = self._show_positions(frame, runs, found)
        else:
            waiting = (
                frame.placeholder(runs, question) if question else why_absent(self.name, model)
            )
            self.wall.show_message(waiting)
            self.offsets.show_message("")
        self.card.title.setText(title)
        self.about.show_text(about)

    def _show_habits(self, found: HeadHabits, grid: PatchGrid) -> str:
        self.wall.show_drawing(partial(figures.draw_habits, found.looks_for, grid))
        self.offsets.show_picture(figures.by_offset(found.looks_for, grid))
        return (
            "Each small map stands at one patch, and shows where that looks. "
            f"Means over {found.examples} held-out pictures."
        )

    def _show_positions(
        self, frame: Frame, runs: ModelRuns, found: Vectors | dict[str, Floats]
    ) -> str:
        """Returns what to say under them."""
        grid, noun = grid_of_positions(runs.model, frame.task.shape), "position"
        if isinstance(found, Vectors):
            cosines = found.similarity
        elif "vectors" in found:
            rows, columns, size = found["vectors"].shape
            grid, noun = PatchGrid(rows, columns, 1, 1), "offset"
            cosines = figures.cosines_of(found["vectors"].reshape(-1, size))
        else:
            pictures: list[PatchPicture] = bias_on_picture(frame.shown, grid, found["bias"])
            self.wall.show_drawing(partial(draw_wall, pictures, scale=pictures[0].shading))
            return "It depends only on how a key lies from the marked query. Point at another."
        self.wall.show_drawing(partial(figures.draw_likeness, cosines, grid))
        near, far = map(number, figures.likeness_by_distance(cosines, grid))
        means = f"Neighbours have a mean cosine of {near}, and other pairs {far}."
        return f"{_LIKENESS.format(noun=noun)} {means}"
