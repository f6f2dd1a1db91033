"""One step of training with a reward: a group of its samples, and which way each is pushed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer.analysis.history import Floats
from explorer.analysis.questions import SampledStep, SampleStep
from explorer.analysis.reinforcing import Attempt, pushes
from explorer.engine.messages import Probe, Unanswered
from explorer.session.focus import NotShownError
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.tasks.pictures.task import AS_TEXT


class Pushed(NamedTuple):
    attempt: Attempt
    reward: float
    pull: float  # what the leash adds to the reward
    push: float


@dataclass(frozen=True)
class ShownGroup:
    step: int  # whose weights wrote it
    samples: list[Pushed]  # the most favoured first
    number: int  # which of the step's groups it is, counted from 1
    groups: int
    has_leash: bool  # whether that pulls yet

    @property
    def is_level(self) -> bool:
        return not any(sample.push for sample in self.samples)

    @property
    def caption(self) -> str:
        count, first = len(self.samples), self.samples[0].attempt
        if first.prompt.startswith(AS_TEXT):
            return f"Step {self.step:,}, picture {self.number} of {self.groups}"
        if self.groups == 1 and not first.prompt:
            return f"The {count} samples of step {self.step:,}. Mean {self._score}: {self._mean}"
        return f"Step {self.step:,}, prompt {self.number} of {self.groups}: {first.prompt}"

    @property
    def verdict(self) -> str:
        if self.is_level:
            return "All have the same reward, so none is pushed."
        return f"A sample is pushed up if its {self._score} beats the group's mean, {self._mean}."

    @property
    def _score(self) -> str:
        return "reward plus leash" if self.has_leash else "reward"

    @property
    def _mean(self) -> str:
        mean = np.mean([sample.reward + sample.pull for sample in self.samples])
        return f"{mean:z.2f}".replace("-", "−")


def learns_from_reward(runs: ModelRuns) -> bool:
    return runs.entrant.training.objective == "reward" and runs.entrant.steps > 0


def shown_group(frame: Frame, runs: ModelRuns, requests: ProbeRequests) -> ShownGroup:
    """Adds the probes that it needs to `requests`. Raises `NotShownError` until it has them."""
    passes = 3 * runs.entrant.training.batch
    requests.add(frame, runs, SampleStep(), passes)
    if (sampled := frame.answer(runs, SampleStep())) is None:
        raise NotShownError(frame.placeholder(runs, SampleStep()))
    step, leash = runs.snapshot_step or 0, runs.entrant.training.leash
    at_start = sampled.log_probabilities
    if leash and step:  # the model of step 0 is another snapshot, and so another probe
        probe = Probe(runs.history.spec.key, 0, sampled.scoring)
        (requests.needed if frame.is_quick(runs, passes) else requests.later).append(probe)
        answer: Floats | Unanswered | None = frame.answers(probe)
        if not isinstance(answer, np.ndarray):
            raise NotShownError(answer.reason if answer else "Asking the model of step 0…")
        at_start = answer
    return group_of(sampled, at_start, step, leash)


def group_of(sampled: SampledStep, at_start: Floats, step: int, leash: float) -> ShownGroup:
    """The first of the step's groups in which any sample is pushed."""
    rewards = sampled.rewards
    log_ratios = (sampled.log_probabilities - at_start).astype(np.float64).reshape(rewards.shape)
    every = pushes(rewards, log_ratios, leash)
    index, size = int(every.any(axis=1).argmax()), rewards.shape[1]
    attempts = sampled.attempts[index * size :][:size]
    numbers = np.stack([rewards, -leash * log_ratios, every], axis=2)[index].tolist()
    samples = [Pushed(attempt, *own) for attempt, own in zip(attempts, numbers, strict=True)]
    samples.sort(key=lambda sample: -sample.push)
    return ShownGroup(step, samples, index + 1, len(rewards), bool(leash and step))
