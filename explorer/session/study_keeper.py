"""Keeping an experiment's study and the window's selection in step."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from explorer.session.document import Document
from explorer.session.runs import Runs
from explorer.session.selection import Selection
from explorer.session.study import NO_SET_UP, SetUp, place_of, selection_of, set_up_of, study_of
from explorer.spec.study import Study
from explorer.tasks.published import absence_of


class StudyKeeper:
    """What the user sets up becomes the study, and a study that a file brings is shown.

    What a lesson's scene sets up is no study until the user adds to it.
    """

    def __init__(self, document: Document, runs: Runs) -> None:
        self._document, self._runs = document, runs
        self._known: tuple[str, Study | None] | None = None  # with its experiment's identity
        self._lacks_model = False  # whose tokens its texts need
        # As a file, a save or a scene last left them. Going back to that set-up is no change.
        self._given: SetUp = {}
        self._given_study: Study | None = None
        self._selection, self._set_up = Selection(), SetUp()  # as they are now
        self._given_by_scene = self._on_slide = self._scene_acts = False

    @property
    def study(self) -> Study | None:
        return self._document.state.experiment.study

    def follow(self, selection: Selection) -> Selection:
        """After each command. Returns the selection, with the study if that is new."""
        study, self._selection = self.study, selection
        is_new = self._known != (self._document.state.identity, study)
        variant = study.variant if study and (is_new or self._lacks_model) else selection.variant
        lacked, self._lacks_model = self._lacks_model, self._is_absent(variant)
        has_arrived = lacked and not self._lacks_model
        if is_new or (study and has_arrived):
            return self._show(selection)
        if not self._lacks_model:
            self._note(selection, is_given=self._scene_acts or has_arrived)
        return selection

    def forget(self) -> None:
        """Another experiment has been opened."""
        self._known, self._on_slide = None, False

    def complete(self) -> None:
        """Before saving, add where the user is looking, which by itself is no unsaved work."""
        if self._lacks_model or self._shows_scene:
            return
        has_chosen = self._selection.row or self._selection.contrast
        if self.study or (has_chosen and not self._document.state.experiment.lesson):
            self._put(self._present_study())
            self._given, self._given_study, self._given_by_scene = self._set_up, self.study, False

    # Lessons

    @contextmanager
    def entering_scene(self) -> Iterator[None]:
        """What was set up on the last slide goes with that slide, unless it has been saved.

        A text that the user typed there is still the user's, if the new scene leaves it on show.
        """
        typed = []
        if self._on_slide:
            self._put(self._given_study)
            texts = (item for item in self._set_up.items() if item[0] in ("example", "prompt"))
            typed = [item for item in texts if item not in self._given.items()]
        self._given, self._given_study = self._set_up, self.study
        self._given_by_scene = self._on_slide = True
        with self.scene_acting():
            yield
        self._given = dict(item for item in self._given.items() if item not in typed)
        if not self._shows_scene:
            self._put(self._present_study())

    @contextmanager
    def scene_acting(self) -> Iterator[None]:
        """Within this, it is the scene that changes the selection."""
        before, self._scene_acts = self._scene_acts, self._shows_scene
        try:
            yield
        finally:
            self._scene_acts = before

    def leave_lesson(self, selection: Selection) -> Selection:
        """The study comes back, if scenes have stood in its place."""
        was_on_slide, self._on_slide = self._on_slide, False
        is_hidden = was_on_slide and self.study and self._shows_scene
        return self._show(selection) if is_hidden else selection

    def clear_captured_study(self) -> None:
        """The set-up has been captured as a scene, which now keeps it."""
        if not self._shows_scene:
            self._document.drop_study()
            self._known = self._document.state.identity, None
            self._given, self._given_study, self._given_by_scene = self._set_up, None, True

    @property
    def _shows_scene(self) -> bool:
        """Whether the user has added nothing to what a scene set up."""
        return self._given_by_scene and self._set_up.items() <= self._given.items()

    # From the study to the selection, and back

    def _show(self, selection: Selection) -> Selection:
        study, had_study = self.study, self._known and self._known[1]
        if study:
            selection = selection_of(study, self._runs.race(study.variant))
        elif had_study:
            selection = replace(selection, **NO_SET_UP)
        self._known = self._document.state.identity, study
        self._given = self._set_up = set_up_of(selection, self._runs.race(selection.variant))
        self._selection, self._given_study, self._given_by_scene = selection, study, False
        return selection

    def _note(self, selection: Selection, *, is_given: bool) -> None:
        before, self._set_up = (
            self._set_up,
            set_up_of(selection, self._runs.race(selection.variant)),
        )
        if is_given:
            self._given = self._set_up
        elif self._set_up == before:
            return
        elif self._set_up == self._given or self._shows_scene:
            self._put(self._given_study)
        else:
            self._put(self._present_study() if self._set_up else None)

    def _present_study(self) -> Study:
        selection, given = self._selection, self._given_study
        is_as_given = not self._given_by_scene and self._set_up == self._given
        if given and is_as_given and selection.row == given.suggestion:
            return given.but(**place_of(selection))  # with any part that cannot be shown at present
        return study_of(selection, self._runs.race(selection.variant))

    def _put(self, study: Study | None) -> None:
        if study != self.study:
            self._document.note_study(study)
        self._known = self._document.state.identity, study

    def _is_absent(self, variant: str) -> bool:
        return any(absence_of(entrant.task) for entrant in self._runs.race(variant))
