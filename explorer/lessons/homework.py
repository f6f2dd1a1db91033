"""Challenges: the copy that a student gets, and what is graded of the file that comes back."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from explorer.analysis.plan import checked
from explorer.files.experiments import write_experiment
from explorer.files.portable import portable
from explorer.files.scene_pictures import with_pictures_within
from explorer.files.sources import is_recording
from explorer.lessons.claims import entrant_of, figure_goals
from explorer.lessons.formulas import FORMULAS
from explorer.lessons.library import catalogue
from explorer.lessons.readings import UnmeasurableError
from explorer.lessons.validate import lesson_problems, screen_problems
from explorer.spec import size
from explorer.spec.edits import with_training
from explorer.spec.experiment import Experiment, training_with
from explorer.spec.fields import did_you_mean
from explorer.spec.lesson import Lesson
from explorer.spec.lineage import ancestors
from explorer.spec.model import Model
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.spec.task import FromFile, TaskSpec
from explorer.spec.weight_edits import given_tensors, is_puzzle
from explorer.spec.written import entries
from explorer.tasks.kinds.table import TableSpec
from explorer.tasks.registry import task_of
from explorer.tasks.tables.settings import columns_of

# How far a submission may outgrow its challenge, so that one file cannot stall a whole class's.
MAX_STEPS_FACTOR = 20
MAX_ARITHMETIC_FACTOR = 1000
_PICTURE_CHARACTERS = 700_000  # of an experiment file's 1 MB, which leaves room for an answer
# The student may have worked on other hardware, and may not pick the luckiest seed.
FIXED_TRAINING_SETTINGS = ("seed", "seeds", "threads", "device")
_TABLE_READING_SETTINGS = (
    "contents",
    "layout",
    "separator",
    "header",
    "input",
    "target",
)  # of a table's rows


def with_step_budget(experiment: Experiment) -> Experiment:
    """Fix a challenge's figures at its own last step, so that training longer does not help.

    A challenge that bounds `steps` has a budget already, and so has the figure `steps_to_solve`.
    """
    lesson = experiment.lesson
    if not (lesson and lesson.challenge):
        return experiment
    figures = dict(lesson.figures)
    bounded = (figures.get(claim.figure) for claim in lesson.claims if claim.at_most is not None)
    if any(figure and figure.measure == "steps" for figure in bounded):
        return experiment
    for name, figure in figures.items():
        if figure.step is None and figure.measure not in (*FORMULAS, "steps_to_solve"):
            with suppress(UnmeasurableError):
                figures[name] = figure.but(step=entrant_of(experiment, figure).steps)
    return experiment.but(lesson=lesson.but(figures=figures))


def fixed_settings(experiment: Experiment) -> tuple[str, ...]:
    """The training settings that a student may not change, since grading would ignore them."""
    return ("seed", "seeds") if experiment.lesson and experiment.lesson.challenge else ()


def for_students(lesson: Lesson) -> Lesson:
    """The lesson without the teacher's notes, name and answer.

    A challenge also loses all that would hint at its solution.
    """
    lesson = lesson.without_notes().but(student="", answer="", for_students=True)
    if not lesson.challenge:
        return lesson
    return lesson.but(
        takeaway="",
        caveat="",
        tries=(),
        questions=(),
        prediction=lesson.prediction and lesson.prediction.but(answer=None, claims=()),
        scenes=[scene.but(knobs=()) for scene in lesson.scenes],
        claims=[claim.but(basis="observed", argument="") for claim in lesson.claims],
    )


def student_copy(experiment: Experiment, folder: Path | None = None) -> Experiment:
    """The experiment as students get it: with the lesson `for_students`, and any table inside."""
    copy = portable(with_step_budget(experiment), folder).but(study=None)
    return copy.but(lesson=for_students(copy.lesson)) if copy.lesson else copy


def check_fit_for_students(experiment: Experiment) -> None:
    """Raise `BadInputError` if the lesson has a fault, so that it is not handed out."""
    if faults := lesson_problems(experiment) or screen_problems(experiment):
        raise BadInputError(f"Not saved, since the lesson has a fault: {faults[0].message}")


def save_student_copy(experiment: Experiment, path: Path) -> None:
    """Save the copy for students.

    A file that it replaces loses its comments, which may be the teacher's.
    """
    check_fit_for_students(experiment)
    copy = student_copy(experiment, path.absolute().parent)
    if is_recording(path):
        from explorer.files.recording import save_recording

        save_recording(path, copy, [])
    else:
        write_experiment(with_pictures_within(copy, _PICTURE_CHARACTERS), path)


def originals(own: Iterable[Experiment] = ()) -> dict[str, Experiment]:
    """The challenges by name. A teacher's own replaces a shipped one of the same name."""
    every = [*(entry.experiment for entry in catalogue()), *own]
    return {x.lesson.challenge: x for x in every if x and x.lesson and x.lesson.challenge}


