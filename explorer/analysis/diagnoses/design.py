"""Designs that could do a task in principle, but that are known to learn its kind badly."""

from explorer.analysis.diagnoses import paths, remedies
from explorer.analysis.diagnoses.case import Case, Diagnosis, Remedy
from explorer.analysis.diagnoses.remedies import setting_of
from explorer.spec import reach
from explorer.spec.layers import LayerSpec
from explorer.tasks.kinds.working import WorkingSpec

_DEEP = 4  # layers
_NARROW = 8  # numbers for each token
_WITH_A_STATE = ("rnn", "gru", "lstm", "ssm", "linear_attention")


def unsuited(case: Case) -> Diagnosis | None:
    """The first that applies. What a plug-in's layer is good at is not known."""
    if case.model.plugin_versions:
        return None
    checks = (
        _narrow_window,
        _no_running_state,
        _long_leap,
        _no_positions,
        _no_residuals,
        _cannot_look_up,
        _single_summary,
        _one_hop,
        _few_heads,
        _nothing_computes,
        _narrow,
    )
    return next(filter(None, (check(case) for check in checks)), None)


def _mixers(case: Case) -> list[LayerSpec]:
    """The layers that move something between positions."""
    length = case.task.shape.length
    return [x for x in case.model.named_layers.values() if x.links(length).sum() > length]


def _only_attends(case: Case) -> bool:
    """Whether all its mixing is by attention that compares keys."""
    comparing = [x for x in case.model.attention_layers.values() if x.compares_keys]
    return bool(comparing) and all(layer in comparing for layer in _mixers(case))


def _narrow_window(case: Case) -> Diagnosis | None:
    mixers = _mixers(case)
    if not (mixers and all(map(remedies.narrow_windows(case), mixers))):
        return None
    evidence = (
        f"An answer lies up to {case.demands.furthest} positions away, beyond every window, "
        "so several layers must learn to hand it on."
    )
    return Diagnosis("Window too narrow", evidence, remedies.more_reach(case), "reach")


def _no_running_state(case: Case) -> Diagnosis | None:
    model = case.model
    has_state = any(layer.kind in _WITH_A_STATE for layer in model.layers)
    if has_state or model.decoder or not case.demands.is_carried:
        return None
    evidence = "Each answer follows from the one before, and no layer carries a state along."
    remedy = Remedy("Add a GRU", remedies.with_layer_added(model, kind="gru"))
    return Diagnosis("No running state", evidence, remedy, "parity")


def _long_leap(case: Case) -> Diagnosis | None:
    if not isinstance(spec := case.task.spec, WorkingSpec) or spec.working == "written":
        return None
    evidence = (
        f"An answer is worked out from up to {case.demands.source_count} tokens in one leap, "
        "with no earlier result to read back."
    )
    remedy = Remedy("Write out the working", task={"working": "written"})
    return Diagnosis("No working to read", evidence, remedy, "working")


def _no_positions(case: Case) -> Diagnosis | None:
    model, demands = case.model, case.demands
    if not _only_attends(case) or model.adds_positions:
        return None
    if remedies.needs_positions(case):
        evidence = "The task depends on the order, and only a mask or a window hints at that."
        return Diagnosis("No positions", evidence, paths.ADD_POSITIONS, "word-order")
    goes_by_place = demands.needs and not (demands.places_vary or demands.keeps_distances)
    if model.position != "none" and goes_by_place:
        evidence = (
            "Its positions say only how far apart two tokens are, "
            "while here each answer lies at another distance."
        )
        remedy = Remedy("Use learned positions", {"position": "learned"})
        return Diagnosis("Knows distances, not places", evidence, remedy, "word-order")
    return None


def _no_residuals(case: Case) -> Diagnosis | None:
    count = len(case.model.layers)
    if case.model.residual or count < _DEEP:
        return None
    evidence = f"Each of its {count} layers replaces what a token holds, instead of adding to it."
    remedy = Remedy("Turn Residual on", {"residual": True})
    return Diagnosis("Deep, with no residuals", evidence, remedy, "depth")


