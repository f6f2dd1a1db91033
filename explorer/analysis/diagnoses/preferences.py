"""What goes wrong in learning from preferences. A low accuracy is no fault there."""

from explorer.analysis import curves
from explorer.analysis.diagnoses.case import Case, Diagnosis, Remedy

_LEARNED = 0.25  # the loss at which most pairs are well apart. It begins at ln 2.
_WORSE = 1.3  # times the held-out loss of step 0


def tuned_too_long(case: Case) -> Diagnosis | None:
    """DPO asks only that a chosen answer gains on a rejected one, and both may become unlikely."""
    before, stops = case.between("loss", 0, 0), curves.shared_steps(case.histories, case.step)
    if not len(before) or (now := case.now.get("loss", 0)) < _WORSE * before[0]:
        return None
    losses = zip(stops, case.between("train_loss", 0, 1), strict=False)
    enough = next((step for step, loss in losses if loss < _LEARNED), case.step)
    if 2 * enough > case.step:
        return None
    evidence = (
        f"It had learned its pairs by step {enough:,}, and went on pushing them apart. Its "
        f"held-out loss has risen from {before[0]:.2f} to {now:.2f}."
    )
    training = case.model.training | {"steps": enough}
    remedy = Remedy(f"Train it for {enough:,} steps", {"training": training})
    return Diagnosis("It has been tuned too long", evidence, remedy, "reward")
