"""A class as one file: what goes in, what stays out, and what a foreign archive cannot do."""

import io
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pypdf
import pytest
from PIL import Image

import explorer
from explorer.files.classes import is_class
from explorer.files.pictures import page_text, read_page, read_picture
from explorer.files.plugins import PLUGINS
from explorer.files.recording import save_recording
from explorer.files.scene_pictures import scene_picture
from explorer.files.sources import is_homework, open_source
from explorer.lessons.class_slides import LessonScreen, PdfPage, notes_of
from explorer.lessons.classes import open_class
from explorer.spec import limits
from explorer.spec.classes import OwnSlide
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from tests.lessons.samples import zipped
from tests.plugins.sources import layer
from tests.tiny import tiny
from tests.weights.families import BASE, race_of, trained

CLASS = """
[class]
title = "Week 3"
items = [
  { slide = "A photo", text = "$a^2$", image = "holiday.jpg", notes = "Ask first." },
  { slide = "Another of that name", image = "more/holiday.jpg" },
  { pdf = "deck.pdf", pages = [4, 1], notes = "From last year." },
  { lesson = "parity", screens = [1] },
  { lesson = "words" },
  { lesson = "tuned.toml" },
  { pdf = "deck.pdf", pages = 3 },
  { lesson = "base.attx" },
]
"""
WORDS = """
task = { kind = "table", file = "words.csv", input = "word", target = "kind" }
models = [{ name = "Mine", width = 8, layers = [] }]
lesson.notes = "My own notes."
lesson.scenes = [{ title = "The plan", image = "plan.png", notes = "Slowly." }]
"""
TUNED = """
task = { kind = "reverse", length = 4, symbols = 3 }
models = [{ name = "Tuned", start = { file = "base.attx" } }]
"""


def deck(*, hidden_layer=False):
    """Four pages that share one list of figures, as LibreOffice writes them. Each draws its own."""

    def stream(keys, content):
        return f"<< {keys} /Length {len(content)} >>\nstream\n{content}\nendstream"

    figures = " ".join(f"/Fig#20{n} {8 + n} 0 R" for n in range(1, 5))
    layers = "/OCProperties << /OCGs [4 0 R] /D << /OFF [4 0 R] >> >>"
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"
    page = "/Type /Page /Parent 2 0 R /MediaBox [0 0 320 180] /Resources 3 0 R"
    form = "/Type /XObject /Subtype /Form /BBox [0 0 320 180] /Resources 3 0 R"
    hidden = " /OC /L BDC 0 0 99 99 re f EMC" if hidden_layer else ""
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {layers} >>",
        "<< /Type /Pages /Count 4 /Kids [5 0 R 6 0 R 7 0 R 8 0 R] >>",
        f"<< /Font << /F {font} >> /XObject << {figures} >> /Properties << /L 4 0 R >> >>",
        "<< /Type /OCG /Name (Solution) >>",
        *(f"<< {page} /Contents {12 + n} 0 R >>" for n in range(1, 5)),
        *(stream(form, f"BT /F 30 Tf 99 99 Td (Figure {n}) Tj ET") for n in range(1, 5)),
        *(stream("", f"/Fig#20{n} Do{hidden}") for n in range(1, 5)),
    ]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.5\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF".encode()


@pytest.fixture
def mine(command, tmp_path):
    """The lecturer's folder, with week.toml and all that it names."""
    (folder := tmp_path / "lecturer").joinpath("more").mkdir(parents=True)
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "Dr Private"  # turned on its side, and its artist
    for seed, name in enumerate(("holiday.jpg", "more/holiday.jpg")):
        pixels = np.random.default_rng(seed).integers(0, 255, (30, 40, 3), np.uint8)
        Image.fromarray(pixels).save(folder / name, exif=exif, comment="Private")
    Image.linear_gradient("L").save(folder / "plan.png", exif=exif)
    (folder / "deck.pdf").write_bytes(deck())
    rows = (f"{a}{b}{c},{a},Private {a}" for a in "abc" for b in "defg" for c in "hijkl")
    (folder / "words.csv").write_text("\n".join(["word,kind,remark", *rows]))
    save_recording(folder / "base.attx", base := race_of(BASE), trained(base))
    for name, text in {"week": CLASS, "words": WORDS, "tuned": TUNED}.items():
        (folder / f"{name}.toml").write_text(text)
    return folder


