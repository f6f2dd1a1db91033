"""The network diagram, in a view and on a slide. None of this needs Qt."""

from itertools import combinations

import numpy as np
import pytest

from explorer.diagram.contents import Diagram
from explorer.diagram.layout import LEAST_HEIGHT, LEAST_WIDTH, Detail, lay_out
from explorer.diagram.models import draw_model_list, model_in_words
from explorer.diagram.network import draw_diagram
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.style import SLIDE_LEAST, VIEW_LEAST
from explorer.session.shown_example import ShownExample
from explorer.spec.model import Model
from explorer.spec.task import TASKS
from explorer.spec.templates import TEMPLATES, template
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of

BOX = Rect(0, 0, 1200, 480)
TASK = task_of(TASKS["lookup"].model_validate({"pairs": 3}))
BLOCK = [{"kind": "attention"}, {"kind": "mlp"}]
both = pytest.mark.parametrize("least", [VIEW_LEAST, SLIDE_LEAST])


def drawn(model, least, box=BOX, **contents):
    example = tuple(map(tuple, np.asarray(held_out(TASK.spec).row(0)).tolist()))
    diagram = Diagram(model, ShownExample(TASK, example, None), None, ("layers.0", 0), **contents)
    draw_diagram(diagram, drawing := Drawing(least), box)
    return drawing


def padlocks(drawing):
    """What each is, from left to right."""
    spots = sorted(drawing.spots, key=lambda spot: spot.box.left)
    kinds = (spot.tip.partition(":")[0] for spot in spots)
    return [kind for kind in kinds if kind in ("Frozen", "Partly frozen")]


def words(drawing):
    return [text.text for text in drawing.texts]


@pytest.mark.parametrize("room", [(LEAST_WIDTH, LEAST_HEIGHT), (1500, 540)])
@pytest.mark.parametrize("name", [*TEMPLATES, "deep"])
def test_nothing_overlaps_and_the_chosen_layer_is_open_however_deep_the_model(name, room):
    deep = Model(layers=[{"kind": "attention", "heads": 32}, {"kind": "mlp"}] * 16)
    model = deep if name == "deep" else template(name)
    for selected in ["", *model.named_layers]:
        layout = lay_out(model, TASK.shape, *room, (selected, 1))
        assert layout.width < room[0] * 1.15
        assert not selected or layout.column(selected).detail == Detail.FULL
        boxes = [each for c in layout.columns for each in (c.box, c.stream) if each]
        boxes.append(layout.answer)
        assert all(map(Rect(0, 0, layout.width + 1e-6, layout.height).encloses, boxes))
        assert not any(one.intersects(other) for one, other in combinations(boxes, 2))
        layers = [column for column in layout.columns if column.is_layer]
        assert all(c.box.left < c.reads_at <= c.writes_at < c.box.right for c in layers)


@both
@pytest.mark.parametrize(
    ("frozen", "expected"),
    [
        ([], []),
        (["embedding", "layers.0"], ["Frozen", "Frozen"]),
        (["layers.0.layer.query", "readout"], ["Partly frozen", "Frozen"]),
        ([""], ["Frozen"] * 4),
    ],
)
def test_each_frozen_part_has_a_padlock(least, frozen, expected):
    assert padlocks(drawn(Model(layers=BLOCK, frozen=frozen), least)) == expected


@both
def test_the_diagram_shows_the_adapters_and_how_far_each_part_has_moved(least):
    model = Model(layers=BLOCK, start={"model": "Base"}, lora=2, frozen=["layers.1"])
    drawing = drawn(model, least, moved={"layers.0": 0.042})
    assert sum("LoRA" in text for text in words(drawing)) == 1
    assert [text for text in words(drawing) if "moved" in text] == ["moved 4.2%"]
    assert any("adapters on query, key, value, output" in spot.tip for spot in drawing.spots)
    assert padlocks(drawing) == ["Frozen"] * 3


@both
def test_layers_that_have_no_room_share_a_padlock(least):
    frozen = [f"layers.{index}" for index in range(10, 30)]
    drawing = drawn(Model(layers=BLOCK * 16, frozen=frozen), least, Rect(0, 0, 900, 400))
    assert padlocks(drawing) == ["Partly frozen" if least == SLIDE_LEAST else "Frozen"]


@both
@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({}, []),
        ({"start": {"file": "old/base.attx", "model": "Base"}}, ["Starts from Base in base.attx"]),
        ({"weights": {"readout.classify.bias": [0]}}, ["Has weights written by hand"]),
        (
            {"start": {"model": "Base"}, "weights": {"readout.classify.bias": [0]}},
            ["Starts from Base, with weights written by hand"],
        ),
    ],
)
def test_the_diagram_says_where_the_first_weights_come_from(least, settings, said):
    drawing = drawn(Model(layers=BLOCK, **settings), least)
    assert [text for text in words(drawing) if text.startswith(("Starts", "Has"))] == said
    named = any("Written by hand: readout.classify.bias" in spot.tip for spot in drawing.spots)
    assert named == ("weights" in settings)


def test_a_list_of_models_and_a_models_card_show_starts_and_padlocks():
    base = Model(name="Base", width=8, layers=[{"kind": "mlp", "hidden": 4}])
    tuned = base.but(name="Tuned", start={"model": "Base"}, frozen=["embedding", "layers"])
    draw_model_list([(base, TASK.shape), (tuned, TASK.shape)], drawing := Drawing(SLIDE_LEAST), BOX)
    readout = 2 * 8 + 9 * TASK.shape.classes
    assert padlocks(drawing) == ["Frozen"]
    assert "Starts from Base" in words(drawing)
    assert any(text.startswith(f"{readout} of ") for text in words(drawing))
    assert model_in_words(tuned, TASK.shape) == "Tuned: MLP (frozen)\nStarts from Base"


def test_a_slide_explains_the_terms_over_its_pictures():
    tips = [spot.tip for spot in drawn(Model(layers=BLOCK), SLIDE_LEAST).spots]
    assert any(tip.startswith("query: ") for tip in tips)


@pytest.mark.parametrize("kind", ["attention", "gate", "ssm", "linear_attention"])
def test_a_slide_names_the_columns_of_a_map_from_token_to_token(kind):
    drawing = drawn(Model(layers=[{"kind": kind}]), SLIDE_LEAST)
    example = tuple(map(tuple, np.asarray(held_out(TASK.spec).row(0)).tolist()))
    names = ShownExample(TASK, example, None).names
    lines = {}
    for text in sorted(drawing.texts, key=lambda text: text.box.left):
        lines.setdefault(round(text.box.centre_y), []).append(text.text)
    assert any(" ".join(names) in " ".join(line) for line in lines.values())
