"""A class: lessons, chosen screens of lessons and a lecturer's own slides, in their order."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StrictInt, ValidationError

from explorer.spec import limits
from explorer.spec.experiment import FORMAT, refuse_newer_format
from explorer.spec.fields import Frozen, with_canonical_keys
from explorer.spec.problems import BadInputError, problems_in

UNTITLED_CLASS = "Untitled class"


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


class OwnSlide(Frozen):
    """A slide that the lecturer has written."""

    slide: str = Field(max_length=200)  # its title
    text: str = Field("", max_length=2000)
    image: str = ""  # a file
    notes: str = ""
    minutes: float | None = Field(default=None, ge=0, le=600)  # estimated, if absent


class LessonItem(Frozen):
    """A lesson, or some of its screens."""

    lesson: str = Field(min_length=1)  # a name or a file
    # By their titles, or by their numbers from 1. All, if absent.
    screens: Annotated[tuple[StrictInt | str, ...], BeforeValidator(_as_list)] = Field(
        default=(), max_length=100
    )
    notes: str = ""  # for the first of them


class PdfItem(Frozen):
    """Pages of a PDF."""

    pdf: str = Field(min_length=1)  # a file
    pages: Annotated[tuple[StrictInt, ...], BeforeValidator(_as_list)] = Field(
        default=(), max_length=limits.CLASS_SLIDES
    )  # counted from 1; all, if absent
    notes: str = ""  # for the first of them


Item = OwnSlide | LessonItem | PdfItem
_ITEMS: dict[str, type[Item]] = {"slide": OwnSlide, "lesson": LessonItem, "pdf": PdfItem}


class Class(Frozen):
    """The `[class]` table."""

    title: str = Field(UNTITLED_CLASS, max_length=200)
    items: tuple[Item, ...] = Field(default=(), max_length=limits.CLASS_SLIDES)


class _ClassTable(Frozen):
    """The same with its items unread, so that a fault in one can name it."""

    title: str = Field(UNTITLED_CLASS, max_length=200)
    items: tuple[Any, ...] = Field(default=(), max_length=limits.CLASS_SLIDES)


def read_class(data: Mapping[str, Any]) -> Class:
    """Check each field of a class's file. It does not look at the files that the class names."""
    top = with_canonical_keys(data)
    refuse_newer_format(top)
    for key in top:
        if key not in ("format", "class"):
            raise BadInputError(f'"{key}" stands outside [class]. A class has only that table.')
    if not isinstance(top.get("class"), Mapping):
        raise BadInputError("a class is one table. Begin it with [class], in single brackets.")
    try:
        table = _ClassTable.model_validate(top.get("class"))
    except ValidationError as error:
        raise BadInputError.of([each.under("class") for each in problems_in(error)]) from None
    items = [_read_item(item, number) for number, item in enumerate(table.items, 1)]
    return Class(title=table.title, items=tuple(items))


def class_file_data(table: dict[str, Any]) -> dict[str, Any]:
    """All that a class's file holds, given its `[class]` table."""
    return {"format": FORMAT, "class": table}


def _read_item(given: Any, number: int) -> Item:
    if isinstance(given, str):
        given = {"lesson": given}
    if not isinstance(given, Mapping):
        raise BadInputError(f'item {number} must be a table, such as {{ lesson = "parity" }}.')
    keys = list(with_canonical_keys(given))
    kinds = [kind for kind in _ITEMS if kind in keys]
    if len(kinds) > 1:
        raise BadInputError(
            f'item {number} has both "{kinds[0]}" and "{kinds[1]}". Make two items.'
        )
    if not kinds and keys and set(keys) <= set(OwnSlide.model_fields):
        given, kinds = {"slide": "", **given}, ["slide"]  # a slide needs no title
    if not kinds:
        raise BadInputError(f'item {number} needs one of the keys "lesson", "slide" and "pdf".')
    try:
        return _ITEMS[kinds[0]].model_validate(given)
    except ValidationError as error:
        raise BadInputError(f"item {number}: {problems_in(error)[0].message}") from None
