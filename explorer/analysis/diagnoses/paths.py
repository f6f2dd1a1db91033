"""Faults that follow from what a model can see, and that no amount of training can mend."""

from explorer.analysis.diagnoses import remedies
from explorer.analysis.diagnoses.case import Case, Diagnosis, Remedy
from explorer.analysis.diagnoses.demands import share_that_needs_order
from explorer.spec import fit, reach
from explorer.spec.model import Model
from explorer.spec.shape import Shape

ADD_POSITIONS = Remedy("Add learned positions", {"position": "learned"})


def peeking(model: Model, shape: Shape) -> Diagnosis | None:
    if not fit.sees_next_token(model, shape):
        return None
    causal = fit.made_causal(model)
    changes = {name: getattr(causal, name) for name in ("layers", "decoder", "changes")}
    evidence = "A path leads from the next token to its own prediction, so the model can copy it."
    remedy = Remedy("Make it causal", changes)
    return Diagnosis("Sees the next token", evidence, remedy, "no-peeking")


def _mixes_nothing(case: Case) -> bool:
    """Whether every answer is made from a single token."""
    shape = case.task.shape
    links = reach.answer_links(case.model, shape, shape.length, shape.answers)
    return shape.length > 1 and bool(links.sum(axis=1).max() == 1)


def out_of_reach(case: Case) -> Diagnosis | None:
    share = case.demands.share_out_of_reach(case.model)
    is_missed = share > remedies.NEARLY_NONE
    if _mixes_nothing(case) and (is_missed or not case.demands.needs):
        rest = (
            f"yet {share:.0%} of them depend on another" if is_missed else "and nothing around it"
        )
        evidence = f"Each answer sees one token alone, {rest}."
        remedy = remedies.more_reach(case) if is_missed else remedies.added_attention(case)
        return Diagnosis("No mixing between tokens", evidence, remedy, "per-token")
    if not is_missed:
        return None
    evidence = (
        f"{share:.0%} of the answers depend on a token that no path leads from. "
        + reach.describe_reach(case.model, case.task.shape)
    )
    return Diagnosis("Answer out of reach", evidence, remedies.more_reach(case), "reach")


def blind_to_order(case: Case) -> Diagnosis | None:
    if reach.sees_order(case.model):
        return None
    if not (share := share_that_needs_order(case.task.spec, bool(case.model.decoder))):
        return None
    evidence = (
        "It has no positions and no layer that tells them apart, "
        f"yet shuffling the input changes {share:.0%} of the right answers."
    )
    return Diagnosis("Cannot see order", evidence, ADD_POSITIONS, "word-order")