def all_that_it_shows(path):
    def shown(slide):
        if isinstance(slide, OwnSlide):
            return slide.slide, slide.text, read_picture(Path(slide.image)).pixels
        if isinstance(slide, PdfPage):
            return page_text(slide.path, slide.number), read_page(slide.path, slide.number).pixels
        runs = [each.runs[0].key for each in entrants(slide.entry.experiment)]
        index = slide.index if isinstance(slide, LessonScreen) else "title"
        scenes = slide.entry.lesson.scenes
        pictures = [scene_picture(scene).pixels for scene in scenes if scene.image]
        lesson = slide.entry.lesson.but(scenes=[x.but(image="", image_data="") for x in scenes])
        return slide.entry.name, slide.entry.own, lesson, pictures, index, runs

    opened = open_class(path)
    assert opened.problems == []
    return opened.title, [(shown(slide), notes_of(slide)) for slide in opened.slides]


def every_byte_of(data):
    """With all that is compressed unpacked."""
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return b"".join(x.encode() + every_byte_of(archive.read(x)) for x in archive.namelist())
    if data.startswith(b"%PDF"):
        reader = pypdf.PdfReader(io.BytesIO(data))
        objects = map(reader.get_object, reader.xref[0])
        return data + b"".join(x.get_data() for x in objects if hasattr(x, "get_data"))
    return data


def test_a_class_arrives_whole_and_brings_nothing_else(command, mine, tmp_path):
    before = all_that_it_shows(mine / "week.toml")
    status, _, err = command("export lecturer/week.toml --to week3.attc")
    assert (status, err.count("\n"), "with your notes" in err) == (0, 1, True)
    shutil.rmtree(mine)
    archive = tmp_path / "week3.attc"
    assert all_that_it_shows(archive) == before
    assert len(open_source(open_class(archive).lessons[-1].path).histories) == 2
    inside = every_byte_of(archive.read_bytes())
    assert b"(Figure 3)" in inside
    for private in ("Private", "(Figure 2)", "lecturer", "attention-explorer-", "parity.attx"):
        assert private.encode() not in inside

    assert command("export week3.attc --to again.attc").status == 0
    (renamed := tmp_path / "again.ATTC.zip").write_bytes((tmp_path / "again.attc").read_bytes())
    assert (is_class(renamed), is_homework(renamed)) == (True, False)
    assert all_that_it_shows(renamed) == before


def test_a_hidden_layer_of_a_pdf_stays_hidden(command, mine, tmp_path):
    (mine / "deck.pdf").write_bytes(deck(hidden_layer=True))
    (mine / "week.toml").write_text('class.items = [{ pdf = "deck.pdf", pages = [2] }]')
    assert "as pictures" in command("export lecturer/week.toml --to a.attc").err
    (page,) = open_class(tmp_path / "a.attc").slides
    pixels = np.frombuffer(read_page(page.path, page.number).pixels, np.uint8)
    assert 0.001 < (pixels < 100).mean() < 0.03  # the words, and not the square


def test_what_cannot_go_in_is_said_and_is_named_as_missing_there(command, mine, tmp_path):
    tiny(tmp_path / "my model")
    (mine / "mine.py").write_text(layer())
    (mine / "look.toml").write_text('task = { kind = "pretrained", model = "../my model" }')
    (mine / "own.toml").write_text(
        TUNED.replace('start = { file = "base.attx" }', 'layers = [{ kind = "mine" }]')
    )
    gone = '"gone.toml", "parrity", { image = "gone" }, { pdf = "deck.pdf", pages = [2, 9] }'
    (mine / "week.toml").write_text(f'class.items = [{gone}, "look", "own", "gpt2", "words"]')
    (mine / "plan.png").unlink()
    status, _, err = command("export lecturer/week.toml --to a.attc --plugin lecturer/mine.py")
    assert (status, err.count("Left out"), err.count("Not in it")) == (0, 5, 3)
    assert all(name in err for name in ("plug-in mine.py", "model my model", "model GPT-2"))
    assert b"../" not in every_byte_of((tmp_path / "a.attc").read_bytes())
    PLUGINS.begin([])
    opened = open_class(tmp_path / "a.attc")
    assert [entry.name for entry in opened.lessons] == ["look", "own", "gpt2", "words"]
    problems = " ".join(opened.problems)
    assert all(x in problems for x in ("gone.toml", "parrity", "gone is missing", "no page 9"))


