"""Challenges: the copy that a student gets, and what is graded of the file that comes back."""

from collections.abc import Iterable, Mapping

from explorer.lessons.claims import figure_goals
from explorer.lessons.library import catalogue
from explorer.plan import checked
from explorer.spec import size
from explorer.spec.edits import with_training
from explorer.spec.experiment import Experiment
from explorer.spec.fields import nearest
from explorer.spec.lesson import Lesson
from explorer.spec.problems import BadInputError
from explorer.tasks.catalogue import task_of

# How far a submission may outgrow its challenge, so that one file cannot stall a whole class's.
MOST_STEPS = 20
MOST_ARITHMETIC = 1000


def student_copy(experiment: Experiment) -> Experiment:
    """The experiment without the teacher's notes."""
    lesson = experiment.lesson
    return experiment.but(lesson=lesson.but(notes="")) if lesson else experiment


def originals(own: Iterable[Experiment] = ()) -> dict[str, Experiment]:
    """The challenges by name. A teacher's own replaces a shipped one of the same name."""
    found: dict[str, Experiment] = {}
    for experiment in own:
        name = (experiment.lesson or Lesson()).challenge
        if name and found.setdefault(name, experiment) != experiment:
            raise BadInputError(
                f'two different files could be the original of "{name[:60]}". '
                "Put the students' files in a folder, and name that beside your own."
            )
    shipped = {entry.lesson.challenge: entry.experiment for entry in catalogue()}
    return {name: experiment for name, experiment in shipped.items() if name and experiment} | found


def as_graded(submission: Experiment, challenges: Mapping[str, Experiment]) -> Experiment:
    """The student's models and training, with the original's task, seeds and claims."""
    given = submission.lesson or Lesson()
    if not given.challenge:
        raise BadInputError("it names no challenge. Start from the challenge, and save that.")
    original = challenges.get(given.challenge)
    if not (original and original.lesson):
        hint = nearest(given.challenge, challenges)
        raise BadInputError(
            f'there is no challenge "{given.challenge[:60]}". {hint} '
            "For a challenge of your own, name its file in the same command."
        )
    graded = original.but(
        models=submission.models,
        training=submission.training,
        lesson=original.lesson.but(student=given.student, answer=given.answer),
    )
    # The student may have worked on other hardware, and may not pick the luckiest seed.
    fixed = original.training.model_dump(include={"seed", "seeds", "threads", "device"})
    graded = checked(with_training(graded, **fixed))
    limits = {"steps": MOST_STEPS, "arithmetic": MOST_ARITHMETIC}
    for (what, most), used, set_ in zip(
        limits.items(), _work(graded), _work(original), strict=True
    ):
        if used > most * set_ > 0:
            raise BadInputError(
                f"it needs over {most:,} times the challenge's {what}, so it was not retrained."
            )
    return graded


def _work(experiment: Experiment) -> tuple[int, int]:
    """The most steps, and the most multiply-adds, of any run that the figures need."""
    goals = figure_goals(experiment)
    arithmetic = (
        step * spec.training.batch * size.total(spec.model, task_of(spec.task).shape).multiply_adds
        for spec, step in goals
    )
    return max((step for _, step in goals), default=0), max(arithmetic, default=0)
