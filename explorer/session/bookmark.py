"""A slide as it stood, to come back to."""

from dataclasses import dataclass

from explorer.lessons.class_slides import LessonTitle, PdfPage
from explorer.session.document import State
from explorer.session.playback import Stand
from explorer.session.selection import Selection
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
