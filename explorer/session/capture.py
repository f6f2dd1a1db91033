"""What the window shows, as the fields of a scene that would show it again."""

from typing import Any

from explorer.analysis import cadence
from explorer.analysis.questions import MeasureHeads
from explorer.session.focus import silence_of
from explorer.session.session import Session
from explorer.spec.sampling import Sampling
from explorer.spec.scene import Scene
from explorer.spec.views import PANES


def panes_of(view: str, page: str, charts: tuple[str, ...], races: list[str]) -> list[Any]:
    """The pictures that are the heart of a view; none where a screen has nothing like it."""
    measures = list(charts[:1])
    if (view, page) == ("race", "variants"):
        return [{"kind": "bars", "races": races[:4], "measures": measures}]
    if (view, page) == ("race", "writing"):
        return ["writing"]
    if view == "race":
        beside = "attention" if page == "attention" else "influence"
        return [{"kind": "chart", "measures": measures}, beside]
    if view == "network":
        return ["diagram"]
    return [kind for kind, about in PANES.items() if about[1:] == (view, page)][:1]


def captured(
    session: Session, of_view: dict[str, Any], on_screen: Scene | None, *, has_example: bool
) -> dict[str, Any]:
    """`of_view` is what the view says of itself. A scene that is `on_screen` lends its panes."""
    frame, playback, selection = session.make_frame(), session.playback, session.selection
    fields: dict[str, Any] = {"variant": selection.variant, "pace": playback.pace, "step": None}
    if playback.position < playback.total:
        fields["step"] = cadence.STOPS[cadence.stops_before(playback.position + 1) - 1]
    if has_example or on_screen:
        fields["example"] = frame.task.text(frame.shown.tokens)
        if selection.token is not None and selection.token < len(frame.example):
            fields["token"] = selection.token
    if of_view.get("page") == "patching" and frame.second:
        fields["second"] = frame.task.text(frame.second.tokens)
    if frame.text:
        writing = frame.text.writing
        fields["skip_first"] = frame.hides_start_token or None
        fields["prompt"] = writing.prompt
        fields["sampling"] = None if writing.sampling == Sampling() else writing.sampling
    if runs := frame.selected:
        model, own = runs.model, frame.intervention(runs)
        fields["model"] = model.name
        if selection.layer in model.named_layers:
            layer, head = selection.part_of(model)
            fields |= {"layer": layer, "head": head if (layer, head) in model.every_head else None}
        measured = frame.answer(runs, MeasureHeads())
        fields["silence"] = silence_of(own, measured) or None
        fields["temperature"] = {layer: float(f"{t:.3g}") for layer, t in own.temperatures} or None
    if on_screen:
        own_fields = ("show", "stage", "tensor", "view", "page", "charts")
        return fields | {name: getattr(on_screen, name) for name in own_fields}
    experiment = session.experiment
    races = [experiment.race_name, *(variant.name for variant in experiment.variants)]
    view, page, charts = (of_view.get(name, "") for name in ("view", "page", "charts"))
    is_homework = experiment.lesson and experiment.lesson.challenge  # whose students need the view
    return (
        fields
        | of_view
        | {"show": [] if is_homework else panes_of(view, page, tuple(charts), races)}
    )
