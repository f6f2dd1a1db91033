"""Make the pictures of the README and the docs from real training.

python scripts/pictures.py [window] [puzzle] [tuning] [class] [cup] [text] [gpt2] [atlas] [icon]
"""

import os
import sys
import tempfile
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from widgets.shell.window import Window

ROOT = Path(__file__).resolve().parents[1]
IMAGES = ROOT / "docs" / "images"
sys.path.insert(0, str(ROOT))


def draw_icon() -> None:
    """Draw the app's icon: a made-up map in which each of four queries finds its key."""
    from PIL import Image, ImageDraw

    icon = Image.new("RGBA", (2048, 2048))
    pen = ImageDraw.Draw(icon)
    pen.rounded_rectangle((96, 96, 1952, 1952), 400, "#0059a1")
    for query, found in enumerate((2, 0, 3, 1)):
        for key in range(4):
            x, y = 344 + 352 * key, 344 + 352 * query
            shade = "#ffffff" if key == found else "#2a78b8"
            pen.rounded_rectangle((x, y, x + 304, y + 304), 56, shade)
    small = icon.resize((512, 512), Image.Resampling.LANCZOS)
    small.save(ROOT / "widgets" / "kit" / "icon.png", optimize=True)


def _sums_table() -> str:
    pairs = [(37 * n % 90 + 10, 53 * n % 89 + 10) for n in range(1, 400)]
    return "first,second,total\n" + "".join(f"{a},{b},{a + b}\n" for a, b in pairs)


def _dates_table() -> str:
    """A table as a spreadsheet would copy it, with a gap and a clash."""
    days = [date(1950, 1, 1) + timedelta(37 * n * n % 25_000) for n in range(1, 900)]
    rows = [f"{day.day} {day:%B %Y}\t{day}" for day in days]
    return "\n".join(["written\tiso", *rows, "1 May 2000\t", "7 February 1950\t1950-07-02"])


def _class_pictures(window: "Window", settle: Callable[[], None]) -> None:
    """A prepared class on its page, and the lecturer's screen in the middle of it."""
    from unittest.mock import patch

    from PySide6.QtTest import QTest

    from explorer.files.presets import shipped_classes
    from explorer.lessons.classes import open_class
    from explorer.session.class_editor import ClassEditor
    from explorer.spec.classes import OwnSlide

    editor = ClassEditor(
        open_class(shipped_classes()["15-minutes"]), window.preferences.own_lessons
    )
    editor.retitle("Week 3")
    formula = r"$$z = \mathrm{softmax}\left(\frac{QK^\top}{\sqrt{d}}\right)V$$"
    text = f"{formula}\n- $QK^\\top$ matches queries with keys.\n- The weights mix the values $V$."
    editor.insert(6, [OwnSlide(slide="Attention in one line", text=text, notes="Read it aloud.")])
    gallery = window.teaching.show_gallery()
    gallery.show_class(editor.open_class)
    gallery.prepare.button.click()
    settle()
    gallery.page.grid.select([6])
    gallery.prepare.progress.hide()
    QTest.qWait(3000)  # for the thumbnails
    window.grab().save(str(IMAGES / "class.png"))
    with patch.object(window.presenter, "screens", lambda: (window.screen(), window.screen())):
        window.teaching.start(editor.open_class, then=window.toggle_present)
        settle()
        window.showNormal()
        window.resize(1280, 720)
        for _ in range(4):
            window.classes.move(1)
        window.session.race.set_pace("full")
        assert window.presenter.notes
        window.presenter.notes.showNormal()
        window.presenter.notes.resize(1280, 640)
        settle()
        QTest.qWait(1000)
        window.presenter.notes.grab().save(str(IMAGES / "lecturer.png"))
        window.toggle_present()


