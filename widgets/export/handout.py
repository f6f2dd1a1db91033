"""A lesson as one HTML file, for a student who has installed nothing."""

import base64
from importlib.resources import files

import jinja2
from PySide6.QtWidgets import QWidget

from explorer.session.model_runs import ModelRuns
from explorer.spec import size
from explorer.spec.lesson import Scene
from explorer.tasks.registry import task_of
from widgets.export.figures import figure_of
from widgets.export.offscreen import OffscreenArea
from widgets.figures.examples import example_text
from widgets.kit.text import percent
from widgets.views.lessons.claims import BASIS, STATUS, evidence
from widgets.views.race.view import RaceView

_MOMENTS = 20


def _embedded(widget: QWidget, suffix: str) -> str:
    kind = "svg+xml" if suffix == ".svg" else "png"
    return f"data:image/{kind};base64,{base64.b64encode(figure_of(widget, suffix, 1.5)).decode()}"


def _result(runs: ModelRuns, race_name: str) -> dict[str, str]:
    values = runs.values("accuracy")
    spread = f"{percent(min(values))} to {percent(max(values))}" if len(values) > 1 else ""
    return {
        "race": runs.entrant.variant or race_name,
        "model": runs.model.name,
        "parameters": f"{size.total(runs.model, task_of(runs.entrant.task).shape).parameters:,}",
        "step": f"{runs.target:,}",
        "accuracy": percent(runs.value("accuracy")),
        "spread": spread,
        "remark": " ".join(
            f"Seed {seed} {end.status} at step {end.step}." for seed, end in runs.endings
        ),
    }


def handout_of(offscreen: OffscreenArea, chosen: Scene) -> bytes:
    session, main_area = offscreen.session, offscreen.main_area
    experiment, lesson = session.experiment, main_area.player.lesson
    last = session.playback.total if chosen.step is None else chosen.step
    steps = offscreen.session.pin_steps(last, _MOMENTS)
    race = Scene(title="", model=chosen.model, variant=chosen.variant, example=chosen.example)
    offscreen.show_scene(race, last)
    findings, view, frame = main_area.findings, main_area.view, session.frame
    assert isinstance(view, RaceView)
    assert frame is not None
    charts = [(chart.plot.title, _embedded(chart, ".svg")) for chart in view.charts]
    pages = ["influence"] + ["attention"] * any(
        runs.model.attention_layers for runs in frame.models
    )
    films: dict[str, list[str]] = {page: [] for page in pages}
    for page, pictures in films.items():
        view.pages.mark(page)
        for step in steps:
            offscreen.go_to(step)
            pictures.append(_embedded(view.deck, ".png"))
    scenes = []
    for scene in lesson.scenes:
        offscreen.show_scene(scene, min(last, last if scene.step is None else scene.step))
        scenes.append(
            (
                findings.fill(scene.title),
                findings.fill(scene.text),
                _embedded(main_area.view, ".png"),
            )
        )
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string((files(__package__) / "handout.html").read_text("utf-8"))
    return template.render(
        experiment=experiment,
        lesson=lesson,
        fill=findings.fill,
        task=frame.task.explanation,
        example=example_text(frame.task, frame.shown.tokens),
        steps=steps,
        films=films,
        charts=charts,
        scenes=scenes,
        results=[_result(runs, experiment.race_name) for runs in frame.all_models],
        claims=[
            (
                STATUS[v.status],
                v.text,
                evidence(v, changed=False),
                BASIS[v.claim.basis],
                v.claim.argument,
            )
            for v in findings.verdicts
        ],
    ).encode()
