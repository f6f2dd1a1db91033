"""A layer's sketch as the diagram draws it, which on a picture is not quite as the layer asks."""

from dataclasses import replace

from explorer.spec.explanation import Panel, Sketch
from explorer.spec.layers import LayerSpec

_TOKEN_AXES = ("position", "query", "key")


def sketch_of(layer: LayerSpec, *, on_picture: bool) -> Sketch:
    sketch = layer.sketch()
    if not on_picture:
        return sketch
    return replace(sketch, panels=tuple(map(_laid_on_picture, sketch.panels)))


def _laid_on_picture(panel: Panel) -> Panel:
    """Wires or a map from token to token would hide which patches are neighbours."""
    axes = [axis for axis in panel.tensor.axes if axis in _TOKEN_AXES]
    if len(axes) < 2:
        return panel
    return replace(panel, form="on picture", gloss="what the marked token reads")
