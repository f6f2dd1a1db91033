"""Reading a picture as it looks: upright, opaque, in eight bits and in a screen's colours."""

import io
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from explorer.files.disk import read_bytes
from explorer.spec import limits
from explorer.spec.problems import BadInputError

PHOTO_SIDE = 896  # pixels; a larger photo that is to be an example is read smaller, to be quick
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff")
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")  # some of Pillow's others run programs


def read_photo(path: Path, least_side: int = 0) -> np.ndarray:
    """Its pixels as uint8, (height, width, 3). Raises `BadInputError`, with the file's name.

    With `least_side`, a large photo is read quickly, and smaller, but no side falls below that.
    """
    try:
        return np.array(decoded_picture(read_bytes(path, limits.PICTURE_BYTES), least_side))
    except BadInputError as error:
        raise BadInputError(f"The picture {path.name} cannot be read: {error}") from None


def decoded_picture(
    data: bytes, least_side: int = 0, *, paper: str = "white", blackboard: str = "black"
) -> Image.Image:
    """A file's bytes as an RGB image. Of an animation, it is the first frame.

    What is transparent shows `paper`, or `blackboard` if the ink is white.
    """
    too_large = BadInputError(
        f"it has more than {limits.PICTURE_PIXELS / 1e6:g} million pixels (the limit). "
        "Save it smaller."
    )
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as opened:
            if opened.width * opened.height > limits.PICTURE_PIXELS:
                raise too_large
            if least_side:
                opened.draft(None, (least_side, least_side))  # a JPEG then unpacks less
            return as_it_looks(opened, least_side, paper=paper, blackboard=blackboard)
    except BadInputError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise too_large from None
    except UnidentifiedImageError:
        raise BadInputError(_what_it_is_instead(data)) from None
    except Exception:  # Pillow's readers raise many kinds
        raise BadInputError("the file is damaged. Save it again as PNG or JPEG.") from None


def as_it_looks(
    opened: Image.Image, least_side: int = 0, *, paper: str = "white", blackboard: str = "black"
) -> Image.Image:
    """The same for an image of any mode, which is itself turned upright."""
    ImageOps.exif_transpose(opened, in_place=True)
    image = _in_eight_bits(opened)
    if least_side and min(image.size) >= 2 * least_side:
        image = image.reduce(min(image.size) // least_side)
    return _on_its_ground(_in_screen_colours(image, opened.info), paper, blackboard)


def _what_it_is_instead(data: bytes) -> str:
    if b"<svg" in data[:4000]:
        return "SVG is not read. Save it as PNG, or as a PDF to show as a page."
    if data[4:8] == b"ftyp":
        return "HEIC, AVIF and videos are not read. Save it as JPEG."
    if data.startswith(b"%PDF-"):
        return "it is a PDF. Add it to a class as pages, or save it as PNG."
    return "it is not a PNG, JPEG, GIF, WebP, BMP or TIFF file, or it is damaged."


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """In a mode that can be scaled smoothly. Pillow itself would clip deep greys to white."""
    if image.mode.startswith(("I", "F")):
        greys = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(0)
        white = 65535 if image.mode.startswith("I;16") else float(greys.max()) or 1
        return Image.fromarray((greys * (255 / white)).round().astype(np.uint8))
    if image.has_transparency_data:
        return image.convert("RGBA")
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def _in_screen_colours(image: Image.Image, about: dict[Any, Any]) -> Image.Image:
    """RGB or RGBA. A phone's or a printer's colours are translated by their profile."""
    mode = "RGBA" if image.mode == "RGBA" else "RGB"
    if profile := about.get("icc_profile"):
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):
            screen = ImageCms.createProfile("sRGB")
            source: Any = io.BytesIO(profile)
            image = ImageCms.profileToProfile(image, source, screen, outputMode=mode) or image
    return image.convert(mode)


def _on_its_ground(image: Image.Image, paper: str, blackboard: str) -> Image.Image:
    """What is transparent was drawn for white paper, unless the ink that borders on it is white.

    Any one ground would hide either black ink or white.
    """
    if image.mode == "RGB":
        return image
    inked, shades = np.asarray(image.getchannel("A")) > 100, np.asarray(image.convert("L"))
    bordering = shades[inked & ~(np.roll(inked, 1, 0) & np.roll(inked, 1, 1))]
    is_white = (bordering > 225).sum() > 2 * (bordering < 110).sum() + 0.2 * len(bordering)
    ground = Image.new("RGB", image.size, blackboard if is_white else paper)
    ground.paste(image, mask=image)
    return ground
