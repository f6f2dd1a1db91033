"""The app's figures in a notebook and as files. Qt is never loaded here, and SVG needs none."""

import pickle
import subprocess
import sys
from collections.abc import Callable
from copy import copy
from os import PathLike

from explorer.api.arguments import expect, path_ending_in, whole_number
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.svg import svg_file
from explorer.drawing.text import wrapped
from explorer.files.disk import write_atomically
from explorer.processes.worker_process import child_environment
from explorer.spec.problems import BadInputError

Draw = Callable[[Drawing, Rect], object]

FIGURE_SUFFIXES = (".svg", ".pdf", ".png")
_MARGIN, _TITLE_HEIGHT = 10, 28
_NOTE_SIZE, _NOTE_LINE = 12, 15
_LEAST_SIDE, _LARGEST_SIDE = 120, 4000


class Figure:
    """A picture that a notebook shows, and that can be saved. It comes from a `figure` method."""

    def __init__(self, draw: Draw, title: str, width: int, height: int, note: str = "") -> None:
        """The title stands above the picture and the note below, outside its `height`."""
        self._draw, self._title, self._note = draw, title, note
        self._width, self._picture_height = width, height

    def resized(self, width: int, height: int) -> "Figure":
        """Laid out again for so many pixels. Its type keeps its size."""
        other = copy(self)
        other._width = whole_number(width, "width", _LEAST_SIDE, _LARGEST_SIDE)
        around = sum(other._above_and_below())
        least = around + _LEAST_SIDE // 2
        other._picture_height = whole_number(height, "height", least, _LARGEST_SIDE) - around
        return other

    def captioned(self, title: str = "", note: str = "") -> "Figure":
        """With these words above and below it in place of its own, or with none."""
        expect(title, str, "title is a string")
        expect(note, str, "note is a string")
        return Figure(self._draw, title, self._width, self._picture_height, note)

    def svg(self) -> str:
        """The text of an SVG file."""
        return svg_file(*self._laid_out()).decode()

    def save(self, path: str | PathLike[str]) -> None:
        """Write an .svg, a .pdf or a .png file."""
        target = path_ending_in(path, *FIGURE_SUFFIXES)
        suffix = target.suffix.lower()
        data = self.svg().encode() if suffix == ".svg" else _painted(*self._laid_out(), suffix)
        write_atomically(target, data)

    def _above_and_below(self) -> tuple[int, int]:
        """The heights that the margins and the words take."""
        lines = len(wrapped(self._note, _NOTE_SIZE, self._width - 2 * _MARGIN)) if self._note else 0
        title = _TITLE_HEIGHT if self._title else 0
        return _MARGIN + title, _MARGIN + (_NOTE_LINE * lines + 6 if lines else 0)

    def _laid_out(self) -> tuple[Drawing, Rect]:
        drawing, (above, below) = Drawing(), self._above_and_below()
        box = Rect(_MARGIN, above, self._width - 2 * _MARGIN, self._picture_height)
        drawing.text((box.left, _MARGIN + 9), self._title, 15, bold=True, most=box.width, least=11)
        self._draw(drawing, box)
        foot = Rect(box.left, box.bottom + 6, box.width, below - _MARGIN - 6)
        drawing.paragraph(foot, self._note, _NOTE_SIZE, "muted", "left")
        return drawing, Rect(0, 0, self._width, box.bottom + below)

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"<Figure {self._title!r}>"


def _painted(drawing: Drawing, page: Rect, suffix: str) -> bytes:
    """By Qt, in a process of its own."""
    handed = pickle.dumps(
        (Drawing(marks=drawing.marks), round(page.width), round(page.height), suffix)
    )
    command = [sys.executable, "-P", "-m", "widgets.figure_file"]
    ran = subprocess.run(command, input=handed, capture_output=True, env=child_environment())
    if ran.returncode:
        reason = " ".join(ran.stderr.decode(errors="replace").splitlines()[-3:])
        raise BadInputError(f"The {suffix} could not be made. {reason} An .svg needs no Qt.")
    return ran.stdout


class Drawable:
    """What a notebook draws when it stands last in a cell."""

    def figure(self) -> Figure:
        raise NotImplementedError

    def save(self, path: str | PathLike[str]) -> None:
        """Write its figure as an .svg, a .pdf or a .png file."""
        self.figure().save(path)

    def _repr_svg_(self) -> str:
        return self.figure().svg()
