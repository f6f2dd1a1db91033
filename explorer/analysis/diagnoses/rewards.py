"""What goes wrong in learning from a reward. A low accuracy is no fault there."""

from explorer.analysis.diagnoses.case import Case, Diagnosis, Remedy
from explorer.spec.rewards import RIGHT
from explorer.spec.training import Training

_COLLAPSED = 0.6  # of the variety at step 0


def collapsed(case: Case) -> Diagnosis | None:
    """Right answers may well be fewer than wrong ones."""
    training, before = case.training, case.between("variety", 0, 0)
    if training.reward == RIGHT or not len(before) or "variety" not in case.now:
        return None
    if (now := case.now["variety"]) > _COLLAPSED * before[0]:
        return None
    evidence = (
        f"{before[0]:.0%} of its samples differed at first, and now {now:.0%} do. It repeats a few "
        "that score well, so read them before you trust the reward."
    )
    leash = min(1e3, max(Training().leash, float(f"{3 * training.leash:.2g}")))
    remedy = Remedy(
        f"Set the leash to {leash:g}", {"training": case.model.training | {"leash": leash}}
    )
    return Diagnosis("Its writing has collapsed", evidence, remedy, "reward")


def nothing_to_reinforce(case: Case) -> Diagnosis | None:
    gradients = case.between("gradient", 0, 1)
    if not (case.step and len(gradients)) or gradients.any():
        return None
    evidence = (
        "In every group so far all samples had the same reward, so no weight has changed. Start "
        "from a model that sometimes earns it, or use a reward that gives part marks."
    )
    return Diagnosis("No sample beats another", evidence, None, "reward")
