"""A student's hand-in as an experiment for the window.

It has no file, so Save always asks where to write. It names no file either: a student could name
any of the teacher's, and the window would read it.
"""

from explorer.analysis import plan
from explorer.files.data_files import reads_a_file, task_settings
from explorer.files.portable import without_folders
from explorer.lessons.hand_ins import HandIn
from explorer.lessons.homework import for_students, matching_models
from explorer.lessons.results import CheckResult
from explorer.session.document import State
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson
from explorer.spec.model import Model
from explorer.spec.problems import BadInputError


def opened_hand_in(hand_in: HandIn, row: CheckResult, original: Experiment | None) -> State:
    """As it is graded, so that the window agrees with the marks; or else as it was handed in."""
    if not hand_in.experiment:
        raise BadInputError(hand_in.error)
    if row.experiment and original:
        shown = _for_viewing(_with_other_models(row.experiment, hand_in.experiment, original))
        return State(shown, shown, shown)
    _refuse_unless_self_contained(hand_in.experiment)
    # A scene may name a picture's file.
    shown = without_folders(hand_in.experiment).but(lesson=hand_in.lesson.but(scenes=()))
    shown = _for_viewing(shown)
    if not (problems := plan.problems(shown)):
        return State(shown, shown, shown)
    if not original:
        raise BadInputError.of(problems, [model.name for model in shown.models])
    # The panel shows what is impossible, as it does after such an edit of the challenge.
    return State(shown, _for_viewing(original), shown, problems=tuple(problems))


def _for_viewing(experiment: Experiment) -> Experiment:
    """Without the teacher's notes, which a saved copy could take back to the student."""
    given = experiment.lesson or Lesson()
    lesson = for_students(given).but(student=given.student, answer=given.answer)
    return experiment.but(lesson=lesson, study=None)


def _with_other_models(
    graded: Experiment, submission: Experiment, original: Experiment
) -> Experiment:
    """With the student's models that no claim is about, since the answer may speak of them."""
    standing_in = matching_models(original, submission)
    others = [m for m in submission.models if m not in standing_in and not _outside_start(m)]
    try:
        return plan.checked(graded.but(models=[*graded.models, *others]))
    except BadInputError:
        return graded


def _refuse_unless_self_contained(experiment: Experiment) -> None:
    needed = [_outside_start(model) for model in experiment.models]
    for own in task_settings(experiment):
        if reads_a_file(own, experiment) and own.get("file") and not own.get("contents"):
            needed.append(str(own["file"]))
        if isinstance(own.get("model"), str):
            needed.append(own["model"])
    if name := next(filter(None, needed), ""):
        raise BadInputError(
            f"it needs {name[:100]}, and nothing that a hand-in names is read. It opens once it "
            "can be graded, with its original's data and starts."
        )


def _outside_start(model: Model) -> str:
    """The name of the file or the published model that it starts from, if any."""
    return model.start.in_words if model.start and not model.start.is_in_experiment else ""
