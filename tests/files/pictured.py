"""Pictures with labels, as tables and as folders."""

import numpy as np
from PIL import Image, ImageDraw

THINGS = ("ball", "box", "tent")


def blobs(count=45, height=8, width=8, channels=1):
    """Soft spots in shades from 0 to 16, whose label says how high up they are."""
    random, labels = np.random.default_rng(0), np.arange(count) % 3
    y, x = np.mgrid[:height, :width]
    down = (labels + 0.5) / 3 * height + random.normal(0, 0.3, count)
    across = random.uniform(1, width - 2, count)
    spots = np.exp(-((y - down[:, None, None]) ** 2 + (x - across[:, None, None]) ** 2) / 4)
    pixels = spots[..., None] * random.uniform(0.3, 1, (count, 1, 1, channels))
    return np.rint(16 * pixels / pixels.max()).astype(int), labels


def pixel_rows(pixels, labels):
    """With the label last."""
    return [[*picture.ravel().tolist(), x] for picture, x in zip(pixels, labels, strict=True)]


def photo(thing, seed, size=(96, 96)):
    """A thing of some colour, before a blurred background."""
    random = np.random.default_rng([THINGS.index(thing), seed])
    ground = Image.fromarray(random.integers(0, 140, (5, 5, 3), np.uint8))
    image = ground.resize(size, Image.Resampling.BICUBIC)
    circle = *(np.array(size) * random.uniform(0.35, 0.65, 2)), min(size) * 0.3
    corners = {"ball": 30, "box": 4, "tent": 3}[thing]
    colour = tuple(random.integers(150, 256, 3).tolist())
    ImageDraw.Draw(image).regular_polygon(tuple(map(float, circle)), corners, fill=colour)
    return image


def write_photos(folder, count=10, things=THINGS, first=0, size=(96, 96)):
    for thing in things:
        (folder / thing).mkdir(parents=True, exist_ok=True)
        for seed in range(first, first + count):
            photo(thing, seed, size).save(folder / thing / f"{seed}.png", compress_level=0)
    return folder
