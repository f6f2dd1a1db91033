"""The Network and Write views and the Embeddings page, for runs and published models."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from explorer.analysis.history import History
from explorer.analysis.questions import Embeddings, example_of
from explorer.analysis.writing import write_question
from explorer.api.answers.diagram import NetworkDiagram
from explorer.api.answers.habits import Habits
from explorer.api.answers.next_token import NextTokenOdds
from explorer.api.answers.vectors import FirstFilters, RelativePositions, VectorTable
from explorer.api.answers.viewed import Viewed
from explorer.api.arguments import index_among, plain
from explorer.api.frames import frame_of_run
from explorer.api.heads import head_given, is_head_given
from explorer.api.token_numbers import are_numbers, token_numbers
from explorer.api.trained import Trained
from explorer.figures import vectors
from explorer.figures.maps import has_huge_vocabulary
from explorer.session.shown_example import ShownExample
from explorer.session.writing import ShownWriting, Writing
from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.tasks.language import as_language


class Views(Trained):
    _history: History | None = None  # a published model has none

    def diagram(
        self,
        example: Any,
        answer: int | None = None,
        *,
        token: int | None = None,
        layer: str | None = None,
        head: int = 0,
        start: bool | None = None,
    ) -> NetworkDiagram:
        """The example's way through the network. It follows an answer, or else a token."""
        if answer is not None and token is not None:
            raise BadInputError("A diagram follows either an answer or a token. Give one of them.")
        shown, model = self._shown(example, answer, start), self._spec.model
        if token is not None:  # a decoder's positions go on from the input's end
            count = max(len(shown.example), int(shown.solved.at.max()) + 1)
            shown = replace(shown, token=index_among(token, count, "token"))
        opened = "", 0
        if is_head_given(layer, head):
            opened = head_given(model, layer, head, model.named_layers)
        silenced = (self._spec.intervention_at(self._step) + self._intervention).silenced
        return NetworkDiagram(self._viewed(shown), opened, silenced)

    def embeddings(self, text: Any = None) -> VectorTable | FirstFilters:
        """Each token's vector: of a published vocabulary, the text's. On pictures, the filters."""
        task, model = self._task, self._spec.model
        takes_text = has_huge_vocabulary(task) and not task.shape.grid
        if text is not None and not takes_text:
            raise BadInputError(f"For {model.name}, call embeddings() without a text.")
        if task.shape.grid:
            return FirstFilters(self._viewed())
        question = Embeddings()
        if takes_text and are_numbers(text):
            numbers = token_numbers(text, len(task.classes))[: limits.DRAWN_VOCABULARY, 0]
            question = Embeddings(tokens=tuple(dict.fromkeys(numbers.tolist())))
        elif takes_text:
            if not isinstance(text, str):
                raise BadInputError(
                    f"{model.name} has {len(task.classes):,} tokens, so name some in a text, "
                    'such as embeddings(" one two red green").'
                )
            example = example_of(task.parse(text))
            question = Embeddings(tokens=vectors.own_tokens(task, example))
        return VectorTable(self._viewed(), question)

    def positions(self) -> VectorTable | RelativePositions:
        """Each position's vector; or what a relative scheme has for each distance."""
        model = self._spec.model
        question = vectors.positions_question(model)
        if isinstance(question, Embeddings):
            return VectorTable(self._viewed(), question)
        if question and (found := self._ask(question)):
            return RelativePositions(self._viewed(), found)
        raise BadInputError(vectors.why_absent("positions", model))

    def habits(self, layer: str, head: int = 0) -> Habits:
        """Over held-out examples: which tokens a head looks for, and what it copies."""
        task, model = self._task, self._spec.model
        if not model.heads:
            raise BadInputError(vectors.why_absent("habits", model))
        if task.has_open_end if task.shape.grid else has_huge_vocabulary(task):
            raise BadInputError(
                "Habits are means over held-out examples and a small vocabulary, which "
                f"{model.name} does not have. Use heads() for each head's role."
            )
        return Habits(self._viewed(), head_given(model, layer, head, model.attention_layers))

    def next_token(
        self,
        prompt: str = "",
        temperature: float = 1.0,
        top_k: int | None = None,
        *,
        top_p: float = 1.0,
        written: Sequence[int] | None = None,
        token: int | None = None,
    ) -> NextTokenOdds:
        """The chance with which `write` would draw each token after the prompt.

        `written` has the numbers of tokens that follow the prompt. It looks from the last of all,
        unless `token` is another's position.
        """
        given = {"prompt": prompt, "temperature": temperature, "top_k": top_k, "top_p": top_p}
        checked = write_question(self._task.spec, **plain(given))
        task, writing = as_language(self._task), Writing(checked.prompt, checked.sampling)
        writing = replace(writing, names=task.classes)
        if written is not None:
            numbers = token_numbers(written, len(task.classes), limits.WRITTEN_TOKENS)
            writing = replace(writing, written=tuple(numbers[:, 0].tolist()))
        text = ShownWriting(task, writing)
        if token is not None:
            text = ShownWriting(
                task, text.looking_at(index_among(token, len(text.tokens), "token"))
            )
        return NextTokenOdds(self._viewed(), text)

    def _viewed(self, shown: ShownExample | None = None, history: History | None = None) -> Viewed:
        frame = frame_of_run(self, history or self._history, shown)
        return Viewed(self._spec.model, frame.shown, self._whose, frame)
