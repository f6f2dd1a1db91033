"""How much gradient each layer gets, and how much gets back to each input."""

from dataclasses import replace
from functools import partial

from explorer.analysis.questions import InputGradient
from explorer.api.answers.viewed import Viewed
from explorer.api.arguments import one_of
from explorer.api.figure import Drawable, Figure
from explorer.drawing.arranging import Draw, headed, in_a_row
from explorer.drawing.line_chart import draw_chart_with_legend
from explorer.drawing.patch_picture import draw_patch_picture
from explorer.figures import gradients
from explorer.spec.problems import BadInputError


class Gradients(Drawable):
    """`by_layer` has the norms that training measured at this step, for the parts that train.

    `by_distance` has the mean norm at the embedding, by distance from the last answer. On pictures,
    `by_patch` has one answer's norm at each token. Both are None for a run that has diverged.
    """

    def __init__(self, viewed: Viewed) -> None:
        self._viewed, frame, runs = viewed, viewed.frame, viewed.runs
        self._trained, self._frozen = gradients.trained_parts(frame, runs)
        self.by_layer = gradients.norms_now(runs, self._trained)
        self.by_distance = frame.answer(runs, InputGradient())
        self._flow = None
        if frame.task.shape.grid:
            self._flow = frame.answer(runs, gradients.arrival_question(frame, runs))
        self.by_patch = self._flow.gradients.get("embedding") if self._flow else None

    def figure(self, part: str | None = None) -> Figure:
        """Of all that there is, or only of "layers", "training", "distance" or "picture"."""
        if not (parts := self._parts()):
            raise BadInputError(f"{self._viewed.whose} has no gradient to draw.")
        shown = list(parts.values()) if part is None else [parts[one_of(part, parts, "part")]]
        draws, notes = zip(*shown, strict=True)
        width = 1000 if len(shown) > 1 else 600
        note = " ".join(filter(None, notes))
        return self._viewed.figure(in_a_row(draws), "Gradients", width, 300, note)

    def _parts(self) -> dict[str, tuple[Draw, str]]:
        """Each with what it shows in words."""
        frame, runs, parts = self._viewed.frame, self._viewed.runs, dict[str, tuple[Draw, str]]()
        charted = gradients.charted_parts(self._trained, "")
        if self.by_layer:
            bars = gradients.layer_bars(runs, self.by_layer, charted)
            draw = headed(gradients.BARS_TITLE, partial(gradients.draw_layer_bars, *bars))
            parts["layers"] = draw, gradients.layers_in_words(runs, self.by_layer)
        plot = gradients.layers_plot(frame, runs, charted, self._frozen)
        if any(len(series.curve) for series in plot.series):
            parts["training"] = partial(draw_chart_with_legend, plot), ""
        if self._flow:
            picture = replace(gradients.arrival_picture(frame, runs, self._flow), title="")
            draw = headed(gradients.ARRIVAL_TITLE, partial(draw_patch_picture, picture))
            parts["picture"] = draw, gradients.ARRIVAL_WORDS
        elif self.by_distance is not None:
            words = gradients.distance_in_words(runs.model.name, self.by_distance)
            parts["distance"] = (
                partial(draw_chart_with_legend, gradients.distance_plot(frame)),
                f"{words} {self._viewed.about_others}".strip(),
            )
        return parts

    def __repr__(self) -> str:
        norms = ", ".join(f"{part} {norm:.2g}" for part, norm in self.by_layer.items())
        return f"<Gradients of {self._viewed.whose}: {norms or 'none measured by layer'}>"
