"""What a recording keeps of its plug-ins: names and measurements, but none of their code."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from explorer.files.own_kinds import own_specs
from explorer.files.plugins import KINDS, class_of, known
from explorer.plugins.definition import Argument, Definition, Family, Value, version_of
from explorer.plugins.findings import LayerFindings, TaskFindings
from explorer.plugins.own_spec import Size
from explorer.spec import limits
from explorer.spec.experiment import Experiment


class _Examined(BaseModel):
    model_config = ConfigDict(defer_build=True)

    settings: tuple[Value, ...]
    layer: LayerFindings | None = None
    task: TaskFindings | None = None

    @field_validator("layer")
    @classmethod
    def _without_a_verdict(cls, found: LayerFindings | None) -> LayerFindings | None:
        """An exercise is only ever judged by running it."""
        return found and found.model_copy(update={"comparison": None})

    @property
    def size(self) -> Size:
        return (self.layer.width, self.layer.length) if self.layer else (0, 0)


class RecordedKind(BaseModel):
    model_config = ConfigDict(defer_build=True)

    family: Family
    kind: str = Field(pattern=r"^[a-z]\w{0,39}$")
    help: str = Field(max_length=200)
    file: str = Field(max_length=255)  # without its folder. It is only ever shown.
    version: str = Field(max_length=64)
    meaning: str = Field("", max_length=64)
    arguments: tuple[Argument, ...] = Field(max_length=100)
    examined: list[_Examined]

    def is_made_by(self, present: Definition) -> bool:
        return self.version == present.version or self.meaning == present.meaning

    def has_the_data_of(self, present: Definition) -> bool:
        """Whether the same code still gives the same examples or outputs. It is tried out."""
        worked = (x for x in self.examined if (y := getattr(x, self.family)) and not y.fault)
        for each in {x.settings: x for x in worked}.values():  # one size for each setting is enough
            try:
                spec = class_of(present).with_keywords(each.settings)
            except ValueError:
                return False
            width, length = each.size
            if width > limits.WIDTH or length > 2 * limits.LENGTH:
                return False
            if not spec.findings_at(each.size).agrees_with(getattr(each, self.family)):
                return False
        return True

    @model_validator(mode="after")
    def _can_be_a_spec(self) -> Self:
        try:
            class_of(_stand_in(self, "")).model_validate({})
        except Exception as error:  # pydantic refuses odd names and defaults in many ways
            raise ValueError(str(error)) from None
        return self


def recorded_kinds(experiment: Experiment) -> list[RecordedKind]:
    found: dict[tuple[Family, str], RecordedKind] = {}
    for spec in own_specs(experiment):
        own = spec.definition
        about = {
            name: getattr(own, name) for name in ("family", "kind", "help", "version", "meaning")
        }
        blank = RecordedKind(**about, file=own.label, arguments=own.arguments or (), examined=[])
        examined = found.setdefault((own.family, own.kind), blank).examined
        for findings in spec.known.values():
            each = _Examined(settings=tuple(spec.keywords.values()), **{own.family: findings})
            if each not in examined:
                examined.append(each)
    return list(found.values())


@contextmanager
def as_recorded(kinds: Iterable[RecordedKind]) -> Iterator[None]:
    """Within this, a kind whose plug-in is missing, or has other code or data, is a stand-in."""
    with ExitStack() as stack:
        preferred: dict[Family, dict[str, type]] = {"layer": {}, "task": {}}
        for each in kinds:
            present = known((each.family, each.kind))
            if not present or present.absence:
                changed = ""
            elif not each.is_made_by(present):
                changed = "code"
            elif not each.has_the_data_of(present):
                changed = "data"
            else:
                continue
            spec = class_of(_stand_in(each, changed))
            for one in each.examined:
                if findings := getattr(one, each.family):
                    spec.examined.setdefault(one.settings, {})[one.size] = findings
            preferred[each.family][each.kind] = spec
            if not changed:  # so that the experiment can be edited, and its drafts read
                KINDS[each.family].own = KINDS[each.family].own | {each.kind: spec}
        for family, own in preferred.items():
            stack.enter_context(KINDS[family].preferring(own))
        yield


def _stand_in(kind: RecordedKind, changed: str) -> Definition:
    """`changed` is "code" or "data"; empty if the plug-in is missing."""
    what = f'{kind.family} "{kind.kind}"'
    absence = (
        f"The {changed} of the {what} has changed since this was recorded. Any edit here trains "
        "it as it is now."
        if changed
        else f"The {what} needs the plug-in {kind.file}. Name it with --plugin, or put it in the "
        "plug-in folder."
    )
    named = Definition(
        kind.family, kind.kind, kind.file, kind.help, kind.arguments, "", kind.version
    )
    # Its runs must pass neither for the present code's nor for another recording's.
    revision = f" recorded {version_of(kind.model_dump_json())}"
    return replace(named, absence=absence, recorded=True, revision=revision)
