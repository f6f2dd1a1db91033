"""The figures of `benchmarks.throughput` that need torch in the measuring process.

python -m benchmarks.stock transformer|why-attention STEPS SEEDS    seconds, stock modules
python -m benchmarks.stock cup STEPS SEEDS                          the same; its races set steps
python -m benchmarks.stock watching STEPS                           share of a worker's time
python -m benchmarks.stock peak                                     multiply-adds a second
"""

import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from explorer.analysis.questions import RunExample, example_of
from explorer.files.opening import load_experiment
from explorer.files.presets import OPENING_LESSON, lesson_or_file_path
from explorer.spec import size
from explorer.spec.run import Entrant, entrants
from explorer.tasks.data import held_out
from explorer.tasks.kinds.shapes import Shapes
from explorer.tasks.registry import task_of
from explorer.training import probes
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.run import Run

WIDTH, HIDDEN, BATCH, SYMBOLS, KEYS, PAIRS, LENGTH = 32, 64, 32, 10, 16, 6, 16


class Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.LayerNorm(WIDTH), *layers)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = x + self.body(x)
        return y


class Lstm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(WIDTH, WIDTH, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.lstm(x)[0]
        return y


class Conv(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.conv = nn.Conv1d(WIDTH, WIDTH, 5, dilation=dilation, padding="same")

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.conv(x.mT).mT)


def mlp(width: int = WIDTH) -> nn.Module:
    return nn.Sequential(nn.Linear(width, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, width))


def block() -> nn.Module:
    return nn.TransformerEncoderLayer(WIDTH, 2, HIDDEN, 0.0, batch_first=True, norm_first=True)


def dense() -> nn.Module:
    flat = nn.Flatten(), mlp(2 * PAIRS * WIDTH), nn.Unflatten(1, (2 * PAIRS, WIDTH))
    return nn.Sequential(Residual(*flat), Residual(mlp()))


def reverse(rows: int) -> tuple[Tensor, Tensor, Tensor]:
    """Two fields to embed (here the token and its position), and the answers."""
    x = torch.randint(SYMBOLS, (rows, LENGTH))
    return x, torch.arange(LENGTH), x.flip(1)


def lookup(rows: int) -> tuple[Tensor, Tensor, Tensor]:
    keys = torch.rand(rows, KEYS).argsort()[:, :PAIRS]
    values, order = torch.randint(SYMBOLS, (rows, PAIRS)), torch.rand(rows, PAIRS).argsort()
    marks = torch.full_like(values, SYMBOLS)
    asked = torch.cat([keys, keys.gather(1, order)], 1)
    return torch.cat([values, marks], 1), asked, values.gather(1, order)


Draw = Callable[[int], tuple[Tensor, Tensor, Tensor]]
RACES: dict[str, tuple[Draw, list[Callable[[], nn.Module]]]] = {
    "transformer": (reverse, [block]),
    OPENING_LESSON: (
        lookup,
        [
            dense,
            lambda: nn.Sequential(*(Residual(Conv(dilation)) for dilation in (1, 2, 4))),
            lambda: nn.Sequential(Residual(Lstm()), Residual(mlp())),
            block,
        ],
    ),
}


def train(body: nn.Module, draw: Draw, steps: int) -> None:
    """A plain loop with default AdamW and threads. It measures nothing on the way."""
    first, second = nn.Embedding(SYMBOLS + 1, WIDTH), nn.Embedding(max(KEYS, LENGTH), WIDTH)
    readout = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, SYMBOLS))
    parameters = nn.ModuleList([first, second, body, readout]).parameters()
    optimiser = torch.optim.AdamW(parameters, lr=3e-3)
    for _ in range(steps):
        a, b, targets = draw(BATCH)
        logits = readout(body(first(a) + second(b))[:, -targets.shape[1] :])
        loss = functional.cross_entropy(logits.flatten(0, 1), targets.flatten())
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()


def stock_seconds(name: str, steps: int, seeds: int) -> float:
    draw, bodies = RACES[name]
    for body in bodies:
        train(body(), draw, 1)  # the first optimiser imports the compiler
    started = time.perf_counter()
    for body in bodies * seeds:
        train(body(), draw, steps)
    return time.perf_counter() - started


