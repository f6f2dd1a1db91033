"""A user's own layer: its cost, reach and pictures follow from what was measured of it."""

import numpy as np

from explorer.plugins.findings import LayerFindings, ShownTensor
from explorer.plugins.own_spec import OwnSpec
from explorer.spec import fit, reach
from explorer.spec.explanation import LINKS, UPDATE, Axis, Explanation, NamedTensor, Panel, Sketch
from explorer.spec.layers import (
    Cost,
    LayerSpec,
    Links,
    Place,
    WeightShapes,
    full_or_causal_links,
    within,
)
from explorer.spec.model import Model
from explorer.spec.problems import Problem
from explorer.spec.shape import Shape

_MOST_PANELS = 4


class OwnLayerSpec(OwnSpec, LayerSpec):
    """Each plug-in's layer has a subclass. Only `examine` waits: until then, the rest guess."""

    mixing = "It has a layer of your own."
    colour = "red"

    def examine(self, place: Place) -> None:
        if (size := (place.width, place.length)) not in self.known:
            self.findings_at(size)
            reach.forget()

    def findings(self, place: Place | None = None) -> LayerFindings:
        """At this place; else at any at which it ran; else of another of its settings."""
        if place and (size := (place.width, place.length)) in self.known:
            exact: LayerFindings = self.known[size]
            return exact
        others = [each for each in self.all_findings() if isinstance(each, LayerFindings)]
        found = [*sorted(self.known.values(), key=lambda each: bool(each.fault)), *others[::-1]]
        return next(iter(found), LayerFindings(width=1, length=1))

    def cost(self, place: Place) -> Cost:
        return self.findings(place).cost(place.width, place.length)

    def weight_shapes(self, place: Place) -> WeightShapes:
        measured = self.findings(place)
        if measured.weight_shapes and measured.width == place.width:
            return within("own", measured.weight_shapes)
        return super().weight_shapes(place)

    def links(self, length: int) -> Links:
        measured = [each for each in list(self.known.values()) if each.reach]
        if best := min(measured, key=lambda x: (len(x.reach) != length, -x.length), default=None):
            links: Links = best.links(length)
            return links
        # A layer that has not run is not accused of reading ahead.
        return full_or_causal_links(length, causal=True)

    def look_ahead_note(self, place: Place) -> str:
        return self.findings(place).look_ahead_caution if self.known else ""

    def problem(self, place: Place) -> Problem | None:
        if place.memory and self.known and np.triu(self.links(place.length), 1).any():
            said = "it reads later positions, which a decoder has not written yet."
            return Problem((), self.look_ahead_note(place) or said)
        return None

    def cautions(self, place: Place) -> list[str]:
        found = self.findings(place)
        on_padding = [found.padding_caution] if place.padded and found.padding_caution else []
        return [*found.cautions, *on_padding, *self.name_clash_notes()]

    def as_decoder(self) -> LayerSpec:
        return super().as_decoder() if isinstance(getattr(self, "causal", 0), bool) else self

    @property
    def fixed_length(self) -> bool:
        return self.findings().fixed_length

    @property
    def sees_order(self) -> bool:
        return self.findings().sees_order

    @property
    def head_count(self) -> int:
        return max((each.heads for each in self.findings().shown), default=0)

    @property
    def attends(self) -> bool:
        """It cannot be ruled out."""
        return True

    def explanation(self) -> Explanation:
        shown = tuple(map(named, self.findings().shown))
        note = "What your code hands to explorer.show." if shown else _HOW_TO_SHOW
        measured = "Measured: which positions each output moved with, when they were changed."
        return Explanation("", (LINKS,), measured, shown or (UPDATE,), note)

    def sketch(self) -> Sketch:
        shown = [Panel(each, each.title, "") for each in map(named, self.findings().shown)]
        maps = [each for each in shown if "key" in each.tensor.axes]
        kept = [*maps[::-1], *shown[::-1]]
        panels = [each for each in shown if each in list(dict.fromkeys(kept))[:_MOST_PANELS]]
        if not maps:
            panels.insert(0, Panel(LINKS, "reads", "", "wires"))
        if not self.head_count:
            panels.append(Panel(UPDATE, "output"))
        main = panels.index(maps[-1]) if maps else min(1, len(panels) - 1)
        return Sketch(tuple(panels), main, self.__doc__ or "", "measured")


_HOW_TO_SHOW = 'To draw a tensor here, call explorer.show("its name", tensor) in forward.'


def named(shown: ShownTensor) -> NamedTensor:
    """Under a name that none of the block's own tensors has."""
    forms: list[tuple[Axis, ...]] = [("unit", "unit"), ("position", "unit"), ("query", "key")]
    axes = forms[min(2, shown.layout.count("p"))]
    return NamedTensor(
        f"shown {shown.name.replace('.', '·')}",
        shown.name[:30],
        ("head", *axes) if shown.heads else axes,
        "unit" if shown.is_share else "signed",
        "weight" if "key" in axes else "stream",
    )


def own_layers(model: Model, shape: Shape) -> list[tuple[OwnLayerSpec, LayerFindings]]:
    own = ((name, x) for name, x in model.named_layers.items() if isinstance(x, OwnLayerSpec))
    return [(layer, layer.findings(model.place(name, shape))) for name, layer in own]


def own_cautions(model: Model, shape: Shape) -> list[str]:
    """On the code of its own layers, each once."""
    own = ((name, x) for name, x in model.named_layers.items() if isinstance(x, OwnLayerSpec))
    said = (each for name, layer in own for each in layer.cautions(model.place(name, shape)))
    return list(dict.fromkeys([*fit.look_ahead_notes(model, shape), *said]))


def unexamined_layers(model: Model) -> list[str]:
    """The names of its own layers whose code has yet to be tried out with its present settings."""
    layers = model.named_layers.items()
    return [name for name, x in layers if isinstance(x, OwnLayerSpec) and not x.known]


def added_loss_names(model: Model, shape: Shape) -> list[str]:
    """Of the losses that its own layers add."""
    return list(dict.fromkeys(x for _, found in own_layers(model, shape) for x in found.losses))


def has_mistake(model: Model, shape: Shape) -> bool:
    """Whether it cannot train until its code is mended."""
    return any(found.fault for _, found in own_layers(model, shape))
