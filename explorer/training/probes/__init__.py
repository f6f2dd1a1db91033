"""Answers to the questions in `explorer.analysis.questions`, from a snapshot of the weights."""

from collections.abc import Callable, Generator
from typing import Any, TypeVar

from explorer.analysis import picture_questions, questions, whole_questions
from explorer.analysis.history import Floats
from explorer.spec.training import Intervention
from explorer.training.loaded_model import LoadedModel
from explorer.training.measure import measure_held_out
from explorer.training.probes import (
    beyond,
    cache,
    contributions,
    embeddings,
    example,
    filters,
    flow,
    gradient,
    group,
    habits,
    heads,
    inside,
    patch_lens,
    patching,
    stopwatch,
    units,
    writing,
)
from explorer.training.probes.step import take_step
from explorer.training.progress import InParts, finished

Answer = TypeVar("Answer")
_NONE = Intervention()

_PROBES: dict[type, Callable[[LoadedModel, Any], Any]] = {
    questions.Load: lambda loaded, question: True,
    questions.RunExample: example.run_example_in_parts,
    questions.Inside: inside.inside,
    questions.FollowExample: flow.follow,
    questions.SplitLogit: contributions.split_logit,
    questions.PatchExample: patching.patch,
    questions.Embeddings: embeddings.embeddings,
    questions.Positions: embeddings.positions,
    questions.MeasureHabits: habits.habits,
    questions.MeasureUnits: units.units,
    questions.MeasureHeads: heads.score,
    questions.InputGradient: gradient.by_distance,
    questions.Beyond: beyond.beyond,
    questions.NextToken: writing.next_token,
    questions.Write: writing.writing,
    questions.CacheDifference: cache.difference,
    questions.ScoreAnswers: group.score_answers,
    questions.Stopwatch: stopwatch.stopwatch,
    picture_questions.Filters: filters.filters,
    picture_questions.LensByPatch: patch_lens.lens_by_patch,
    whole_questions.LayerTensors: inside.layer_tensors,
    whole_questions.LensLogits: flow.lens_logits,
    whole_questions.MeasureHeldOut: lambda loaded, question: measure_held_out(loaded),
}


def answer(
    loaded: LoadedModel,
    step: int,
    weights: Floats,
    question: questions.Question[Answer],
    under: Intervention = _NONE,
) -> Answer:
    """The weights are put into `loaded`, which therefore must not be a run in training."""
    return finished(begin(loaded, step, weights, question, under))


def begin(
    loaded: LoadedModel,
    step: int,
    weights: Floats,
    question: questions.Question[Answer],
    under: Intervention = _NONE,
) -> InParts[Answer]:
    """Answer a question with pauses, in which `loaded` may answer others, even of other steps.

    `under` acts on any question, also on one that has no intervention of its own.
    """
    asked: Intervention = under + getattr(question, "intervention", _NONE)
    work = _in_parts(loaded.under(loaded.spec.intervention_at(step) + asked), step, question)
    while True:
        if loaded.snapshot is not weights:
            loaded.load(weights)
        try:
            with loaded.seeded_at(step):
                so_far = next(work)
        except StopIteration as end:
            whole: Answer = end.value
            return whole
        yield so_far


def _in_parts(
    loaded: LoadedModel, step: int, question: questions.Question[Answer]
) -> InParts[Answer]:
    work: Any
    if isinstance(question, questions.TakeStep):  # its learning rate depends on the step
        work = take_step(loaded, step, question)
    elif isinstance(question, questions.SampleStep):  # and so do its random numbers
        work = group.sample_step(loaded, step)
    else:
        work = _PROBES[type(question)](loaded, question)
    whole: Answer = (yield from work) if isinstance(work, Generator) else work
    return whole
