"""What a recording keeps of its plug-ins: names and measurements, but none of their code."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from explorer.files.own_kinds import plugin_specs
from explorer.files.plugins import KINDS, class_of, known_definition
from explorer.files.portable import without_paths
from explorer.plugins.definition import Argument, Definition, Family, Value, version_of
from explorer.plugins.findings import LayerFindings, RewardFindings, TaskFindings
from explorer.plugins.own_spec import OwnSpec, Size
from explorer.spec.experiment import Experiment


class _Examined(BaseModel):
    model_config = ConfigDict(defer_build=True)

    settings: tuple[Value, ...]
    layer: LayerFindings | None = None
    task: TaskFindings | None = None
    reward: RewardFindings | None = None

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

    @model_validator(mode="after")
    def _can_be_a_spec(self) -> Self:
        try:
            class_of(_stand_in(self, "")).model_validate({})
        except Exception as error:  # pydantic refuses odd names and defaults in many ways
            raise ValueError(str(error)) from None
        return self


def recorded_kinds(experiment: Experiment) -> list[RecordedKind]:
    found: dict[tuple[Family, str], RecordedKind] = {}
    for spec in plugin_specs(experiment):
        own = spec.definition
        about = {
            name: getattr(own, name) for name in ("family", "kind", "help", "version", "meaning")
        }
        blank = RecordedKind(**about, file=own.label, arguments=own.arguments or (), examined=[])
        examined = found.setdefault((own.family, own.kind), blank).examined
        for given in spec.known.values():
            findings = given.model_copy(update={"fault": without_paths(given.fault)})
            each = _Examined(settings=tuple(spec.keywords.values()), **{own.family: findings})
            if each not in examined:
                examined.append(each)
    return list(found.values())


@contextmanager
def as_recorded(kinds: Iterable[RecordedKind]) -> Iterator[None]:
    """Within this, a kind whose plug-in is missing, or has other code or data, is a stand-in."""
    with ExitStack() as stack:
        preferred: dict[Family, dict[str, type]] = {family: {} for family in KINDS}
        for each in kinds:
            present = known_definition((each.family, each.kind))
            if not present or present.absence:
                spec = _stand_in_class(each, "")
                # So that the experiment can be edited, and its drafts read.
                KINDS[each.family].own = KINDS[each.family].own | {each.kind: spec}
            elif not each.is_made_by(present):
                spec = _stand_in_class(each, "code")
            elif class_of(present).agrees_with(spec := _stand_in_class(each, "data")):
                continue
            preferred[each.family][each.kind] = spec
        for family, own in preferred.items():
            stack.enter_context(KINDS[family].preferring(own))
        yield


def _stand_in_class(kind: RecordedKind, changed: str) -> type[OwnSpec]:
    spec = class_of(_stand_in(kind, changed))
    for each in kind.examined:
        if findings := getattr(each, kind.family):
            spec.examined.setdefault(each.settings, {})[each.size] = findings
    return spec


def _stand_in(kind: RecordedKind, changed: str) -> Definition:
    """`changed` is "code" or "data"; empty if the plug-in is missing."""
    what = f'{kind.family} "{kind.kind}"'
    absence = (
        f"The {changed} of the {what} has changed since this was recorded. Any edit here trains "
        "it as it is now."
        if changed
        else f"The {what} needs the plug-in {kind.file}. Name it with --plugin, or put it in the "
        "plug-in folder. In Python, run its cell or import its file, and then open this again."
    )
    named = Definition(
        kind.family, kind.kind, kind.file, kind.help, kind.arguments, "", kind.version
    )
    # Its runs must pass neither for the present code's nor for another recording's.
    revision = f" recorded {version_of(kind.model_dump_json())}"
    return replace(named, absence=absence, recorded=True, revision=revision)
