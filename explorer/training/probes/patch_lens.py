"""The lens on a picture: what the read-out makes of each patch alone, after each layer."""

import numpy as np
import torch

from explorer.analysis.picture_questions import LensByPatch, PatchLens
from explorer.spec.problems import BadInputError
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.probes.example import forward
from explorer.training.probes.flow import wanted_class


@torch.inference_mode()
def lens_by_patch(loaded: LoadedModel, question: LensByPatch) -> PatchLens:
    if not loaded.task.shape.grid:
        raise BadInputError("only a picture has patches.")
    truth, readout = loaded.task.one(np.array(question.example)), loaded.network.readout
    _, tensors = forward(loaded, question.example, ".output")
    wanted = wanted_class(truth, question.answer, tensors["readout.logits"][0, question.answer])
    streams = {}
    for name in loaded.spec.model.probed_streams:
        logits = readout.classify(readout.norm(tensors[f"{name}.output"][0]))
        streams[name] = to_numpy(logits.softmax(dim=-1)[:, wanted])
    return PatchLens(wanted, streams)
