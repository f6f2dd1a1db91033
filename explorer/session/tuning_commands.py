"""Opening the sheet "Go on from here with other data", and doing what it has been told."""

from collections.abc import Callable
from functools import partial

from explorer.session.importer import first_state
from explorer.session.session import Session
from explorer.session.tuning import go_on
from explorer.spec.experiment import Experiment

TITLE = "Go on from here with other data"
ABOUT = "Add a model that begins with this one's weights, and trains on a file or another task"


def begin_tuning(session: Session, name: str = "") -> None:
    """For the model of this name, or else the selected one, in the race and at the step on show."""
    if session.posed:
        return
    session.race.pause()
    selected = session.make_frame().selected
    if selected and selected.entrant.task.own_model and not name:
        session.tuner.begin(selected.entrant, 0)
        return
    name = name or (selected.model.name if selected else "")
    every = [track.entrant for track in session.playback.tracks]
    racing = [
        x for x in (*session.runs.race(session.selection.variant), *every) if not x.task.own_model
    ]
    if parent := next((x for x in racing if x.model.name == name), next(iter(racing), None)):
        session.tuner.begin(parent, session.playback.position)


def finish_tuning(session: Session, begin: Callable[[Experiment], None] | None = None) -> None:
    """Make the edit, show the new race, and play it from its start.

    If the race is an experiment of its own, a window opens it with `begin`.
    """
    tuning, preview = session.tuner.tuning, session.tuner.preview
    if not (tuning and preview and preview.experiment):
        return
    session.tuner.close()
    if not tuning.begins_an_experiment:
        session.edit(partial(go_on, tuning=tuning), ("models",))
    elif begin:
        begin(preview.experiment)
    else:
        session.open(first_state(preview.experiment))
    if session.document.refusal:
        return
    last = preview.added[-1]
    session.finish_checking()  # which is quick, since the preview has prepared the data
    session.select(model=last.model.name, variant=last.variant, token=None)
    session.race.run_to(None)
    session.race.restart()
    session.race.play()
