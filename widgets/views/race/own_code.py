"""What a card shows of a user's own layers: an exercise's verdict, and the maps that differ."""

import re
from dataclasses import dataclass

import numpy as np

from explorer.drawing.picture import Picture, written
from explorer.layers.own.spec import OwnLayerSpec, own_cautions, own_layers
from explorer.plugins.findings import Comparison, LayerFindings
from explorer.spec.model import Model
from explorer.spec.shape import Shape

_MOST_WRITTEN = 64  # cells


def _need_of_editing(found: LayerFindings, shape: Shape) -> tuple[bool, bool, bool]:
    differs = bool(found.comparison and not found.comparison.agrees)
    has_caution = bool(found.cautions or (shape.padded and found.padding_caution))
    return bool(found.fault), differs, has_caution


@dataclass(frozen=True)
class OwnReport:
    layer: OwnLayerSpec | None = None  # the one that most needs editing
    comparison: Comparison | None = None
    cautions: tuple[str, ...] = ()

    @classmethod
    def of(cls, model: Model, shape: Shape) -> "OwnReport":
        own = own_layers(model, shape)
        own.sort(key=lambda x: _need_of_editing(x[1], shape), reverse=True)
        if not own:
            return cls()
        return cls(own[0][0], own[0][1].comparison, tuple(own_cautions(model, shape)))

    @property
    def standing(self) -> str:
        """In place of an exercise's score, since a wrong layer may well score 100%."""
        if not (self.layer and self.layer.definition.exercise):
            return ""
        if self.comparison and not self.comparison.agrees:
            return "differs"
        return "" if self.comparison else "to do"

    def with_its_line(self, reason: str) -> str:
        """A mistake's message, and under it the line that it names."""
        own = self.layer.definition if self.layer else None
        place = re.match(rf"{re.escape(own.label)}, line (\d+):", reason) if own else None
        if not (own and place and isinstance(own.code, str)):
            return reason
        line = "".join(own.code.split("\n")[int(place[1]) - 1 :][:1]).strip()
        return f"{reason}\n\n{place[1]}    {line[:200]}" if line else reason

    @property
    def pictures(self) -> list[Picture]:
        """In the same shades, so that they can be compared."""
        if not (found := self.comparison) or not found.yours:
            return []
        both = np.array([found.yours, found.built_in], dtype=np.float32)
        is_weights = found.stage.startswith("weights") and bool((both >= 0).all())
        return [
            Picture(
                values,
                title=f"{whose}: {found.stage}",
                scale="size" if is_weights else "signed",
                most=float(np.nanmax(abs(both))),
                texts=written(values) if values.size <= _MOST_WRITTEN else None,
                stretch=True,
            )
            for whose, values in zip(("Yours", "Built in"), both, strict=True)
        ]
