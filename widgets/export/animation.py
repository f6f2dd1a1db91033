"""A view over the course of training, as a GIF."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from explorer.spec.scene import Scene
from widgets.export.figures import figure_of
from widgets.export.offscreen import OffscreenArea

_FRAMES = 48
_MILLISECONDS, _LAST_MILLISECONDS = 160, 2500


def _palette(frames: list[Image.Image]) -> NDArray[np.int32]:
    """One for all frames, or the background would shimmer.

    Half goes to the commonest shades, for the maps, and half to the rarest, for thin curves.
    """
    sample = Image.fromarray(np.vstack([np.asarray(frame)[::3, ::3] for frame in frames]))
    methods = Image.Quantize.MEDIANCUT, Image.Quantize.MAXCOVERAGE
    halves = [sample.quantize(127, method).getpalette() or [] for method in methods]
    return np.array(halves[0] + halves[1], dtype=np.int32).reshape(-1, 3)


def _in_palette(frame: Image.Image, palette: NDArray[np.int32]) -> Image.Image:
    """Pillow's own mapping rounds each colour first, which tints the maps."""
    pixels = np.asarray(frame).reshape(-1, 3).astype(np.int32)
    packed = pixels @ np.array([1 << 16, 1 << 8, 1], dtype=np.int32)
    _, firsts, places = np.unique(packed, return_index=True, return_inverse=True)
    nearest = np.square(pixels[firsts, None] - palette).sum(axis=2).argmin(axis=1)
    image = Image.frombytes("P", frame.size, nearest.astype(np.uint8)[places].tobytes())
    image.putpalette(palette.astype(np.uint8).tobytes())
    return image


def gif_of(offscreen: OffscreenArea, scene: Scene) -> bytes:
    last = offscreen.session.playback.total if scene.step is None else scene.step
    steps = offscreen.session.runs.pin_steps(last, _FRAMES)
    offscreen.show_scene(scene)
    frames = []
    for step in steps:
        offscreen.go_to(step)
        frames.append(
            Image.open(io.BytesIO(figure_of(offscreen.main_area, ".png", 1))).convert("RGB")
        )
    return encoded_gif(frames, [_MILLISECONDS] * (len(frames) - 1) + [_LAST_MILLISECONDS])


def encoded_gif(frames: list[Image.Image], milliseconds: list[int]) -> bytes:
    palette = _palette(frames)
    first, *rest = (_in_palette(frame, palette) for frame in frames)
    stream = io.BytesIO()
    first.save(stream, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0)
    return stream.getvalue()
