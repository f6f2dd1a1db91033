"""A drawing as SVG: a file of its own, or part of a web page."""

import base64
import io
import json
import re
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

import numpy as np
from PIL import Image

from explorer.drawing import theme
from explorer.drawing.bitmap import Bitmap
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.marks import (
    DASH,
    Area,
    Cells,
    Drawing,
    Group,
    Line,
    Mark,
    Photo,
    Rectangle,
    Text,
    Typeset,
)
from explorer.drawing.picture import MOST_VECTOR_CELLS, Picture, colours
from explorer.drawing.text import CODE_FAMILIES, FAMILY
from explorer.drawing.theme import Colour

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def svg_file(drawing: Drawing, box: Rect) -> bytes:
    """The part in the box, on the theme's ground. Its maps are shapes, which can be edited."""
    root = _root(box)
    root.set("xmlns", "http://www.w3.org/2000/svg")
    _set(root, width=box.width, height=box.height)
    _add(root, "rect", box, fill=theme.now().card)
    _Writer().write(root, drawing.marks)
    text = _NOT_XML.sub("", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()


class PagePhotos:
    """The photos of a web page. Each is stored once, however many of its drawings show it."""

    def __init__(self) -> None:
        self._names = WeakKeyDictionary[Bitmap, str]()
        self._root = Element("svg", {"id": "photos", "aria-hidden": "true"})

    def address_of(self, bitmap: Bitmap) -> str:
        if bitmap not in self._names:
            self._names[bitmap] = name = f"photo_{len(self._root)}"
            box = Rect(0, 0, bitmap.width, bitmap.height)
            symbol = _add(self._root, "symbol", id=name, viewBox=" ".join(map(_number, box)))
            _add(symbol, "image", box, href=data_address(*bitmap.encoded()))
        return f"#{self._names[bitmap]}"

    def definitions(self) -> str:
        """For the page to hold, once all its drawings have been written."""
        return tostring(self._root, encoding="unicode")


def svg_in_page(drawing: Drawing, box: Rect, description: str, photos: PagePhotos) -> str:
    """For HTML: one described image, under clear shapes that the pointer and the keys can read."""
    root = _root(box)
    root.set("role", "group")
    image = _add(root, "g", role="img", aria_label=description)
    _Writer(photos).write(image, drawing.marks)
    for place, picture in _maps(drawing.marks):
        over = _add(root, "rect", place, fill="none", data_map=_readings(picture))
        _make_walkable(over, f"{picture.title or 'A map'}. The arrow keys read its cells.")
    if told := [spot for spot in drawing.spots if spot.tip]:
        _make_walkable(parts := _add(root, "g"), "The picture's parts. The arrow keys read them.")
        for spot in told:
            _add(parts, "rect", spot.box, fill="none", data_tip=spot.tip)
    return _NOT_XML.sub("", tostring(root, encoding="unicode"))


def _make_walkable(element: Element, name: str) -> None:
    """It takes the focus, and then the arrow keys, even from a screen reader."""
    _set(element, tabindex="0", role="application", aria_label=name)


def _maps(marks: Sequence[Mark]) -> Iterator[tuple[Rect, Picture]]:
    """Each with its place in the units of these marks."""
    for mark in marks:
        if isinstance(mark, Cells):
            yield mark.box, mark.picture
        elif isinstance(mark, Group):
            for box, picture in _maps(mark.marks):
                yield Rect(*(mark.scale * x for x in box)).translated(*mark.offset), picture


def data_address(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _root(box: Rect) -> Element:
    root = Element("svg", viewBox=" ".join(map(_number, box)))
    family = f"{FAMILY}, Helvetica, Arial, sans-serif"
    _set(root, font_family=family, stroke_linecap="round", stroke_linejoin="round")
    return root


def _number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


def _set(element: Element, **attributes: str | float) -> None:
    for name, value in attributes.items():
        element.set(name.replace("_", "-"), value if isinstance(value, str) else _number(value))


def _add(parent: Element, tag: str, box: Rect | None = None, **attributes: str | float) -> Element:
    element = SubElement(parent, tag)
    if box is not None:
        _set(element, x=box.left, y=box.top, width=max(0, box.width), height=max(0, box.height))
    _set(element, **attributes)
    return element


def _fill(element: Element, colour: Colour | None) -> None:
    element.set("fill", colour.hex if colour else "none")
    if colour and colour.alpha < 1:
        element.set("fill-opacity", f"{colour.alpha:.2f}")


def _stroke(element: Element, colour: Colour | None, width: float, *, dashed: bool = False) -> None:
    if colour is None:
        return
    _set(element, stroke=colour.hex, stroke_width=width)
    if colour.alpha < 1:
        element.set("stroke-opacity", f"{colour.alpha:.2f}")
    if dashed:
        dashes = " ".join(_number(width * part) for part in DASH)
        _set(element, stroke_dasharray=dashes, stroke_linecap="butt")


def _points(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


class _Writer:
    def __init__(self, page: PagePhotos | None = None) -> None:
        """It writes a file of its own, unless it is given a `page`."""
        self._page = page

    def write(self, parent: Element, marks: Sequence[Mark]) -> None:
        for mark in marks:
            match mark:
                case Text():
                    _text(parent, mark)
                case Line(points, colour, width, dashed, flat_ends):
                    element = _add(parent, "polyline", points=_points(points), fill="none")
                    _stroke(element, colour, width, dashed=dashed)
                    if flat_ends:
                        element.set("stroke-linecap", "butt")
                case Area(points, colour, edge):
                    element = _add(parent, "polygon", points=_points(points))
                    _fill(element, colour)
                    _stroke(element, edge, 1)
                case Rectangle(box, fill, edge, radius, width, dashed):
                    element = _add(parent, "rect", box, rx=radius)
                    _fill(element, fill)
                    _stroke(element, edge, width, dashed=dashed)
                case Cells():
                    self._cells(parent, mark)
                case Typeset():
                    _formula(parent, mark)
                case Photo(box, bitmap) if bitmap.is_crisp:
                    written = (
                        bitmap if self._page else bitmap.for_viewers()
                    )  # browsers keep it crisp
                    _crisp_image(parent, box, written.encoded()[1])
                case Photo(box, bitmap) if self._page:
                    _add(parent, "use", box, href=self._page.address_of(bitmap))
                case Photo(box, bitmap):
                    _add(parent, "image", box, href=data_address(*bitmap.encoded()))
                case Group():
                    self.write(_group(parent, mark), mark.marks)

    def _cells(self, parent: Element, cells: Cells) -> None:
        picture = cells.picture
        if np.isnan(picture.values).any():
            strokes = "".join("M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*s) for s in cells.hatching())
            _stroke(_add(parent, "path", d=strokes), theme.colour("muted", 0.45), 0.8)
        if not self._page and picture.values.size <= MOST_VECTOR_CELLS:
            shapes = _add(parent, "g", shape_rendering="crispEdges")
            for box, colour in cells.shapes():
                _add(shapes, "rect", box, fill=colour.hex)
            return
        png = io.BytesIO()
        Image.fromarray(colours(picture)).save(png, "PNG")
        _crisp_image(parent, cells.box, png.getvalue())


def _crisp_image(parent: Element, box: Rect, png: bytes) -> None:
    image = _add(parent, "image", box, href=data_address("png", png))
    _set(image, preserveAspectRatio="none", style="image-rendering: pixelated")


def _readings(picture: Picture) -> str:
    """What each cell says on hover, as JSON for the page's script."""
    rows, columns = map(range, picture.values.shape)
    readings = {
        "rows": [picture.row_name(row) for row in rows],
        "columns": [picture.column_name(column) for column in columns],
        "quantity": picture.quantity,
        "title": picture.title,
        "row": picture.row or 0,
        # Joined, since a quotation mark takes six bytes in an attribute.
        "cells": ["|".join(picture.amount(row, column) for column in columns) for row in rows],
    }
    if picture.wrapped and picture.texts:
        readings["tokens"] = [token for line in picture.texts for token in line]
    return json.dumps(readings, ensure_ascii=False, separators=(",", ":"))


def _text(parent: Element, text: Text) -> None:
    """Its length is fixed, so that nothing overlaps for a reader who lacks the font."""
    x, y = text.origin
    element = _add(parent, "text", x=x, y=y, font_size=text.size)
    element.text = text.text
    _fill(element, text.colour)
    length = text.box.height if text.turned else text.box.width
    _set(element, textLength=length, lengthAdjust="spacingAndGlyphs")
    if text.is_code:
        element.set("font-family", ", ".join(CODE_FAMILIES))
    if text.is_code or "  " in text.text:
        element.set("xml:space", "preserve")
    if text.bold:
        element.set("font-weight", "600")
    if text.turned:
        element.set("transform", f"rotate(-90 {x:.1f} {y:.1f})")


def _formula(parent: Element, formula: Typeset) -> None:
    """Its own SVG is plain shapes, which are copied in and scaled to the box."""
    source, box = fromstring(formula.svg), formula.box
    left, top, width, height = map(float, source.attrib["viewBox"].split())
    place = f"translate({box.left:.1f} {box.top:.1f})"
    scale = f"scale({box.width / width:.4f} {box.height / height:.4f})"
    group = _add(parent, "g", transform=f"{place} {scale} translate({-left} {-top})")
    for element in source.iter():
        element.tag = element.tag.rpartition("}")[2]
    group.extend(source)


def _group(parent: Element, group: Group) -> Element:
    if group.clip:
        # Named by its shape, so that the drawings of one page cannot mistake each other's.
        name = "clip_" + "_".join(map(_number, group.clip))
        _add(_add(parent, "clipPath", id=name), "rect", group.clip)
        parent = _add(parent, "g", clip_path=f"url(#{name})")
    if group.opacity < 1:
        parent = _add(parent, "g", opacity=f"{group.opacity:.2f}")
    if group.offset != (0, 0) or group.scale != 1:
        x, y = group.offset
        parent = _add(parent, "g", transform=f"translate({x:.1f} {y:.1f}) scale({group.scale:.4g})")
    return parent
