"""Cross-attention in torch."""

from explorer.layers.attention.module import Attention, derived, head_settings
from explorer.layers.cross_attention.spec import CrossAttentionSpec
from explorer.layers.recipe import Recipe
from explorer.spec.layers import Place

__all__ = ["derived", "recipe"]


def recipe(layer: CrossAttentionSpec, place: Place) -> Recipe:
    """How to build a cross-attention layer from its settings."""
    return Recipe(Attention, **head_settings(layer, place.width, place.memory), cross=True)
