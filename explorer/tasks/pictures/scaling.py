"""Giving any picture the size and the channels that a model reads."""

import numpy as np
from PIL import Image, ImageOps


def fit_picture(
    pixels: np.ndarray, height: int, width: int, channels: int, *, crop: bool = True
) -> np.ndarray:
    """Scale uint8 pixels, (height, width, 1 or 3), to this size, in grey or in colour.

    A picture of another shape loses its edges, or without `crop` is stretched.
    """
    if pixels.shape == (height, width, channels):
        return pixels
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    image = image.convert("L" if channels == 1 else "RGB")
    if crop:
        image = ImageOps.fit(image, (width, height), Image.Resampling.BILINEAR)
    else:
        image = image.resize((width, height), Image.Resampling.BILINEAR)
    return np.array(image).reshape(height, width, channels)