def _cup_picture(window: "Window", settle: Callable[[], None]) -> None:
    """The trained race of the lesson `cup`, while the pointer drags the cup about."""
    import qtawesome
    from PIL import ImageQt
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtGui import QPainter
    from PySide6.QtTest import QTest

    from widgets.export.animation import encoded_gif
    from widgets.views.race.view import RaceView

    window.player.show_view("race")
    window.session.examples.show_typed("cup at 2, 2")
    window.session.race.set_pace("full")
    window.session.race.play()
    settle()
    view = window.main_area.view
    assert isinstance(view, RaceView)
    canvas, hand = view.example.picture, qtawesome.icon("mdi6.hand-back-right", color="#62bcff")
    there = [(step, step) for step in range(7)]
    back = [*((6, step) for step in range(5, -1, -1)), *((step, 0) for step in range(5, 0, -1))]
    points = [canvas.point_of((5 + y, 4 + x)).toPoint() for y, x in there + back]
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=points[0])
    frames = []
    for point in points:
        QTest.mouseMove(canvas, point)
        while not window.session.frames.settled:
            QTest.qWait(20)
        area = view.deck.rect().translated(view.deck.mapTo(window, QPoint())).adjusted(-8, -4, 8, 6)
        shot = window.grab(area)
        with QPainter(shot) as painter:  # a grab has no pointer
            at = canvas.mapTo(window, point) - area.topLeft()
            painter.drawPixmap(at - QPoint(14, 10), hand.pixmap(30, 30))
        frames.append(ImageQt.fromqpixmap(shot).convert("RGB"))
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=points[-1])
    window.session.examples.canvas.restore()
    rests = {0: 1400, len(there) - 1: 1800}
    milliseconds = [rests.get(index, 260) for index in range(len(frames))]
    (IMAGES / "cup.gif").write_bytes(encoded_gif(frames, milliseconds))


