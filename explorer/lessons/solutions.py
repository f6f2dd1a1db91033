"""Taking out of a challenge every model and variant that solves it."""

from collections.abc import Callable, Iterable, Iterator

from explorer.analysis.plan import problems
from explorer.lessons.homework import baseline_models, graded_models, matching_models
from explorer.lessons.validate import lesson_problems
from explorer.spec.experiment import Experiment, Variant, training_with
from explorer.spec.lesson import Lesson
from explorer.spec.lineage import ancestors
from explorer.spec.model import Model
from explorer.spec.problems import BadInputError
from explorer.spec.weight_edits import is_puzzle

IsSolved = Callable[[Experiment], bool]  # whether all of its claims hold


def without_solutions(
    challenge: Experiment, earlier: Iterable[Experiment], is_solved: IsSolved
) -> tuple[Experiment, list[str]]:
    """The challenge for students to start from, and a sentence on each thing that was changed.

    A teacher may have solved it since its `earlier` forms.
    Raises `BadInputError` if no start is left.
    """

    def solves(tried: Experiment) -> bool:
        return not lesson_problems(_without_broken_references(tried)) and is_solved(tried)

    start, changes = challenge, []
    if is_solved(challenge):
        for opened in earlier:
            start = _with_earlier_setup(challenge, opened)
            if not (lesson_problems(start) or is_solved(start)):
                break
        else:
            raise BadInputError(
                "Not saved: the claims already hold, so the copy would give the solution away. "
                "Change the model to the one that students start from, and keep yours in the notes."
            )
        changes.append("You have solved it here, so they start from your earlier set-up.")
    needed = graded_models(start) | baseline_models(start)
    models = [
        model
        for model in start.models
        if model.name in needed
        or (model.visible and not any(map(solves, _with_model_graded(start, model))))
    ]
    models = [model for model in models if all(x in models for x in ancestors(start, model))]
    variants = [
        variant
        for variant in start.variants
        if not (
            _is_optional_training_variant(start, variant)
            and solves(_with_training_of(start, variant))
        )
    ]
    races = ["", start.race_name, *(variant.name for variant in variants)]
    models = [model for model in models if any(map(model.runs_in, races))]
    names = [model.name for model in start.models if model not in models]
    names += [variant.name for variant in start.variants if variant not in variants]
    if names:
        changes.append(f"Left out, with any scene that shows it: {', '.join(names)}.")
    return _without_broken_references(start.but(models=models, variants=variants)), changes


def _lesson(experiment: Experiment) -> Lesson:
    return experiment.lesson or Lesson()


def _with_earlier_setup(challenge: Experiment, opened: Experiment) -> Experiment:
    """The challenge with the models and training that it had when it was `opened`."""
    lesson, models = _lesson(challenge), list(challenge.models)
    if _lesson(opened).challenge != lesson.challenge or not opened.models:
        return challenge
    for index, earlier in enumerate(matching_models(challenge, opened)):
        name = models[index].name
        is_students = "models" not in lesson.hide or is_puzzle(challenge, models[index])
        if earlier and name in graded_models(challenge) and is_students:
            models[index] = earlier.but(name=name)
    training = challenge.training
    if "training" not in lesson.hide:
        training = opened.training.but(**training.model_dump(include={"steps", "seed", "seeds"}))
    return challenge.but(models=models, training=training)


def _with_model_graded(challenge: Experiment, model: Model) -> Iterator[Experiment]:
    """The challenge with a copy of the model in each graded one's place."""
    for index, graded in enumerate(challenge.models):
        if graded.name in graded_models(challenge):
            models = list(challenge.models)
            models[index] = model.but(name=graded.name, colour=graded.colour)
            tried = challenge.but(models=models)
            if not problems(tried):  # a model that starts from the graded one cannot replace it
                yield tried


def _is_optional_training_variant(challenge: Experiment, variant: Variant) -> bool:
    """Whether a variant has training settings that a student could copy, and no claim needs it."""
    lesson = _lesson(challenge)
    claimed = {name for claim in lesson.claims for name in (claim.figure, claim.minus, claim.over)}
    races = {figure.variant for name, figure in lesson.figures.items() if name in claimed}
    return bool(variant.training) and variant.name not in races


def _with_training_of(challenge: Experiment, variant: Variant) -> Experiment:
    """The challenge with a variant's training settings as its own."""
    return challenge.but(training=training_with(challenge.training, variant.training))


def _without_broken_references(experiment: Experiment) -> Experiment:
    """The experiment without the figures and scenes that refer to something that it lacks."""

    def faulty(table: str) -> set[str | int]:
        places = (problem.where for problem in lesson_problems(experiment))
        return {where[2] for where in places if where[:2] == ("lesson", table)}

    lesson, gone = _lesson(experiment), faulty("figures")
    figures = {name: figure for name, figure in lesson.figures.items() if name not in gone}
    experiment = experiment.but(lesson=lesson.but(figures=figures))
    gone = faulty("scenes")
    scenes = [scene for index, scene in enumerate(lesson.scenes) if index not in gone]
    asked = lesson.prediction
    if asked:
        asked = asked.but(after=len(set(range(asked.after)) - gone))
    return experiment.but(lesson=lesson.but(figures=figures, scenes=scenes, prediction=asked))
