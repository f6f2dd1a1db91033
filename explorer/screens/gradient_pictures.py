"""The pane `by_distance` on pictures."""

from functools import partial

from explorer.drawing.patch_picture import token_name
from explorer.drawing.picture_wall import draw_wall
from explorer.figures import gradients
from explorer.screens.descriptions.phrases import sentences
from explorer.screens.illustration import Illustration
from explorer.session.focus import Asker
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns


def gradient_pictures(frame: Frame, models: list[ModelRuns], asker: Asker) -> Illustration:
    """Where on the example each model's gradient arrives."""
    asked = [(frame, runs, gradients.arrival_question(frame, runs)) for runs in models]
    for each in asked:
        asker.want(*each, gradients.ARRIVAL_PASSES)
    flows = [asker.ask(*each, gradients.ARRIVAL_PASSES) for each in asked]
    pictures = list(map(partial(gradients.arrival_picture, frame), models, flows))
    said = [
        f"{x.title}: most at {token_name(x.shading.grid, int(x.shading.values.argmax()))}"
        for x in pictures
        if x.shading
    ]
    return Illustration(
        partial(draw_wall, pictures),
        title="where the answer's gradient arrives",
        describe=partial(sentences, *said),
    )
