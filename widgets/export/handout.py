"""A lesson's screens as one HTML file, for a student who has installed nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from explorer.analysis.task_report import flaws, has_recorded_flaw
from explorer.analysis.trust import flaw_of
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.short_forms import percent
from explorer.drawing.svg import data_address, svg_in_page
from explorer.lessons import glossary
from explorer.lessons.glossary import TermUse
from explorer.screens.bookends import ClosingScreen, PredictionScreen
from explorer.screens.composing import compose
from explorer.screens.illustration import Illustration, draw_illustrations
from explorer.screens.page import LEAST
from explorer.screens.screen import STATUS
from explorer.session.model_runs import ModelRuns
from explorer.spec import size
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson
from explorer.spec.run import entrants
from explorer.spec.scene import Scene
from explorer.tasks.registry import task_of
from widgets.export.figures import figure_of
from widgets.export.offscreen import OffscreenArea

_MOMENTS = 12
_WIDE = Rect(0, 0, 1168, 480)
_NARROW = (460, 560, 700)  # the widths that are tried for a phone


@dataclass(frozen=True)
class _Moment:
    step: int
    wide: Markup
    narrow: list[Markup]  # each pane by itself


def with_screens(experiment: Experiment, chosen: Scene) -> Experiment:
    """Where no scene has a screen of its own, the task and the race get some."""
    lesson = experiment.lesson or Lesson()
    if any(scene.show for scene in lesson.scenes):
        return experiment
    own = chosen.model_dump(include={"model", "variant", "example"})
    models = [entrant.model for entrant in entrants(experiment)]
    model = next((each for each in models if each.name == chosen.model), models[0])
    about = task_of(experiment.task).explanation
    maps = ["influence", "attention"] if model.heads else ["influence"]
    task = {"title": experiment.title, "text": f"{experiment.description} {about}", "step": 0}
    scenes = [
        task | own | {"show": ["example", "models"]},
        *lesson.scenes,
        own
        | {
            "title": "Watch it train",
            "show": ["chart"],
            "text": "All models learn from the same examples.",
        },
        own | {"title": "What the answers depend on", "show": maps, "model": model.name},
    ]
    if experiment.task.own_model:  # there is no race to watch
        shown = {"title": experiment.title, "text": about, "show": ["next", "attention"]}
        scenes = [own | shown | chosen.model_dump(include={"layer", "head"}), *lesson.scenes]
    asked = lesson.prediction and lesson.prediction.but(after=lesson.prediction.after + 1)
    update = {"scenes": tuple(map(Scene.model_validate, scenes)), "prediction": asked}
    return experiment.model_copy(update={"lesson": lesson.model_copy(update=update)})


def _drawn(shown: Sequence[Illustration], room: Rect) -> Drawing:
    draw_illustrations(drawing := Drawing(LEAST), shown, room)
    return drawing


def _svg(drawing: Drawing, room: Rect) -> Markup:
    return Markup(svg_in_page(drawing, room.adjusted(-4, -4, 4, 4)))


def _for_a_phone(shown: Illustration) -> Markup:
    """As narrow as it can be drawn whole."""
    for width in (each for each in _NARROW if each >= shown.least_width):
        room = Rect(0, 0, width, 340 if shown.strip else 480)
        drawing = _drawn([shown], room)
        if not (drawing.abridged or any(text.cut for text in drawing.texts)):
            break
    return _svg(drawing, room)


def _moment(step: int, shown: Sequence[Illustration], room: Rect = _WIDE) -> _Moment:
    wide = _svg(_drawn(shown, room), room)
    return _Moment(step, wide, list(map(_for_a_phone, shown)))


def _runs(text: str) -> Iterator[tuple[str, TermUse | None]]:
    """The text in pieces, each with the term that it is."""
    text, uses = glossary.find_terms(text)
    start = 0
    for use in uses:
        yield from ((text[start : use.start], None), (text[use.start : use.end], use))
        start = use.end
    yield text[start:], None


def _result(runs: ModelRuns, race_name: str) -> dict[str, str]:
    values = runs.values("accuracy")
    spread = f"{percent(min(values))} to {percent(max(values))}" if len(values) > 1 else ""
    remarks = [f"Seed {seed} {end.status} at step {end.step}." for seed, end in runs.endings]
    if unsure := runs.unsure("accuracy"):
        remarks.insert(0, f"Uncertain:{unsure}.")
    if flaw := flaw_of(runs.entrant.runs[0]):
        remarks.insert(0, flaw)
    return {
        "race": runs.entrant.variant or race_name,
        "model": runs.model.name,
        "parameters": f"{size.total(runs.model, task_of(runs.entrant.task).shape).parameters:,}",
        "step": f"{runs.target:,}",
        "accuracy": percent(runs.value("accuracy")),
        "spread": spread,
        "remark": " ".join(remarks),
    }


def _slide(
    offscreen: OffscreenArea, index: int, last: int | None, steps: list[int]
) -> dict[str, Any]:
    main_area, player = offscreen.main_area, offscreen.main_area.player
    step = offscreen.show_slide(index, last)
    assert offscreen.session.frame is not None
    screen = compose(player, offscreen.session.frame, main_area.findings)[0]
    slide: dict[str, Any] = {"screen": screen, "kind": "scene", "moments": [], "picture": ""}
    if isinstance(screen, PredictionScreen | ClosingScreen):
        kind = "prediction" if isinstance(screen, PredictionScreen) else "closing"
        shown = screen.illustrations
        return slide | {
            "kind": kind,
            "moments": [_moment(0, shown, Rect(0, 0, 1168, 200))] if shown else [],
        }
    if not (scene := player.scene) or not scene.show:
        return slide | {"picture": data_address("png", figure_of(main_area.view, ".png", 1.5))}
    trains = scene.shows_training and not all(pane.figures for pane in scene.show)
    trains &= any(runs.entrant.steps for runs in offscreen.session.frame.models)
    for earlier in [each for each in steps if each < step and trains]:
        offscreen.go_to(earlier)
        slide["moments"].append(_moment(earlier, main_area.lesson_screen.content.illustrations))
    slide["moments"].append(_moment(step, screen.illustrations))
    return slide


def handout_of(offscreen: OffscreenArea, last: int | None) -> bytes:
    """No screen shows a step past `last`."""
    session, player = offscreen.session, offscreen.main_area.player
    end = session.playback.total if last is None else last
    steps = session.runs.pin_steps(end, _MOMENTS)
    slides = [_slide(offscreen, index, last, steps) for index in range(len(player.slides))]
    offscreen.go_to(end)
    assert session.frame is not None
    scored = [runs for runs in session.frame.all_models if not runs.entrant.task.own_model]
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string((files(__package__) / "handout.html").read_text("utf-8"))
    return template.render(
        experiment=session.experiment,
        lesson=player.lesson,
        flaws=flaws(session.experiment) if has_recorded_flaw(session.experiment) else [],
        slides=slides,
        runs=_runs,
        plain=glossary.without_stars,
        status=STATUS,
        results=[_result(runs, session.experiment.race_name) for runs in scored],
    ).encode()
