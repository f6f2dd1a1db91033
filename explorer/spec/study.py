"""What a user has set up to look at, as it is saved with an experiment."""

from typing import Annotated

from pydantic import Field

from explorer.spec import limits
from explorer.spec.fields import Frozen
from explorer.spec.sampling import Sampling
from explorer.spec.scene import Temperature
from explorer.spec.views import ViewName

Count = Annotated[int, Field(ge=0)]


class Study(Frozen):
    """No run depends on it. Texts are kept as typed, so that any tokens can be made of them."""

    # What was set up. Changing any of these is unsaved work.
    example: str = ""
    second: str = ""  # the example that patching compares with
    prompt: str = Field("", max_length=limits.PROMPT_CHARACTERS)  # a pretrained model's one text
    written: tuple[str, ...] = ()  # the names of the tokens that were written after it
    sampling: Sampling = Field(default_factory=Sampling)
    silence: dict[str, tuple[Count, ...]] = Field(default_factory=dict)  # heads, by layer
    temperature: dict[str, Temperature] = Field(default_factory=dict)  # by layer
    skip_first: bool = False  # whether shading leaves out the first token

    # Where the user was looking. These are only saved along.
    view: ViewName = "race"
    variant: str = ""
    model: str = ""
    seed_index: Count = 0
    layer: str = ""
    head: Count = 0
    token: Count | None = None
    suggestion: Count = 0  # which example the app chose, where none was typed
    second_suggestion: Count = 0
    samples_seed: Count = 0
