"""The window's views and their pages, by the names that scenes and the command line use."""

from typing import TYPE_CHECKING, Literal, NamedTuple


class ViewInfo(NamedTuple):
    title: str
    pages: dict[str, str]  # titles by name
    in_scenes: bool = True  # whether a scene or an export can show it
    in_sight: bool = False  # whether it has a tab, and not only a line in a menu
    for_text: bool = False  # whether it has one while the task is a text, and else no place at all
    needs_training: bool = True  # whether a pretrained model goes without it


VIEWS = {
    "race": ViewInfo(
        "Race",
        {
            "writing": "Writing",
            "influence": "Influence",
            "attention": "Attention weights",
            "variants": "All races",
        },
        in_sight=True,
    ),
    "network": ViewInfo("Network", {}, in_sight=True, needs_training=False),
    "inside": ViewInfo(
        "Inside",
        {
            "answer": "Answer",
            "heads": "Heads",
            "messages": "Messages",
            "habits": "Habits",
            "maths": "Maths",
            "mixing": "Weights",
            "lens": "Lens",
            "patching": "Patching",
            "embeddings": "Embeddings",
            "positions": "Positions",
        },
        in_sight=True,
        needs_training=False,
    ),
    "gradients": ViewInfo(
        "Gradients", {"step": "One step", "norms": "Norms and diagnoses"}, in_sight=True
    ),
    "beyond": ViewInfo("Beyond training", {}),
    "cost": ViewInfo("Cost", {"thousand": "N = D = 1,000", "cache": "The cache"}),
    "code": ViewInfo("Code", {}, in_scenes=False),
    "sweep": ViewInfo("Sweep", {}, in_scenes=False),
    "write": ViewInfo("Write", {"votes": "Votes"}, for_text=True, needs_training=False),
}
SCENE_VIEWS = tuple(name for name, view in VIEWS.items() if view.in_scenes)
STEP_STAGES = {
    "error": "The error",
    "back": "The way back",
    "gradient": "A weight's gradient",
    "update": "The update",
    "after": "The answer afterwards",
}


class PaneInfo(NamedTuple):
    title: str
    view: str  # the full view that has it too,
    page: str = ""  # and the page of that


PANES = {
    "example": PaneInfo("The task's example", "race"),
    "answers": PaneInfo("Each model's answers", "race"),
    "models": PaneInfo("The models and their layers", "network"),
    "diagram": PaneInfo("The diagram", "network"),
    "moved": PaneInfo("How far tuning has moved each part", "network"),
    "chart": PaneInfo("Curves over training", "race"),
    "bars": PaneInfo("Scores as bars", "race"),
    "influence": PaneInfo("A map of influence", "race", "influence"),
    "attention": PaneInfo("A head's map", "inside", "heads"),
    "heads": PaneInfo("All heads of a layer", "inside", "heads"),
    "roles": PaneInfo("How well each head fits a role", "inside", "heads"),
    "reach": PaneInfo("How far each head looks across a picture", "inside", "answer"),
    "lens": PaneInfo("The answer after each layer", "inside", "lens"),
    "patching": PaneInfo("What each head brings back when patched", "inside", "patching"),
    "messages": PaneInfo("Where one token looks", "inside", "messages"),
    "maths": PaneInfo("A stage of the maths", "inside", "maths"),
    "adapter": PaneInfo("An adapter beside its matrix", "inside", "maths"),
    "mixing": PaneInfo("How a layer mixes positions", "inside", "mixing"),
    "field": PaneInfo("The receptive field on a picture", "inside", "mixing"),
    "state": PaneInfo("A layer's state after each token", "inside", "mixing"),
    "units": PaneInfo("When an MLP's units fire", "network"),
    "detector": PaneInfo("One unit of a constructed dense network", "network"),
    "detectors": PaneInfo("All units of a constructed dense network", "network"),
    "comparison": PaneInfo("The two tables of constructed attention", "inside", "heads"),
    "positions": PaneInfo("The vectors of the positions", "inside", "positions"),
    "embeddings": PaneInfo("The tokens' vectors in a plane", "inside", "embeddings"),
    "similarity": PaneInfo("How alike the tokens' vectors are", "inside", "embeddings"),
    "clock": PaneInfo("The sum on a clock's face", "race"),
    "rings": PaneInfo("The rings on which a clock's numbers lie", "inside", "embeddings"),
    "writing": PaneInfo("What the models write", "race", "writing"),
    "next": PaneInfo("The next token's probabilities", "write"),
    "tokens": PaneInfo("A text cut into tokens", "write"),
    "ballot": PaneInfo("Two samples to vote on", "write", "votes"),
    "votes": PaneInfo("A model's votes", "write", "votes"),
    "before_after": PaneInfo("What a model and its start write", "write", "votes"),
    "by_position": PaneInfo("Accuracy by position", "beyond"),
    "by_distance": PaneInfo("Gradient by distance", "gradients", "norms"),
    "step": PaneInfo("A stage of one step of training", "gradients", "step"),
    "memory": PaneInfo("Memory against length", "cost"),
}
# What these show of tokens or of their order, a picture's patches do not have.
SEQUENCE_PANES = ("state", "units", "similarity", "by_position", "memory")

if TYPE_CHECKING:  # a type checker cannot follow a Literal that is computed
    ViewName = str
    SceneView = str
    PaneKind = str
else:
    ViewName = Literal[tuple(VIEWS)]
    SceneView = Literal[SCENE_VIEWS]
    PaneKind = Literal[tuple(PANES)]
