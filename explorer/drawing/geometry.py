"""Points and rectangles. x grows to the right, and y downwards."""

from typing import NamedTuple

Point = tuple[float, float]


class Rect(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @staticmethod
    def between(left: float, top: float, right: float, bottom: float) -> "Rect":
        return Rect(left, top, right - left, bottom - top)

    @staticmethod
    def around(centre: Point, width: float, height: float) -> "Rect":
        return Rect(centre[0] - width / 2, centre[1] - height / 2, width, height)

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def centre_x(self) -> float:
        return self.left + self.width / 2

    @property
    def centre_y(self) -> float:
        return self.top + self.height / 2

    @property
    def centre(self) -> Point:
        return self.centre_x, self.centre_y

    def adjusted(self, left: float, top: float, right: float, bottom: float) -> "Rect":
        """With each of its four edges moved by so much."""
        width, height = self.width + right - left, self.height + bottom - top
        return Rect(self.left + left, self.top + top, width, height)

    def translated(self, across: float, down: float) -> "Rect":
        return Rect(self.left + across, self.top + down, self.width, self.height)

    def united(self, other: "Rect") -> "Rect":
        left, top = min(self.left, other.left), min(self.top, other.top)
        return Rect.between(left, top, max(self.right, other.right), max(self.bottom, other.bottom))

    def contains(self, point: Point) -> bool:
        return self.left <= point[0] <= self.right and self.top <= point[1] <= self.bottom

    def encloses(self, other: "Rect") -> bool:
        return self.contains((other.left, other.top)) and self.contains((other.right, other.bottom))

    def intersects(self, other: "Rect") -> bool:
        """Whether they share more than an edge."""
        left, top, width, height = other
        return (
            left < self.left + self.width
            and self.left < left + width
            and top < self.top + self.height
            and self.top < top + height
        )
