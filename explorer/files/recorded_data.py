"""The prepared data that a recording holds, and putting it into the recording's experiment."""

from collections.abc import Iterator

import numpy as np
import pydantic_core
import safetensors.numpy

from explorer.files.data_files import task_settings, with_task_settings
from explorer.spec.experiment import Experiment
from explorer.spec.prepared import Prepared, RecordedData
from explorer.spec.run import Race, races
from explorer.tasks.kinds.own import OwnTaskSpec
from explorer.tasks.kinds.pictures import PicturesSpec
from explorer.tasks.kinds.table import TableSpec
from explorer.tasks.kinds.text import TextSpec
from explorer.tasks.pairs.prepared import PreparedPairs
from explorer.tasks.pictures.split import PictureSplit
from explorer.tasks.rows import PreparedRows
from explorer.tasks.scoring import RecordedSampleSize
from explorer.tasks.texts.prepared import PreparedText


def prepared_data(experiment: Experiment) -> Iterator[tuple[str, str, Prepared]]:
    """Each once, with the names of its variant and its test set."""
    sources = set()
    for race in races(experiment):
        for test in ("", *race.tests):
            prepared = race.task.data_as_prepared(race.tests.get(test))
            if prepared and race.source(test) not in sources:
                sources.add(race.source(test))
                yield race.variant, test, prepared


def packed(prepared: Prepared) -> tuple[bytes, bytes]:
    """As JSON, and its arrays as safetensors."""
    arrays = {name: np.ascontiguousarray(array) for name, array in prepared.arrays.items()}
    return prepared.model_dump_json(exclude=set(arrays)).encode(), safetensors.numpy.save(arrays)


def unpacked(race: Race, test: str, text: bytes, arrays: bytes) -> Prepared:
    """Raises what the readers do if it is damaged."""
    kind: type[Prepared] = RecordedSampleSize
    if isinstance(race.task, TableSpec) and isinstance(race.tests.get(test, race.task), TableSpec):
        kind = PreparedPairs if race.task.targets == "answer" else PreparedRows
    elif isinstance(race.task, PicturesSpec):
        kind = PictureSplit
    elif isinstance(race.task, TextSpec):
        kind = PreparedText
    elif isinstance(race.task, OwnTaskSpec) and not test:
        kind = PreparedRows
    return kind.model_validate(pydantic_core.from_json(text) | safetensors.numpy.load(arrays))


def with_recorded_data(experiment: Experiment, data: RecordedData | None) -> Experiment:
    """Without any, the data is prepared anew. A variant of the same kind inherits it."""
    data = data if data and data.by_source else None
    own, *overrides = task_settings(experiment)
    for place, settings in enumerate(overrides):
        overrides[place] = {key: x for key, x in settings.items() if key != "recorded_data"}
        if data and "kind" in settings:
            overrides[place]["recorded_data"] = data
    return with_task_settings(experiment, [own | {"recorded_data": data}, *overrides])
