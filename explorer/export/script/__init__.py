"""One run as a stand-alone PyTorch script: its model first, then its task and its training loop.

Templates decide all that a run's settings decide, so the script has no branch that it never takes.
Users' text reaches it through `repr` alone.
"""

import re
from dataclasses import replace

from explorer.analysis.history import Floats
from explorer.analysis.questions import Script
from explorer.export.script.excerpt import Excerpt
from explorer.export.script.model import model_code
from explorer.export.script.pictures import PictureTaskCode, quote_picture_task
from explorer.export.script.preferences import quote_preferences
from explorer.export.script.reward import quote_reward, task_members_for_reward
from explorer.export.script.task import TaskCode, quote_task
from explorer.export.script.text import render
from explorer.export.script.weights import weights_code
from explorer.files.seal import with_checksum
from explorer.plugins.standalone import ADD_LOSS
from explorer.spec import size
from explorer.spec.problems import BadInputError
from explorer.spec.run import COSINE_FLOOR, RunSpec
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.registry import task_of
from explorer.training.optimiser import BETAS


def script_of(spec: RunSpec, steps: int, first: Floats | None = None) -> str:
    """A script that needs only torch and NumPy, and starts from the run's initial weights.

    A model with a start needs those as `first`, its snapshot at step 0.
    """
    if spec.model.reads_own_files:
        raise BadInputError(
            f"{spec.model.name} reads its weights from a published model's files, which a "
            "stand-alone script cannot hold. Use run.module() or explorer.pretrained in Python."
        )
    shape, excerpt = task_of(spec.task).shape, Excerpt()
    for module, name in (("", "numpy as np"), ("", "torch"), ("torch", "nn"), ("torch", "optim")):
        excerpt.add_import(module, name)
    objective = spec.training.objective
    task = _task_code(spec, excerpt)
    reward = quote_reward(spec, excerpt) if objective == "reward" else None
    preferences = quote_preferences(spec, excerpt) if objective == "preferences" else None
    if objective != "examples":
        excerpt.add_import("", "copy")
    dropout = bool(spec.model.dropout and spec.model.named_layers)
    weights = weights_code(spec, first)
    if weights.start:
        excerpt.add_import("", "base64")
    model = model_code(spec, shape, excerpt, weights, padded=task.padded, dropout=dropout)
    if re.search(r"\bmath\.", model):
        excerpt.add_import("", "math")
    text = render(
        "export/script/script.jinja",
        spec=spec,
        training=spec.training,
        shape=shape,
        steps=steps,
        imports=excerpt.imports,
        model=model,
        start=weights.start,
        task=task,
        reward=reward,
        preferences=preferences,
        pools=size.pools(spec.model, shape),
        dropout=dropout,
        adds_losses=f"{ADD_LOSS}(" in model,
        betas=BETAS,
        floor=COSINE_FLOOR,
        rates=_changes(spec, "learning_rate"),
        temperatures=_changes(spec, "output_temperature"),
        intervenes=any(spec.intervention_at(change.step + 1) for change in spec.model.changes),
    )
    return with_checksum(text.encode(), ".py").decode()


def answer(spec: RunSpec, question: Script, first: Floats | None) -> str:
    model = spec.model.but(name=question.name or spec.model.name)
    return script_of(replace(spec, model=model), question.steps, first)


def _task_code(spec: RunSpec, excerpt: Excerpt) -> TaskCode | PictureTaskCode:
    task, augmentations = task_of(spec.task), spec.model.augmentations
    if isinstance(task, PictureTask):
        return quote_picture_task(task, excerpt, augmentations)
    members = task_members_for_reward(spec)
    return quote_task(task, excerpt, rearranges=bool(augmentations), members=members)


def _changes(spec: RunSpec, setting: str) -> list[tuple[int, float]]:
    """Each step after which a training setting is changed, with its value from there on."""
    steps = {change.step for change in spec.model.changes if getattr(change, setting) is not None}
    return [(step, spec.setting_at(step + 1, setting)) for step in sorted(steps)]
