"""What a recording would lose if another were saved in its place."""

from collections.abc import Iterable

from explorer.analysis.history import History
from explorer.files.recording import Recording
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson
from explorer.spec.run import entrants


def describe_lost_runs(old: Recording, new: Experiment) -> str:
    """Describe the recorded runs that `new` lacks or ends earlier. Empty if there are none."""
    reached = {each.spec.key: max(each.measurements, default=0) for each in old.histories}
    kept = _last_steps(new)
    lost = []
    for entrant in entrants(old.experiment):
        for spec in entrant.runs:
            step = min(reached.get(spec.key, 0), entrant.steps)
            if spec.key in reached and kept.get(spec.key, -1) < step:
                lost.append((entrant.model.name, spec.seed, step))
    return describe_runs(lost)


def describe_further_runs(old: Recording, new: Iterable[History]) -> str:
    """Describe the recorded runs that have got further than any of `new`, or are not among them."""
    reached = {each.spec.key: max(each.measurements, default=-1) for each in new}
    lasts = ((each.spec, max(each.measurements, default=-1)) for each in old.histories)
    return describe_runs(
        [(x.model.name, x.seed, last) for x, last in lasts if last > reached.get(x.key, -1)]
    )


def describe_lost_writing(old: Experiment, new: Experiment) -> str:
    """Name the lesson, answer or notes that `old` has and `new` lacks. Empty if there are none."""
    if old.lesson and not new.lesson:
        return "a lesson"
    before, after = old.lesson or Lesson(), new.lesson or Lesson()
    if before.answer and not after.answer:
        return "a written answer"
    return "a teacher's notes" if before.has_notes and not after.has_notes else ""


def describe_runs(runs: list[tuple[str, int, int]]) -> str:
    """Describe some runs in a phrase. Each is given as its model's name, seed and last step."""
    if not runs:
        return ""
    model, seed, step = runs[0]
    first = f'"{model}" with seed {seed}, up to step {step:,}'
    return f"a run ({first})" if len(runs) == 1 else f"{len(runs):,} runs (such as {first})"


def _last_steps(experiment: Experiment) -> dict[str, int]:
    """The last step of each run, by its key. Models that differ only in their steps share a run."""
    shortest_first = sorted(entrants(experiment), key=lambda entrant: entrant.steps)
    return {spec.key: entrant.steps for entrant in shortest_first for spec in entrant.runs}
