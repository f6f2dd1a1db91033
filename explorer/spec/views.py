"""The window's views and their pages, by the names that scenes and the command line use."""

from typing import TYPE_CHECKING, Literal, NamedTuple


class ViewInfo(NamedTuple):
    title: str
    pages: dict[str, str]  # titles by name
    in_scenes: bool = True  # whether a scene or an export can show it
    in_sight: bool = False  # whether it has a tab, and not only a line in a menu


VIEWS = {
    "race": ViewInfo(
        "Race",
        {"influence": "Influence", "attention": "Attention weights", "variants": "All races"},
        in_sight=True,
    ),
    "network": ViewInfo("Network", {}, in_sight=True),
    "inside": ViewInfo(
        "Inside",
        {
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
    ),
    "gradients": ViewInfo("Gradients", {}, in_sight=True),
    "beyond": ViewInfo("Beyond training", {}),
    "cost": ViewInfo("Cost", {"thousand": "N = D = 1,000"}),
    "code": ViewInfo("Code", {}, in_scenes=False),
    "sweep": ViewInfo("Sweep", {}, in_scenes=False),
}
SCENE_VIEWS = tuple(name for name, view in VIEWS.items() if view.in_scenes)

if TYPE_CHECKING:  # a type checker cannot follow a Literal that is computed
    SceneView = str
else:
    SceneView = Literal[SCENE_VIEWS]
