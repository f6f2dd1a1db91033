"""Above the view: the title, the choice of view, and the scene's words and claims."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from explorer.lessons import glossary
from explorer.lessons.claims import Findings
from explorer.session.class_player import ClassPlayer
from explorer.session.lesson_player import LessonPlayer
from explorer.session.scene_words import words_so_far
from explorer.spec.scene import Scene
from explorer.spec.views import VIEWS
from explorer.spec.weight_edits import is_puzzle
from widgets.kit import theme
from widgets.kit.controls import Button, ElidedLabel, Label, MenuButton, Tabs
from widgets.kit.layouts import STRETCH, column, row
from widgets.kit.menus import add_menu_item
from widgets.kit.roles import set_role
from widgets.views.lessons.claims import ClaimList
from widgets.views.main_area.hints import Hints
from widgets.views.main_area.split_warning import SplitWarning


class ViewTabs(QWidget):
    """The everyday views as tabs, and the rarer ones behind one menu."""

    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.tabs = Tabs()
        self.tabs.chosen.connect(self.chosen)
        self.more, self._current = MenuButton("", self._offer, "tab"), ""
        self.setLayout(row(self.tabs, self.more, spacing=2))
        self.mark("race", on_text=False)

    def mark(self, name: str, *, on_text: bool, has_race: bool = True) -> None:
        names = [key for key, view in VIEWS.items() if view.in_sight]
        names[1:1] = [key for key, view in VIEWS.items() if view.for_text and on_text]
        names = [key for key in names if has_race or not VIEWS[key].needs_training]
        self.more.setVisible(has_race)
        self._current, rare = name, name not in names
        self.tabs.set({key: VIEWS[key].title for key in names}, name)
        self.more.show_text(f"{VIEWS[name].title if rare else 'More'}  ▾")
        self.more.setAccessibleName("More views")
        set_role(self.more, "current" if rare else "tab")

    def _offer(self, menu: QMenu) -> None:
        for name, view in VIEWS.items():
            if not (view.in_sight or view.for_text):
                add_menu_item(
                    menu, view.title, partial(self.chosen.emit, name), checked=name == self._current
                )


class Heading(QWidget):
    moved = Signal(int)  # through the lesson: -1 or 1
    overview_wanted = Signal()

    def __init__(self, player: LessonPlayer) -> None:
        super().__init__()
        self.player = player
        self._class_title = ""  # stands above its slides
        self._is_on_detour = False  # from a class, which → then goes back to
        self.title, self.views = (
            ElidedLabel("", "title"),
            ViewTabs(),
        )
        self.views.chosen.connect(self._show_view)
        self.text, self.claims = Label("", "muted", wrap=True), ClaimList("line")
        self.hints = Hints(player)
        self.problem = Label("", "bad", wrap=True)
        self.split = SplitWarning(player.session)
        self.start = Button("Start the lesson  ›", self._forward, "link", tip="Page Down")
        self.back = Button("", self._backward, icon="chevron-left", tip="Previous slide (←)")
        self.on = Button("", self._forward, icon="chevron-right", tip="Next slide (→)")
        self.leave = Button(
            "", player.leave, icon="close", tip="Leave the scenes, and explore freely"
        )
        self.count = Button("", self.overview_wanted.emit, "tab", tip="Overview of the slides (O)")
        self.aside = Button("", partial(player.show_aside, "view"), "tab", tip="F")
        self.work = Button("Get to work  ›", self._get_to_work, "primary")
        self.solved = Button("Solved: see how training does  ›", self._forward, "primary")
        self.solved.setProperty("control", True)
        self._walking = [self.back, self.count, self.on]
        for control in (self.views, self.start, self.leave, self.aside, self.work, *self._walking):
            control.setProperty("control", True)
        self.step = Label("", "muted")  # only in exports, which have no toolbar to say it
        self.step.setProperty("exported", True)
        self.step.hide()
        top = row(
            (self.title, 1),
            self.step,
            *self._walking,
            self.leave,
            self.aside,
            self.work,
            self.views,
            spacing=2,
        )
        about = row((self.text, 1), self.start)
        goals = row((self.claims, 1), column(row(self.solved, self.hints.next), STRETCH, spacing=0))
        self.setLayout(column(top, about, goals, self.hints, self.problem, self.split, spacing=3))

    def _show_view(self, name: str) -> None:
        self.player.show_view(name)

    @property
    def _working_scene(self) -> int | None:
        """The next one that stands above the full view, or else the last such."""
        slides, here = enumerate(self.player.slides), self.player.index or 0
        working = [index for index, x in slides if isinstance(x, Scene) and not x.has_screen]
        return next((index for index in working if index > here), max(working, default=None))

    def _get_to_work(self) -> None:
        if (index := self._working_scene) is None:
            self.player.show_aside("view")
        else:
            self.player.go_to(index)

    def _has_race_to_show(self, findings: Findings) -> bool:
        """Whether a puzzle has been solved, and its next slide is a screen."""
        player, experiment = self.player, self.player.session.experiment
        if player.index is None or player.has_screen:
            return False
        following = player.slides[player.index + 1 : player.index + 2]
        return (
            any(is_puzzle(experiment, model) for model in experiment.models)
            and any(isinstance(slide, Scene) and slide.has_screen for slide in following)
            and all(verdict.status == "holds" for verdict in findings.verdicts)
        )

    def _forward(self) -> None:
        self.moved.emit(1)

    def _backward(self) -> None:
        self.moved.emit(-1)

    def show_class(self, classes: ClassPlayer) -> None:
        walk = classes.walk
        self._class_title = walk.open_class.title if walk.is_chosen or self.player.cover else ""
        self._is_on_detour = bool(classes.detour and classes.detour.walk is walk)

    def refresh(self, findings: Findings, *, panel_hidden: bool) -> None:
        player, session = self.player, self.player.session
        state, lesson, slide, scene = (
            session.document.state,
            player.lesson,
            player.slide,
            player.scene,
        )
        experiment, presenting = state.experiment, theme.now().presenting
        as_written = experiment.task == state.original.task or not state.original.description
        about = (
            experiment.description
            if as_written and experiment.description
            else session.task.explanation
        )
        scene = None if player.on_screen else scene  # a screen has its own words
        title, text = findings.fill(experiment.title), findings.fill(about)
        if scene and session.frame:
            title, text = words_so_far(player, scene, session.frame, findings)
        if player.on_screen:
            title, text = self._class_title or title, ""
        self.title.setText(glossary.plain(title))
        self.text.show_text(glossary.plain(text))
        is_on_slide = slide is not None or player.cover is not None
        sets_task = bool(lesson.challenge) and player.on_screen and bool(player.scene)
        self.work.setVisible(sets_task)
        is_past_work = (work := self._working_scene) is not None and work < (player.index or 0)
        self.work.show_text("‹  Back to your work" if is_past_work else "Get to work  ›")
        can_run = not session.why_published_models_cannot_run
        self.aside.setVisible(player.has_screen and can_run and not (sets_task or player.question))
        self.aside.show_text("Full view" if player.on_screen else "Back to the slide")
        set_role(self.text, "lead" if scene else "muted")
        self.start.setVisible(not is_on_slide and bool(player.slides) and not self._is_on_detour)
        for widget in self._walking:
            widget.setVisible(is_on_slide or bool(player.count))
        self.leave.setVisible(is_on_slide and not presenting)
        has_race = session.task.spec.own_model is None
        self.views.mark(session.view, on_text=session.task.writes, has_race=has_race)
        self.views.setVisible(not (player.on_screen or session.why_published_models_cannot_run))
        if frame := session.frame:
            runs = frame.selected
            ended = (
                f"; {runs.model.name} ended at {runs.target:,}"
                if runs and runs.target < frame.step
                else ""
            )
            self.step.setText(f"step {frame.step:,} of {frame.total:,}{ended}" if has_race else "")
        self.count.show_text(player.count.replace(" ", ""))
        indices = scene.claims if scene else ()
        if lesson.challenge and not player.on_screen:
            indices = tuple(range(len(lesson.claims)))
        self.claims.show_verdicts(
            findings, indices, changed=player.changed, secret=player.would_give_prediction_away
        )
        self.hints.refresh(findings)
        self.solved.setVisible(self._has_race_to_show(findings))
        self.split.refresh()
        names = [model.name for model in state.draft.models]
        faults = session.document.problems if panel_hidden else ()
        self.problem.show_text(faults[0].describe(names, with_path=False) if faults else "")
