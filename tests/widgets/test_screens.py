"""Every screen and every claim of every lesson, in the real window and at its step."""

import pytest
from PySide6.QtGui import QAccessible

from explorer.drawing.marks import Cells
from explorer.files.presets import OPENING_LESSON
from explorer.lessons.library import catalogue
from explorer.screens.illustration import Illustration
from explorer.screens.screen import Screen
from explorer.session.prepared import to_download
from explorer.spec.views import PANES
from tests.widgets.driver import SMALL
from tests.widgets.legibility import faults
from tests.widgets.lesson_walk import SIZES, assert_described, assert_legible_and_true, walk

LESSONS = {x.name: x for x in catalogue() if not (x.lesson.challenge or to_download(x.experiment))}
SHARE_A_RUN = ("names", "sampling")


@pytest.mark.parametrize("name", [x for x in LESSONS if x not in (OPENING_LESSON, *SHARE_A_RUN)])
def test_a_lessons_claims_hold_and_its_screens_are_legible(launch, tmp_path, name):
    """The opening lesson, and those on published models, have files of their own."""
    assert_legible_and_true(launch, tmp_path, LESSONS[name])


def test_so_it_is_where_a_lesson_replays_a_run_of_the_one_before(launch, tmp_path):
    first, second = (LESSONS[name] for name in SHARE_A_RUN)
    runs = assert_legible_and_true(launch, tmp_path, first).session.histories
    assert_legible_and_true(launch, tmp_path, second, runs=runs)


def with_every_pane(task, models, copies):
    of_text = ("writing", "next", "tokens", "ballot", "votes", "before_after")
    of_tuning = ("moved", "adapter")
    of_pictures = ("field", "reach")
    kinds = PANES.keys() - {*of_text, *of_tuning, *of_pictures}
    if '"text"' in task:
        kinds = [*of_text, "example", "chart"]
    elif '"shapes"' in task or '"twins"' in task:
        kinds = {*kinds, *of_pictures} - {"clock", "rings"}  # a lesson has at most 30 scenes
    elif "lora" in models[-1]:
        kinds = [*of_tuning, "models", "diagram"]
    prompt = "Mia found " * 20
    scenes = (
        f'{{ title = "{kind}", show = {[kind] * copies}, token = 1, prompt = "{prompt}" }}'
        for kind in sorted(kinds)
    )
    return f"""
        task = {task}
        training = {{ steps = 5, seeds = 1 }}
        models = [{", ".join(models)}]
        lesson = {{ scenes = [{", ".join(scenes)}] }}
    """


ATTENDS = '{ position = "learned", width = 16, layers = [{ kind = "attention", heads = 8 }] }'
DECODES = '{ width = 8, layers = [{ kind = "lstm" }], decoder = [{ kind = "cross_attention" }] }'
LONG_NAME = f'{{ name = "{"W" * 60}", width = 4, layers = [{{ kind = "dense", hidden = 4 }}] }}'
CROWD = [LONG_NAME, *['{ width = 4, layers = [{ kind = "conv" }] }'] * 6, "{ layers = [] }"]
STATE = '{ width = 8, layers = [{ kind = "ssm", state = 64 }] }'
LINEAR = DECODES.replace(
    '{ kind = "cross_attention" }', '{ kind = "linear_attention" }, { kind = "gru" }'
)
DEEP = "{ width = 16, layers = [" + '{ kind = "attention" }, ' * 9 + "] }"
STRIDED = ATTENDS.replace("layers = [", 'patch = 1, layers = [{ kind = "conv", stride = 3 }, ')
TUNED = '{ start = { model = "Model 1" }, lora = 3 }'
AWKWARD = {
    "deep and tuned": ('{ kind = "shift" }', [DEEP, *[TUNED] * 5]),
    "a state": ('{ kind = "latest", length = 64 }', [STATE]),
    "a state in a decoder": ('{ kind = "lookup" }', [LINEAR]),
    "long": ('{ kind = "reverse", length = 64 }', [ATTENDS]),
    "long and pooled": ('{ kind = "majority", length = 121 }', [ATTENDS]),
    "words": ('{ kind = "sentence" }', [ATTENDS]),
    "a decoder": ('{ kind = "lookup", pairs = 12 }', [DECODES]),
    "a sequence": ('{ kind = "dates" }', [DECODES]),
    "running text": ('{ kind = "text", corpus = "stories", by = "stream" }', [ATTENDS, *CROWD[:3]]),
    "a large clock": ('{ kind = "modular", modulus = 128 }', [ATTENDS]),
    "strided": ('{ kind = "shapes" }', [STRIDED]),
    "a crowd of twins": ('{ kind = "twins" }', [*CROWD[:4], ATTENDS]),
    "a crowd": ('{ kind = "shift" }', CROWD),
}


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("name", AWKWARD)
def test_what_does_not_fit_is_shown_in_part_and_never_made_small(launch, name, copies):
    app = launch(with_every_pane(*AWKWARD[name], copies))
    abridged = set()
    for screen in walk(app):
        for size in SIZES[::2]:
            assert faults(screen, size, whole=False) == [], (screen.title, size)
        assert_described(screen)
        for picture in (x.picture for x in app.screen.drawing.marks if isinstance(x, Cells)):
            said = picture.describe(*(size - 1 for size in picture.values.shape)).split("\n")[-1]
            assert not said.startswith("value")
            assert "weight" in picture.quantity or ": weights" not in picture.title
        assert app.screen.accessibleDescription() == screen.description
        abridged |= {screen.title} if app.screen.drawing.abridged else set()
        app.screen.grab()
    if (name, copies) == ("long", 2):
        assert {"attention", "heads", "influence", "messages"} <= abridged


