"""A spec class for each version of a user's layer or task, with a setting for each keyword."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import BeforeValidator, create_model

from explorer.plugins.definition import Argument, Definition, Value
from explorer.plugins.dependencies import files_have_changed
from explorer.plugins.examiner import EXAMINER, Request
from explorer.plugins.findings import Findings
from explorer.spec import limits
from explorer.spec.fields import canonical_word, setting, with_canonical_keys
from explorer.spec.kinds import KindSpec
from explorer.spec.start import explained_error

Spec = TypeVar("Spec", bound="OwnSpec")
Size = tuple[int, int]  # a width and a length; zeros for a task
_TYPES: dict[str, Any] = {"bool": bool, "int": int, "float": float, "str": str}


class OwnSpec(KindSpec):
    """The settings of a plug-in's layer or task.

    It is pickled with its code and its findings, so that workers need no file.
    """

    definition: ClassVar[Definition]
    # By the values of the settings. Once they are out of date, another class takes over.
    examined: ClassVar[dict[tuple[Any, ...], dict[Size, Any]]]

    @classmethod
    def class_for(cls, data: Mapping[str, Any]) -> type[Self]:
        """The class that reads these settings.

        While a syntax error hides the keywords, it accepts whichever settings the file has.
        """
        if cls.definition.arguments is not None:
            return cls
        parent, given = cls.__bases__[0], with_canonical_keys(data).items()
        known: dict[type, Any] = {made: name for name, made in _TYPES.items()}
        guessed = tuple(Argument(k, known[type(v)], None) for k, v in given if type(v) in known)
        guessed = tuple(each for each in guessed if _can_be_setting(parent, each))
        return spec_class(parent, replace(cls.definition, arguments=guessed))

    @classmethod
    def name_clash_notes(cls) -> list[str]:
        """A note on each keyword that gets no control, since a spec needs its name itself."""
        arguments = cls.definition.arguments or ()
        taken = [each.name for each in arguments if not _can_be_setting(cls.__bases__[0], each)]
        return [f'The name "{name}" is taken. Rename it to get a control.' for name in taken]

    @classmethod
    def _with_keywords(cls, values: Iterable[Value]) -> Self:
        """A spec with these values of its `keywords`. Raises `ValueError` if they do not fit."""
        arguments = [
            x for x in cls.definition.arguments or () if _can_be_setting(cls.__bases__[0], x)
        ]
        settings = {
            canonical_word(argument.name): canonical_word(str(value)) if argument.choices else value
            for argument, value in zip(arguments, values, strict=True)
        }
        return cls.model_validate(settings)

    @classmethod
    def all_findings(cls) -> list[Findings]:
        """The findings for all settings and sizes, copied since another thread may add more."""
        return [each for known in list(cls.examined.values()) for each in list(known.values())]

    @classmethod
    def is_outdated(cls) -> bool:
        """Whether a file that it has read has changed, or a fault of its deserves another try."""
        if cls.definition.absence:
            return False
        return any(
            each.may_be_transient or files_have_changed(each.reads) for each in cls.all_findings()
        )

    @classmethod
    def agrees_with(cls, recorded: type["OwnSpec"]) -> bool:
        """Examine the code, and say whether it gives the examples or outputs of a recording."""
        for settings, known in list(recorded.examined.items()):
            worked = [
                (width, length)
                for (width, length), findings in known.items()
                if not findings.fault and width <= limits.WIDTH and length <= 2 * limits.LENGTH
            ]
            try:
                spec = cls._with_keywords(settings)
            except ValueError:
                return False
            if worked and not spec.findings_at(worked[-1]).agrees_with(known[worked[-1]]):
                return False
        return True

    def as_first_revision(self) -> Self:
        """The same spec without its revision, as a newly started process would have it."""
        parent: Any = type(self).__bases__[0]
        first: Self = spec_class(parent, replace(self.definition, revision=""))(**vars(self))
        return first

    @property
    def keywords(self) -> dict[str, Value]:
        """The settings as keyword arguments, spelt as the user's code spells them."""
        keywords = {}
        for each in self.definition.arguments or ():
            if _can_be_setting(type(self).__bases__[0], each):
                value = getattr(self, canonical_word(each.name))
                keywords[each.name] = {canonical_word(x): x for x in each.choices}.get(value, value)
        return keywords

    @property
    def known(self) -> dict[Size, Any]:
        """The findings so far for these settings, by width and length."""
        return self.examined.setdefault(tuple(self.keywords.values()), {})

    def findings_at(self, size: Size) -> Any:
        """The findings at a width and length. The first call waits for the examiner."""
        if size not in self.known:
            request = Request(self.definition, self.keywords, *size)
            absence = self.definition.absence
            self.known[size] = request.failure(absence) if absence else EXAMINER.examine(request)
        return self.known[size]

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled_spec, (
            type(self).__bases__[0],
            self.definition,
            vars(self),
            dict(self.known),
        )


