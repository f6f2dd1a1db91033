"""What the curves and the training settings say about why a model has not learned."""

import numpy as np

from explorer.analysis import curves, trust
from explorer.analysis.diagnoses import remedies
from explorer.analysis.diagnoses.case import Case, Diagnosis, Remedy
from explorer.analysis.frozen import joint_lock, locks_by_part
from explorer.analysis.measures import PART_GRADIENT
from explorer.spec.layers import LayerSpec, SoftmaxAttentionLayer
from explorer.tasks.baselines import baselines

SOLVED = 0.95  # held-out accuracy
_PATIENCE = 100  # steps before slow progress counts as being stuck
_FAR_OFF = 20  # times the usual learning rate, or a share as small
_MUCH_NOISE = 0.4
_FEW_EXAMPLES = 200  # a score on fewer may be luck
_PLACES = {"embedding": "the embedding", "readout": "the read-out"}


def _is_stuck(case: Case) -> bool:
    guessing = baselines(case.task.spec).best_guess
    return case.step >= _PATIENCE and case.now["accuracy"] < guessing + 0.05


def diverged(case: Case) -> Diagnosis | None:
    ended = (history.ended_by(case.step) for history in case.histories)
    if not (endings := [ending for ending in ended if ending and ending.status == "diverged"]):
        return None
    seeds = f"{len(endings)} of {len(case.histories)} seeds, from step {endings[0].step}."
    remedy = remedies.gentler_training(case)
    return Diagnosis("Diverged", f"{seeds} {endings[0].reason}", remedy, "one-step")


def exploding(case: Case) -> Diagnosis | None:
    peak = float(case.between("gradient", 0.8, 1).max(initial=0))
    if peak <= 100:
        return None
    evidence = f"The gradient norm reached {peak:.3g}; healthy runs stay near 1."
    return Diagnosis("Exploding gradient", evidence, remedies.gentler_training(case), "depth")


def saturated(case: Case) -> Diagnosis | None:
    entropy, spread = case.now.get("entropy", 1), case.now.get("spread", 0)
    if entropy >= 0.1 or spread <= (8 if _is_stuck(case) else 50):
        return None
    evidence = (
        f"Scores spread over ±{spread:.3g}, so each query takes a single key "
        f"(entropy {entropy:.0%}) and little gradient gets through the softmax."
    )
    return Diagnosis("Saturated softmax", evidence, _scaled_scores(case), "scaling")


def _scaled_scores(case: Case) -> Remedy:
    def scaled(layer: LayerSpec) -> LayerSpec:
        return layer.without_saturation() if isinstance(layer, SoftmaxAttentionLayer) else layer

    model, gentler = case.model, remedies.gentler_training(case)
    stacks = {name: tuple(map(scaled, getattr(model, name))) for name in ("layers", "decoder")}
    if model.but(**stacks) == model:
        return gentler
    if case.training.learning_rate > 1e-2:
        return Remedy(f"Scale the scores. {gentler.text}", gentler.model | stacks)
    return Remedy("Scale the scores by √d", stacks)


def memorising(case: Case) -> Diagnosis | None:
    if case.step * case.training.batch < _FEW_EXAMPLES:
        return None
    now, model = case.now, case.model
    trained, unseen = now["train_accuracy"], now["accuracy"]
    evidence = f"It has {trained:.0%} on its training examples, and {unseen:.0%} on unseen ones."
    least_gap = 0.15 if trained >= 0.9 else 0.4
    if case.task.spec.examples and trained >= 0.98:
        least_gap = 0.05
    if case.task.writes:  # where even a text that is known by heart has many branches
        own, loss = now["train_loss"], now.get("loss", 0)
        evidence = f"Its loss is {own:.2f} on its training text, and {loss:.2f} on unseen text."
        if loss < 1.3 * own + 0.2:
            return None
    elif trained - now.get("forced", unseen) < least_gap:
        return None
    remedy = None
    if case.task.spec.examples:
        remedy = Remedy("Train on endless examples", task={"examples": 0})
    elif case.task.shape.grid and "shift" in case.task.augmentations and not model.augment_shift:
        remedy = Remedy("Shift its pictures at random", {"augment_shift": True})
    elif model.dropout < 0.2 or case.training.weight_decay < 0.5:
        training = model.training | {"weight_decay": max(0.5, case.training.weight_decay)}
        changes = {"dropout": max(0.2, model.dropout), "training": training}
        remedy = Remedy("Add dropout and weight decay", changes)
    return Diagnosis("Memorising", evidence, remedy, "few-examples")


def vanishing(case: Case) -> Diagnosis | None:
    if case.model.width <= 2:  # a norm leaves only a sign of two numbers, so the width is at fault
        return None
    least = 1e-4 if _is_stuck(case) else 1e-8
    return _vanishing_with_depth(case, least) or _vanishing_with_distance(case, least)


def _vanishing_with_depth(case: Case, least: float) -> Diagnosis | None:
    model, parts = case.model, [*case.model.streams, "readout"]
    locks = locks_by_part(model, case.task.shape)
    # A frozen part has no gradient, and that is no fault.
    training = [part for part in parts if not joint_lock(locks, [part]).is_whole] or parts
    ends = training[0], training[-1]
    first, last = (case.now.get(PART_GRADIENT + part, 0.0) for part in ends)
    remedy = Remedy("Add residuals and norms", {"residual": True, "norm": "before"})
    if first >= least * last or model.but(**remedy.model) == model:
        return None
    start, end = (_PLACES.get(part) or model.label(part) for part in ends)
    evidence = f"The gradient is {last:.2g} at {end}, and {first:.2g} at {start}."
    return Diagnosis("Vanishing gradient", evidence, remedy, "depth")


