import json
from xml.etree import ElementTree

import numpy as np

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Group, Spot
from explorer.drawing.picture import Picture, colours
from explorer.drawing.svg import PagePhotos, svg_file, svg_in_page

BOX = Rect(0, 0, 200, 100)
SVG = "{http://www.w3.org/2000/svg}"
PICTURE = Picture(np.array([[0, 1], [0.5, np.nan]]), ["a", "b"], ["x", "y"])


def test_a_users_text_stays_text_in_a_file_and_in_a_page():
    words, drawing = '</text><script>"a" & b</script>', Drawing()
    drawing.text((0, 50), f"{words}\x01\ud800", 12)
    drawing.spots.append(Spot(BOX, words))
    root = ElementTree.fromstring(svg_file(drawing, BOX))
    assert [element.text for element in root.iter(f"{SVG}text")] == [words]
    page = svg_in_page(drawing, BOX, words, PagePhotos())
    assert "<script>" not in page
    assert ElementTree.fromstring(page).find("g/rect").get("data-tip") == words
    assert ElementTree.fromstring(page).find("g[@role='img']").get("aria-label") == words


def test_an_svg_names_the_apps_own_font_on_any_system_and_others_to_fall_back_on():
    (drawing := Drawing()).text((0, 50), "words", 12)
    root = ElementTree.fromstring(svg_file(drawing, BOX))
    families = {each.get("font-family") for each in root.iter()} - {None}
    assert families == {"Inter, Helvetica, Arial, sans-serif"}


def test_a_files_map_is_a_shape_for_each_cell_with_a_value():
    (drawing := Drawing()).cells(BOX, PICTURE)
    root = ElementTree.fromstring(svg_file(drawing, BOX))
    fills = [cell.get("fill") for cell in root.find(f"{SVG}g")]
    assert fills == [f"#{bytes(rgba[:3]).hex()}" for rgba in colours(PICTURE).reshape(4, 4)[:3]]
    assert root.find(f"{SVG}path") is not None  # the hatching
    assert root.find(f"{SVG}image") is None


def test_a_pages_map_says_what_each_cell_holds():
    (inner := Drawing()).cells(Rect(0, 0, 40, 20), PICTURE)
    drawing = Drawing(marks=[Group(inner.marks, (5, 7), 0.5)])
    over = ElementTree.fromstring(svg_in_page(drawing, BOX, "", PagePhotos())).find("rect")
    assert [over.get(name) for name in ("x", "y", "width", "height")] == ["5", "7", "20", "10"]
    said = json.loads(over.get("data-map"))
    assert (said["rows"], said["cells"][1].split("|")) == (["a", "b"], ["0.500", "masked"])
