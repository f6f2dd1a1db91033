"""The commands that only a published model has."""

from collections.abc import Callable

from explorer.hub.catalogue import VIT, title_of
from explorer.session.session import Session
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.patches import Pixels
from explorer.tasks.kinds.pretrained import PretrainedSpec


def show_to_vit(session: Session, pixels: Pixels, begin: Callable[[Experiment], None]) -> None:
    """Open the offered vision transformer with `begin`, on a picture. Nothing is downloaded."""
    begin(Experiment(title=title_of(VIT), task=PretrainedSpec(model=VIT)))
    session.examples.canvas.show_picture(pixels)


def use_chat_template(session: Session, is_on: bool) -> None:
    """In the race on show. The prompt stays, and what was written after it goes."""
    variant = session.runs.first_entrant(session.selection.variant).variant

    def switched(experiment: Experiment) -> Experiment:
        for index, race in enumerate(experiment.variants):
            if race.name == variant:
                changes = race.task | {"chat": is_on}
                return edits.put(experiment, ("variants", index, "task"), changes)
        return edits.put(experiment, ("task", "chat"), is_on)

    session.examples.show_writing(session.writing.with_prompt(session.writing.prompt))
    session.edit(switched, ("task",))
