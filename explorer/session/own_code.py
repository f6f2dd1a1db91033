"""Starting on a layer, task, reward or exercise of one's own. The window then opens its file."""

from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path

from explorer.files import starters
from explorer.files.opening import load_draft
from explorer.session import model_commands, variant_edits
from explorer.session.compound_edits import change_task
from explorer.session.draft_checker import EXAMINING
from explorer.session.session import Session
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError, Where
from explorer.spec.task import TASKS
from explorer.tasks.registry import task_of

YOUR_OWN = "Your own…"
ABOUT_A_LAYER = "Write a layer in Python. A working file opens in your editor."
ABOUT_A_TASK = "Write a task in Python. A working file opens in your editor."
ABOUT_A_REWARD = "Write a reward in Python. A working file opens in your editor."


def write_layer(session: Session, model: int, to: str) -> None:
    """`to` is the name that the layer will have, such as "layers.2"."""
    try:
        kind, path = starters.create_starter_plugin("layer")
    except BadInputError as error:
        return _refuse(session, error, ("models", model, to.partition(".")[0]))
    session.reload_plugins()
    model_commands.add_layer(session, model, kind, to)
    return session.set_plugin_to_edit(path)


def write_task(session: Session) -> None:
    try:
        kind, path = starters.create_starter_plugin("task")
    except BadInputError as error:
        return _refuse(session, error, ("task",))
    session.reload_plugins()
    choose_task(session, kind)
    return session.set_plugin_to_edit(path)


def write_reward(session: Session, where: Where) -> None:
    """`where` is the setting that is to name it."""
    try:
        kind, path = starters.create_starter_plugin("reward")
    except BadInputError as error:
        return _refuse(session, error, where)
    session.reload_plugins()
    session.edit(partial(edits.put, where=where, value=kind), where)
    return session.set_plugin_to_edit(path)


def choose_task(session: Session, kind: str, variant: int | None = None) -> None:
    """For the main race or a variant.

    The models are suited to the task, so a user's own must have made its examples first.
    """
    identity = session.document.state.identity

    def make() -> None:
        with suppress(BadInputError):  # the edit will say so
            task_of(TASKS[kind].model_validate({}))

    def choose(made: Future[None] | None = None) -> None:
        if session.document.state.identity != identity:
            return
        if variant is None:
            session.edit(partial(change_task, kind=kind), ("task",))
        elif variant < len(session.document.state.draft.variants):
            change = partial(variant_edits.with_kind, index=variant, kind=kind)
            session.edit(change, ("variants", variant, "task"))

    session.background.drop("task")
    if TASKS[kind].version:
        session.background.run("task", EXAMINING, make, choose)
        session.request_frame()
    else:
        choose()


def prepare_exercise(session: Session, exercise: starters.Exercise) -> tuple[Path, Experiment]:
    """An exercise's file and its race, which is yet to be `checked`."""
    path = starters.start_exercise(exercise)
    session.reload_plugins()
    return path, load_draft(exercise.race)


def _refuse(session: Session, error: BadInputError, where: Where) -> None:
    def fail(experiment: Experiment) -> Experiment:
        raise error

    session.edit(fail, where)
