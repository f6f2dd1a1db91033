"""What a model would answer after each layer, and what each part adds to its answer."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from explorer.analysis import questions
from explorer.analysis.history import Floats
from explorer.analysis.picture_questions import PatchLens
from explorer.api.answers.array import ArrayAnswer, Subject
from explorer.api.figure import Drawable, Figure
from explorer.api.heads import head_name
from explorer.api.table import Table
from explorer.drawing.heat_map import draw_map
from explorer.drawing.picture_wall import draw_wall
from explorer.drawing.text import widest
from explorer.figures.lens import LENS_TITLE, draw_terms, lens_picture, terms_title
from explorer.figures.on_pictures import lens_on_picture

_ON_PATCHES = "Under each picture is its answer. The colour is what it makes of each patch alone."
_DIRECT = "These are direct effects only. Patching also finds a part that prepares a later one."
_MOST_BARS = 26


class Lens(ArrayAnswer):
    """Logits of the model's own read-out on each stream. The last stream's are its output."""

    _axes = "(streams, answers, classes)"

    def __init__(
        self, logits: Floats, subject: Subject, flow: questions.Flow, by_patch: PatchLens | None
    ) -> None:
        super().__init__(logits, subject)
        self._flow, self._by_patch = flow, by_patch
        self.streams: list[str] = list(flow.lens)

    def table(self) -> Table:
        """For each stream and answer: the best class, its probability, and the right one's."""
        shown = self._subject.shown
        return Table.of_rows(
            {
                "stream": stream,
                "answer": answer,
                "best": shown.task.classes[lens.best[answer]],
                "probability": float(lens.confidence[answer]),
                "right": float(right) if np.isfinite(right := lens.right[answer]) else None,
            }
            for stream, lens in self._flow.lens.items()
            for answer in range(len(lens.best))
        )

    def figure(self) -> Figure:
        model, shown = self._subject.model, self._subject.shown
        if self._by_patch:
            pictures = lens_on_picture(shown, model, self._flow, self._by_patch)
            per_row = min(len(pictures), 5)
            wall = partial(draw_wall, pictures, per_row=per_row, scale=pictures[0].shading)
            width, height = max(420, 180 * per_row), 220 * math.ceil(len(pictures) / per_row) + 30
            return self._subject.figure(wall, LENS_TITLE, width, height, _ON_PATCHES)
        picture = replace(lens_picture(shown, model, self._flow.lens), column=None)
        assert picture.texts
        words = [*picture.columns, *(text for row in picture.texts for text in row)]
        column = min(110, max(34, round(widest(words, 12)) + 12))
        width, height = 170 + column * len(picture.columns), 56 + 28 * len(picture.rows)
        right = "the token that comes next" if shown.task.writes else "the right answer"
        note = f"A cell gives its answer, and is shaded by the probability of {right}."
        if shown.task.has_open_end:
            note += " In the last column, that is its own final guess."
        draw = partial(draw_map, picture)
        return self._subject.figure(draw, LENS_TITLE, max(480, width), height, note)


class Contributions(Drawable):
    """One logit, less the mean logit, as a sum: `total` is the `parts` and the `biases`."""

    def __init__(self, terms: questions.Contributions, subject: Subject) -> None:
        self._terms, self._subject = terms, subject
        self.answer: int = subject.shown.answer_index
        self.target: str = subject.shown.task.classes[terms.of_class]
        self.total: float = terms.total
        self.biases: float = terms.biases
        self.parts: dict[str, float] = dict(terms.parts)
        self.heads: dict[str, Floats] = {
            name: np.array([terms.heads[name, head] for head in range(layer.heads)], np.float32)
            for name, layer in subject.model.attention_layers.items()
            if (name, 0) in terms.heads
        }

    def table(self) -> Table:
        """A row for each part, and under it for each of its heads, which that part includes."""
        model, rows = self._subject.model, []
        for part, added in self.parts.items():
            rows.append({"name": model.label(part), "layer": part, "head": None, "logit": added})
            rows += [
                {"name": head_name(model, head), "layer": part, "head": head[1], "logit": share}
                for head, share in sorted(self._terms.heads.items())
                if head[0] == part
            ]
        return Table.of_rows([*rows, {"name": "Biases", "logit": self.biases}])

    def figure(self) -> Figure:
        subject, terms = self._subject, self._terms
        bars = min(_MOST_BARS, len(terms.parts) + len(terms.heads) + 3)
        draw, title = partial(draw_terms, subject.model, terms), terms_title(subject.shown, terms)
        return subject.figure(draw, title, 600, max(120, 20 * bars), _DIRECT)

    def __repr__(self) -> str:
        return f"<Contributions to {self.target!r} of {self._subject.whose}: {self.total:.2f}>"
