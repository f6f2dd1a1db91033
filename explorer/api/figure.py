"""The app's figures in a notebook and as SVG files. Nothing here needs Qt or a display."""

from collections.abc import Callable
from os import PathLike

from explorer.api.arguments import path_ending_in, whole_number
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.svg import svg_file
from explorer.drawing.text import wrapped
from explorer.files.disk import write_atomically

Draw = Callable[[Drawing, Rect], object]

_MARGIN, _TITLE_HEIGHT = 10, 28
_NOTE_SIZE, _NOTE_LINE = 12, 15
_LEAST_SIDE, _LARGEST_SIDE = 120, 10_000


class Figure:
    """A picture that a notebook shows, and that can be saved. It comes from a `figure` method."""

    def __init__(self, draw: Draw, title: str, width: int = 720, height: int = 400) -> None:
        self._draw, self._title, self._width, self._height = draw, title, width, height

    @classmethod
    def titled(cls, draw: Draw, title: str, width: int, height: int, note: str = "") -> "Figure":
        """With its title above it and a note below it, which come on top of the height."""

        def note_height(room: float) -> float:
            return _NOTE_LINE * len(wrapped(note, _NOTE_SIZE, room)) + 6 if note else 0

        def draw_all(drawing: Drawing, box: Rect) -> None:
            below = note_height(box.width)
            drawing.text((box.left, box.top + 9), title, 15, bold=True, most=box.width, least=11)
            draw(drawing, box.adjusted(0, _TITLE_HEIGHT, 0, -below))
            foot = Rect(box.left, box.bottom - below + 6, box.width, max(0, below - 6))
            drawing.paragraph(foot, note, _NOTE_SIZE, "muted", "left")

        around = _TITLE_HEIGHT + note_height(width - 2 * _MARGIN) + 2 * _MARGIN
        return cls(draw_all, title, width, round(height + around))

    def resized(self, width: int, height: int) -> "Figure":
        """Laid out again for so many pixels. Its type keeps its size."""
        sides = (
            whole_number(side, name, _LEAST_SIDE, _LARGEST_SIDE)
            for side, name in ((width, "width"), (height, "height"))
        )
        return Figure(self._draw, self._title, *sides)

    def svg(self) -> str:
        """The text of an SVG file."""
        drawing, page = Drawing(), Rect(0, 0, self._width, self._height)
        self._draw(drawing, page.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN))
        return svg_file(drawing, page).decode()

    def save(self, path: str | PathLike[str]) -> None:
        """Write an .svg file."""
        write_atomically(path_ending_in(path, ".svg"), self.svg().encode())

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"<Figure {self._title!r}>"


class Drawable:
    """What a notebook draws when it stands last in a cell."""

    def figure(self) -> Figure:
        raise NotImplementedError

    def save(self, path: str | PathLike[str]) -> None:
        """Write its figure as an .svg file."""
        self.figure().save(path)

    def _repr_svg_(self) -> str:
        return self.figure().svg()
