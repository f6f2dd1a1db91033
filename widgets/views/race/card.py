"""One model's card: its score, its answers to the example, and its maps."""

from dataclasses import replace
from functools import partial

from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QSizePolicy

from explorer.analysis import trust
from explorer.analysis.diagnoses import sees_the_answer
from explorer.analysis.new_rows import new_tokens_note
from explorer.analysis.old_task import old_task_note
from explorer.analysis.questions import ExampleResult, Inside, RunExample
from explorer.analysis.task_report import scored_on
from explorer.drawing.short_forms import percent
from explorer.figures import maps
from explorer.figures.group import learns_from_reward
from explorer.figures.layers import own_map
from explorer.session import tuning_commands
from explorer.session.compound_edits import with_remedy
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.explanation import NamedTensor
from explorer.spec.model import HeadName, Model
from explorer.tasks.pairs.task import Pairs
from widgets.charts.heat_map import HeatMap
from widgets.kit import theme
from widgets.kit.controls import Button, Label
from widgets.kit.guard import guarded
from widgets.kit.layouts import STRETCH, Box, column, row
from widgets.kit.menus import MenuAction
from widgets.kit.plain_text import plain_tooltip, set_tooltip
from widgets.views.diagnosis_note import Detail, DiagnosisNote
from widgets.views.edit_button import EditButton
from widgets.views.race.card_heading import CardHeading
from widgets.views.race.card_picture import CardPicture
from widgets.views.race.card_words import CardWords, about_map
from widgets.views.race.own_code import OwnReport
from widgets.views.samples import Samples


def map_question(frame: Frame, runs: ModelRuns) -> Inside | None:
    if not (found := own_map(runs.model, frame.selection)):
        return None
    layer, head = found[0]
    return Inside(frame.example, layer, head, frame.intervention(runs))


def _number(model: Model, head: HeadName) -> str:
    """The shortest name of a head: with its layer's number, if there are several."""
    layers, number = list(model.attention_layers), head[1] + model.first_number
    return f"{layers.index(head[0]) + model.first_number}.{number}" if layers[1:] else f"H{number}"