def _cannot_look_up(case: Case) -> Diagnosis | None:
    model = case.model
    if not case.demands.is_looked_up:
        return None
    if any(layer.compares_keys for layer in model.attention_layers.values()):
        return None
    moves = "The answer stands at another place in each input"
    if any(setting_of(layer, "score") == "location" for layer in model.layers):
        changes = remedies.with_layers_changed(
            model, lambda layer: setting_of(layer, "score") == "location", score="scaled_dot"
        )
        evidence = f"{moves}, but its scores never look at what stands there."
        return Diagnosis("Reads no keys", evidence, Remedy("Use dot products", changes), "scores")
    remedy = remedies.added_attention(case)
    if states := [layer for layer in _mixers(case) if layer.kind in _WITH_A_STATE]:
        evidence = "It cannot look back, so all that may be asked must fit into its running state."
        lesson = "fixed-memory" if states[0].head_count else "why-attention"
        return Diagnosis("One state must hold everything", evidence, remedy, lesson)
    evidence = f"{moves}, but it mixes with the same weights for all. That is slow to learn."
    return Diagnosis("Mixes all inputs alike", evidence, remedy, "weights-exist")


def _single_summary(case: Case) -> Diagnosis | None:
    decoder = case.model.decoder
    if not decoder or any(layer.reads_encoder for layer in decoder) or case.task.pooled:
        return None
    evidence = f"Its decoder gets the whole input as one summary of {case.model.width} numbers."
    remedy = remedies.added_attention(case)
    return Diagnosis("One state must hold everything", evidence, remedy, "bottleneck")


def _one_hop(case: Case) -> Diagnosis | None:
    if not (case.demands.follows_its_key and len(_mixers(case)) == 1):
        return None
    evidence = (
        "The answer stands just after the token to look for. "
        "One layer must note each token's neighbour before a second can look that up."
    )
    remedy = remedies.added_attention(case)
    return Diagnosis("Only one layer mixes", evidence, remedy, "induction")


def _few_heads(case: Case) -> Diagnosis | None:
    model, wanted = case.model, case.demands.source_count
    if not (case.demands.is_looked_up and _only_attends(case) and len(model.heads) < wanted):
        return None
    evidence = f"Each answer needs {wanted} tokens fetched, and one head fetches only one mix."
    heads = next((x for x in range(wanted, 9) if model.width % x == 0), 0)
    changes = remedies.with_layers_changed(model, lambda x: x.attends, heads=heads or 1)
    remedy = Remedy(f"Use {heads} heads", changes) if heads else None
    return Diagnosis("Too few heads", evidence, remedy, "heads")


def _nothing_computes(case: Case) -> Diagnosis | None:
    model, demands = case.model, case.demands
    if demands.source_count < 2 or demands.places_vary or model.decoder:
        return None
    combines = f"Each answer is worked out from {demands.source_count} tokens"
    is_linear = (model.activation, model.norm) == ("none", "none")
    if is_linear and all(layer.kind in ("mlp", "dense", "conv") for layer in model.layers):
        evidence = (
            f"{combines}, but without an activation or a norm its layers can only add them up."
        )
        return Diagnosis(
            "No activation", evidence, Remedy("Use ReLU", {"activation": "relu"}), "mlp"
        )
    if not (model.layers and model.layers[-1].attends and reach.sees_order(model)):
        return None
    evidence = f"{combines}. Attention can fetch them, but no layer after it computes with them."
    remedy = Remedy("Add an MLP", remedies.with_layer_added(model, kind="mlp"))
    return Diagnosis("No MLP after attention", evidence, remedy, "mlp")


def _narrow(case: Case) -> Diagnosis | None:
    width = case.model.width
    if width >= _NARROW or case.now["train_accuracy"] >= 0.9:
        return None
    evidence = f"Its width is {width}, to tell {len(case.task.classes):,} answers apart."
    wider = width * (32 // width)  # so that its heads still divide it
    return Diagnosis(
        "Very narrow", evidence, Remedy(f"Use width {wider}", {"width": wider}), "bigger"
    )
