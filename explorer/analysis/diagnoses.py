"""Why a model is not learning, in plain words, with the evidence and an edit that should help."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from explorer.analysis import curves
from explorer.analysis.frozen import joint_lock, locks_by_part
from explorer.analysis.history import Floats, History
from explorer.analysis.measures import PART_GRADIENT
from explorer.spec import fit, limits, reach
from explorer.spec.layers import LAYERS, LayerSpec, SoftmaxAttentionLayer
from explorer.spec.lineage import NETWORK_SETTINGS
from explorer.spec.model import Model, Shape
from explorer.spec.run import RunSpec
from explorer.spec.task import TaskSpec
from explorer.tasks.baselines import baselines
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of
from explorer.tasks.task import SOURCE, Ints, Random, Task

_HEALTHY = 0.95  # held-out accuracy
_PATIENCE = 100  # steps before slow progress counts as being stuck
_EXAMPLES = 32
_PLACES = {"embedding": "the embedding", "readout": "the read-out"}


@dataclass(frozen=True)
class Diagnosis:
    title: str
    evidence: str
    remedy: str
    model_changes: dict[str, Any]
    task_changes: dict[str, Any] | None = None


def diagnose(
    histories: Sequence[History], model: Model, step: int, by_distance: Floats | None
) -> list[Diagnosis]:
    """For one model's seeds at a step. `by_distance` is the answer to `InputGradient`."""
    diagnosed = _diagnoses(histories, model, step, by_distance)
    return list(filter(None, (_allowing_for_start(each, model) for each in diagnosed)))


def _allowing_for_start(diagnosis: Diagnosis, model: Model) -> Diagnosis | None:
    """A start fits only its own layers, so a remedy that changes those must give the start up."""
    if not model.start or diagnosis.model_changes.keys().isdisjoint(NETWORK_SETTINGS):
        return diagnosis
    if model.reads_own_files:
        return None
    from_seed = {name: getattr(model, name) for name in NETWORK_SETTINGS}
    from_seed |= {"start": None, "found_start": None, "frozen": (), "weights": {}}
    remedy = f"{diagnosis.remedy}, from random weights"
    return replace(diagnosis, remedy=remedy, model_changes=from_seed | diagnosis.model_changes)


def _diagnoses(
    histories: Sequence[History], model: Model, step: int, by_distance: Floats | None
) -> list[Diagnosis]:
    spec = histories[0].spec
    endings = [e for h in histories if (e := h.ended_by(step)) and e.status == "diverged"]
    if endings:
        evidence = f"{len(endings)} of {len(histories)} seeds, from step {endings[0].step}. "
        return [
            Diagnosis(
                "Diverged", evidence + endings[0].reason, *_gentler_training_remedy(spec, model)
            )
        ]
    now = {
        name: float(np.mean(values))
        for name in histories[0].measurements.get(step, {})
        if (values := curves.values_at(histories, name, step))
    }
    if peeking := _peeking(model, task_of(spec.task).shape):
        return [peeking]
    if "train_accuracy" not in now or now.get("accuracy", 1) >= _HEALTHY:
        return []
    faults = [*_structural_faults(spec, model), *_memorising(spec, model, now)]
    steps = curves.shared_steps(histories, step)
    recent = curves.curve(histories, "gradient", [s for s in steps if s >= 0.8 * step]).mean
    if len(recent) and (peak := float(recent.max())) > 100:
        evidence = f"The gradient norm reached {peak:.3g}; healthy runs stay near 1."
        faults.append(
            Diagnosis("Exploding gradient", evidence, *_gentler_training_remedy(spec, model))
        )
    stuck = step >= _PATIENCE and now["accuracy"] < baselines(spec.task).best_guess + 0.05
    if now.get("entropy", 1) < 0.1 and now.get("spread", 0) > (8 if stuck else 50):
        evidence = (
            f"Scores spread over ±{now['spread']:.3g}, so each query takes a single key "
            f"(entropy {now['entropy']:.0%}) and little gradient gets through the softmax."
        )
        faults.append(Diagnosis("Saturated softmax", evidence, *_scaled_scores_remedy(spec, model)))
    if not faults:
        faults += _vanishing(spec, model, now, by_distance, 1e-4 if stuck else 1e-8)
    return faults


