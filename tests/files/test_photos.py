"""A photo is read as it looks, and fitted to what a model reads."""

import numpy as np
import pytest
from PIL import Image

from explorer.files.photos import read_photo
from explorer.spec.problems import BadInputError
from explorer.tasks.pictures.scaling import fit_picture


def bright_corner(width=120, height=80):
    """Black, but for its top left quarter."""
    image = Image.new("RGB", (width, height))
    image.paste("white", (0, 0, width // 2, height // 2))
    return image


def quarters(pixels):
    return (fit_picture(pixels, 2, 2, 1, crop=False)[..., 0] > 128).tolist()


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("CMYK", "jpg"), ("P", "gif"), ("1", "bmp"), ("L", "jpg"), ("LA", "png"), ("F", "tif")],
)
def test_any_colour_mode_looks_the_same(tmp_path, mode, suffix):
    bright_corner().convert(mode).save(path := tmp_path / f"a.{suffix}")
    pixels = read_photo(path, 16)
    assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3)
    assert 16 <= pixels.shape[0] < 32
    assert quarters(pixels) == [[True, False], [False, False]]


def test_a_photo_taken_on_its_side_stands_upright(tmp_path):
    tags = Image.Exif()
    tags[0x0112] = 6
    bright_corner().rotate(90, expand=True).save(path := tmp_path / "a.jpg", exif=tags)
    assert read_photo(path).shape == (80, 120, 3)
    assert quarters(read_photo(path, 8)) == [[True, False], [False, False]]


def test_an_animation_shows_its_first_frame(tmp_path):
    later = [Image.new("RGB", (120, 80), "white")]
    bright_corner().save(path := tmp_path / "a.gif", save_all=True, append_images=later)
    assert quarters(read_photo(path)) == [[True, False], [False, False]]


def test_a_photo_that_was_cut_short_is_named(tmp_path):
    bright_corner().save(path := tmp_path / "half.png")
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(BadInputError, match=r"half\.png cannot be read: the file is damaged"):
        read_photo(path)


def test_an_oblong_loses_its_edges_unless_it_is_stretched():
    pixels = np.zeros((10, 30, 1), np.uint8)
    pixels[:, 8:22] = 255
    assert fit_picture(pixels, 5, 5, 3).min() == 255
    assert fit_picture(pixels, 5, 5, 3, crop=False)[:, 0].max() < 50
