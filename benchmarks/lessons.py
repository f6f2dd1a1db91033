"""Do the lessons' claims hold on seeds that they were not tuned on, and against tuned losers?

    python benchmarks/lessons.py seeds [LESSON ...]   every claim, on three fresh sets of seeds
    python benchmarks/lessons.py rates [LESSON ...]   every loser, at three learning rates
    python benchmarks/lessons.py table [LESSON ...]   both, as the table in docs/lessons.md

Runs are trained one after another in this process, and timed in CPU seconds, which other work on
the machine disturbs far less than it does the clock. The exit status is 1 if a claim fails.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from explorer.analysis.history import Ending, History
from explorer.analysis.plan import with_models_at_hand
from explorer.engine.messages import Probe
from explorer.files.opening import load_experiment
from explorer.files.presets import lesson_or_file_path
from explorer.lessons.claims import Verdict, assess_lesson, entrant_of
from explorer.lessons.library import catalogue
from explorer.lessons.trial import all_goals
from explorer.lessons.validate import checked_lesson
from explorer.spec.edits import with_training
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Claim, Lesson
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant, RunSpec, entrants
from explorer.training import probes
from explorer.training.loaded_model import LoadedModel
from explorer.training.run import train_run

FRESH_SEEDS = (1000, 2000, 3000)  # the first of each set; margins were chosen on seeds below 100
RATE_FACTORS = (1 / 3, 1, 3)
_SCORES = ("accuracy", "whole", "generated", "final", "test_accuracy", "new_positions")


class Trainer:
    """Trains each run once, and keeps it in a folder if it is given one."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.runs: dict[tuple[str, int], tuple[History, float]] = {}
        self.answers: dict[Probe, Any] = {}  # of pretrained models

    def train(self, spec: RunSpec, steps: Collection[int]) -> tuple[History, float]:
        """The run with its weights at these steps, and the CPU seconds that it took."""
        if spec.task.own_model:
            return train_run(spec, 0), 0.0
        key = spec.key, max(steps)
        path = self.folder and self.folder / f"{spec.key}-{max(steps)}.npz"
        if key not in self.runs and path and path.exists():
            self.runs[key] = _load(spec, path)
        if key not in self.runs or not all(map(self.runs[key][0].has, steps)):
            parents = self.train(spec.parent, [spec.parent_step])[0] if spec.parent else None
            started = time.process_time()
            history = train_run(spec, max(steps), snapshots=len(steps) > 1, parents=parents)
            self.runs[key] = history, time.process_time() - started
            history.snapshots = {s: w for s, w in history.snapshots.items() if s in steps}
            history.checkpoints = {}
            if path:
                _save(*self.runs[key], path)
        return self.runs[key]

    def verdicts(
        self, experiment: Experiment, instead: Callable[[RunSpec], RunSpec] = lambda spec: spec
    ) -> list[Verdict]:
        """`instead` may replace runs by others, which the claims then read in their place."""
        steps = _steps(experiment)
        histories: dict[str, History] = {}

        def history(spec: RunSpec) -> History:
            histories[spec.key] = self.train(instead(spec), steps[spec.key])[0]
            return histories[spec.key]

        @cache
        def answer(probe: Probe) -> Any:
            run = histories[probe.key]
            if probe not in self.answers:  # a model with nothing to train is in every set of seeds
                loaded, weights = LoadedModel(run.spec), run.snapshots[probe.step]
                found = probes.answer(loaded, probe.step, weights, probe.question)
                if run.spec.training.steps:
                    return found
                self.answers[probe] = found
            return self.answers[probe]

        return assess_lesson(experiment, history, answer).verdicts

    def seconds(self, experiment: Experiment) -> float:
        steps = _steps(experiment)
        specs = {spec.key: spec for spec, _ in all_goals(experiment)}
        for ancestor, step in [each for spec in specs.values() for each in spec.ancestors]:
            specs[ancestor.key] = ancestor
            steps.setdefault(ancestor.key, set()).add(step)
        return sum(self.train(spec, steps[key])[1] for key, spec in specs.items())


def _steps(experiment: Experiment) -> dict[str, set[int]]:
    steps: dict[str, set[int]] = {}
    for spec, step in all_goals(experiment):
        steps.setdefault(spec.key, set()).add(step)
    return steps