def sees_the_answer(model: Model, shape: Shape) -> Diagnosis | None:
    """It needs no training to be seen, and the scores would only hide it."""
    diagnosis = _peeking(model, shape)
    return diagnosis and _allowing_for_start(diagnosis, model)


def _peeking(model: Model, shape: Shape) -> Diagnosis | None:
    if not fit.sees_next_token(model, shape):
        return None
    causal = fit.made_causal(model)
    changes = {name: getattr(causal, name) for name in ("layers", "decoder", "changes")}
    evidence = "A path leads from the next token to its own prediction, so the model can copy it."
    return Diagnosis("Sees the next token", evidence, "Make it causal", changes)


def _gentler_training_remedy(spec: RunSpec, model: Model) -> tuple[str, dict[str, Any]]:
    usual = 3e-3 if spec.training.optimiser == "adamw" else 3e-2
    rate = float(f"{min(usual, spec.training.learning_rate / 3):.1g}")
    changes: dict[str, Any] = {"training": model.training | {"learning_rate": rate, "clip": 1.0}}
    changes["changes"] = [change for change in model.changes if change.learning_rate is None]
    if model.norm == "none":
        return f"Add norms, clip, and use rate {rate:g}", changes | {"norm": "before"}
    return f"Clip, and use rate {rate:g}", changes


def _scaled_scores_remedy(spec: RunSpec, model: Model) -> tuple[str, dict[str, Any]]:
    def scaled(layer: LayerSpec) -> LayerSpec:
        return layer.without_saturation() if isinstance(layer, SoftmaxAttentionLayer) else layer

    stacks = {name: tuple(map(scaled, getattr(model, name))) for name in ("layers", "decoder")}
    if model.but(**stacks) == model:
        return _gentler_training_remedy(spec, model)
    if spec.training.learning_rate > 1e-2:
        remedy, changes = _gentler_training_remedy(spec, model)
        return f"Scale the scores. {remedy}", changes | stacks
    return "Scale the scores by √d, at temperature 1", stacks


def _add_attention_remedy(spec: RunSpec, model: Model) -> tuple[str, dict[str, Any]]:
    heads = 2 if model.width % 4 == 0 else 1
    layer = LAYERS.read(
        {"kind": "attention", "heads": heads, "causal": task_of(spec.task).next_token}
    )
    changes: dict[str, Any] = {"layers": (*model.layers[: limits.LAYERS - 1], layer)}
    if model.position == "none":
        return "Add attention, with learned positions", changes | {"position": "learned"}
    return "Add an attention layer", changes


def _structural_faults(spec: RunSpec, model: Model) -> Iterator[Diagnosis]:
    """Faults that no amount of training can mend."""
    task = task_of(spec.task)
    links: dict[tuple[int, int], Any] = {}
    missed = total = 0
    for sources in _answer_source_masks(spec.task):
        answers, length = sources.shape
        if (answers, length) not in links:  # a table's sequences have any number of answers
            links[answers, length] = reach.answer_links(model, task.shape, length, answers)
        missed += int((sources & ~links[answers, length]).any(axis=1).sum())
        total += int(sources.any(axis=1).sum())
    if missed > 0.02 * total:
        evidence = (
            f"{missed / total:.0%} of the answers depend on a token that no path leads from. "
            + reach.describe_reach(model, task.shape)
        )
        yield Diagnosis("Answer out of reach", evidence, *_add_attention_remedy(spec, model))
    elif not reach.sees_order(model) and (
        share := _share_that_needs_order(spec.task, bool(model.decoder))
    ):
        evidence = (
            "It has no positions and no layer that tells them apart, "
            f"yet shuffling the input changes {share:.0%} of the right answers."
        )
        yield Diagnosis(
            "Cannot see order", evidence, "Add learned positions", {"position": "learned"}
        )


@lru_cache(maxsize=16)
def _answer_source_masks(spec: TaskSpec) -> list[Any]:
    """For some held-out examples, the inputs that hold each scored answer."""
    task, batch = task_of(spec), held_out(spec)[:_EXAMPLES]
    needs = (task.needs(batch.row(row)) == SOURCE for row in range(len(batch)))
    return [own & batch.scored[row, : len(own), None] for row, own in enumerate(needs)]


