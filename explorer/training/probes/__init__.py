"""Answers to the questions in `explorer.analysis.questions`, from a snapshot of the weights."""

from collections.abc import Callable
from typing import Any, TypeVar

from explorer.analysis import questions
from explorer.analysis.history import Floats
from explorer.spec.training import Intervention
from explorer.training.loaded_model import LoadedModel
from explorer.training.probes import (
    beyond,
    cache,
    contributions,
    embeddings,
    example,
    flow,
    gradient,
    habits,
    heads,
    inside,
    patching,
    stopwatch,
    writing,
)

Answer = TypeVar("Answer")

_PROBES: dict[type, Callable[[LoadedModel, Any], Any]] = {
    questions.RunExample: example.run_example,
    questions.Inside: inside.inside,
    questions.FollowExample: flow.follow,
    questions.SplitLogit: contributions.split_logit,
    questions.PatchExample: patching.patch,
    questions.Embeddings: embeddings.embeddings,
    questions.Positions: embeddings.positions,
    questions.MeasureHabits: habits.habits,
    questions.MeasureHeads: heads.score,
    questions.InputGradient: gradient.by_distance,
    questions.Beyond: beyond.beyond,
    questions.NextToken: writing.next_token,
    questions.Write: writing.write,
    questions.CacheDifference: cache.difference,
    questions.Stopwatch: stopwatch.stopwatch,
}


def answer(
    loaded: LoadedModel, step: int, weights: Floats, question: questions.Question[Answer]
) -> Answer:
    """The weights are put into `loaded`, which therefore must not be a run in training."""
    loaded.load(weights)
    asked: Intervention = getattr(question, "intervention", Intervention())
    loaded.intervention = loaded.spec.intervention_at(step) + asked
    with loaded.steadied(step):
        found: Answer = _PROBES[type(question)](loaded, question)
    return found