def _save(history: History, seconds: float, path: Path) -> None:
    record = [
        list(history.measurements.items()),
        history.ending and asdict(history.ending),
        seconds,
    ]
    arrays: dict[str, Any] = {str(step): weights for step, weights in history.snapshots.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(draft := path.with_suffix(".part.npz"), record=json.dumps(record), **arrays)
    draft.replace(path)


def _load(spec: RunSpec, path: Path) -> tuple[History, float]:
    with np.load(path) as saved:
        measurements, ending, seconds = json.loads(str(saved["record"]))
        snapshots = {int(name): saved[name] for name in saved.files if name.isdecimal()}
    return History(spec, dict(measurements), snapshots, ending=ending and Ending(**ending)), seconds


def losers(experiment: Experiment, claim: Claim) -> list[Entrant]:
    """The entrants that an observed claim needs to do badly."""
    figures = (experiment.lesson or Lesson()).figures
    if claim.basis == "theorem" or any("learning_rate" in v.training for v in experiment.variants):
        return []  # no rate can change a theorem, and elsewhere the rate may be the lesson
    wanted_low, wanted_high = [claim.figure], [claim.minus, claim.over]
    if claim.at_most is None:
        wanted_low, wanted_high = wanted_high, wanted_low
    elif claim.at_least is not None:
        return []  # a draw

    def of(names: list[str], measures: Collection[str]) -> list[Entrant]:
        chosen = [figures[name] for name in names if name]
        return [entrant_of(experiment, figure) for figure in chosen if figure.measure in measures]

    read = [figures[name] for name in (claim.figure, claim.minus) if name]
    if len(read) == 2 and read[0].step and read[0].but(measure=read[1].measure) == read[1]:
        return []  # two scores of one model on its way: neither is a rival that tuning could help

    slow = ["steps_to_solve"]
    winners = of(wanted_high, _SCORES) + of(wanted_low, slow)
    return [each for each in of(wanted_low, _SCORES) + of(wanted_high, slow) if each not in winners]


def at_other_rates(trainer: Trainer, experiment: Experiment) -> Iterator[tuple[str, Verdict]]:
    """Each claim about a loser, judged with the loser alone at each of the three rates."""
    for index, claim in enumerate((experiment.lesson or Lesson()).claims):
        for loser in losers(experiment, claim):
            for factor in RATE_FACTORS:
                rate = loser.training.learning_rate * factor
                training = loser.training.but(learning_rate=rate)
                others = {spec.key: replace(spec, training=training) for spec in loser.runs}

                def instead(spec: RunSpec, others: dict[str, RunSpec] = others) -> RunSpec:
                    return others.get(spec.key, spec)

                verdict = trainer.verdicts(experiment, instead)[index]
                if any(trainer.runs[s.key, loser.steps][0].ending for s in others.values()):
                    verdict = replace(verdict, status="holds")  # diverging is a way to lose
                yield f"{loser.model.name} at {rate:.2g}", verdict


def _report(label: str, verdict: Verdict) -> bool:
    status = "holds" if verdict.status == "holds" else "FAILS"
    print(f"  {status}  {label}: {verdict.text} [{verdict.measured}; {verdict.needed}]", flush=True)
    return verdict.status == "holds"


def print_seeds(trainer: Trainer, experiment: Experiment, firsts: list[int]) -> bool:
    held = []
    for first in firsts:
        seeded = with_training(experiment, seed=first)
        held += [_report(f"seed {first}", verdict) for verdict in trainer.verdicts(seeded)]
        print(f"  {trainer.seconds(seeded):.0f} CPU seconds", flush=True)
    return all(held)


def print_rates(trainer: Trainer, experiment: Experiment) -> bool:
    held = [_report(*found) for found in at_other_rates(trainer, experiment)]
    return all(held)


def print_rows(trainer: Trainer, name: str, experiment: Experiment, firsts: list[int]) -> bool:
    """The figures of the lesson's own seeds, then those of each fresh set."""
    own = trainer.verdicts(experiment)
    fresh = [trainer.verdicts(with_training(experiment, seed=first)) for first in firsts]
    rates = list(at_other_rates(trainer, with_training(experiment, seeds=1)))
    lead = [f"`{name}`", f"{trainer.seconds(experiment):.0f}"]
    for index, verdict in enumerate(own):
        text = verdict.text + (" *Theorem.*" if verdict.claim.basis == "theorem" else "")
        sets = " · ".join(_brief(verdicts[index]) for verdicts in fresh)
        tuned = " · ".join(_brief(v) for _, v in rates if v.claim == verdict.claim)
        cells = [*(lead if index == 0 else ["", ""]), text, verdict.needed, _brief(verdict)]
        print(f"| {' | '.join([*cells, sets, tuned])} |", flush=True)
    everything = [*own, *(v for verdicts in fresh for v in verdicts), *(v for _, v in rates)]
    return all(verdict.status == "holds" for verdict in everything)


def _brief(verdict: Verdict) -> str:
    figure = "diverged" if "diverged" in verdict.measured else verdict.measured
    figure = figure.partition(" (")[0].rpartition(": ")[2]
    return figure if verdict.status == "holds" else f"**{figure} (fails)**"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("seeds", "rates", "table"))
    parser.add_argument("lessons", nargs="*", metavar="LESSON|FILE", help="all, if none is named")
    parser.add_argument("--first", type=int, nargs="+", default=list(FRESH_SEEDS), metavar="SEED")
    parser.add_argument("--cache", type=Path, help="keep runs here; empty it when the code changes")
    options = parser.parse_args()
    names = options.lessons or [entry.name for entry in catalogue() if not entry.lesson.challenge]
    torch.set_num_threads(1)
    held = True
    if options.what == "table":
        columns = "Lesson", "CPU s", "Claim", "Needed", "Measured", "Fresh seeds", "Loser's rates"
        print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for name in names:
        experiment, trainer = (
            checked_lesson(load_experiment(lesson_or_file_path(name))),
            Trainer(options.cache),
        )
        with_models_at_hand(experiment)
        if options.what == "table":
            held &= print_rows(trainer, name, experiment, options.first)
            continue
        print(f"{name}: {sum(len(entrant.runs) for entrant in entrants(experiment))} runs")
        if options.what == "seeds":
            held &= print_seeds(trainer, experiment, options.first)
        else:
            held &= print_rates(trainer, with_training(experiment, seeds=1))
    return 0 if held else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BadInputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
