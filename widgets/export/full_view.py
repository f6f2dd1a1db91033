"""The full view as the picture of a scene that has no panes."""

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Cells, Drawing, Group, ungrouped
from explorer.screens.descriptions.maps import describe_map
from explorer.screens.descriptions.phrases import sentences
from explorer.screens.illustration import Illustration
from explorer.spec.views import VIEWS
from widgets.export.figures import exported_drawing
from widgets.views.main_area.area import MainArea

VIEW = 1168, 480  # about the room that a slide has for it
_MOST_MAPS = 4  # that are described


def illustrate_view(main_area: MainArea) -> Illustration:
    """Without its heading, since the page has the scene's words."""
    main_area.heading.hide()  # until the next frame
    view, name = exported_drawing(main_area), VIEWS[main_area.name].title
    width, height = main_area.width(), main_area.height()

    def draw(drawing: Drawing, box: Rect) -> None:
        scale = min(box.width / width, box.height / height)
        place = Rect.around(box.centre, scale * width, scale * height)
        drawing.marks.append(Group(view.marks, (place.left, place.top), scale, place))

    def describe() -> str:
        worded = (text.text for text in view.texts if any(map(str.isalpha, text.text)))
        labels = "; ".join(dict.fromkeys(worded))  # bare numbers are ticks and cells
        maps = [mark.picture for mark in ungrouped(view.marks) if isinstance(mark, Cells)]
        return sentences(f"The {name} view: {labels}", *map(describe_map, maps[:_MOST_MAPS]))

    return Illustration(draw, least_width=width, describe=describe)
