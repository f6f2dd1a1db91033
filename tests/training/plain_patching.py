"""Activation patching by brute force: one whole pass of one row for each piece, with no cache."""

import numpy as np
import torch

from explorer.layers.context import Context


def share_that_comes_back(first, second, patched):
    """Of the lead of the first example's answer over the second's, or else of all logits."""
    one, other = first.argmax(), second.argmax()
    whole, moved = (first - second).double(), (patched - second).double()
    if one != other:
        return float((moved[one] - moved[other]) / (whole[one] - whole[other]))
    whole -= whole.mean()
    return float(moved @ whole / (whole @ whole))


@torch.inference_mode()
def assert_as_plainly_patched(loaded, question, found, silence=None):
    silence = silence or {}
    solved = loaded.free_running(loaded.task.one(np.array(question.example)))
    at, earlier_answers = torch.tensor(solved.at), torch.tensor(solved.targets)

    def logits(example, replacements, tensors=None):
        context = Context(tensors=tensors, replacements=silence | replacements)
        every = loaded.network(torch.tensor([example]), at, earlier_answers, context)
        return every[0, question.answer]

    sources = {}
    first, second = logits(question.example, {}, sources), logits(question.second, {})
    assert found.answers == (first.argmax(), second.argmax())

    def share(name, index):
        def patch(own):
            own = silence.get(name, torch.clone)(own)
            own[:, index] = sources[name][:, index]
            return own

        return share_that_comes_back(first, second, logits(question.second, {name: patch}))

    # The smaller the difference, the more the last digits of the logits count.
    tolerance = 1e-3 + 1e-4 * float(first.abs().max() / (first - second).abs().max())
    for shares, kind in ((found.streams, "output"), (found.heads, "mixed")):
        for part, row in shares.items():
            name = f"{part}.{kind}"
            plain = [share(name, index) for index in range(sources[name].shape[1])]
            np.testing.assert_allclose(row, plain, atol=tolerance, err_msg=name)
