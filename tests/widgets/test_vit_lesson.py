"""The lesson on the vision transformer with its published weights, where the hub can be reached."""

import shutil

import numpy as np
import pytest
import torch
import transformers

import explorer
from explorer.commands.download import fetch
from explorer.hub.catalogue import OFFERED, VIT
from explorer.hub.folders import download_folder
from explorer.lessons.library import catalogue
from explorer.lessons.validate import lesson_problems
from explorer.spec.problems import BadInputError
from explorer.tasks.pictures.sketches import sketch
from explorer.training.probes.picture_heads import mean_reach
from tests.widgets.lesson_walk import assert_legible_and_true


def test_it_holds_on_other_sketches_too_and_the_logits_are_those_of_transformers(launch, tmp_path):
    try:
        fetch(VIT)
    except BadInputError as error:
        pytest.skip(str(error))
    folder = download_folder(VIT)
    sizes = [x.stat().st_size for x in folder.iterdir() if x.name != "checksums.json"]
    assert sum(sizes) == pytest.approx(OFFERED[VIT].bytes, rel=0.01)
    (entry,) = (entry for entry in catalogue() if entry.name == "vit")
    assert lesson_problems(entry.experiment) == []
    grid = assert_legible_and_true(launch, tmp_path, entry).frame.task.grid
    launch()

    model = explorer.pretrained(VIT)
    for name in ("clock", "traffic light", "envelope"):
        first, *_, last = (
            mean_reach(x[None], grid) for x in model.attention(sketch(name)).values()
        )
        assert first.min() < 16 < 80 < min(first.max(), last.min()), name
    sketch("candle").resize((500, 375)).save(photo := tmp_path / "candle.jpg")
    processor = transformers.ViTImageProcessorPil.from_pretrained(folder)
    with torch.no_grad():
        given = processor(transformers.image_utils.load_image(str(photo)), return_tensors="pt")
        theirs = transformers.ViTForImageClassification.from_pretrained(folder)(**given).logits[0]
    np.testing.assert_allclose(model.logits(photo), theirs, atol=1e-3)
    shutil.rmtree(folder)
