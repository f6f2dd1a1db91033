"""Write docs/reference.md from the specs: `python -m scripts.reference`."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from explorer.analysis.measures import (
    ADDED_LOSS,
    MEASURES,
    PART_GRADIENT,
    PART_MOVED,
    TEST,
    TEST_NEW,
    measure,
)
from explorer.spec import limits
from explorer.spec.fields import Frozen, Setting, settings_of
from explorer.spec.layers import LAYERS
from explorer.spec.model import Model
from explorer.spec.task import TASKS, TaskSpec
from explorer.spec.templates import PICTURE_TEMPLATES, TEMPLATES, template
from explorer.spec.training import Training
from explorer.tasks.baselines import baselines
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"

LIMIT_DESCRIPTIONS = {
    "EXPERIMENT_BYTES": "Bytes in an experiment's file",
    "TABLE_BYTES": "Bytes in a table's file or sheet, once it is unpacked",
    "WORKBOOK_BYTES": "Bytes in a whole workbook, once it is unpacked",
    "TABLE_CELLS": "Cells in a workbook or a JSON file, with the empty ones",
    "JOINED_COLUMNS": "Columns that are joined as the input",
    "TABLE_ROWS": "Rows of a table that are used",
    "TABLE_TOKENS": "A table's rows × its longest input",
    "TEXT_BYTES": "Bytes in a text's file, once it is unpacked",
    "PRETRAINED_PARAMETERS": "Parameters of a pretrained model",
    "PRETRAINED_WIDTH": "Its width",
    "PRETRAINED_BLOCKS": "Its blocks",
    "PRETRAINED_TRAINABLE": "Parameters of a published model that train",
    "PRETRAINED_VOCABULARY": "Its different tokens",
    "PRETRAINED_PICTURE": "Pixels along each side of a vision transformer's pictures",
    "PRETRAINED_EXAMPLE": "Tokens in its maps, with the start token",
    "LENS_NUMBERS": "Logits in one answer of `lens`, from Python",
    "DRAWN_UNITS": "Rows and columns that are drawn of its MLPs' matrices",
    "SAMPLES": "Samples written at once",
    "WRITTEN_TOKENS": "Tokens in one sample",
    "PROMPT_CHARACTERS": "Characters in a prompt",
    "RULE_CHARACTERS": "Characters in a rule",
    "MODELS": "Models in an experiment",
    "LAYERS": "Layers in an encoder, or in a decoder",
    "TOUCHED_PARAMETERS": "Parameters of a model whose weights can be written in Maths",
    "TOUCHED_WEIGHT": "Size of a weight that is typed there",
    "READABLE_UNITS": "Tokens and positions that can each be given a unit of their own",
    "FROZEN_NAMES": "Entries of a model's `frozen`",
    "LORA_RANK": "The rank of an adapter",
    "START_BYTES": "Bytes in a safetensors file that a model starts from",
    "LENGTH": "Tokens in an input",
    "PATCH": "Pixels along a patch's side",
    "WIDTH": "Width",
    "HIDDEN": "Hidden units",
    "VOCABULARY": "Different tokens or targets; rarer tokens become `<?>`",
    "DRAWN_VOCABULARY": "Tokens in a picture of the vocabulary; it shows the first",
    "RULE_ANSWERS": "Different answers of a rule",
    "BATCH": "Examples in a batch",
    "STEPS": "Steps",
    "SEEDS": "Seeds",
    "EXAMPLES": "Fixed training examples",
    "EXAMPLE_TOKENS": "Fixed training examples × their length",
    "PICTURE_BYTES": "Bytes of a picture's file",
    "PICTURE_PIXELS": "Pixels of a picture's file",
    "PIXEL_TABLE_BYTES": "Bytes of a CSV file of pixels",
    "FOLDER_FILES": "Files in a folder of pictures",
    "OWN_PICTURES": "Your own pictures; of more, a sample is taken",
    "OWN_PICTURE_NUMBERS": "Those pictures × their pixels × their channels, likewise",
    "OWN_PICTURE_SIDE": "Pixels along their longer side; larger ones are scaled down",
    "OWN_PICTURE_CLASSES": "Their classes",
    "PDF_BYTES": "Bytes of a PDF in a class",
    "SLIDE_CHARACTERS": "Characters of one text on a slide",
    "FORMULA_CHARACTERS": "Characters of a formula",
    "VARIANTS": "Variants",
    "TEST_SETS": "Test sets",
    "CLASS_SLIDES": "Slides of a class",
    "CLASS_ARCHIVE_BYTES": "Bytes of a class in one file, and of what is unpacked from it",
    "HAND_IN_FILES": "Files in one folder or zip of homework",
    "HAND_IN_BYTES": "Bytes of a recording that is handed in, or of a zip within a zip",
    "CLASS_BYTES": "Bytes of a zip of homework, and of what is unpacked from it",
    "ARCHIVE_DEPTH": "Zips within one another",
    "RUN_BYTES": "Estimated bytes for one run's step",
    "EXPERIMENT_MEMORY_BYTES": "Estimated bytes for all runs together",
}


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])


def number_text(value: Any) -> str:
    return f"{int(value):,}" if value == int(value) and value < 1e10 else f"{value:g}"


def allowed_values(setting: Setting) -> str:
    if setting.choices:
        return ", ".join(f"`{choice}`" for choice in setting.choices)
    if setting.least is None:
        return "`true`, `false`" if setting.type is bool else "text"
    off = f"; 0 is {setting.display.off}" if setting.display.off and not setting.optional else ""
    return f"{number_text(setting.least)} to {number_text(setting.most)}{off}"


def settings_table(spec: type[Frozen], without: type[Frozen] = Frozen) -> str:
    def row(setting: Setting) -> list[str]:
        default = "none" if setting.default is None else f"`{json.dumps(setting.default)}`"
        when = ""
        if setting.display.when:
            other, *values = setting.display.when
            when = " Only with " + " or ".join(f'`{other} = "{value}"`' for value in values) + "."
        if setting.display.only_on:
            when += f" Only on {setting.display.only_on}."
        return [f"`{setting.name}`", default, allowed_values(setting), setting.explanation + when]

    own = [setting for setting in settings_of(spec) if setting.name not in without.model_fields]
    return markdown_table(["Setting", "Default", "Values", "Meaning"], map(row, own))


def task_example(spec: TaskSpec) -> str:
    task, batch = task_of(spec), held_out(spec)
    targets = batch.targets[0, : task.answer_count(len(batch.row(0)))]
    answers = " ".join(task.classes[target] if target >= 0 else "·" for target in targets)
    found = baselines(spec)
    example = f"```text\ninput    {task.text(batch.row(0))}\nanswers  {answers}\n```\n\n"
    if grid := task.shape.grid:
        example = f"Pictures of {grid.width} × {grid.height}, usually in patches of {grid.side}. "
    return (
        f"{example}At the defaults, chance is {found.chance:.0%} and the best trivial strategy "
        f"({found.strategy}) scores {found.best_guess:.0%}. "
        f"Augmentations: {', '.join(task.augmentations) or 'none'}."
    )


def paragraphs() -> Iterator[str]:
    yield "# Reference"
    yield (
        "Every setting, with its default and its range. [The file format](file-format.md) says "
        "where each one goes. `python -m scripts.reference` writes this page from the code."
    )
    yield from ("## Models", settings_table(Model), "### Templates")

    def kinds(layers: Iterable[Any]) -> str:
        return ", ".join(f"`{layer.kind}`" for layer in layers)

    models = (template(name) for name in TEMPLATES)
    rows = ([m.name, f"`{m.position}`", kinds(m.layers), kinds(m.decoder)] for m in models)
    yield markdown_table(["Template", "Position", "Layers", "Decoder"], rows)
    yield "On pictures there are these instead. Convolutions get the finest patch that is quick."
    shape = task_of(TASKS["shapes"].model_validate({})).shape
    models = (template(name, shape) for name in PICTURE_TEMPLATES)
    rows = ([m.name, f"`{m.position}`", kinds(m.layers), f"`{m.readout}`"] for m in models)
    yield markdown_table(["Template", "Position", "Layers", "Read-out"], rows)

    yield "## Layers"
    for kind, layer in LAYERS.items():
        yield from (f"### `{kind}`: {layer.title}", f"{layer.__doc__} {layer.mixing}")
        yield f"```math\n{layer.model_validate({}).explanation().formula}\n```"
        yield settings_table(layer)
    yield from ("## Training", settings_table(Training))

    yield from ("## Tasks", "Every task has these settings.", settings_table(TaskSpec))
    yield "In the examples, · is an answer that is not scored."
    for kind, task in TASKS.items():
        yield from (f"### `{kind}`: {task.title}", task.__doc__ or "")
        if kind not in ("table", "pictures", "pretrained"):  # these have no example without a file
            yield task_example(task.model_validate({}))
        yield settings_table(task, without=TaskSpec)

    yield "## Measures"
    measured = {name: known.explanation for name, known in MEASURES.items()}
    measured[f"{PART_GRADIENT}PART"] = "The latest gradient's norm in one part, such as layers.0."
    measured[f"{PART_MOVED}PART"] = "How far one part that trains has moved from its start."
    measured |= {
        f"{prefix}NAME": measure(prefix).explanation for prefix in (TEST, TEST_NEW, ADDED_LOSS)
    }
    yield markdown_table(
        ["Measure", "Meaning"], ([f"`{name}`", text] for name, text in measured.items())
    )

    yield from ("## Limits", limits.__doc__ or "")
    largest = {name: value for name, value in vars(limits).items() if name.isupper()}
    yield markdown_table(
        ["What", "At most"], ([LIMIT_DESCRIPTIONS[name], f"{n:,}"] for name, n in largest.items())
    )


def page() -> str:
    return "\n\n".join(paragraphs()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
