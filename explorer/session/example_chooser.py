"""The commands that choose which example or text the views show."""

from dataclasses import replace
from typing import Any, Protocol

from explorer.analysis.questions import Example, example_of
from explorer.session.canvas import Canvas, CanvasOwner
from explorer.session.selection import typed_example, written_text
from explorer.session.writing import Writing
from explorer.spec.problems import BadInputError


class SelectionOwner(CanvasOwner, Protocol):
    """The part of a `Session` that choosing an example needs."""

    @property
    def writing(self) -> Writing: ...

    def select(self, /, **changes: Any) -> None: ...


class ExampleChooser:
    """Turns what the user types or asks for into a selection. It is `session.examples`."""

    def __init__(self, session: SelectionOwner) -> None:
        self._session = session
        self.canvas = Canvas(session)

    def show(self, example: Example) -> None:
        self._session.select(**typed_example(self._session.task, example))
        self.canvas.take_as_untouched()

    def show_typed(self, text: str) -> None:
        """Raises `BadInputError`, and keeps the example, if the text cannot be read."""
        task = self._session.task
        self._session.select(**typed_example(task, example_of(task.parse(text)), text))
        self.canvas.take_as_untouched()

    def show_next(self) -> None:
        """Go on to the next held-out example, and to other samples of writing."""
        selection = self._session.selection
        writing = replace(selection.writing, seed=selection.writing.seed + 1)
        self._session.select(typed=None, row=selection.row + 1, writing=writing)

    def show_typed_second(self, text: str) -> None:
        """Set the example that patching compares with. May raise `BadInputError`."""
        task = self._session.task
        second, length = example_of(task.parse(text)), len(self._session.example)
        if len(second) != length:
            raise BadInputError(
                f"Patching needs as many tokens as in the first: {length}, not {len(second)}."
            )
        self._session.select(second=(task.spec, second))

    def show_next_second(self) -> None:
        """Go on to the next example that is suggested for patching to compare with."""
        self._session.select(second=None, contrast=self._session.selection.contrast + 1)

    def show_writing(self, writing: Writing) -> None:
        """Set the prompt, the sampling settings and the tokens that have been written so far."""
        self._session.select(**written_text(self._session.task, writing))

    def show_other_samples(self) -> None:
        """Keep the text, and sample its continuations with another seed."""
        writing = self._session.writing
        self.show_writing(replace(writing, seed=writing.seed + 1))
