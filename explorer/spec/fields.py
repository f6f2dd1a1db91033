"""Frozen values whose fields describe themselves, for forms, messages and reference tables."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError


@dataclass(frozen=True)
class Display:
    """How a form shows a setting."""

    slider: tuple[float, float] | None = None  # the usual range; typing may go past it
    log: bool = False
    off: str = ""  # the word for zero, or for None where the setting may be absent
    advanced: bool = False
    when: tuple[str, ...] = ()  # shown only while the setting named first has one of the values
    file: bool = False
    only_on: Literal["", "pictures", "sequences"] = ""  # on other tasks it means nothing


@dataclass(frozen=True)
class Setting:
    """One editable field of a spec."""

    name: str
    label: str
    explanation: str
    type: type
    default: Any
    choices: tuple[str, ...]
    least: float | None
    most: float | None
    optional: bool
    display: Display

    def applies_to(self, spec: object) -> bool:
        """Whether it means anything beside the spec's other settings."""
        when = self.display.when
        return not when or getattr(spec, when[0]) in when[1:]

    def suits(self, *, on_pictures: bool) -> bool:
        """Whether it means anything on a task of pictures, or on one of sequences."""
        return self.display.only_on != ("sequences" if on_pictures else "pictures")


def setting(
    default: Any,
    explanation: str,
    least: float | None = None,
    most: float | None = None,
    *,
    label: str | None = None,
    longest: int | None = None,
    **display: Any,
) -> Any:
    """Declare a field that users edit, with its one-line explanation and its limits."""
    field = Field(
        default, description=explanation, title=label, ge=least, le=most, max_length=longest
    )
    field.metadata.append(Display(**display))
    return field


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the likeliest intended word, or else all of them."""
    words = list(known)
    by_lower = {candidate.lower(): candidate for candidate in words}
    if close := get_close_matches(word.lower()[:80], by_lower, n=1, cutoff=0.55):
        return f'Did you mean "{by_lower[close[0]]}"?'
    shown = ", ".join(words[:30]) + (", …" if len(words) > 30 else "")
    return f"Use one of: {shown}." if words else "There is nothing to choose from."


def canonical_word(text: str) -> str:
    """A key or a choice as the format spells it, whatever its case and separators."""
    return text.strip().lower().replace("-", "_").replace(" ", "_")


def with_canonical_kind(data: Any) -> Any:
    """A table with its `kind` as the format spells it."""
    if not isinstance(data, Mapping):
        return data
    respelt = dict(data)
    for key, value in data.items():
        if canonical_word(str(key)) == "kind" and isinstance(value, str):
            del respelt[key]
            respelt["kind"] = canonical_word(value)
    return respelt


def with_canonical_keys(data: Any) -> Any:
    """A table with its keys as the format spells them."""
    if not isinstance(data, Mapping):
        return data
    return {canonical_word(str(key)): value for key, value in data.items()}


Overrides = Annotated[
    dict[str, Any], BeforeValidator(with_canonical_keys)
]  # settings that replace others


def parse_number(text: str, *, whole: bool) -> float:
    """Forgives a decimal comma and grouped thousands. Raises `ValueError` for what is no number."""
    text = text.strip().replace("−", "-")
    grouped = r"[1-9]\d{0,2}([,. ]\d{3})+" if whole else r"[1-9]\d{0,2}(,000)+"
    return float(re.sub(r"\D", "", text) if re.fullmatch(grouped, text) else text.replace(",", "."))


def key_error(key: str, message: str) -> PydanticCustomError:
    """An error about one key of the table being read."""
    return PydanticCustomError("refused", "{message}", {"key": key, "message": message})


class Frozen(BaseModel):
    """An immutable value that refuses unknown keys and forgives letter case."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _with_canonical_spelling(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        tidy: dict[str, Any] = {}
        for given, value in data.items():
            key = canonical_word(str(given))
            if key not in cls.model_fields:
                known = (name for name, field in cls.model_fields.items() if not field.exclude)
                raise key_error(given, f'unknown key "{given}". {did_you_mean(key, known)}')
            if key in tidy:
                raise key_error(given, f'"{key}" is given twice. Remove one of them.')
            annotation = cls.model_fields[key].annotation
            if isinstance(value, bool) and {annotation, *get_args(annotation)} & {int, float}:
                raise key_error(key, f"{key} must be a number, not {str(value).lower()}.")
            if isinstance(value, str) and (choices := _choices(annotation)):
                value = canonical_word(value)
                if value not in choices:
                    raise key_error(key, f'unknown {key} "{value}". {did_you_mean(value, choices)}')
            tidy[key] = value
        return tidy

    def but(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return self.model_validate(fields | changes)


def _choices(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    literals = [arg for arg in get_args(annotation) if get_origin(arg) is Literal]
    return get_args(literals[0]) if literals else ()


@cache
def settings_of(spec: type[Frozen]) -> tuple[Setting, ...]:
    """The editable fields of a spec: the everyday ones first, then the advanced."""
    found = []
    for name, field in spec.model_fields.items():
        display = next((item for item in field.metadata if isinstance(item, Display)), None)
        if display is None:
            continue
        choices = _choices(field.annotation)
        members: tuple[Any, ...] = get_args(field.annotation) or (field.annotation,)
        found.append(
            Setting(
                name=name,
                label=field.title or name.replace("_", " ").capitalize(),
                explanation=field.description or "",
                type=str if choices else members[0],
                default=field.default,
                choices=choices,
                least=next((item.ge for item in field.metadata if hasattr(item, "ge")), None),
                most=next((item.le for item in field.metadata if hasattr(item, "le")), None),
                optional=type(None) in members,
                display=display,
            )
        )
    return tuple(sorted(found, key=lambda item: item.display.advanced))