def experiment_to_grade(submission: Experiment, challenges: Mapping[str, Experiment]) -> Experiment:
    """The student's models and training, with the original's task, seeds, budget and claims."""
    given = submission.lesson or Lesson()
    if not given.challenge:
        raise BadInputError("it names no challenge. Start from the challenge, and save that.")
    if given.challenge not in challenges:
        hint = did_you_mean(given.challenge, challenges)
        raise BadInputError(
            f'there is no challenge "{given.challenge[:60]}". {hint} '
            "For a challenge of your own, choose its file as the original."
        )
    if not submission.models:
        raise BadInputError("it has no model of its own, and a pretrained one is not graded.")
    original = with_step_budget(challenges[given.challenge])
    lesson = original.lesson or Lesson()
    training = original.training if "training" in lesson.hide else submission.training
    graded = original.but(
        models=list(_models_to_grade(original, submission.but(training=training))),
        training=training,
        lesson=lesson.but(student=given.student, answer=given.answer),
    )
    graded = checked(
        with_training(graded, **original.training.model_dump(include=set(FIXED_TRAINING_SETTINGS)))
    )
    _check_objectives(original, graded)
    limits = {"steps": MAX_STEPS_FACTOR, "arithmetic": MAX_ARITHMETIC_FACTOR}
    for (what, most), used, set_ in zip(
        limits.items(), _steps_and_arithmetic(graded), _steps_and_arithmetic(original), strict=True
    ):
        if used > most * set_ > 0:
            raise BadInputError(
                f"it needs over {most:,} times the challenge's {what}, so it was not retrained."
            )
    return graded


def _check_objectives(original: Experiment, graded: Experiment) -> None:
    """Examples would bring answers that a reward withholds, and another reward another score."""
    figures = (original.lesson or Lesson()).figures.values()
    scored = ["reward"] if any(figure.measure == "reward" for figure in figures) else []
    given = {(each.variant, each.model.name): each.training for each in entrants(original)}
    for own in entrants(graded):
        training = given.get((own.variant, own.model.name))
        if not training or training.objective == "examples":
            continue
        for name in ("objective", *scored):
            if name not in training.unused and getattr(own.training, name) != getattr(
                training, name
            ):
                raise BadInputError(
                    f"{own.model.name} has another {name} than the challenge gives it. "
                    f'Set {name} = "{getattr(training, name)}".'
                )


def notes_on_ignored_changes(submission: Experiment, original: Experiment) -> list[str]:
    """Sentences on what a student has changed or added that grading ignores."""

    def parts(experiment: Experiment) -> dict[str, object]:
        task, claims = experiment.task, (experiment.lesson or Lesson()).claims
        return {
            "task": task.model_dump(
                exclude={*task.data_origin, *_TABLE_READING_SETTINGS, "recorded_data"}
            ),
            "table": _data_read_by(task),
            "claims": [claim.but(text="") for claim in claims],  # words follow a renamed model
        }

    theirs, mine = parts(submission), parts(original)
    changed = " and ".join(name for name in mine if theirs[name] and theirs[name] != mine[name])
    found = [f"It has changed the original's {changed}, which was ignored."] if changed else []
    graded = list(filter(None, matching_models(original, submission)))
    for given, own in zip(original.models, matching_models(original, submission), strict=True):
        if own and own.start and given.start and own.start.in_words != given.start.in_words:
            found.append(f"{own.name} was started from {given.start.in_words}, as in the original.")
    if others := [model.name for model in submission.models if model not in graded]:
        found.append(f"The claims are not about {', '.join(others)}, which was not graded.")
    return found


def _data_read_by(task: TaskSpec) -> list[object]:
    """The examples or words that a task reads from its file, in a form that can be compared."""
    if isinstance(task, TableSpec) and task.contents:
        with suppress(BadInputError):
            return [(pair.input, pair.target) for pair in columns_of(task).pairs]
    return list(task.contents.split()) if isinstance(task, FromFile) else []


