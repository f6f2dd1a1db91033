"""What a model lends to one that starts from it, so that each row of weights keeps its meaning."""

from typing import Annotated, Any

from pydantic import Field, PositiveInt

from explorer.spec import limits
from explorer.spec.patches import PatchGrid
from explorer.spec.prepared import Prepared

Names = Annotated[tuple[str, ...], Field(min_length=1)]


class Lent(Prepared):
    """The tokens that a model was trained on. It holds none of the examples."""

    @property
    def names(self) -> "LentNames":
        raise NotImplementedError


class LentNames(Lent):
    """The names of a task's tokens and answers, in the order of their rows."""

    fields: tuple[Names, ...] = Field(min_length=1)  # the tokens, for each field
    classes: Names
    length: int = Field(ge=1, le=limits.LENGTH)  # of the longest input
    pooled: bool = False
    sequence: bool = False  # and then the last class ends an answer
    # Of pictures: their height, width and channels, and the side of a patch.
    patches: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] | None = None

    @property
    def names(self) -> "LentNames":
        return self

    @property
    def grid(self) -> PatchGrid | None:
        return PatchGrid(*self.patches) if self.patches else None

    def has_form_of(self, other: "LentNames") -> bool:
        """Whether one network can read the inputs of both, and give their answers."""
        forms = {(len(each.fields), each.pooled, each.sequence) for each in (self, other)}
        return len(forms) == 1

    def with_those_of(self, start: "LentNames") -> "LentNames":
        """These names, followed by a start's other ones. Answers of another form are left out."""
        fields = tuple(
            (*own, *_lacking(start.field(index), own)) for index, own in enumerate(self.fields)
        )
        classes = self.classes
        if self.has_form_of(start):
            place = len(classes) - self.sequence
            classes = (*classes[:place], *_lacking(start.classes, classes), *classes[place:])
        changes: dict[str, Any] = {"fields": fields, "classes": classes}
        return LentNames.model_construct(**dict(self) | changes)

    def new_to(self, start: "LentNames") -> list[str]:
        """The tokens and answers for which a start has no row, each once."""
        new = _lacking(self.classes, start.classes)
        for index, own in enumerate(self.fields):
            new += _lacking(own, start.field(index))
        return list(dict.fromkeys(new))

    def field(self, index: int) -> tuple[str, ...]:
        """Empty if its tokens have fewer fields."""
        return self.fields[index] if index < len(self.fields) else ()


def _lacking(names: tuple[str, ...], known: tuple[str, ...]) -> list[str]:
    present = set(known)
    return [name for name in names if name not in present]
