"""The sizes of a task, which are all that a model is built from."""

from dataclasses import dataclass

from explorer.spec.patches import PatchGrid


@dataclass(frozen=True)
class Shape:
    """What a model needs to know about a task."""

    length: int  # of the longest input, in tokens
    answers: int  # for that input
    vocabulary: tuple[int, ...]  # for each field of a token
    classes: int
    pooled: bool  # one answer for the whole sequence
    next_token: bool = False
    augmentations: tuple[str, ...] = ()
    sequence: bool = False  # the answers have their own length, so only a decoder can give them
    writes: bool = False  # it is a text, which a model can go on writing
    answers_are_tokens: bool = False  # with the same names and numbers
    padded: bool = False  # its inputs differ in length, so a batch pads the shorter ones
    grid: PatchGrid | None = None  # of pictures, whose tokens are patches and have no vocabulary
    cells: int = 0  # along each side of a picture that has an answer for each cell
    usual_patch: int = 0  # for a model that names none
