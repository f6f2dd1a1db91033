"""A slide as it stood, to come back to."""

from dataclasses import dataclass

from explorer.lessons.class_slides import LessonTitle, PdfPage
from explorer.session.document import State
from explorer.session.playback import Stand
from explorer.session.selection import Selection
from explorer.session.written_for import has_same_teaching
from explorer.spec.classes import OwnSlide
from explorer.spec.scene import Scene

Cover = OwnSlide | PdfPage | LessonTitle  # a slide of a class that is none of a lesson's own


@dataclass(frozen=True, eq=False)
class Bookmark:
    state: State
    index: int | None  # among the lesson's slides
    cover: Cover | None
    selection: Selection
    stand: Stand
    shows_evidence: bool
    awaited: Scene | None  # whose heads were still to be measured
    example: tuple[str, str] | None  # the race and example that a scene had last set

    def fits(self, now: State, *, with_set_up: bool) -> bool:
        """Whether the slide can be as it stood: at once, or by taking back edits to the set-up.

        Those are not taken back once they are saved, or once the lesson has been rewritten.
        """
        then = self.state
        if then.with_study(now.draft.study).draft == now.draft:
            return True
        is_unsaved = then.fingerprint == now.fingerprint
        return with_set_up and is_unsaved and has_same_teaching(then.draft, now.draft)