class PictureNet(nn.Module):
    """A model of the lesson `cup`, at the same sizes."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        patch, width = {"Dense": (4, 16), "Convolution": (2, 16), "Transformer": (4, 24)}[name]
        length = (16 // patch) ** 2
        self.embed = nn.Conv2d(1, width, patch, stride=patch)
        self.classify = nn.Linear(width, 6)
        self.body: nn.Module
        if name == "Convolution":
            self.body = nn.Conv2d(width, width, 3, padding=1, padding_mode="circular")
            return
        self.norm = nn.LayerNorm(width)
        if name == "Dense":
            flat = nn.Flatten(), mlp(length * width), nn.Unflatten(1, (length, width))
            self.body = nn.Sequential(nn.LayerNorm(width), *flat)
        else:
            self.positions = nn.Parameter(0.02 * torch.randn(length, width))
            self.body = nn.TransformerEncoderLayer(
                width, 2, 32, 0.0, batch_first=True, norm_first=True
            )

    def forward(self, pictures: Tensor) -> Tensor:
        planes = self.embed(pictures)
        tokens = planes.flatten(2).mT
        if self.name == "Convolution":
            pooled = self.body(planes).relu().amax(dim=(2, 3))
        elif self.name == "Dense":
            pooled = self.norm(tokens + self.body(tokens)).mean(dim=1)
        else:
            pooled = self.norm(self.body(tokens + self.positions)).amax(dim=1)
        logits: Tensor = self.classify(pooled)
        return logits


def train_on_pictures(entrant: Entrant, steps: int) -> None:
    """The same plain loop, on pictures that are all drawn at once."""
    task, network = task_of(entrant.task), PictureNet(entrant.model.name)
    assert isinstance(task, Shapes)
    parameters = sum(weights.numel() for weights in network.parameters())
    assert parameters == size.total(entrant.model, task.shape).parameters, entrant.model.name
    pixels, labels = task.pictures(np.random.default_rng(0), steps * BATCH, held_out=False)
    pictures = torch.from_numpy(pixels).view(steps, BATCH, 1, 16, 16)
    optimiser = torch.optim.AdamW(network.parameters(), lr=entrant.training.learning_rate)
    for batch, targets in zip(pictures, torch.from_numpy(labels).view(steps, BATCH), strict=True):
        loss = functional.cross_entropy(network(batch / 255), targets)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()


def stock_cup_seconds(seeds: int) -> float:
    racing = entrants(load_experiment(lesson_or_file_path("cup")))
    for entrant in racing:
        train_on_pictures(entrant, 1)
    started = time.perf_counter()
    for entrant in racing * seeds:
        train_on_pictures(entrant, entrant.steps)
    return time.perf_counter() - started


def watching_share(steps: int) -> float:
    """Every run is measured at every stop, and one seed of each model is drawn on its card."""
    torch.set_num_threads(1)
    training = watching = 0.0
    for entrant in entrants(load_experiment(lesson_or_file_path(OPENING_LESSON))):
        run, loaded = Run(entrant.runs[0]), LoadedModel(entrant.runs[0])
        question = RunExample(example_of(held_out(entrant.task).row(0)))
        run.measure()
        for _ in range(steps):
            started = time.thread_time()
            run.advance()
            training += (trained := time.thread_time()) - started
            if run.is_at_stop:
                run.measure()
                weights, measured = to_numpy(run.weights), time.thread_time()
                probes.answer(loaded, run.step, weights, question)
                watching += measured - trained + (time.thread_time() - measured) / len(entrant.runs)
    return watching / (training + watching)


def peak() -> float:
    """Of one core, on large matrices."""
    torch.set_num_threads(1)
    a, times = torch.rand(1024, 1024), []
    for _ in range(10):
        started = time.perf_counter()
        torch.mm(a, a)
        times.append(time.perf_counter() - started)
    return float(len(a) ** 3 / min(times))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["peak"]:
            print(peak())
        case ["watching", steps]:
            print(watching_share(int(steps)))
        case ["cup", _, seeds]:
            print(stock_cup_seconds(int(seeds)))
        case [name, steps, seeds]:
            print(stock_seconds(name, int(steps), int(seeds)))
        case _:
            sys.exit(__doc__)
