"""One of a model's JSON files of settings, read so that no key passes unseen."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, ValidationError

from explorer.hub.catalogue import megabytes
from explorer.hub.known_keys import KnownKeys
from explorer.spec.problems import BadInputError
from explorer.spec.shortening import shortened

MOST_JSON_BYTES = 50 * 10**6
_EDITS = {
    "auto_map": "It asks for the model's own code, which is never run. Remove the key, if "
    "transformers loads the model without that code.",
    "transformers_weights": "Rename that file to model.safetensors, and remove the key.",
}


class Settings(BaseModel):
    """The keys of a file that the app reads, with the defaults of `transformers`."""

    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    @classmethod
    def key_names(cls) -> set[str]:
        names = set(cls.model_fields)
        for field in cls.model_fields.values():
            if isinstance(field.validation_alias, AliasChoices):
                names.update(map(str, field.validation_alias.choices))
        return names


Read = TypeVar("Read", bound=Settings)


class SettingError(BadInputError):
    """A refusal whose remedy is to edit one of the model's files."""


class SettingsFile:
    def __init__(self, name: str, contents: Any) -> None:
        if not isinstance(contents, dict):
            raise BadInputError(f"its {name} holds no settings. Download or save the model again.")
        self.name = name
        self.values: dict[str, Any] = contents

    def read(self, kind: type[Read]) -> Read:
        try:
            return kind.model_validate(self.values)
        except ValidationError as error:
            first = error.errors()[0]
            remedy = f"Correct it: {first['msg'].replace('Input', 'it', 1)}."
            raise self.correction(str(first["loc"][0]), remedy) from None

    def check_other_keys(self, read: Iterable[str], known: KnownKeys) -> None:
        """Refuse any key that is not among those `read`, unless it is known to be harmless."""
        for key in sorted(self.values.keys() - {*read} - known.harmless):
            if key not in known.off:
                raise SettingError(
                    f"its {self.name} has {key[:80]} = {_shown(self.values[key])}, which the app "
                    "does not know. Remove the key, if it changes neither tokens nor logits."
                )
            if self.values[key] not in known.off[key]:
                if edit := _EDITS.get(key, known.edit):
                    raise self.correction(key, edit)
                raise self.refusal(key, "Choose a model without it.")

    def refusal(self, key: str, remedy: str, value: Any = None) -> BadInputError:
        """`value` stands for the key's own, where that is a default or a part is at fault."""
        shown = _shown(self.values.get(key) if value is None else value)
        return BadInputError(f"its {self.name} has {key} = {shown}, which cannot be run. {remedy}")

    def correction(self, key: str, edit: str, value: Any = None) -> SettingError:
        """A refusal whose remedy is to edit the file."""
        return SettingError(str(self.refusal(key, edit, value)))


def read_json(path: Path) -> Any:
    if path.stat().st_size > MOST_JSON_BYTES:
        raise BadInputError(f"{path} is larger than the limit of {megabytes(MOST_JSON_BYTES)}.")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        raise DamagedError(path) from None


class DamagedError(BadInputError):
    def __init__(self, *paths: Path) -> None:
        super().__init__(f"{' or '.join(map(str, paths))} is damaged. Download or save it again.")


def _shown(value: Any) -> str:
    text = json.dumps(value)
    return shortened(text, 60)