def main(wanted: list[str]) -> None:
    """Drive a window off screen, and save the `wanted` groups of pictures."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PIL import Image
    from PySide6.QtTest import QTest

    from explorer.commands.download import fetch
    from explorer.engine.engine import Engine
    from explorer.files.presets import OPENING_LESSON, lesson_or_file_path
    from explorer.hub.catalogue import GPT2
    from explorer.session.hand_weights import write_weights
    from explorer.session.writing import Writing
    from explorer.spec.sampling import Sampling
    from explorer.spec.written import Index
    from widgets.app import open_window
    from widgets.export.command import run as export
    from widgets.export.figures import figure_of
    from widgets.views.inside.all_heads import AllHeads
    from widgets.views.sweep.view import SweepView

    IMAGES.mkdir(parents=True, exist_ok=True)
    with Engine() as engine, tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault("ATTENTION_EXPLORER_HOME", folder)
        window = open_window(None, engine)
        session, main_area = window.session, window.main_area
        window.resize(1440, 810)
        session.race.set_pace("full")

        window.start()

        def settle() -> None:
            """Wait until training has ended and the window shows its result."""
            for _ in range(2):  # the second frame has the layout that the first one caused
                session.request_frame()
                while not session.settled:
                    QTest.qWait(20)
                QTest.qWait(400)

        def screenshot(name: str) -> None:
            settle()
            window.grab().save(str(IMAGES / f"{name}.png"))

        def four_screens(name: str, scenes: list[tuple[str, int]]) -> None:
            """In Present. Each is a lesson with the number of one of its scenes."""
            sheet, opened = Image.new("RGB", (2 * 720 + 8, 2 * 405 + 8), "#aeb7c6"), OPENING_LESSON
            for place, (lesson, scene) in enumerate(scenes):
                if lesson != opened:
                    window.files.open(lesson_or_file_path(opened := lesson))
                    settle()
                window.player.go_to_scene(scene)
                session.race.set_pace("full")
                screenshot(name)
                with Image.open(IMAGES / f"{name}.png") as shot:
                    small = shot.resize((720, 405), Image.Resampling.LANCZOS)
                sheet.paste(small, (place % 2 * 728, place // 2 * 413))
            sheet.save(IMAGES / f"{name}.png")

        if "window" in wanted:
            window.side.setup.models.toggle(3)
            screenshot("race")
            window.player.show_view("network")
            screenshot("network")
            window.player.show_view("inside")
            screenshot("inside")
            window.toggle_present()
            window.showNormal()
            window.resize(1280, 720)
            four_screens("screens", [(OPENING_LESSON, scene) for scene in (0, 3, 4, 5)])
            window.player.go_to_scene(3)
            screenshot("present")
            window.toggle_present()
            window.player.leave()
            settle()
            window.teaching.upkeep.forget_way_back()
            export(OPENING_LESSON, IMAGES / "race.gif", force=True)
        if "puzzle" in wanted:
            window.resize(1440, 810)
            window.files.open(lesson_or_file_path("puzzle-previous"))
            settle()
            window.player.go_to_scene(1)
            settle()
            cells: dict[Index, float] = {(3 + p, 4 + p): 4 for p in (1, 2, 3)}
            write_weights(session, "layers.0.layer.query.weight", cells)
            screenshot("puzzle")
            session.undo()
            window.files.open(lesson_or_file_path(OPENING_LESSON))
            settle()
            window.player.leave()
        if "tuning" in wanted:
            window.toggle_present()
            window.showNormal()
            window.resize(1280, 720)
            scenes = [("fine-tuning", 7), ("fine-tuning", 9), ("reward", 1), ("reward", 5)]
            four_screens("tuning", scenes)
            window.toggle_present()
            window.files.open(lesson_or_file_path(OPENING_LESSON))
            settle()
            window.player.leave()
            window.teaching.upkeep.forget_way_back()
        if "class" in wanted:
            window.resize(1440, 810)
            _class_pictures(window, settle)
            window.files.open(lesson_or_file_path(OPENING_LESSON))
            settle()
            window.player.leave()
            window.teaching.upkeep.forget_way_back()
        if "cup" in wanted:
            window.resize(1280, 800)
            window.files.open(lesson_or_file_path("cup"))
            settle()
            window.player.leave()
            _cup_picture(window, settle)
            window.files.open(lesson_or_file_path(OPENING_LESSON))
            settle()
            window.player.leave()
        if "text" in wanted:
            window.resize(1440, 810)
            window.files.paste(_dates_table())
            screenshot("import")
            window.files.paste(_sums_table())
            screenshot("question")
            window.files.open(lesson_or_file_path("names"))
            settle()
            window.player.leave()
            session.race.set_pace("full")
            session.race.play()
            window.player.show_view("race")
            screenshot("writing")
            window.player.show_view("write")
            session.select(writing=Writing("chris", Sampling(temperature=1.5, top_k=8)))
            screenshot("write")
            window.files.open(lesson_or_file_path(OPENING_LESSON))
            settle()
            window.player.leave()
        if "gpt2" in wanted:
            fetch(GPT2)
            window.resize(1440, 810)
            window.files.open(lesson_or_file_path("gpt2"))
            settle()
            window.player.leave()
            window.player.show_view("write")
            session.examples.show_typed(
                "When Mary and John went to the store, John gave a drink to"
            )
            session.select(layer="layers.18", head=9, skip_first=True)
            screenshot("gpt2-write")
            main_area.show_page("inside", "heads")
            session.examples.show_typed(
                "Say cloud river seven glass tiger, cloud river seven glass"
            )
            session.select(layer="layers.10", head=5)
            settle()
            for heads in main_area.findChildren(AllHeads):
                heads.order.choose("induction")
            screenshot("gpt2-heads")
            window.files.open(lesson_or_file_path(OPENING_LESSON))
            settle()
            window.player.leave()
        if "atlas" in wanted:
            window.resize(1600, 860)
            window.player.show_view("sweep")
            view = main_area.view
            assert isinstance(view, SweepView)
            view.atlas.click()
            settle()
            (IMAGES / "atlas.png").write_bytes(figure_of(view.card, ".png", 1.5))
        window.close()


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["window", "puzzle", "tuning", "class", "cup", "text", "gpt2", "atlas"]
    if "icon" in wanted:
        draw_icon()
    if wanted != ["icon"]:
        main(wanted)
