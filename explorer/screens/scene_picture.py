"""A scene's screen with the picture that its author has added, or with no pane at all."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath

from explorer.drawing.bitmap import Bitmap
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.files.scene_pictures import picture_name, scene_picture
from explorer.screens.illustration import illustrate_bitmap
from explorer.screens.own_words import lay_out
from explorer.screens.screen import Screen
from explorer.spec.problems import BadInputError
from explorer.spec.scene import Scene


@dataclass(frozen=True, kw_only=True)
class WordsScreen(Screen):
    """It is laid out as a lecturer's own slide is, above the scene's claims."""

    bitmap: Bitmap | None

    def draw_body(self, drawing: Drawing, page: Rect) -> None:
        lay_out(self.title, self.text, self.bitmap, page).draw(drawing)


def with_own_picture(screen: Screen, scene: Scene) -> Screen:
    """One that cannot be read is left out, since the class must not see an error."""
    bitmap = None
    with suppress(BadInputError):
        bitmap = scene_picture(scene) if scene.image else None
    if bitmap:
        picture = illustrate_bitmap(bitmap, f"A picture: {PurePath(picture_name(scene)).stem}")
        screen = replace(screen, illustrations=[*screen.illustrations, picture])
    if scene.has_screen and not scene.show:
        return WordsScreen(**vars(screen), bitmap=bitmap)
    return screen
