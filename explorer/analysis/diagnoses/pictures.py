"""What stands in the way of a model of pictures, where the checks for sequences do not apply."""

from explorer.analysis.diagnoses import paths, remedies
from explorer.analysis.diagnoses.case import Case, Diagnosis, Remedy
from explorer.spec import reach


def out_of_reach(case: Case) -> Diagnosis | None:
    """A part of the picture that could matter has no path to the answer."""
    model, shape = case.model, case.task.shape
    if reach.answer_links(model, shape, shape.length, shape.answers).all():
        return None
    if shape.pooled and model.readout == "last":
        evidence = "The answer is read from the bottom right patch, which sees only a part."
        remedy = Remedy("Read out from all patches", {"readout": "max"})
    elif (share := case.demands.share_out_of_reach(model)) > remedies.NEARLY_NONE:
        evidence = f"{share:.0%} of the answers depend on a patch that no path leads from."
        remedy = _added_attention(case)
    else:
        return None
    evidence += f" {reach.describe_reach(model, shape)}"
    return Diagnosis("Answer out of reach", evidence, remedy, "twins" if shape.cells else "cup")


def unsuited(case: Case) -> Diagnosis | None:
    """A design that is known to learn such pictures badly. What a plug-in is good at is unknown."""
    model, shape = case.model, case.task.shape
    if model.plugin_versions:
        return None
    if shape.cells:
        if any(layer.compares_keys for layer in model.attention_layers.values()):
            return None
        evidence = (
            "The twin stands at another place in each picture, but it mixes with the same weights "
            "for all. That is slow to learn."
        )
        return Diagnosis("Mixes all inputs alike", evidence, _added_attention(case), "twins")
    links = reach.encoder_links(model, shape.length, shape.grid)
    if shape.length > 1 and links.sum(axis=1).max() == 1:
        evidence = "Each patch is looked at alone, so nothing larger than a patch can be seen."
        remedy = Remedy("Add a convolution", remedies.with_layer_added(model, kind="conv"))
        return Diagnosis("No mixing between tokens", evidence, remedy, "cup")
    if shape.length > 1 and not reach.sees_order(model):
        evidence = "It has no positions, so it gives the same answer however the patches lie."
        return Diagnosis("No positions", evidence, paths.ADD_POSITIONS, "cup")
    return None


def _added_attention(case: Case) -> Remedy:
    heads = 2 if case.model.width % 8 == 0 else 1
    model = case.model.but(**remedies.with_layer_added(case.model, kind="attention", heads=heads))
    return Remedy("Add attention and an MLP", remedies.with_layer_added(model, kind="mlp"))
