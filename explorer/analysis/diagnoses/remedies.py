"""The edits that more than one diagnosis offers."""

from collections.abc import Callable, Iterator
from typing import Any

from explorer.analysis.diagnoses.case import Case, Remedy
from explorer.analysis.diagnoses.demands import share_that_needs_order
from explorer.spec import limits
from explorer.spec.layers import LAYERS, LayerSpec
from explorer.spec.model import Model

USUAL_RATES = {"adamw": 3e-3, "sgd": 1e-1}
NEARLY_NONE = 0.02  # of the answers
_WIDEST_KERNEL = 15


def setting_of(layer: LayerSpec, name: str) -> Any:
    """None if its kind has no such setting. A plug-in's setting of that name may mean anything."""
    return None if layer.version else getattr(layer, name, None)


def with_layers_changed(
    model: Model, chosen: Callable[[LayerSpec], bool], **settings: Any
) -> dict[str, Any]:
    return {"layers": tuple(x.but(**settings) if chosen(x) else x for x in model.layers)}


def with_layer_added(model: Model, **settings: Any) -> dict[str, Any]:
    """At the end, so that the names of the other layers and of their weights stay."""
    return {"layers": (*model.layers[: limits.LAYERS - 1], LAYERS.read(settings))}


def with_rate(case: Case, rate: float, **settings: Any) -> dict[str, Any]:
    model = case.model
    return {
        "training": model.training | {"learning_rate": rate, **settings},
        "changes": [change for change in model.changes if change.learning_rate is None],
    }


def gentler_training(case: Case) -> Remedy:
    usual = 3e-3 if case.training.optimiser == "adamw" else 3e-2
    rate = float(f"{min(usual, case.training.learning_rate / 3):.1g}")
    changes = with_rate(case, rate, clip=1.0)
    if case.model.norm == "none":
        return Remedy(f"Add norms, clip, and use rate {rate:g}", changes | {"norm": "before"})
    return Remedy(f"Clip, and use rate {rate:g}", changes)


def longer_training(case: Case) -> Remedy | None:
    steps = min(limits.STEPS, max(3 * case.step, 100))
    changes = {"training": case.model.training | {"steps": steps}}
    return Remedy(f"Train for {steps:,} steps", changes) if steps > case.step else None


def needs_positions(case: Case) -> bool:
    """Whether the task needs the order, and attention in this model would not be told it."""
    share = share_that_needs_order(case.task.spec, bool(case.model.decoder))
    return case.model.position == "none" and share > 0


def added_attention(case: Case) -> Remedy:
    model = case.model
    if model.decoder and not any(layer.reads_encoder for layer in model.decoder):
        layer = LAYERS.read({"kind": "cross_attention", "heads": 1, "score": "additive"})
        return Remedy("Add cross-attention", {"decoder": (*model.decoder, layer)})
    heads = 2 if model.width % 4 == 0 else 1
    changes = with_layer_added(model, kind="attention", heads=heads, causal=case.task.next_token)
    if needs_positions(case) or (case.task.writes and model.position == "none"):
        return Remedy("Add attention and positions", changes | {"position": "learned"})
    return Remedy("Add attention", changes)


def more_reach(case: Case) -> Remedy:
    """A change to the model's own layers if one brings every answer within reach."""
    for remedy in _ways_to_reach(case):
        changed = case.model.but(**remedy.model)
        if changed != case.model and case.demands.share_out_of_reach(changed) <= NEARLY_NONE:
            return remedy
    return added_attention(case)


def narrow_windows(case: Case) -> Callable[[LayerSpec], bool]:
    """Chooses the layers whose window does not reach the furthest answer in one hop."""

    def is_narrow(layer: LayerSpec) -> bool:
        window = setting_of(layer, "window")
        return window is not None and bool(window < case.demands.furthest)

    return is_narrow


def _ways_to_reach(case: Case) -> Iterator[Remedy]:
    model, demands = case.model, case.demands
    if any(map(narrow_windows(case), model.layers)):
        yield _wider_window(case)
    looks_ahead = any(max(need.sources) > need.at for need in demands.needs)
    if looks_ahead and not case.task.next_token:
        unmasked = with_layers_changed(model, lambda x: setting_of(x, "causal"), causal=False)
        yield Remedy("Turn Causal off", unmasked)
        both_ways = with_layers_changed(
            model, lambda x: setting_of(x, "bidirectional") is False, bidirectional=True
        )
        yield Remedy("Read in both directions", both_ways)
    if demands.keeps_distances:  # one kernel cannot fetch from distances that differ
        yield from _wider_convolutions(model, demands.furthest)
    elif case.task.pooled and demands.places_vary and not demands.is_looked_up:
        readout = "max" if case.task.order_matters else "mean"
        yield Remedy(f"Read out the {readout} of all positions", {"readout": readout})


def _wider_window(case: Case) -> Remedy:
    """Where the answers' places vary, a later example may need more than any that was seen."""
    window = None if case.demands.places_vary else case.demands.furthest
    changes = with_layers_changed(case.model, narrow_windows(case), window=window)
    text = "Widen the window to all" if window is None else f"Widen the window to {window}"
    if needs_positions(case):
        return Remedy(f"{text}, and add positions", changes | {"position": "learned"})
    return Remedy(text, changes)


def _wider_convolutions(model: Model, furthest: int) -> Iterator[Remedy]:
    """Of the last one. Dilation comes first, since it adds no parameters."""
    places = [index for index, layer in enumerate(model.layers) if setting_of(layer, "kernel")]
    for index in places[-1:]:
        before, layer, after = model.layers[:index], model.layers[index], model.layers[index + 1 :]
        for dilation in range(setting_of(layer, "dilation") + 1, min(furthest, 64) + 1):
            layers = (*before, layer.but(dilation=dilation), *after)
            yield Remedy(f"Set the dilation to {dilation}", {"layers": layers})
        for kernel in range(setting_of(layer, "kernel") + 1, _WIDEST_KERNEL + 1):
            layers = (*before, layer.but(kernel=kernel, dilation=1), *after)
            yield Remedy(f"Widen the kernel to {kernel}", {"layers": layers})