def test_maps_side_by_side_are_equally_high(launch):
    app = launch("""
        task = { kind = "lookup", pairs = 3 }
        training = { steps = 5, seeds = 1 }
        models = [{ name = "D", layers = [{kind = "dense"}] }, { layers = [{kind = "attention"}] }]
        lesson.scenes = [{ title = "", show = [{ kind = "mixing", model = "D" }, "attention"] }]
    """)
    app.settle()
    left, right = (mark for mark in app.screen.drawing.marks if isinstance(mark, Cells))
    assert len(left.picture.values) == 2 * len(right.picture.values)
    assert (left.box.top, left.box.bottom) == (right.box.top, right.box.bottom)
    app.key("1")
    app.settle()
    assert len({card.map.height() for card in app.view.cards}) == 1


def test_the_audit_finds_each_kind_of_fault(launch):
    launch()

    def sloppy(drawing, box):
        drawing.text((100, 300), "tiny", 15)
        drawing.text((100, 400), "under", 18)
        drawing.text((120, 405), "over", 18)
        drawing.text((1270, 500), "outside", 18)
        drawing.text((100, 600), "far too long for its place", 18, most=60)

    screen = Screen(title="", illustrations=[Illustration(sloppy)])
    kinds = {fault.partition(":")[0] for fault in faults(screen, SIZES[0])}
    assert kinds == {"too small", "overlapping", "off the screen", "cut short"}


@pytest.mark.parametrize(("task", "paired"), [("dates", False), ("reverse", True)])
def test_an_answer_stands_under_a_token_only_if_it_belongs_to_it(launch, task, paired):
    app = launch(f"""
        task = {{ kind = "{task}" }}
        training = {{ steps = 5, seeds = 1 }}
        models = [{DECODES}]
        lesson.scenes = [{{ title = "", show = "example" }}]
    """)
    app.settle()
    texts = app.screen.drawing.texts

    def places(name):
        label = next(text.box for text in texts if text.text == name)
        row = (text.box for text in texts if abs(text.box.centre_y - label.centre_y) < 1)
        return [box.centre_x for box in row if box != label]

    tokens, answers = places("input"), places("right answer")
    assert len(tokens) == len(app.frame.shown.names)
    assert (tokens[:6] == pytest.approx(answers[:6])) == paired


def test_a_turn_of_the_page_is_announced_once(launch, monkeypatch):
    said = []

    def listen(event):
        said.append(event.message())

    app = launch(
        SMALL + '[lesson]\nscenes = [{ title = "One", show = "example", step = 0 },'
        '{ title = "A *token*", show = "chart", pace = "full" }]'
    )
    app.settle()
    monkeypatch.setattr(QAccessible, "updateAccessibility", listen)
    app.key("Right")
    app.settle()
    assert said[-1] == "2 of 2. A token."
    assert len(set(said)) == len(said)
    assert f"At step {app.frame.total}," in app.screen.accessibleDescription()
