"""The script's model: the network around its layers, and what is changed in it during training."""

import re
from itertools import accumulate

from explorer.export.script.excerpt import Excerpt
from explorer.export.script.layers import LayerCode, LayerWriter, temperature_name
from explorer.export.script.text import render
from explorer.export.script.weights import WeightsCode
from explorer.nets.hooks import Divide, Silence, replacements_for
from explorer.spec import size
from explorer.spec.model import layer_where
from explorer.spec.run import RunSpec
from explorer.spec.shape import Shape


def model_code(
    spec: RunSpec,
    shape: Shape,
    excerpt: Excerpt,
    weights: WeightsCode,
    *,
    padded: bool,
    dropout: bool,
) -> str:
    """All that `build_model()` needs. Its weights have the names that they have in the app."""
    model = spec.model
    writer = LayerWriter(model, shape, excerpt, padded=padded)
    layers = list(writer.layers.values())
    sizes = {
        **({"pixels": shape.grid.numbers} if shape.grid else {"vocab": sum(shape.vocabulary)}),
        **({"length": model.position_count(shape.length)} if model.position == "learned" else {}),
        **({"answers": shape.answers} if model.decoder else {}),
        "classes": shape.classes,
    }
    last_grid = model.grid_before("readout", shape)
    network = render(
        "export/script/network.jinja",
        model=model,
        encoder=layers[: len(model.layers)],
        decoder=layers[len(model.layers) :],
        sizes=sizes,
        grid=shape.grid,
        middles=last_grid.cell_positions(shape.cells) if last_grid else [],
        weights=weights,
        construction=f"Model({', '.join(f'{name}={value}' for name, value in sizes.items())})",
        starts=[0, *accumulate(shape.vocabulary)][:-1],
        pool=model.readout if size.pools(model, shape) else "",
        padded=padded,
        dropout=dropout,
        interventions=_interventions(spec, writer.layers, excerpt),
        reads=_reads,
        replaces=_reads(layers, "replacements"),
    )
    parts = [*writer.definitions, network.strip(), excerpt.take_definitions()]
    return "\n\n\n".join(filter(None, parts))


def _reads(layers: list[LayerCode], name: str) -> bool:
    return any(re.search(rf"\b{name}\b", layer.inputs) for layer in layers)


def _interventions(
    spec: RunSpec, layers: dict[str, LayerCode], excerpt: Excerpt
) -> dict[int, list[str]]:
    """The statements that silence heads and replace temperatures, by the step after which."""
    found: dict[int, list[str]] = {}
    for step in sorted({change.step for change in spec.model.changes}):
        before, after = (
            replacements_for(spec.model, spec.intervention_at(at)) for at in (step, step + 1)
        )
        for tensor, replacement in after.items():
            if replacement == before.get(tensor):
                continue
            name = tensor.rpartition(".")[0]
            layer = "model.{}[{}].layer".format(*layer_where(name))
            match None if layers[name].quoted else replacement:
                case Silence(heads):
                    line = f"{layer}.silenced = {sorted(set(heads))}"
                case Divide(by):
                    line = f"{layer}.{temperature_name(spec.model, name)} = {by!r}"
                case _:
                    excerpt.add(type(replacement).__module__, type(replacement).__name__)
                    line = f"model.replacements[{tensor!r}] = {replacement!r}"
            found.setdefault(step, []).append(line)
    return found