@lru_cache(maxsize=16)
def _share_that_needs_order(spec: TaskSpec, decodes: bool) -> float:
    """How many answers change under a shuffle otherwise than an order-blind model's would."""
    task, batch = task_of(spec), held_out(spec)[:_EXAMPLES]
    if not task.order_matters or task.writes:  # a model of pairs needs no order, and is no fault
        return 0.0
    random = np.random.default_rng(0)
    changed = compared = 0
    for row in range(len(batch)):
        tokens = batch.row(row)
        order = _valid_shuffle(task, tokens, random)
        before, after = task.solve(np.stack([tokens, tokens[order]]))
        expected = before[order] if len(before) == len(tokens) and not decodes else before
        both = (expected >= 0) & (after >= 0)
        changed, compared = (
            changed + int((expected != after)[both].sum()),
            compared + int(both.sum()),
        )
    return changed / compared if changed > 0.02 * compared else 0.0


def _valid_shuffle(task: Task[TaskSpec], tokens: Ints, random: Random) -> Ints:
    """An order that keeps the last token, and in which the input is still one of the task's."""
    order = np.arange(len(tokens))
    for a, b in random.integers(max(1, len(tokens) - 1), size=(min(64, 4 * len(tokens)), 2)):
        tried = order.copy()
        tried[[a, b]] = order[[b, a]]
        order = order if task.input_problem(tokens[tried]) else tried
    return order


def _memorising(spec: RunSpec, model: Model, now: dict[str, float]) -> Iterator[Diagnosis]:
    trained, unseen = now["train_accuracy"], now["accuracy"]
    evidence = f"It has {trained:.0%} on its training examples, and {unseen:.0%} on unseen ones."
    if task_of(spec.task).writes:  # where even a text that is known by heart has many branches
        own, loss = now["train_loss"], now.get("loss", 0)
        evidence = f"Its loss is {own:.2f} on its training text, and {loss:.2f} on unseen text."
        if loss < 1.3 * own + 0.2:
            return
    elif trained < 0.9 or trained - now.get("forced", unseen) < 0.15:
        return
    if spec.task.examples:
        yield Diagnosis("Memorising", evidence, "Train on endless examples", {}, {"examples": 0})
    else:
        changes = {
            "dropout": max(0.2, model.dropout),
            "training": model.training | {"weight_decay": 0.5},
        }
        yield Diagnosis("Memorising", evidence, "Add dropout and weight decay", changes)


def _vanishing(
    spec: RunSpec, model: Model, now: dict[str, float], by_distance: Floats | None, least: float
) -> Iterator[Diagnosis]:
    locks = locks_by_part(model, task_of(spec.task).shape)
    parts = [*model.streams, "readout"]
    # A frozen part has no gradient, and that is no fault.
    training = [part for part in parts if not joint_lock(locks, [part]).is_whole] or parts
    ends = training[0], training[-1]
    first, last = (now.get(PART_GRADIENT + part, 0.0) for part in ends)
    if first < least * last:
        start, end = (_PLACES.get(part) or model.label(part) for part in ends)
        evidence = f"The gradient is {last:.2g} at {end}, and {first:.2g} at {start}."
        changes = {"residual": True, "norm": "before"}
        if model.but(**changes) != model:
            yield Diagnosis("Vanishing gradient", evidence, "Add residuals and norms", changes)
            return
    furthest = [
        int(abs(np.flatnonzero(sources[answer]) - (sources.shape[1] - len(sources) + answer)).max())
        for sources in _answer_source_masks(spec.task)
        for answer in np.flatnonzero(sources.any(axis=1))[-1:]
    ]
    if by_distance is None or not furthest:
        return
    distance = min(int(np.median(furthest)), len(by_distance) - 1)
    if by_distance[distance] < least * by_distance.max():
        evidence = (
            f"The answer lies {distance} positions away. The gradient that gets there is "
            f"{by_distance[distance]:.1g}, against {by_distance.max():.1g} nearby."
        )
        yield Diagnosis("Vanishing gradient", evidence, *_add_attention_remedy(spec, model))
