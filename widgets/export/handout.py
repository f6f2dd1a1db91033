"""A lesson as one HTML file, for a student who has installed nothing."""

import base64
from importlib.resources import files

import jinja2
from PySide6.QtWidgets import QWidget

from explorer.session.lane import Lane
from explorer.spec import size
from explorer.spec.lesson import Scene
from explorer.tasks.catalogue import task_of
from widgets.export.figures import figure_of
from widgets.export.studio import Studio
from widgets.lessons.claims import BASIS, STATUS, evidence
from widgets.panel.examples import example_text
from widgets.race.view import RaceView
from widgets.view import percent

_MOMENTS = 20


def _embedded(widget: QWidget, suffix: str) -> str:
    kind = "svg+xml" if suffix == ".svg" else "png"
    return f"data:image/{kind};base64,{base64.b64encode(figure_of(widget, suffix, 1.5)).decode()}"


def _result(lane: Lane, race_name: str) -> dict[str, str]:
    values = lane.values("accuracy")
    spread = f"{percent(min(values))} to {percent(max(values))}" if len(values) > 1 else ""
    return {
        "race": lane.entrant.variant or race_name,
        "model": lane.model.name,
        "parameters": f"{size.total(lane.model, task_of(lane.entrant.task).shape).parameters:,}",
        "step": f"{lane.target:,}",
        "accuracy": percent(lane.value("accuracy")),
        "spread": spread,
        "remark": " ".join(
            f"Seed {seed} {end.status} at step {end.step}." for seed, end in lane.endings
        ),
    }


def handout_of(studio: Studio, chosen: Scene) -> bytes:
    session, stage = studio.session, studio.stage
    experiment, lesson = session.experiment, stage.walk.lesson
    last = session.playback.total if chosen.step is None else chosen.step
    steps = studio.moments(last, _MOMENTS)
    race = Scene(title="", model=chosen.model, variant=chosen.variant, example=chosen.example)
    studio.pose(race, last)
    findings, view, frame = stage.findings, stage.view, session.frame
    assert isinstance(view, RaceView)
    assert frame is not None
    charts = [(chart.plot.title, _embedded(chart, ".svg")) for chart in view.charts]
    pages = ["influence"] + ["attention"] * any(lane.model.attention_layers for lane in frame.lanes)
    films: dict[str, list[str]] = {page: [] for page in pages}
    for page, pictures in films.items():
        view.pages.mark(page)
        for step in steps:
            studio.go_to(step)
            pictures.append(_embedded(view.deck, ".png"))
    scenes = []
    for scene in lesson.scenes:
        studio.pose(scene, min(last, last if scene.step is None else scene.step))
        scenes.append(
            (findings.fill(scene.title), findings.fill(scene.text), _embedded(stage.view, ".png"))
        )
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string((files(__package__) / "handout.html").read_text("utf-8"))
    return template.render(
        experiment=experiment,
        lesson=lesson,
        fill=findings.fill,
        task=frame.task.explanation,
        example=example_text(frame.task, frame.tokens),
        steps=steps,
        films=films,
        charts=charts,
        scenes=scenes,
        results=[_result(lane, experiment.race_name) for lane in frame.all_lanes],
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
