"""Writing a model's weights by hand, at the step and the seed on show."""

from collections.abc import Mapping

from explorer.analysis import plan
from explorer.analysis.measures import format_value
from explorer.analysis.starts import snapshot_layout
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec import limits, size, weight_edits
from explorer.spec.experiment import Experiment
from explorer.spec.model import Model, NamedWeights
from explorer.spec.problems import BadInputError
from explorer.spec.written import Index


def is_small(runs: ModelRuns) -> bool:
    """Whether its weights are few enough to be shown, and written, one by one."""
    parameters = size.total(runs.model, runs.task.shape).parameters
    return parameters <= limits.TOUCHED_PARAMETERS and not runs.model.reads_own_files


def weights_on_show(runs: ModelRuns) -> NamedWeights:
    assert runs.snapshot_step is not None
    history = runs.history
    return snapshot_layout(history.spec).named(history.snapshots[runs.snapshot_step])


def accuracy_in_words(session: Session, runs: ModelRuns) -> str:
    """That of the seed on show. For a model that was changed by hand, also what it was before."""
    spec = runs.history.spec
    now = runs.history.measurements.get(runs.snapshot_step or 0, {}).get("accuracy")
    if now is None:
        return ""
    words = f"Held-out accuracy: {format_value(now, share=True)}"
    if spec.parent and spec.model.weights and spec.parent.task == spec.task:
        before = session.engine.history(spec.parent).measurements.get(spec.parent_step, {})
        if "accuracy" in before:
            words += f", and {format_value(before['accuracy'], share=True)} before your changes"
    return words


def is_written_in_place(runs: ModelRuns) -> bool:
    """Whether its first weights are on show, and are set by hand. Else a copy gets the edit."""
    return runs.target == 0 and bool(runs.model.weights)


def write_weights(
    session: Session, name: str, cells: Mapping[Index, float], gesture: object = None
) -> None:
    """Set cells of a tensor of the model on show. Edits with one `gesture` are undone together."""
    if not (runs := session.make_frame().selected):
        return
    in_place = is_written_in_place(runs)

    def write(draft: Experiment) -> Experiment:
        index = _index_of(draft, runs.model)
        if in_place:
            return weight_edits.write_cells(draft, index, name, cells)
        with_copy = _with_copy(draft, index, runs)
        return plan.checked(weight_edits.write_cells(with_copy, len(draft.models), name, cells))

    session.edit(write, ("models",), gesture)
    if not (in_place or session.document.problems):
        selection = session.selection
        layer, head = selection.part_of(runs.model)
        copy = session.experiment.models[-1].name
        kept = selection.intervention_on(runs.model)
        session.select(model=copy, layer=layer, head=head, intervention=kept)


def train_on(session: Session, model: Model) -> None:
    """Let a model that was written by hand train for as long as the others do.

    The race is played from its start, where this model has the weights that were written.
    """
    session.edit(lambda draft: weight_edits.let_train(draft, _index_of(draft, model)))
    if not session.document.problems:
        session.race.run_to(None)
        session.race.restart()
        session.race.play()


def make_readable(session: Session, runs: ModelRuns) -> None:
    """Add a copy whose tokens and positions each have a unit to themselves, and train it."""

    def add(draft: Experiment) -> Experiment:
        index, variant = _index_of(draft, runs.model), runs.entrant.variant
        return plan.checked(weight_edits.add_readable_copy(draft, index, variant, runs.task.shape))

    session.edit_and_train(add)
    if not session.document.problems:
        session.select(model=session.experiment.models[-1].name)


def _index_of(draft: Experiment, model: Model) -> int:
    if (index := draft.index_of(model.name)) is None:
        raise BadInputError("Mend the problem that the panel shows first.")
    return index


def _with_copy(draft: Experiment, index: int, runs: ModelRuns) -> Experiment:
    spec, step = runs.history.spec, runs.snapshot_step
    if draft.lesson and "models" in draft.lesson.hide:
        raise BadInputError(f"This lesson has fixed {runs.model.name}, so its weights stay.")
    if step is None:
        raise BadInputError(f"{runs.model.name} has no weights yet.")
    if spec.intervention_at(step):
        raise BadInputError(
            f"{runs.model.name} had a head silenced or a temperature changed in training, and a "
            "copy would lose that. Rewind to before the change, or choose another model."
        )
    return weight_edits.add_copy_at_step(draft, index, runs.entrant.variant, step, spec.seed)
