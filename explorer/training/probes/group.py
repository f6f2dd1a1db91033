"""The samples that one step of training with a reward learns from."""

import numpy as np
import torch

from explorer.analysis.history import Floats
from explorer.analysis.questions import Answers, SampledStep, ScoreAnswers, example_of
from explorer.tasks.task import Batch
from explorer.training.answers import log_probabilities
from explorer.training.attempts import training_attempts
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.rewarding import rewards_of


def sample_step(loaded: LoadedModel, step: int) -> SampledStep:
    spec = loaded.spec
    loaded = loaded.under(spec.intervention_at(step + 1))
    batch, attempts, size = training_attempts(loaded, step)
    answers = Answers(
        tuple(map(example_of, batch.tokens)), example_of(batch.targets), example_of(batch.at)
    )
    scoring = ScoreAnswers(answers, spec.setting_at(step + 1, "output_temperature"))
    rewards = rewards_of(spec, attempts, step).reshape(-1, size)
    return SampledStep(attempts, rewards, score_answers(loaded, scoring), scoring)


@torch.inference_mode()
def score_answers(loaded: LoadedModel, question: ScoreAnswers) -> Floats:
    answers = question.answers
    batch = Batch(np.array(answers.tokens), np.array(answers.targets), np.array(answers.at))
    return to_numpy(log_probabilities(loaded, batch, question.temperature))
