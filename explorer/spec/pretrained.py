"""A model whose weights come from a file, described with the project's own layers."""

from functools import cached_property
from typing import ClassVar, Literal

from pydantic import Field

from explorer.spec import limits
from explorer.spec.layers import Layer, LayerSpec, SoftmaxAttentionLayer
from explorer.spec.model import Colour, HeadName, Model, Position
from explorer.spec.patches import PatchGrid
from explorer.spec.shape import Shape


class PretrainedModel(Model):
    """It is made from a `config.json`, and is never part of a file. It may be larger than others.

    Blocks and heads count from 0, as they do in the papers about these models.
    """

    reads_own_files: ClassVar[bool] = True
    first_number: ClassVar[int] = 0

    colour: Colour = "sky"
    width: int = Field(1, ge=1, le=limits.PRETRAINED_WIDTH)
    layers: tuple[Layer, ...] = Field((), max_length=2 * limits.PRETRAINED_BLOCKS)
    activation: Literal["relu", "gelu", "gelu_tanh", "silu"] = "gelu"  # type: ignore[assignment]
    family: Literal["gpt2", "llama", "vit"] = "gpt2"
    vocabulary: int = Field(1, ge=1)
    context: int = Field(1, ge=1)  # the most tokens that it has learned to read
    norm_epsilon: float = Field(1e-5, gt=0)
    # The tokens that begin and end a text, if its settings name them. Its tokenizer may too.
    start_token: int | None = None
    end_tokens: tuple[int, ...] = ()

    source: str = ""  # its name on the hub, or its folder, as the experiment gives it
    hub_name: str = ""  # if the files in `folder` were downloaded
    folder: str = ""  # empty while it cannot run; of an adapter, that of its base
    token_folder: str = ""  # the same, unless an adapter has a tokenizer of its own
    adapter: str = ""  # the folder of one that is merged into the weights as they are read
    unties: bool = False  # whether that adapter makes the read-out differ from the embedding
    stamp: str = ""  # changes with its files, and so keeps answers from going stale
    absence: str = ""  # why it cannot run

    @property
    def has_biases(self) -> bool:
        return self.family == "gpt2"

    @property
    def has_readout_bias(self) -> bool:
        return False

    def position_count(self, length: int) -> int:
        return self.context

    def shape(self, length: int, answers: int) -> Shape:
        return Shape(
            length,
            answers,
            (self.vocabulary,),
            self.vocabulary,
            pooled=False,
            next_token=True,
            writes=True,
            answers_are_tokens=True,
        )

    @property
    def probed_streams(self) -> list[str]:
        return self.streams[::2]  # the embedding, and the end of each block

    def label(self, name: str, *, short: bool = False) -> str:
        if name not in self.named_layers:
            return super().label(name, short=short)
        return f"{'Attention' if name in self.attention_layers else 'MLP'} {self.block_of(name)}"

    def head_tag(self, head: HeadName) -> str:
        return f"{self.block_of(head[0])}.{head[1]}"

    @staticmethod
    def block_of(layer: str) -> int:
        return int(layer.partition(".")[2]) // 2

    # With hundreds of heads, these are too slow to work out at each use.

    @cached_property
    def named_layers(self) -> dict[str, LayerSpec]:
        return super().named_layers

    @cached_property
    def attention_layers(self) -> dict[str, SoftmaxAttentionLayer]:
        return super().attention_layers


class PretrainedVit(PretrainedModel):
    """A vision transformer (Dosovitskiy et al., 2021), whose answer is read at its class token."""

    family: Literal["vit"] = "vit"
    position: Position = "learned"
    grid: PatchGrid = PatchGrid(224, 224, 3, 16, class_token=True)
    labels: tuple[str, ...] = Field(("",), repr=False)
    resample: int = 2  # Pillow's number for the filter that brings a picture to its size
    # Its files expect (x − mean) / deviation in each channel, for pixels x from 0 to 1.
    mean: tuple[float, ...] = ()
    deviation: tuple[float, ...] = ()

    @property
    def has_biases(self) -> bool:
        return True

    @property
    def has_readout_bias(self) -> bool:
        return True

    @property
    def why_it_is_no_start(self) -> str:
        return (
            f"{self.name} is a vision transformer, which can be looked at but not raced or tuned."
        )

    def shape(self, length: int, answers: int) -> Shape:
        """The same for any input, since all its pictures have one size."""
        grid, classes = self.grid, len(self.labels)
        return Shape(grid.length, 1, (), classes, pooled=True, grid=grid, usual_patch=grid.side)
