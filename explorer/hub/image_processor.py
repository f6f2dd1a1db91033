"""How a vision transformer's pictures are prepared, from its preprocessor_config.json."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from explorer.hub import known_keys
from explorer.hub.settings_file import Settings, SettingsFile
from explorer.spec.patches import BRIGHTEST, PatchGrid
from explorer.spec.problems import BadInputError

PROCESSOR = "preprocessor_config.json"
_CLASSES = Literal[
    "ViTImageProcessor", "ViTImageProcessorFast", "ViTImageProcessorPil", "ViTFeatureExtractor"
]


class _Processor(Settings):
    image_processor_type: _CLASSES | None = None
    feature_extractor_type: _CLASSES | None = None
    do_resize: bool = True  # without it, transformers takes only pictures of the right size
    size: PositiveInt | tuple[PositiveInt, PositiveInt] | dict[str, PositiveInt | None] = 224
    resample: int = Field(2, ge=0, le=5)  # Pillow's number for a filter
    do_rescale: bool = True
    rescale_factor: PositiveFloat = 1 / BRIGHTEST
    do_normalize: bool = True
    image_mean: float | list[float] = 0.5
    image_std: PositiveFloat | list[PositiveFloat] = 0.5

    @property
    def sizes(self) -> dict[str, int]:
        if isinstance(self.size, dict):
            return {name: size for name, size in self.size.items() if size}
        height, width = (self.size, self.size) if isinstance(self.size, int) else self.size
        return {"height": height, "width": width}


def preparation_of(files: Mapping[str, Any], grid: PatchGrid) -> dict[str, Any]:
    """The fields of a `PretrainedVit` that say how a picture becomes the model's input."""
    if PROCESSOR not in files:
        raise BadInputError(
            f"it has no {PROCESSOR}, which says how its pictures are prepared. Load its image "
            "processor with transformers, and save it beside the model with save_pretrained."
        )
    file = SettingsFile(PROCESSOR, files[PROCESSOR])
    processor = file.read(_Processor)
    file.check_other_keys(_Processor.key_names(), known_keys.PROCESSOR)
    if processor.do_resize and processor.sizes != {"height": grid.height, "width": grid.width}:
        remedy = f'Set it to {{"height": {grid.height}, "width": {grid.width}}}, as the model is.'
        raise file.correction("size", remedy, processor.sizes)

    def by_channel(key: str, unchanged: float) -> list[float]:
        """In the units of the app's pixels, which run from 0 to 1."""
        given = getattr(processor, key) if processor.do_normalize else unchanged
        numbers = given if isinstance(given, list) else [given] * grid.channels
        if len(numbers) != grid.channels:
            raise file.correction(key, f"Give a number for each of {grid.channels} channels.")
        white = BRIGHTEST * (processor.rescale_factor if processor.do_rescale else 1)
        return [number / white for number in numbers]

    return {
        "resample": processor.resample,
        "mean": by_channel("image_mean", 0),
        "deviation": by_channel("image_std", 1),
    }