def _vanishing_with_distance(case: Case, least: float) -> Diagnosis | None:
    last_answers = [need for need in case.demands.needs if need.at == need.length - 1]
    if (by_distance := case.by_distance) is None or not last_answers or case.task.shape.grid:
        return None
    furthest = [need.at - need.sources[0] for need in last_answers]
    distance = min(int(np.median(furthest)), len(by_distance) - 1)
    if by_distance[distance] >= least * by_distance.max():
        return None
    evidence = (
        f"The answer lies {distance} positions away. The gradient that gets there is "
        f"{by_distance[distance]:.1g}, against {by_distance.max():.1g} nearby."
    )
    has_window = any(map(remedies.narrow_windows(case), case.model.layers))
    remedy = remedies.more_reach(case) if has_window else remedies.added_attention(case)
    return Diagnosis("Vanishing gradient", evidence, remedy, "shortcuts")


def unusual_setting(case: Case) -> Diagnosis | None:
    """One that would hold back any design, and so must be put right before that is judged."""
    model, rate, noise = case.model, case.training.learning_rate, case.task.spec.label_noise
    usual = remedies.USUAL_RATES[case.training.optimiser]
    if rate * _FAR_OFF <= usual and not model.start:  # fine-tuning is slow on purpose
        evidence = f"Its rate of {rate:g} is {usual / rate:,.0f} times below the usual {usual:g}."
        remedy = Remedy(f"Use rate {usual:g}", remedies.with_rate(case, usual))
        return Diagnosis("Learning rate far too low", evidence, remedy, "one-step")
    if rate >= _FAR_OFF * usual:
        evidence = f"Its rate of {rate:g} is {rate / usual:,.0f} times the usual {usual:g}."
        remedy = Remedy(f"Use rate {usual:g}", remedies.with_rate(case, usual))
        return Diagnosis("Learning rate far too high", evidence, remedy, "one-step")
    if noise >= _MUCH_NOISE:
        evidence = (
            f"{noise:.0%} of its training answers are wrong on purpose. "
            f"Even a model that knows the rule gets only {1 - noise:.0%} of them."
        )
        remedy = Remedy("Turn Label noise off", task={"label_noise": 0.0})
        return Diagnosis("Noisy labels", evidence, remedy)
    if model.lora and not model.start:
        evidence = "Only its adapters train, and it has no start, so all else stays random."
        return Diagnosis("Frozen at random", evidence, Remedy("Turn LoRA off", {"lora": 0}))
    locks = locks_by_part(model, case.task.shape)
    frozen = [name for name in model.named_layers if joint_lock(locks, [name]).is_whole]
    if frozen and not (model.start or model.weights):
        evidence = f"{model.label(frozen[0])} is frozen, and so keeps its random weights."
        return Diagnosis("Frozen at random", evidence, Remedy("Unfreeze it", {"frozen": ()}))
    return None


def uneven_seeds(case: Case) -> Diagnosis | None:
    scores = curves.values_at(case.histories, "accuracy", case.step)
    if not (solved := sum(score >= SOLVED for score in scores)):
        return None
    evidence = (
        f"{solved} of {len(scores)} seeds solved it, so the design can. "
        f"The slowest has {min(scores):.0%}."
    )
    return Diagnosis("Some seeds need longer", evidence, remedies.longer_training(case))


def is_solved_within_noise(case: Case) -> bool:
    """Whether it has had the solution, and has since lost no more than the score's uncertainty."""
    best, now = float(case.between("accuracy", 0, 1).max()), case.now["accuracy"]
    return best >= SOLVED and best - now <= trust.uncertainty(now, case.task.spec)


def unsteady(case: Case) -> Diagnosis | None:
    best = float(case.between("accuracy", 0, 1).max())
    if best < SOLVED:
        return None
    evidence = (
        f"It has had {best:.0%}, so the design can, but it ends at {case.now['accuracy']:.0%}."
    )
    changes = {"training": case.model.training | {"schedule": "cosine"}}
    remedy = Remedy("Let the rate fall", changes) if case.training.schedule != "cosine" else None
    return Diagnosis("Unsteady", evidence, remedy, "one-step")


def _lately(case: Case, name: str) -> tuple[float, float]:
    """A measure about two thirds of the way and at the end, each averaged against noise."""
    earlier, later = case.between(name, 0.5, 0.75), case.between(name, 0.85, 1)
    if not len(earlier):  # so short a run has hardly any stops
        earlier = case.between(name, 0, 0.75)
    return float(earlier.mean()), float(later.mean())


def is_about_to_solve(case: Case) -> bool:
    """Whether as many steps again, at its recent pace, would get it there."""
    earlier, later = _lately(case, "accuracy")
    return later + 3 * (later - earlier) >= SOLVED


def still_improving(case: Case) -> Diagnosis | None:
    (before, accuracy), (earlier, loss) = _lately(case, "accuracy"), _lately(case, "loss")
    if accuracy >= before + 0.03 and loss < earlier:
        change = f"accuracy rose from about {before:.0%} to {case.now['accuracy']:.0%}"
    elif loss <= 0.9 * earlier:
        change = f"loss fell from about {earlier:.2f} to {case.now['loss']:.2f}"
    else:
        return None
    evidence = f"Towards the end of its {case.step:,} steps, its held-out {change}."
    return Diagnosis("Still improving", evidence, remedies.longer_training(case), "one-step")


def not_known(case: Case) -> Diagnosis:
    evidence = (
        f"It has {case.now['accuracy']:.0%} and is hardly improving, but no fault that the app "
        "knows applies. It may need more steps, another rate or another design."
    )
    if not case.demands.needs:
        evidence += " Or the inputs may not decide the answers, and then no model can do better."
    return Diagnosis("Cause not known", evidence, is_fault=False)
