"""An example that is a picture, in words."""

import numpy as np

from explorer.figures.example_picture import ExamplePicture
from explorer.screens.descriptions.phrases import listing, sentences
from explorer.session.sheet import Sheet

_PARTS = (
    ("top left", "top", "top right"),
    ("left", "middle", "right"),
    ("bottom left", "bottom", "bottom right"),
)


def _part(down: float, across: float) -> str:
    """Of a point that is given in shares of the picture's sides."""
    return _PARTS[int(down > 0.4) + int(down > 0.6)][int(across > 0.4) + int(across > 0.6)]


def describe_example(example: ExamplePicture) -> str:
    (height, width, _), task = example.pixels.shape, example.task
    said, sheet = (
        [f"The input is a picture of {width} by {height} pixels"],
        Sheet.of(example.pixels),
    )
    inked = np.argwhere((sheet.flat != sheet.ground).any(axis=2))
    if not len(inked):
        said.append("It is empty")
    elif not (sheet.is_photo or task.cells):
        middle = (inked.min(axis=0) + inked.max(axis=0) + 1) / 2 / (height, width)
        said.append(f"What is drawn stands at its {_part(*middle)}")
    if task.is_shuffled:
        said.append("The models get its pixels shuffled")
    if task.cells and max(example.labels) >= 0:
        places = (divmod(cell, task.cells) for cell in example.framed)
        cells = listing(f"row {row + 1} column {column + 1}" for row, column in places)
        return sentences(*said, f"The right answer is {task.classes[-1]} in {cells or 'no cell'}")
    return sentences(*said, example.right_answer)
