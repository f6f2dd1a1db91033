"""What a model of a text expects after a prompt."""

from functools import partial

import numpy as np

from explorer.analysis.sampling import chances
from explorer.api.answers.array import Numbers
from explorer.api.answers.viewed import Viewed
from explorer.api.arguments import flag
from explorer.api.figure import Figure
from explorer.api.heads import head_given, is_head_given
from explorer.api.table import Table
from explorer.drawing.arranging import in_a_column
from explorer.figures.maps import head_label
from explorer.screens.writing import TokenRun, draw_chances, draw_token_run, token_places
from explorer.session.writing import ShownWriting
from explorer.spec.sampling import Sampling
from explorer.spec.training import Intervention

_WIDTH, _TYPE_SIZE, _MOST_TEXT_HEIGHT, _BARS_HEIGHT = 640, 14, 240, 260


class NextTokenOdds(Numbers):
    """As an array, it is each of the `classes`' `chances` of being drawn.

    `probabilities` and `logits` are the model's own, before temperature, top-k and top-p.
    A token that is never written, such as that for unknown characters, has none.
    """

    _axes = "(classes,)"

    def __init__(self, viewed: Viewed, text: ShownWriting) -> None:
        self._text, self._found = text, (found := viewed.ask(text.question(Intervention())))
        self.classes, self.logits = list(text.task.classes), found.logits
        self.probabilities = chances(found.logits, Sampling())
        self.chances = chances(found.logits, text.writing.sampling)
        super().__init__(self.chances, viewed)

    def table(self) -> Table:
        """Every token, the likeliest first."""
        order = np.argsort(-self.probabilities, kind="stable")
        return Table(
            token=[self.classes[index] for index in order],
            probability=self.probabilities[order].tolist(),
            chance=self.chances[order].tolist(),
        )

    def figure(
        self, layer: str | None = None, head: int = 0, *, skip_first: bool = False
    ) -> Figure:
        """The prompt is shaded by where one head looks from its last token, or else all heads.

        `skip_first` leaves the first token out of the shading.
        """
        flag(skip_first, "skip_first")
        model, text, sampling = self._subject.model, self._text, self._text.writing.sampling
        notes, chosen = [text.task.note_on(text.writing.prompt)], None
        if is_head_given(layer, head):
            chosen = head_given(model, layer, head, model.attention_layers)
        if (weights := text.attention(self._found, chosen)) is not None:
            who = head_label(model, chosen) if chosen else "The mean of all heads"
            but = ", leaving out the first" if skip_first else ""
            notes.append(f"{who} gives the darker tokens more weight{but}.")
        if sampling != Sampling():
            notes.append(f"Filled: drawn with {sampling}. Outlined: the model's own probability.")
        run = TokenRun(text.names, None, text.chosen, weights, self._found.first, skip_first)
        needed = token_places(run.names, _TYPE_SIZE, _WIDTH - 40)[-1].bottom + 4
        heights = round(min(needed, _MOST_TEXT_HEIGHT)), _BARS_HEIGHT
        prompt = partial(draw_token_run, run, (_TYPE_SIZE, _TYPE_SIZE))
        bars = partial(
            draw_chances, self.classes, self.logits, sampling, _TYPE_SIZE, colour=model.colour
        )
        title = f"What comes after “{text.names[text.chosen]}”?"
        draw, note = in_a_column([prompt, bars], heights), " ".join(filter(None, notes))
        return self._subject.figure(draw, title, _WIDTH, sum(heights) + 20, note)

    def __repr__(self) -> str:
        likeliest = np.argsort(-self.probabilities, kind="stable")[:3]
        said = ", ".join(f"{self.classes[i]!r} {self.chances[i]:.1%}" for i in likeliest)
        return f"<Next token of {self._subject.whose}: {said}, …>"
