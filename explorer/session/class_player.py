"""Leading a class through its slides, from lesson to lesson, and back from any detour."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from explorer.files.presets import COURSE
from explorer.lessons.claims import setup_changed
from explorer.lessons.class_slides import LessonScreen, is_of, lesson_of, name_of
from explorer.lessons.classes import OpenClass, open_class
from explorer.lessons.library import LibraryEntry
from explorer.session.bookmark import Bookmark
from explorer.session.lesson_player import LessonPlayer
from explorer.session.lesson_shelf import LessonShelf
from explorer.session.question_route import QuestionRoute
from explorer.session.walk import Place, Stroke, Visit, Walk, entry_of, path_of
from explorer.spec.problems import BadInputError

Then = Callable[[], object] | None


@dataclass(frozen=True)
class _Way:
    """How a slide is entered."""

    onward: int = 1  # the direction in which a lesson that does not open is passed over
    ends_detour: bool = False
    with_set_up: bool = False  # whether edits since its bookmark are taken back
    then: Then = None


class ClassPlayer:
    """Call `follow` after each tick, since a lesson can be left or opened in many other ways."""

    def __init__(self, player: LessonPlayer) -> None:
        self.player, self.session = player, player.session
        self.walk = Walk.through(entry_of(self.session.document.state))
        self.position: int | None = None  # None while no slide of the class is on show
        self.detour: Place | None = None  # the slide that was left for a question
        self.tell: Callable[[str], object] = lambda news: None
        self.on_opening: Callable[[], object] = lambda: None  # of another lesson
        self._identity = self.session.document.state.identity  # of the experiment last seen open
        self._shelf = LessonShelf(self.session.background)
        self._last: Place | None = None  # the slide on show, when it was last looked at
        self._aim: Place | None = None  # the slide whose lesson is being read
        self._jumped_from: Place | None = None  # the detour, if a jump began it
        self._detour_ink: list[Stroke] = []
        self._questions = QuestionRoute(player, lambda: self.walk, self._leave_questions)

    @property
    def place(self) -> Place | None:
        """Where the class has got to, whatever is on show."""
        return self.detour or self._last

    @property
    def place_to_keep(self) -> Place | None:
        """For a restart. A lesson being presented comes before a class that was only looked at."""
        was_only_looked_at = self.detour and not self.detour.walk.began and self.walk.began
        return self._last if was_only_looked_at or self._has_jumped_ahead() else self.place

    @property
    def would_spoil_prediction(self) -> bool:
        """Whether a lesson's race is on show although nobody has begun the lesson or changed it."""
        self.follow()
        state, player = self.session.document.state, self.player
        is_untouched = not (self.walk.seen or state.unsaved or state.experiment.study)
        return is_untouched and not self.detour and player.would_give_prediction_away

    @property
    def way_back(self) -> str:
        """The label of a button that ends the detour; empty if there is none."""
        if self.player.question_left is not None:
            return "Back to the question"
        left = self.detour
        is_away = left and (left.walk, left.position) != (self.walk, self.position)
        return f"Back to slide {left.position + 1}" if left and is_away else ""

    @property
    def ink(self) -> list[Stroke]:
        """What the pen has drawn on what is on show."""
        if self.position is None or self.player.aside or self._questions.is_on_side_trip:
            return self._detour_ink
        return self.walk.ink_at(self.walk.position)

    # Moving

    # Each of these calls `then` once its slide is on show, which may wait for a file.

    def start(self, chosen: OpenClass, position: int = 0, then: Then = None) -> None:
        """Begin a class anew, with no guess made."""
        if chosen.slides:
            self.resume(Place(Walk(chosen, is_chosen=True), position), then)

    def resume(self, place: Place, then: Then = None) -> None:
        self._shelf.forget()
        self._enter(place, _Way(ends_detour=True, then=then))

    def jump(self, position: int, then: Then = None) -> None:
        """The slide that is left can be gone back to, until the class has passed it again."""
        self.follow()
        if position == self.position and self._questions.is_on_side_trip:
            self._enter(Place(self.walk, position), _Way(then=then))
            return
        if position != self.position and not self.detour:
            self.detour = self._jumped_from = self._last
        is_back = self.detour and (self.detour.walk, self.detour.position) == (self.walk, position)
        if is_back or position == self.position:
            self._return(self.detour if is_back else None, then)
        else:
            self._enter(Place(self.walk, position), _Way(then=then))

    def jump_to_number(self, number: int) -> None:
        """To the slide that bears it: in the class, or else in the open lesson."""
        self.follow()
        lesson = path_of(self.session.document.state)
        position = number - 1 if self.walk.is_chosen else self.walk.find_screen(lesson, number - 1)
        if position is not None and 0 <= position < len(self.walk.slides):
            self.jump(position)

    def go_back(self, then: Then = None) -> None:
        """To the slide that was left, as it stood."""
        self.follow()
        if self.player.question_left is not None:
            self.toggle_questions()
            self._return(None, then)
            return
        is_nearer = self.player.is_on_detour and self._has_jumped_ahead()
        self._return(None if is_nearer else self.detour, then)

    def _has_jumped_ahead(self) -> bool:
        """Then the class has moved on, and a further detour leads back to where it is now."""
        left, here = self.detour, self._last
        if not (left and here) or left is not self._jumped_from:
            return False
        return left.walk is here.walk and left.position < here.position

    def _return(self, place: Place | None, then: Then) -> None:
        if place:
            self._enter(place, _Way(ends_detour=True, with_set_up=True, then=then))
            return
        self.player.end_detour(with_set_up=self.player.is_presenting)
        if then:
            then()

    def move(self, by: int) -> None:
        """To the next slide (1) or the one before (-1)."""
        self.follow()
        if self._aim and self._aim.walk is not self.walk:  # the way back, or a start, comes first
            return
        if not self._aim and self._questions.move(by):
            self._detour_ink = []
            self.follow()
            return
        here = self._aim.position if self._aim else self.position
        if here is None:
            if self.detour and not self._is_in_another_lesson():
                self.go_back()
            elif by > 0 and self.player.slides:
                self.begin_lesson()
        elif 0 <= here + by < len(self.walk.slides):
            self._turn_to(here + by, by)
        elif self.detour and self.place_to_keep is self.detour and self._is_in_another_lesson():
            if by > 0:
                self.go_back()
        elif self.walk.is_one_lesson and self.session.document.state.is_preset:
            self._join_course(by)
        elif by > 0:
            self.tell("That was the last slide.")

    def forget_detour(self) -> None:
        """What is on show is no longer a detour from anything."""
        self.detour = None
        self.session.request_frame()

    def present(self, on: bool) -> None:
        """To present something else ends the way back to a class that is over."""
        self.follow()
        left = self.detour
        if on and left and left.walk is not self.walk and left.is_last:
            self.detour = None
        for walk in {self.walk, (left or self).walk}:
            walk.visits = {path: x._replace(presented=None) for path, x in walk.visits.items()}
        self.player.present(on)

    def begin_lesson(self) -> None:
        """From the open lesson's first slide that the class has."""
        path = path_of(self.session.document.state)
        for position, slide in enumerate(self.walk.slides):
            if isinstance(slide, LessonScreen) and slide.entry.path == path:
                self.player.rewind_lesson()
                self._enter(Place(self.walk, position), _Way())
                return

    def take_up(self, changed: OpenClass, was_at: Path | None) -> None:
        """A class has been edited, and perhaps saved as a copy. Any walk through it follows."""
        for walk in {self.walk, *([self.detour.walk] if self.detour else [])}:
            if walk.is_chosen and walk.open_class.path == was_at and changed.slides:
                self._take_up_in(walk, changed)

    def _take_up_in(self, walk: Walk, changed: OpenClass) -> None:
        """If the slide on show has gone, it is remembered, since Undo may bring it back."""
        name = name_of(walk.slide)
        walk.take_up(changed)
        if walk is self.walk and self.position is not None:
            if name != name_of(walk.slide):
                self.detour = self.place
            is_shown = not self.player.cover and self._position_on_show() is not None
            if not (is_shown or self._aim):
                self._enter(Place(walk, walk.position), _Way())
            self.follow()

    def _turn_to(self, position: int, by: int) -> None:
        """Going back finds the slide as going on left it."""
        walk = self.walk
        if by > 0 and self._last and self._last.bookmark and self._aim is None:
            walk.left[name_of(walk.slide)] = self._last.bookmark
        detour = self.detour if self.detour and self.detour.walk is walk else None
        has_passed = bool(detour and by > 0 and position >= detour.position)
        left = walk.left.get(name_of(walk.slides[position])) if by < 0 else None
        self._enter(Place(walk, position, left), _Way(onward=by, ends_detour=has_passed))

    def _join_course(self, by: int) -> None:
        """A shipped lesson leads on through the course."""
        walk = self.walk

        def join(course: Future[OpenClass]) -> None:
            self.follow()
            if self.walk is walk and walk.is_one_lesson and self.position is not None:
                walk.take_up(course.result())
                walk.take_up_lesson(entry_of(self.session.document.state))
                self.move(by)

        self.session.background.run("course", "", partial(open_class, COURSE), join)

    # A lesson's questions

    def toggle_questions(self) -> None:
        self.follow()
        if not self._questions.toggle():
            self.tell("There are no questions here.")
        self._detour_ink = []
        self.follow()

    def review(self, entry: LibraryEntry, number: int, then: Then, afterwards: Then) -> None:
        """Ask one question by itself. To move on from it calls `afterwards`."""

        def ask() -> None:
            if number < len(self.player.lesson.questions):
                self._questions.go_to(len(self.player.slides) + number)
                self._questions.after_review = afterwards
            if then:
                then()

        self.resume(Place(Walk.through(entry), 0), ask)

    def _leave_questions(self) -> None:
        if self.position is None:
            self.player.leave()
        else:
            self._enter(Place(self.walk, self.position), _Way())

    # Entering a slide

    def _enter(self, place: Place, way: _Way) -> None:
        """At once, unless its lesson has yet to be read."""
        walk, self._aim, self._questions.after_review = place.walk, None, None
        self.session.background.drop("lesson")
        entry = lesson_of(walk.slides[place.position])
        if entry and not self._is_open(entry, walk) and not self._shelf.has(entry):
            self._aim = place
            enter, fail = partial(self._enter, place, way), partial(self._pass_over, place, way)
            self._shelf.fetch(entry, enter, fail)
            self.session.wake()
            return
        self.player.end_detour(with_set_up=self.player.is_presenting)
        if way.ends_detour:
            self.detour = None
        needs_opening = entry and not self._is_open(entry, walk)
        is_new_walk, self.walk, walk.position = walk is not self.walk, walk, place.position
        if entry and needs_opening:
            self._open(entry)
        if entry and (needs_opening or is_new_walk):
            visit = walk.visits.get(entry.path, Visit())
            self.player.rewind_lesson()
            self.player.take_up_lesson(visit.poll, visit.presented)
            self._follow_edits()
        self._show(place.bookmark, with_set_up=way.with_set_up)
        if way.then:
            way.then()

    def _open(self, entry: LibraryEntry) -> None:
        """With any unsaved changes to it: those made in this class, or else the latest."""
        document, (state, histories) = self.session.document, self._shelf.take(entry)
        visit = self.walk.visits.get(entry.path, Visit())
        seen = document.latest_of(visit.state) if visit.state else None
        is_same_file = seen and path_of(seen) == entry.path
        if seen and is_same_file and (seen.edited or seen.fingerprint == state.fingerprint):
            state = seen
        else:
            state = next((x for x in document.unsaved_states if x.path == entry.path), state)
            self.walk.visits[entry.path] = Visit(poll=visit.poll)
        self.session.open(state, histories)
        self._identity = state.identity
        self.on_opening()

    def _show(self, left: Bookmark | None, *, with_set_up: bool) -> None:
        slide, player = self.walk.slide, self.player
        state = self.session.document.state
        index = slide.index if isinstance(slide, LessonScreen) else None
        if not isinstance(slide, LessonScreen):
            player.show_cover(slide)
        elif left and left.index == index and left.fits(state, with_set_up=with_set_up):
            player.return_to(left, with_set_up=with_set_up)
            is_restored = setup_changed(state.experiment, self.session.experiment)
            if is_restored and not player.is_presenting:
                self.tell("The set-up is as the slide had it. Undo brings your edits back.")
        elif index is None:
            player.begin()
        else:
            player.go_to(index)
        self._last, self._detour_ink = None, []
        self.follow()

    def _pass_over(self, place: Place, way: _Way, error: BadInputError) -> None:
        """A lesson that has gone since the class was opened does not stop it."""
        walk, self._aim = place.walk, None
        entry = lesson_of(walk.slides[place.position])
        assert entry
        if seen := walk.visits.get(entry.path, Visit()).state:  # so it is still in memory
            self._shelf.stand_in(entry, seen)
            self._enter(place, way)
            return
        self.tell(f"{entry.title} is left out. {error.reason.splitlines()[0]}")
        before = sum(not is_of(slide, entry.path) for slide in walk.slides[: place.position])
        kept = [piece for piece in walk.open_class.pieces if not is_of(piece, entry.path)]
        if (rest := replace(walk.open_class, pieces=kept)).slides:
            self._take_up_in(walk, rest)
            position = before if way.onward > 0 else before - 1
            self._enter(Place(walk, min(max(0, position), len(rest.slides) - 1)), way)

    def _is_open(self, entry: LibraryEntry, walk: Walk) -> bool:
        """Whether it is open as this walk knows it. A new walk opens it with its prepared runs."""
        state, seen = self.session.document.state, walk.visits.get(entry.path, Visit()).state
        if entry.path != path_of(state):
            return False
        return seen.identity == state.identity if seen else walk is self.walk and not walk.is_chosen

    def _is_in_another_lesson(self) -> bool:
        """Whether what is open has slides of its own, and is not what the class was at."""
        return bool(self.detour and self.detour.walk is not self.walk and self.player.slides)

    # Following what else happens

    def follow(self) -> None:
        """Find out which slide is on show. If the class has been left, remember where."""
        player, state = self.player, self.session.document.state
        if player.is_presenting and not self.walk.began:
            self.walk.began = time.time()
        is_another, self._identity = state.identity != self._identity, state.identity
        if not is_another:
            self._follow_edits()
        self.position = None if is_another else self._position_on_show()
        if self.position is None and (self.walk.is_chosen or self.walk.began):
            self.detour = self._last if self._has_jumped_ahead() else self.place
        if is_another or not (player.cover or self.walk.entry_at(path_of(state))):
            self.session.background.drop("lesson")
            self.walk, self._aim = Walk.through(entry_of(state)), None
            self._questions.after_review = None
            if self._questions.is_on_side_trip:  # as after Save as
                self.walk.position = len(self.walk.slides) - 1
            self.position = self._position_on_show()
        walk = self.walk
        if self.position is None:
            self._last = None
            player.place_in_class("", None)
            return
        if not (player.aside or self._questions.is_on_side_trip):
            self._detour_ink = []
        walk.position = self.position
        walk.seen.add(name_of(walk.slide))
        self._last = Place(walk, self.position, bookmark := player.bookmark())
        if lesson_of(walk.slide):
            walk.visits[path_of(state)] = Visit(bookmark.state, player.presented, player.poll)
        count = f"{self.position + 1} / {len(walk.slides)}" if walk.is_chosen else ""
        if self._questions.is_on_side_trip:
            count = ""
        player.place_in_class(count, walk.open_class.screens_before(self.position))

    def read_ahead(self) -> None:
        """Have the lessons on either side at hand, so that no page waits for one."""
        if self.position is None or self._aim:
            return
        slides, open_path = self.walk.slides, path_of(self.session.document.state)
        near = [self.walk.entry_at(open_path)]
        for side in (slides[self.position :], slides[self.position :: -1]):
            others = (entry for entry in map(lesson_of, side) if entry and entry.path != open_path)
            near.append(next(others, None))
        self._shelf.keep_only([entry for entry in near if entry], not_reading=open_path)

    def _position_on_show(self) -> int | None:
        if self.player.cover:
            return self.walk.find(name_of(self.player.cover), self.walk.position)
        if self._questions.is_on_side_trip:
            is_its = is_of(self.walk.slide, path_of(self.session.document.state))
            return self.walk.position if is_its else None
        if self.player.slide is None and (self.player.slides or self.walk.is_one_lesson):
            return None
        index = self.player.index if self.player.slides else None
        return self.walk.find_screen(path_of(self.session.document.state), index)

    def _follow_edits(self) -> None:
        state = self.session.document.state
        known = self.walk.entry_at(path_of(state))
        if known and known.experiment is not state.experiment:
            self.walk.take_up_lesson(replace(known, experiment=state.experiment))