class Card(Box):
    def __init__(self, session: Session) -> None:
        super().__init__(role="card")
        self.session, self.words = session, CardWords(session)
        self.heading = CardHeading()
        self.map, self.heads = HeatMap("Map"), HeatMap("Attention weights of each head")
        self.picture = CardPicture(session)
        self.facts, self.note = Label("", "", wrap=True), Label("", "small", wrap=True)
        self.samples = Samples()
        self.mend = Button(
            "Make it causal", self._make_causal, "small", tip="Hide the future from it"
        )
        self.mend.setProperty("control", True)
        self.verdict, self.edit_code = Label("", wrap=True), EditButton(session)
        self.diagnosis = DiagnosisNote(session)
        notes = self.note, self.diagnosis, self.mend, row(self.edit_code, STRETCH)
        self.foot = Box(
            column(self.heads, self.facts, self.picture.heads, *notes, STRETCH, spacing=3)
        )
        self.mistake, self.gap = Label("", "bad", wrap=True), Box()
        verdicts = self.verdict, self.mistake, self.picture.answer
        middle = ((part, 1) for part in (self.map, self.picture.map, self.samples, self.gap))
        layout = column(self.heading, *verdicts, *middle, self.foot, spacing=3)
        layout.setContentsMargins(10, 7, 10, 8)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.heads.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.map.clicked.connect(self._pick_token)
        self.heads.clicked.connect(self._pick_head)
        self.addAction(MenuAction(f"{tuning_commands.TITLE}…", self, self._tune))  # in its menu
        self._shown: tuple[Frame, ModelRuns, str | None] | None = None
        self._compares = False  # its maps are an exercise's, and not the example's

    def show_runs(
        self, frame: Frame, runs: ModelRuns, question: RunExample, page: str, *, tall: int
    ) -> None:
        """`tall` is the card's height, which decides how much of the detail has room."""
        model = runs.model
        parameters, mixing, _ = self.words.describe(frame, runs)
        own = OwnReport.of(model, frame.task.shape)
        broken = bool(own.layer and runs.stopped and runs.snapshot_step is None)
        self._show_heading(frame, runs, parameters, mixing, own.standing)
        self._show_own_code(runs, own, broken=broken, tall=tall)
        self._compares = bool(differing := own.pictures)
        shows_example = not (differing or broken)
        writes = page == "writing" and shows_example
        on_picture = shows_example and frame.task.shape.grid is not None
        self.map.setVisible(bool(differing) or not (writes or broken or on_picture))
        self.samples.setVisible(writes)
        self.mend.setVisible(
            self.words.flagged(frame, runs) and tall >= theme.px(120) and not own.layer
        )
        remark = self.samples.show_samples(frame, runs, frame.unprompted(runs)) if writes else ""
        result = frame.answer(runs, question) or frame.answer(runs, frame.without_influence(runs))
        result = None if writes else result
        head = frame.selection.head_of(model) if page == "attention" else None
        other = own_map(model, frame.selection) if page == "attention" else None
        self._shown = frame, runs, head[0] if head else other[0][0] if other else None
        roomy = tall >= theme.px(215)
        self._show_diagnosis(frame, runs, tall, has_own_verdict=bool(own.comparison))
        has_room = bool(head) or self.diagnosis.isHidden() or tall >= theme.px(400)
        self.heads.setVisible(
            shows_example
            and has_room
            and not (writes or on_picture)
            and len(model.heads) > (1 if head else 0)
            and tall >= (290 if theme.now().presenting else 170)
        )
        self.heads.setFixedHeight(
            max(theme.px(30), min(theme.px(120), round(tall * (0.17 if head else 0.2))))
        )
        if not on_picture:
            self.picture.hide()
        if on_picture:
            result = self.picture.show_runs(frame, runs, question, page, tall=tall)
        elif differing:
            self.map.show_pictures(differing, per_row=2)
        elif result is None:
            self.map.show_message(frame.placeholder(runs, question))
            self.heads.show_message("")
        elif other:
            self._show_other_map(frame, runs, result, *other)
        else:
            self._show_maps(frame, runs, result, head, titles=tall >= theme.px(400))
        self.facts.show_text(
            self.words.facts(frame, runs, result) if tall >= theme.px(150) and not broken else "",
            "small" if not roomy else "",
        )
        if broken:
            self.note.show_text("")
        elif (warning := self.words.warning(frame, runs, own, roomy=roomy))[0]:
            self.note.show_text(*warning)
        elif differing:
            self.note.show_text("")
        elif other:
            self.note.show_text(about_map(model, *other), "small")
        else:
            self.note.show_text(
                *self.words.remark(frame, runs, None if head else result, page, remark, roomy)
            )

    def _show_diagnosis(
        self, frame: Frame, runs: ModelRuns, tall: int, *, has_own_verdict: bool
    ) -> None:
        """In as much detail as leaves room for the map. A class sees only its title."""
        is_silent = has_own_verdict or runs.endings or tall < theme.px(110)
        found = None if is_silent else self.words.diagnosis(frame, runs)
        self.diagnosis.setVisible(found is not None)
        if found:
            width = self.width() - 22
            detail: Detail = "buttons" if tall >= theme.px(215) else "title"
            if tall * width >= theme.px(400) * theme.px(300):
                detail = "evidence"
            elif frame.task.shape.grid and tall < theme.px(400):  # a picture cannot be flattened
                detail = "menu"
            detail = "title" if theme.now().presenting else detail
            self.diagnosis.show_diagnosis(runs, found, found.title, detail, width)

    def _show_own_code(self, runs: ModelRuns, own: OwnReport, *, broken: bool, tall: int) -> None:
        """A mistake that every seed has met at once takes the place of the map."""
        self.mistake.show_text(own.with_its_line(runs.endings[0][1].reason) if broken else "")
        self.gap.setVisible(broken and not own.pictures)
        agrees = bool(own.comparison and own.comparison.agrees)
        self.verdict.show_text(
            own.comparison.verdict if own.comparison else "", "good" if agrees else "warn"
        )
        self.note.setToolTip(plain_tooltip(" ".join(own.cautions)))
        self.edit_code.show_spec(own.layer if tall >= theme.px(120) else None)

    def _show_heading(
        self, frame: Frame, runs: ModelRuns, parameters: tuple[str, str], mixing: str, standing: str
    ) -> None:
        """A text is judged by its loss, since no model could name most of its next tokens."""
        name, lead = ("loss", "loss ") if frame.text else ("accuracy", "")
        if frame.has_mixed_tokens:
            name = "character_loss"
        words = (lambda value: f"{value:.2f}") if frame.text else percent
        if has_answers := isinstance(frame.task, Pairs):
            name, lead, words = "whole", "", percent
        if is_rewarded := learns_from_reward(runs):
            name, lead, words = "reward", "reward ", "{:.2f}".format
        if is_preferring := runs.value("preferred") is not None:
            name, lead, words = "preferred", "preferred ", percent
        details = parameters
        if runs.catching_up and frame.step:
            details = f"catching up: step {runs.step or 0}", f"step {runs.step or 0}"
        elif 0 < runs.target < frame.step and not runs.stopped:
            details = f"ended at step {runs.target:,}", f"step {runs.target:,}"
        value, model = runs.value(name), runs.model
        score = percent(None) if value is None else lead + words(value)
        score = runs.endings[0][1].status if runs.stopped else score
        unsure = "" if standing else runs.unsure(name).strip()
        if name == "character_loss" and value is not None:
            unsure = "per character"
        possible = (
            ()
            if (frame.text and not has_answers) or is_rewarded or is_preferring
            else (trust.held_out_uncertainty_text(x, frame.task.spec, name) for x in (0.5, 1))
        )
        self.heading.widest_unsure = max(possible, key=len, default="").strip()
        self.heading.show_content(model.name, model.colour, standing or score, unsure, *details)
        values = ", ".join(map(words, runs.values(name)))
        what = {"character_loss": "loss per character", "whole": "answers right"}.get(name, name)
        measured = f"Held-out {what} of each seed, on {scored_on(frame.task.spec)}: {values}"
        if is_rewarded:
            measured = f"The reward “{runs.entrant.training.reward}” of each seed: {values}"
        if is_preferring:
            pairs = "its own votes" if model.votes else "the held-out pairs"
            measured = f"The share of {pairs} whose chosen answer gained more, by seed: {values}"
        if runs.unsure(name) and not standing:
            measured += f"\n{unsure}: where the true score may lie, since it rests on few rows."
        run = runs.entrant.runs[0]
        set_tooltip(self.facts, "\n".join(filter(None, [new_tokens_note(run), old_task_note(run)])))
        set_tooltip(self.heading, f"{model.name}: {parameters[0]}\n{measured}\n{mixing}")

    def _tune(self) -> None:
        if self._shown:
            tuning_commands.begin_tuning(self.session, self._shown[1].model.name)

    def _make_causal(self) -> None:
        if self._shown:
            frame, runs, _ = self._shown
            found = sees_the_answer(runs.model, frame.task.shape)
            if found and found.remedy:
                mend = partial(with_remedy, remedy=found.remedy, name=runs.model.name)
                self.session.edit_and_train(mend)

    @property
    def foot_height(self) -> int:
        """What stands under its map needs so much."""
        width = self.width() - 22
        return (
            self.foot.heightForWidth(width)
            if self.foot.hasHeightForWidth()
            else self.foot.sizeHint().height()
        )

    def _show_maps(
        self,
        frame: Frame,
        runs: ModelRuns,
        result: ExampleResult,
        head: HeadName | None,
        *,
        titles: bool,
    ) -> None:
        model, silenced = runs.model, frame.full_intervention(runs).silenced
        if head:
            picture = maps.attention_picture(frame.shown, model, result, head)
            if head in silenced:
                picture = replace(picture, title=f"{maps.head_label(model, head)} (silenced)")
            self.map.show_pictures([picture])
        else:
            self.map.show_pictures([maps.influence_picture(frame.shown, result, titles=titles)])
        heads = model.heads
        titled = len(heads) * theme.px(48) <= self.width() - 20 and self.heads.height() > theme.px(
            38
        )
        thumbnails = []
        for each in heads:
            title = maps.head_label(model, each, brief=True) if titled else _number(model, each)
            picture = maps.thumbnail(frame.shown, model, result, each, title)
            if each in silenced:
                picture = replace(picture, switch=False, tag="off")
            thumbnails.append(replace(picture, chosen=each == head))
        self.heads.show_pictures(thumbnails)

    def _show_other_map(
        self,
        frame: Frame,
        runs: ModelRuns,
        result: ExampleResult,
        part: HeadName,
        about: NamedTensor,
    ) -> None:
        question = Inside(frame.example, *part, frame.intervention(runs))
        if not (tensors := frame.answer(runs, question)):
            self.map.show_message(frame.placeholder(runs, question))
            return
        result = replace(result, weights={part[0]: tensors[about.name][None]})
        picture = maps.attention_picture(frame.shown, runs.model, result, (part[0], 0))
        self.map.show_pictures([replace(picture, scale=about.scale)])

    def _pick_token(self, index: int, row: int, column: int) -> None:
        if self._shown and not self._compares:
            frame, runs, layer = self._shown
            token = frame.shown.token_at(layer, row)
            token = None if token == frame.selection.token else token
            self.session.select(model=runs.model.name, token=token)

    def _pick_head(self, index: int, row: int, column: int) -> None:
        if self._shown:
            model = self._shown[1].model
            layer, head = model.heads[index]
            self.session.select(model=model.name, layer=layer, head=head)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._shown:
            self.session.select(model=self._shown[1].model.name)
