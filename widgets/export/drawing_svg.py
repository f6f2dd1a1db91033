"""A screen's drawing as SVG for a web page, with what its parts say on hover."""

import base64
import io
import json
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from PIL import Image
from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QColor

from widgets.charts.picture_paint import colours
from widgets.screens.drawing import Area, Cells, Drawing, Line, Point, Rectangle, Text, Typeset
from widgets.screens.painting import BASELINE, DASH


def data_address(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _colour(colour: QColor | None) -> str:
    return "none" if colour is None else f"{colour.name()}{colour.alpha():02x}".removesuffix("ff")


def _points(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _add(parent: Element, tag: str, box: QRectF | None = None, **attributes: object) -> Element:
    if box is not None:
        attributes |= {"x": box.x(), "y": box.y(), "width": box.width(), "height": box.height()}
    written = {k: f"{v:.1f}" if isinstance(v, float) else str(v) for k, v in attributes.items()}
    return SubElement(parent, tag, {name.replace("_", "-"): v for name, v in written.items()})


def svg_of_drawing(drawing: Drawing, size: QSizeF) -> str:
    root = Element("svg", viewBox=f"-4 -4 {size.width() + 8:.0f} {size.height() + 8:.0f}")
    for mark in drawing.marks:
        match mark:
            case Text():
                _text(root, mark)
            case Line(points, colour, width, dashed):
                line = _add(
                    root,
                    "polyline",
                    points=_points(points),
                    stroke=_colour(colour),
                    stroke_width=float(width),
                )
                if dashed:
                    line.set("stroke-dasharray", " ".join(f"{width * part:.1f}" for part in DASH))
            case Area(points, colour):
                _add(root, "polygon", points=_points(points), fill=_colour(colour))
            case Rectangle(box, fill, edge, radius, width):
                paints = {"fill": _colour(fill), "stroke": _colour(edge), "stroke_width": width}
                _add(root, "rect", box, rx=float(radius), **paints)
            case Cells():
                _cells(root, mark)
            case Typeset(box, svg):
                _add(root, "image", box, href=data_address("svg+xml", svg))
    for spot in (spot for spot in drawing.spots if spot.tip):
        _add(root, "rect", spot.box, fill="none", data_tip=spot.tip)
    return tostring(root, encoding="unicode", method="html")


def _text(root: Element, text: Text) -> None:
    """Its length is fixed, so that nothing overlaps in a browser that has other fonts."""
    box, drop = text.box, BASELINE * text.size
    x, y = (
        (box.center().x() + drop, box.bottom())
        if text.turned
        else (box.left(), box.center().y() + drop)
    )
    element = _add(root, "text", x=x, y=y, font_size=text.size, fill=_colour(text.colour))
    element.text = text.text
    element.set("textLength", f"{box.height() if text.turned else box.width():.1f}")
    element.set("lengthAdjust", "spacingAndGlyphs")
    if text.bold:
        element.set("font-weight", "600")
    if text.turned:
        element.set("transform", f"rotate(-90 {x:.1f} {y:.1f})")


def _cells(root: Element, cells: Cells) -> None:
    picture, png = cells.picture, io.BytesIO()
    if np.isnan(picture.values).any():
        _add(root, "rect", cells.box, fill="url(#hatching)")
    Image.fromarray(colours(picture)).save(png, "PNG")
    rows, columns = picture.values.shape
    said = {
        "rows": [picture.row_name(row) for row in range(rows)],
        "columns": [picture.column_name(column) for column in range(columns)],
        "quantity": picture.quantity,
        "cells": [
            [picture.amount(row, column) for column in range(columns)] for row in range(rows)
        ],
    }
    _add(
        root,
        "image",
        cells.box,
        href=data_address("png", png.getvalue()),
        preserveAspectRatio="none",
        data_map=json.dumps(said, ensure_ascii=False, separators=(",", ":")),
    )