def test_only_an_earlier_archive_of_the_same_class_is_replaced_unasked(command, tmp_path):
    def export(source="week.toml", more=""):
        status, _, err = command(f"export {source} --to a.attc {more}")
        return err if status else ""

    (tmp_path / "week.toml").write_text('class.items = ["parity"]')
    assert export() == export() == ""
    assert "holds another class" in export("15-minutes")
    assert "is read from this file" in export("a.attc", "--force")
    assert "is no class" in export("race.toml")
    with zipfile.ZipFile(tmp_path / "a.attc", "a") as archive:
        archive.writestr("pictures/1/added.png", "")
    assert "edited since" in export()
    assert export(more="--force") == ""


def test_a_receivers_edits_outlast_opening_it_again(command, mine, tmp_path):
    command("export lecturer/week.toml --to a.attc")
    first = open_class(tmp_path / "a.attc")
    first.path.write_text(first.path.read_text().replace("Week 3", "My week"))
    Path(first.slides[0].image).unlink()
    again = open_class(shutil.move(tmp_path / "a.attc", tmp_path / "b.attc"))
    assert (again.path, again.title, again.problems) == (first.path, "My week", [])


def naming(item):
    return {"a.toml": f"class.items = [{item}]"}


@pytest.mark.parametrize(
    ("members", "message"),
    [
        (naming('"parity"') | {"../up.png": ""}, "no part of a class"),
        (naming('"parity"') | {"pictures/1/../../../up.png": ""}, "no part of a class"),
        (naming('"parity"') | {"pictures/1/..\\up.png": ""}, "no part of a class"),
        (naming('"parity"') | {"lessons/1/reads-files.toml": ""}, "no part of a class"),
        (naming('"parity"') | {"mine.py": ""}, "no part of a class"),
        (naming('"parity"') | {"pdfs/1/a.pdf": "", "pdfs/1/A.pdf": ""}, "two files of one name"),
        (naming('{ image = "/etc/photo.png" }'), "lies outside it"),
        (naming('{ pdf = "~/exam.pdf" }'), "lies outside it"),
        (naming('"../../lessons/exam.toml"'), "lies outside it"),
        (naming('"parity"') | {"pdfs/1/a.pdf": "0" * 9000}, "larger than the limit"),
        (naming('"parity"') | {f"pdfs/{n}/a.pdf": "" for n in range(9)}, "more than 9 files"),
        ({"a.txt": ""}, "not a class"),
        (None, "damaged"),
    ],
)
def test_an_archive_that_is_unsound_unpacks_nothing(
    command, tmp_path, monkeypatch, members, message
):
    monkeypatch.setattr(limits, "CLASS_ARCHIVE_BYTES", 8000)
    monkeypatch.setattr(limits, "CLASS_SLIDES", 8)
    (tmp_path / "a.attc").write_bytes(zipped(members) if members else zipped(naming(""))[:-9])
    status, _, err = command("check a.attc")
    assert (status, err.startswith("a.attc: "), message in err) == (2, True, True)
    assert {path.name for path in tmp_path.rglob("*.*")} == {"a.attc", "race.toml"}


def test_a_packed_lesson_may_not_name_a_folder_of_the_receivers(command, tmp_path):
    save_recording(tmp_path / "a.attx", open_source(tiny(tmp_path / "model")).experiment, [])
    with zipfile.ZipFile(tmp_path / "a.attx") as archive:
        inner = {
            x: archive.read(x).replace(b'"./', b'"../../../../../') for x in archive.namelist()
        }
    members = naming('"lessons/1/a.attx"') | {"lessons/1/a.attx": zipped(inner)}
    (tmp_path / "a.attc").write_bytes(zipped(members))
    with pytest.raises(BadInputError, match="'model', which lies outside it"):
        open_class(tmp_path / "a.attc")


@pytest.mark.parametrize("name", ["week.toml", "week.toml.txt", "week.attc", "15-minutes"])
def test_what_takes_one_experiment_says_that_this_is_a_class(command, tmp_path, name):
    (tmp_path / name).write_text('[class]\nitems = ["parity"]')
    for line in (f"train {name}", f"write {name}", f"sweep {name} --vary task.length=2,3"):
        status, _, err = command(line)
        assert (status, err.startswith(f"{name}: it is a class")) == (2, True), line
    with pytest.raises(BadInputError, match="it is a class"):
        explorer.load(name)


def test_list_has_the_shipped_classes(command):
    assert "50-minutes" in command("list").out.partition("Classes")[2]