def _models_to_grade(original: Experiment, submission: Experiment) -> Iterator[Model]:
    """For each model of the original, the one that is graded in its place, under its name."""
    lesson, compared_with = original.lesson or Lesson(), baseline_models(original)
    varied = {key for variant in original.variants for key in variant.training}
    for given, own in zip(original.models, matching_models(original, submission), strict=True):
        if given.name in compared_with:  # or the student could win by crippling it
            shared = {k: v for k, v in original.training if v != getattr(submission.training, k)}
            kept = {key: value for key, value in shared.items() if key not in varied}
            yield given.but(training=kept | given.training)
        elif own:
            model = own
            if "models" in lesson.hide:
                weights = _weights_in_puzzle(original, given, own)
                model = given.but(training=own.training, weights=weights)
            if "training" in lesson.hide:
                model = model.but(training=given.training, changes=given.changes)
            if (
                dodged := (
                    _overridden_settings(model)
                    - _overridden_settings(given)
                    - {"steps", *FIXED_TRAINING_SETTINGS}
                )
                & varied
            ):
                raise BadInputError(
                    f"{own.name} has its own {min(dodged)}, which a variant of the challenge sets. "
                    "Set it in the shared training."
                )
            if given.name in _ancestors_of(original, graded_models(original)):
                steps = training_with(original.training, given.training).steps
                model = model.but(training=model.training | {"steps": steps})
            yield _with_start_of(given, model).but(name=given.name)


def _weights_in_puzzle(original: Experiment, given: Model, own: Model) -> dict[str, Any]:
    """The student's written weights, except in the tensors that the puzzle gives."""
    if not is_puzzle(original, given):
        return given.weights
    fixed = given_tensors(original, given)
    kept = [entry for entry in entries(given.weights) if entry.name in fixed]
    written = [entry for entry in entries(own.weights) if entry.name not in fixed]
    return {entry.key: entry.numbers for entry in kept + written}


def _with_start_of(given: Model, own: Model) -> Model:
    """Weights from elsewhere would bring training that the challenge's budget does not count."""
    if own.weights and not given.weights:
        raise BadInputError(
            f"{own.name} has weights written by hand, and this challenge is about training them. "
            "Remove its weights."
        )
    if own.votes and given.votes is None:  # they could spell out the held-out answers
        raise BadInputError(f"{own.name} has votes, and this challenge takes none. Remove them.")
    if own.start and not given.start:
        raise BadInputError(
            f"{own.name} starts from {own.start.in_words}, and in this challenge it must start "
            "from its seed."
        )
    return own.but(start=given.start, found_start=given.found_start) if own.start else own


def matching_models(original: Experiment, submission: Experiment) -> list[Model | None]:
    """For each model of the original, the student's model that stands for it, or None.

    That is the one which the student's figures name; else the one with its name, or in its place.
    """
    named = {model.name: model for model in submission.models}
    figures, theirs = ((each.lesson or Lesson()).figures for each in (original, submission))
    renamed = {figures[key].model: theirs[key].model for key in theirs if key in figures}
    found = [named.get(renamed.get(m.name, "")) or named.get(m.name) for m in original.models]
    if any(not figure.model for figure in figures.values()):  # about the first, whatever its name
        found[0] = submission.models[0]
    for index, model in enumerate(submission.models[: len(found)]):
        if not found[index] and model not in found:
            found[index] = model
    return found


def graded_models(original: Experiment) -> set[str]:
    """The names of the models that the claims are about."""
    claims = (original.lesson or Lesson()).claims
    return _models_measured_by(original, [claim.figure for claim in claims])


def baseline_models(original: Experiment) -> set[str]:
    """The names of the models that the claims need only to compare with, or as starts."""
    lesson = original.lesson or Lesson()
    against = [name for claim in lesson.claims for name in (claim.minus, claim.over)]
    against += [figure.over for figure in lesson.figures.values()]
    graded, compared = graded_models(original), _models_measured_by(original, against)
    return (compared | _ancestors_of(original, graded | compared)) - graded


def _ancestors_of(original: Experiment, names: set[str]) -> set[str]:
    """The names of the models that these start from."""
    models = (model for model in original.models if model.name in names)
    return {ancestor.name for model in models for ancestor in ancestors(original, model)}


def _models_measured_by(original: Experiment, figures: Iterable[str]) -> set[str]:
    lesson = original.lesson or Lesson()
    known = (lesson.figures[name] for name in figures if name in lesson.figures)
    return {figure.model or entrants(original)[0].model.name for figure in known}


def _overridden_settings(model: Model) -> set[str]:
    """The training settings that a model has its own value of, at any step."""
    changes = (change.model_dump(exclude_none=True) for change in model.changes)
    return set(model.training).union(*changes)


def _steps_and_arithmetic(experiment: Experiment) -> tuple[int, int]:
    """The most steps, and the most multiply-adds, of any run that the figures need."""
    goals = figure_goals(experiment)
    arithmetic = (
        step * spec.training.batch * size.total(spec.model, task_of(spec.task).shape).multiply_adds
        for spec, step in goals
    )
    return max((step for _, step in goals), default=0), max(arithmetic, default=0)
