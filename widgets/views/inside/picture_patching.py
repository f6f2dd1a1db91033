"""The Patching page on pictures: where the difference between two of them lies, layer by layer."""

from dataclasses import replace
from functools import partial

from explorer.analysis.questions import PatchingResult
from explorer.drawing.patch_picture import PatchPicture
from explorer.drawing.picture_wall import draw_wall
from explorer.figures.on_pictures import patching_on_picture
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.session.shown_example import ShownExample
from explorer.tasks.pictures.covering import as_pictures, squares_of
from widgets.kit.controls import Button, Label
from widgets.kit.layouts import column, row
from widgets.kit.titled import TitledCard
from widgets.views.inside.page import Page, Questions
from widgets.views.inside.patched_heads import PatchedHeads
from widgets.views.inside.patching import patching_questions
from widgets.views.pointing import PointingView

_HOW = (
    "The second picture is run with one square of one layer's output taken from the first. The "
    "colour shows how much of the difference between their logits comes back."
)
_BY_PLACE = "By layer and place"
_NO_SECOND = "No other picture has been found to compare this one with."
_NO_DIFFERENCE = (
    "The model gives both pictures the same logits here, so there is no difference to trace. "
    "What differs may lie out of this answer's reach. Try another second picture."
)


class PicturePatchingPage(Page):
    names = ("patching",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pair = PointingView(session, "The two pictures")
        self.streams = PointingView(session, "Patching by place")
        self.heads, self.about = PatchedHeads(session), Label("", wrap=True)
        tip = "Compare with another picture that has another answer"
        another = Button("Suggest another", session.examples.show_next_second, tip=tip)
        another.setProperty("control", True)
        pair = TitledCard("Two pictures", (self.pair, 1), another)
        self.by_place = TitledCard(_BY_PLACE, (self.streams, 1))
        self.by_head = self.heads.on_card("By head, at all places")
        cards = row((pair, 2), (self.by_place, 6), (self.by_head, 3), spacing=8)
        self.setLayout(column((cards, 1), self.about, spacing=5))

    def questions(self, frame: Frame, runs: ModelRuns) -> Questions:
        return patching_questions(frame, runs)

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        question = frame.patching(runs)
        found = frame.so_far(runs, question) if question else None
        pair = [_first(frame.shown, _answer(frame.shown, found, 0))]
        if frame.second:
            caption = _answer(frame.shown, found, 1)
            pair.append(
                replace(pair[0], pixels=frame.second.pixels, title="Second", caption=caption)
            )
        self.pair.show_drawing(partial(draw_wall, pair))
        self.about.setText(_HOW + _what_counts(frame.shown, found))
        self.by_head.setVisible(bool(runs.model.heads))
        filling = bool(found and question and not frame.answer(runs, question))
        self.by_place.title.setText(_BY_PLACE + (" (still filling in…)" if filling else ""))
        if not (found and found.streams):
            waiting = frame.placeholder(runs, question) if question else _NO_SECOND
            self.streams.show_message(_NO_DIFFERENCE if found else waiting)
            self.heads.show_message("")
            return
        # Only a click chooses another cell's answer, or no value could be read by pointing at it.
        pictures = [
            replace(picture, action="token") if picture.action else picture
            for picture in patching_on_picture(frame.shown, runs.model, found)
        ]
        self.streams.show_drawing(partial(draw_wall, pictures, scale=pictures[0].shading))
        self.heads.show_result(frame, runs.model, found)


def _answer(shown: ShownExample, found: PatchingResult | None, which: int) -> str:
    return f"answers {shown.task.classes[found.answers[which]]}" if found else " "


def _first(shown: ShownExample, caption: str) -> PatchPicture:
    picture = PatchPicture(shown.pixels, title="First", caption=caption)
    if not shown.task.shape.cells:
        return picture
    cells = squares_of(as_pictures(shown.task))
    return replace(picture, grid=cells, marked=shown.place_in(cells), action="token")


def _what_counts(shown: ShownExample, found: PatchingResult | None) -> str:
    if not (found and found.leads):
        return ""
    one, other = (shown.task.classes[answer] for answer in found.answers)
    return f" The difference that counts is the lead of “{one}” over “{other}”."
