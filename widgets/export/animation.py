"""A view over the course of training, as a GIF."""

import io

from PIL import Image

from explorer.spec.lesson import Scene
from widgets.export.figures import figure_of
from widgets.export.studio import Studio

_FRAMES = 48
_MILLISECONDS, _LAST_MILLISECONDS = 160, 2500


def gif_of(studio: Studio, scene: Scene) -> bytes:
    last = studio.session.playback.total if scene.step is None else scene.step
    steps = studio.moments(last, _FRAMES)
    studio.pose(scene)
    frames = []
    for step in steps:
        studio.session.playback.front = step  # no faint future: the curves are to grow
        studio.go_to(step)
        frames.append(Image.open(io.BytesIO(figure_of(studio.stage, ".png", 1))).convert("RGB"))
    # One palette for all frames, or the background would shimmer.
    sample = Image.new("RGB", (frames[0].width, 2 * frames[0].height))
    sample.paste(frames[len(frames) // 4])
    sample.paste(frames[-1], (0, frames[0].height))
    palette = sample.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    stream = io.BytesIO()
    durations = [_MILLISECONDS] * len(rest) + [_LAST_MILLISECONDS]
    first.save(stream, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return stream.getvalue()
