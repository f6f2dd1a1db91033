"""How a model is trained, and what may be changed part of the way through."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from explorer.spec import limits
from explorer.spec.fields import Frozen, canonical_word, setting
from explorer.spec.rewards import BUILT_IN

OBJECTIVE_SETTINGS = ("objective", "reward", "leash")


class Training(Frozen):
    """The training settings. A model or a variant may override any of them."""

    objective: Literal["examples", "reward", "preferences"] = setting(
        "examples",
        "Right answers; a score for what it writes; or which of two answers is better.",
        label="Learns from",
        advanced=True,
    )
    reward: Annotated[str, AfterValidator(canonical_word)] = setting(
        "vowels",
        f"What scores a sample: {', '.join(BUILT_IN)}, or a plug-in's function.",
        longest=40,
        when=("objective", "reward"),
    )
    leash: float = setting(
        0.1,
        "How hard it is held to the model of step 0: the price of a nat of drift, or DPO's β.",
        0,
        1e3,
        slider=(0.01, 1),
        log=True,
        off="off",
        when=("objective", "reward", "preferences"),
    )
    optimiser: Literal["adamw", "sgd"] = setting(
        "adamw", "AdamW scales each weight's step; SGD follows the gradient, with momentum."
    )
    learning_rate: float = setting(
        3e-3, "How far each step moves the weights.", 1e-12, 1e30, slider=(1e-4, 1), log=True
    )
    momentum: float = setting(
        0.9,
        "The share of the previous step that SGD keeps.",
        0,
        0.999,
        slider=(0, 0.99),
        when=("optimiser", "sgd"),
    )
    batch: int = setting(
        32, "Examples or samples in each step.", 1, limits.BATCH, slider=(1, 256), log=True
    )
    steps: int = setting(
        600,
        "How long to train. More steps continue the run.",
        0,
        limits.STEPS,
        slider=(50, 10_000),
        log=True,
    )
    seeds: int = setting(
        3,
        "Runs of each model, each with its own start and batches.",
        1,
        limits.SEEDS,
        slider=(1, 8),
    )
    seed: int = setting(
        0, "The first seed.", 0, 2**32 - 1, label="First seed", slider=(0, 20), advanced=True
    )
    warmup: int = setting(
        0,
        "Steps over which the learning rate climbs from zero.",
        0,
        limits.STEPS,
        label="Warm-up",
        slider=(0, 500),
        off="off",
        advanced=True,
    )
    schedule: Literal["constant", "cosine"] = setting(
        "constant",
        "Cosine lowers the rate to a tenth by the last step. Other steps then start the run anew.",
        advanced=True,
    )
    weight_decay: float = setting(
        0.0, "Pulls every weight towards zero.", 0, 100, slider=(0, 1), off="off", advanced=True
    )
    clip: float = setting(
        0.0,
        "Shrinks any gradient whose norm is larger than this.",
        0,
        1e6,
        label="Clipping",
        slider=(0, 5),
        off="off",
        advanced=True,
    )
    output_temperature: float = setting(
        1.0,
        "Divides the logits in the training loss. It is not the attention's temperature.",
        1e-3,
        1e3,
        label="Output temp.",
        slider=(0.1, 10),
        log=True,
        advanced=True,
    )
    threads: int = setting(
        1, "Threads for one run. More help only large models.", 1, 256, slider=(1, 8), advanced=True
    )
    device: Literal["cpu", "cuda", "mps"] = setting(
        "cpu", "Where to compute. A graphics card is untested, and for large models.", advanced=True
    )

    @property
    def unused(self) -> set[str]:
        """The settings of other objectives, which change nothing."""
        if self.objective == "examples":
            return {"reward", "leash"}
        return set() if self.objective == "reward" else {"reward"}


class Change(Frozen):
    """An alteration that holds for every step after `step`."""

    step: int = Field(ge=0, le=limits.STEPS)
    learning_rate: float | None = Field(None, ge=1e-12, le=1e30)
    output_temperature: float | None = Field(None, ge=1e-3, le=1e3)
    layer: str = Field("", max_length=40)  # "layers.0" or "decoder.1", for the two below
    temperature: float | None = Field(None, ge=1e-3, le=1e3)
    silence: int | None = Field(None, ge=0)  # a head, counted from 0


class Intervention(Frozen):
    """Heads silenced and attention temperatures replaced, by the layer's name."""

    silenced: tuple[tuple[str, int], ...] = ()
    temperatures: tuple[tuple[str, float], ...] = ()

    def __add__(self, later: "Intervention") -> "Intervention":
        return Intervention(
            silenced=tuple(sorted({*self.silenced, *later.silenced})),
            temperatures=tuple(sorted(dict(self.temperatures + later.temperatures).items())),
        )

    def __bool__(self) -> bool:
        return bool(self.silenced or self.temperatures)
