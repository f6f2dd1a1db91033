"""Parameters, multiply-adds and memory, from formulas. Nothing here allocates a network."""

from dataclasses import dataclass, replace

from explorer.spec.adapters import adapters_cost
from explorer.spec.layers import Cost, linear
from explorer.spec.model import Model, in_decoder
from explorer.spec.shape import Shape

BYTES = 4  # of one number


@dataclass(frozen=True)
class Part:
    """One stage of a model. Its name is that of its module, and of its gradient."""

    name: str
    cost: Cost
    output: tuple[int, int]


def parts(model: Model, shape: Shape) -> list[Part]:
    """The embedding, each layer and the read-out, in the order in which they compute."""
    width, shape = model.width, model.recut(shape)
    norm = Cost(parameters=width if model.normaliser == "rms" else 2 * width)
    # Pre-norm leaves the residual stream unnormalised, so each stack ends with one more norm.
    last_norm = norm if model.norm == "before" else Cost()

    def embedding(name: str, rows: int, length: int, extra: Cost) -> Part:
        rows += model.position_count(length) if model.position == "learned" else 0
        return Part(name, Cost(rows * width, 0, length * width) + extra, (length, width))

    if grid := shape.grid:
        patches = grid.rows * grid.columns
        projection = Cost((grid.numbers + 1) * width, patches * grid.numbers * width)
        found = [embedding("embedding", grid.first, grid.length, projection)]
    else:
        found = [embedding("embedding", sum(shape.vocabulary), shape.length, Cost())]
    for name, layer in model.named_layers.items():
        place = model.place(name, shape)
        if name == "decoder.0":
            rows = shape.classes + 1
            found.append(embedding("decoder_embedding", rows, shape.answers, last_norm))
        cost = layer.cost(place) + Cost(activations=2 * place.length * width)
        cost += adapters_cost(layer, place, model.lora)
        # A decoder's encoder has done its work before anything is written.
        if in_decoder(name) or not (model.decoder or shape.grid):
            cost += Cost(kept=layer.kept(place))
        cost += Cost() if model.norm == "none" else norm
        written = place.grid.coarser(layer.coarsening) if place.grid else place
        found.append(Part(name, cost, (written.length, width)))
    readout = last_norm + linear(width, shape.classes, shape.answers, bias=model.has_readout_bias)
    if model.tied:
        readout += Cost(parameters=-width * shape.classes)
    if pools(model, shape) and model.readout == "attention":
        pooled = found[-1].output[0]
        readout += Cost(width, 2 * pooled * width, pooled)
    return [*found, Part("readout", readout, (shape.answers, shape.classes))]


def pools(model: Model, shape: Shape) -> bool:
    """Whether the model's `readout` setting applies."""
    return shape.pooled and not model.decoder


def total(model: Model, shape: Shape) -> Cost:
    return sum((part.cost for part in parts(model, shape)), Cost())


def state_bytes(cost: Cost, trainable: int | None = None) -> int:
    """The weights; and of those that train, the gradient and the optimiser's two averages."""
    return BYTES * (cost.parameters + 3 * (cost.parameters if trainable is None else trainable))


def training_bytes(cost: Cost, batch: int, trainable: int | None = None) -> int:
    """An estimate of one step's peak: the state, and each activation with its gradient."""
    return state_bytes(cost, trainable) + 2 * BYTES * batch * cost.activations


def shape_at_length(shape: Shape, length: int, answers: int | None = None) -> Shape:
    """The task's shape at another length, with answers in proportion unless they are given."""
    if answers is None:
        answers = 1 if shape.pooled else max(1, shape.answers * length // shape.length)
    return replace(shape, length=length, answers=answers)