def _unpickled_spec(
    parent: Any, definition: Definition, values: dict[str, Any], known: Any
) -> OwnSpec:
    spec: OwnSpec = spec_class(parent, definition)(**values)
    spec.known.update(known)
    return spec


@cache
def spec_class(parent: type[Spec], definition: Definition) -> type[Spec]:
    """Make the spec class of a plug-in's layer or task, with a field for each keyword."""
    arguments = [each for each in definition.arguments or () if _can_be_setting(parent, each)]
    fields: dict[str, Any] = {canonical_word(each.name): _field(each) for each in arguments}
    fields["kind"] = Literal[definition.kind], definition.kind
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Field name")  # "rank" shadows what only built-ins need
        made: type[Spec] = create_model(
            f"{definition.name}Spec",
            __base__=parent,
            __module__=parent.__module__,
            __doc__=definition.help or f"Your own {definition.family}, from {definition.label}.",
            **fields,
        )
    made.definition, made.examined = definition, {}
    made.version = definition.version + definition.revision
    made.title = definition.kind.replace("_", " ").capitalize()
    made.is_offered = not definition.absence
    return made


def _can_be_setting(parent: type[KindSpec], argument: Argument) -> bool:
    """Whether the argument's name is free, and not one that every spec already uses."""
    name = canonical_word(argument.name)
    taken = hasattr(parent, name) or name in (*parent.model_fields, *parent.__class_vars__)
    return name == "rank" or not taken


def _field(argument: Argument) -> tuple[Any, Any]:
    """The type and the pydantic field of the setting for an argument."""
    default, made = argument.default, _TYPES[argument.type]
    explanation = f"The argument {argument.name} of your code."
    if argument.choices:
        choices: Iterable[str] = map(canonical_word, argument.choices)
        return Literal[tuple(choices)], setting(canonical_word(str(default)), explanation)
    annotation = made | None if default is None else made
    if annotation is int:
        annotation = Annotated[int, BeforeValidator(partial(_no_fraction, argument))]
    if argument.type in ("bool", "str"):
        return annotation, setting(default, explanation)
    off = "none" if default is None else ""
    default = None if default is None else made(default)
    return annotation, setting(
        default, explanation, off=off, **_slider_settings(made, default or 0)
    )


def _no_fraction(argument: Argument, value: object) -> object:
    if isinstance(value, float) and not value.is_integer():
        raise explained_error(
            f"{argument.name} must be a whole number, not {value}. For fractions, write "
            f"{argument.name}: float = {argument.default} in your code."
        )
    return value


def _slider_settings(made: type, default: Any) -> dict[str, Any]:
    """A slider's range around the default. Any other value can still be typed."""
    if default < 0:
        mirrored = _slider_settings(made, -default)
        return mirrored | {"slider": tuple(-end for end in reversed(mirrored["slider"]))}
    if made is int and default <= 16:
        return {"slider": (min(1, default), max(8, 4 * default))}
    if made is float and (default == 0 or 0.1 <= default <= 4):
        return {"slider": (0, 1 if default < 1 else 8)}
    middle = min(max(default, 1e-5), 1e5)
    return {"slider": (middle / 10, middle * 10), "log": True}
