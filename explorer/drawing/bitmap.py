"""A photo, a figure or a PDF's page as bare pixels. Nothing else of its file comes with it."""

import io
from dataclasses import dataclass, field

from PIL import Image

from explorer.drawing.geometry import Rect

_MOST_FLAT_COLOURS = 3000  # among 160 × 160 pixels of what was drawn, and not photographed
_CRISP_SIDE = 384  # pixels, to which a crisp one is enlarged in a file


@dataclass(frozen=True, eq=False)
class Bitmap:
    width: int
    height: int
    pixels: bytes = field(repr=False)  # row by row: red, green, blue and a byte of 255
    is_photo: bool  # and so is much smaller as a JPEG, and none the worse
    is_crisp: bool = False  # whether its pixels stay squares when it is enlarged

    @staticmethod
    def of(image: Image.Image) -> "Bitmap":
        """From an image in the mode RGB."""
        sample = image.resize((160, 160), Image.Resampling.NEAREST)
        is_photo = sample.getcolors(_MOST_FLAT_COLOURS) is None
        return Bitmap(*image.size, image.convert("RGBX").tobytes(), is_photo)

    def fitted(self, box: Rect) -> Rect:
        """As large as it can be in the middle of the box, with its shape kept."""
        scale = max(0, min(box.width / self.width, box.height / self.height))
        return Rect.around(box.centre, scale * self.width, scale * self.height)

    def _image(self) -> Image.Image:
        return Image.frombytes("RGB", (self.width, self.height), self.pixels, "raw", "RGBX")

    def for_viewers(self) -> "Bitmap":
        """Viewers of files smooth what they enlarge, so each crisp pixel becomes many."""
        times = _CRISP_SIDE // max(self.width, self.height)
        if not self.is_crisp or times < 2:
            return self
        size = times * self.width, times * self.height
        enlarged = self._image().resize(size, Image.Resampling.NEAREST)
        return Bitmap(*size, enlarged.convert("RGBX").tobytes(), is_photo=False, is_crisp=True)

    def encoded(self) -> tuple[str, bytes]:
        """As a file: "jpeg" or "png", and its contents."""
        kind, file = "jpeg" if self.is_photo else "png", io.BytesIO()
        self._image().save(file, kind, quality=88)
        return kind, file.getvalue()
