"""Files as people have them, and how they are guessed to be read."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.analysis.task_report import report_on
from explorer.files.experiments import save_experiment
from explorer.files.importing import DataFile, read_data
from explorer.files.opening import load_experiment
from explorer.files.sources import is_data, open_source
from explorer.session.importer import offer_for
from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.tasks.registry import task_of
from explorer.tasks.texts.corpora import corpus
from tests.strategies import seeded

ROWS = [
    (f"{a} {b}", "bad" if a in ("stale", "burnt") else "good")
    for a in ("warm", "stale", "fresh", "burnt")
    for b in ("bread", "crêpes", "rolls")
]


def lines(form, head=""):
    return head + "".join(form.format(*row, n=n) + "\n" for n, row in enumerate(ROWS))


def imported(text, name="data.txt", **chosen):
    data = text if isinstance(text, bytes) else text.encode()
    return task_of(read_data(DataFile(name, data), chosen).task)


def pairs(made):
    return [("|".join(row.input), "|".join(row.target)) for row in made.examples.rows]


@pytest.mark.parametrize(
    "text",
    [
        lines("{0},{1}"),
        lines('"{0}","{1}"'),
        lines("{1}\t{0}"),
        lines("{0};{1}", "Kommentar;Urteil\n"),
        lines("{1},{0}", "label,text\n"),
        lines("{n},{0},{1}", ",sentence,label\n"),
        lines("{n}\t{1}\t{0}"),
        lines("{0}\t{1}\tsource A", "input\ttarget\n"),
        lines("{0}\t{1}", "input,target\n"),
        lines("{0}\t{1}", "input\ttarget\ncomment\trating\n"),
        lines("{0}|{1}", "Our bakery\n\nReview|Class\n"),
        lines("IN: {0} OUT: {1}"),
        lines("{0} -> {1}"),
        lines("{0} - {1}"),
        lines("{0} = {1}"),
        lines("{0},{1}").replace("good", "Good", 1),
        lines("{0}, {1}\r\n").encode("utf-8-sig"),
        lines("{0}\t{1}").encode("utf-16"),
        lines("{0};{1}", "sep=;\n"),
    ],
    ids=range(19),
)
def test_one_table_in_many_forms_is_read_the_same(text):
    assert pairs(imported(text)) == [(given.replace(" ", "|"), label) for given, label in ROWS]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (
            "4 May 2006,2006-05-04\n17 Apr 2014,2014-04-17\n"
            "1 Jun 1999,1999-06-01\n2 Jul 2000,2000-07-02",
            ("4|␣|M|a|y|␣|2|0|0|6", "2|0|0|6|-|0|5|-|0|4"),
        ),
        (
            "hop twice\tHOP HOP\nhop once\tHOP\nclap thrice\tCLAP CLAP CLAP",
            ("hop|twice", "HOP|HOP"),
        ),
        ("chat\tʃ a\neau\to\npain\tp ɛ̃\nvin\tv ɛ̃", ("c|h|a|t", "ʃ|a")),
        (
            'Hi, "Tom".\t你好。\nGo on!\t继续！\nI try.\t我试试。\nNo way!\t不可能！',
            ('Hi|,|"|Tom|"|.', "你|好|。"),
        ),
        ('" stop " he said\tP V P N V\nwe left\tN V', ('"|stop|"|he|said', "P|V|P|N|V")),
        (
            '" stop now "\torder\nwe left early\treport\nthey came late\treport',
            ('"|stop|now|"', "order"),
        ),
        ('"say ""hi"""\tx\n"a b"\ty\n"c d"\tx', ('say|"hi"', "x")),
        ("👍🏽❤️🇫🇷,same\n❤️❤️👍🏽,other\n🇫🇷🇫🇷❤️,other", ("👍🏽|❤️|🇫🇷", "same")),
        (
            "".join(f"{a}{b},{x}\n" for a, x in (("GC", "Ala"), ("GG", "Gly")) for b in "ACGT"),
            ("G|C|A", "Ala"),
        ),
    ],
    ids=range(9),
)
def test_tokens_and_targets_are_guessed_as_a_person_would(text, first):
    assert pairs(imported(text))[0] == first


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "кошка спит дома;да\nсобака ест мясо;нет\nбольшая кошка ест рыбу;да\n"),
        ("gbk", "我很高兴,pos\n今天天气很好,pos\n这个电影太差了,neg\n我不喜欢这本书,neg\n"),
    ],
)
def test_another_encoding_is_read_said_and_saved_as_a_setting(encoding, text, tmp_path):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    experiment = open_source(tmp_path / "t.csv", {"input": 1, "target": 2}).experiment
    assert experiment.task.contents == text
    assert "not UTF-8" in " ".join(report_on(experiment).notes)
    save_experiment(experiment, tmp_path / "t.toml")
    assert load_experiment(tmp_path / "t.toml") == experiment


def test_a_file_of_format_1_that_is_not_utf_8_says_how_it_was_read(tmp_path):
    (tmp_path / "t.csv").write_bytes("input,target\nкот,a\nпёс,b\n".encode("cp1251"))
    (tmp_path / "t.toml").write_text(
        'task = { kind = "table", file = "t.csv" }\n[[models]]\nlayers = []'
    )
    experiment = load_experiment(tmp_path / "t.toml")
    assert "êîò" in experiment.task.contents
    assert "read as Windows-1252" in " ".join(report_on(experiment).notes)


def test_columns_are_chosen_by_name_or_number_and_a_wrong_name_is_explained():
    text = lines("{0},{1},{n}", "Text,Label,Row\n")
    assert pairs(imported(text, input="row", target=1))[1] == ("1", "warm|crêpes")
    with pytest.raises(BadInputError, match='Did you mean "Label"'):
        imported(text, target="lable")


def test_a_rare_long_row_is_cut_so_that_all_held_out_rows_are_scored(tmp_path):
    rows = [f"{n:06},{n % 2}" for n in range(600)] + ["7" * 300 + ",1"]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    report = report_on(open_source(tmp_path / "t.csv", {"input": 1, "target": 2}).experiment)
    assert (report.examples, report.measured) == (601, 120)
    assert "Cut 1 long input" in report.notes[0]


def prose():
    words = corpus("stories")[:6000].replace(". ", ", ", 40).split()
    return "\n".join(
        " ".join(words[i : i + 12]) + "\n" * (i % 5 == 0) for i in range(0, len(words), 12)
    )


@pytest.mark.parametrize(
    ("text", "by"),
    [
        (corpus("names")[:3000], "lines"),
        (corpus("names")[:3000].replace("\n", "\r\n\r\n"), "lines"),
        (corpus("stories")[:9000], "lines"),
        (corpus("stories")[:9000].replace("\n", " "), "stream"),
        (prose(), "stream"),
    ],
    ids=range(5),
)
def test_a_text_is_told_from_a_table_and_items_from_prose(text, by):
    spec = imported(text).spec
    assert (spec.kind, spec.by) == ("text", by)


def test_an_experiment_with_another_suffix_is_still_an_experiment(tmp_path):
    (tmp_path / "mine.toml.txt").write_text('[task]\nkind = "sort"\n[[models]]\nlayers = []')
    (tmp_path / "todo.txt").write_text("task = wash up\nmodels wanted\n")
    assert open_source(tmp_path / "mine.toml.txt").experiment.task.kind == "sort"
    assert is_data(tmp_path / "todo.txt")


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.txt", b"", "empty"),
        ("a.txt", b"short", "at least 100 characters"),
        ("a.xlsx", b"PK\x03\x04", "workbook cannot be read"),
        ("a.rtf", rb"{\rtf1\ansi hello}", "formatted document"),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "a picture"),
        ("a.txt", None, "larger than the limit of 12 MB"),
    ],
    ids=range(6),
)
def test_what_cannot_be_used_is_refused_by_name(name, data, words, tmp_path):
    (tmp_path / name).write_bytes(b"a" * (limits.TEXT_BYTES + 1) if data is None else data)
    with pytest.raises(BadInputError, match=f"{name}.*{words}"):
        open_source(tmp_path / name)


@seeded(200)
@given(
    st.lists(st.text('ab "1,\t;é\0␣[]>/#', max_size=7), max_size=14),
    st.sampled_from(["a.txt", "a.csv"]),
    st.sampled_from(
        [{}, {"kind": "table"}, {"kind": "table", "header": True, "targets": "per_position"}]
        + [
            {"kind": "text", "by": by, "tokens": x}
            for by in ("lines", "stream")
            for x in ("words", "bpe")
        ]
    ),
)
def test_any_file_gives_a_race_or_a_reason_once_its_questions_are_answered(rows, name, chosen):
    rows = rows + random.Random(0).choices(rows or [""], k=3 * len(rows))
    data = DataFile(name, "\n".join(rows).encode())
    offer = offer_for(data, chosen)
    if question := offer.reading.question:
        assert not offer.race
        offer = offer_for(data, {**chosen, **question.answers[len(rows) % 8 // 4 - 1].settings})
    assert bool(offer.race) != bool(offer.reading.problem)
    if offer.race:
        assert report_on(offer.race).measured


def test_a_wrong_guess_of_the_encoding_can_be_overruled():
    data = lines("{0};{1}").encode("cp1252")
    assert pairs(imported(data, encoding="cp1250"))[1][0] == "warm|crępes"
    assert pairs(imported(data, encoding="cp1252"))[1][0] == "warm|crêpes"


def test_a_stray_label_such_as_a_row_of_totals_is_named():
    made = imported("".join(f"w{n} x,{n % 2}\n" for n in range(60)) + "Total,30\n")
    assert 'only once cannot be learned: "30" (line 61)' in " ".join(made.notes)


@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), ("\n", " \r\r\n"), (" ", "\u00a0")])
def test_running_text_is_the_same_with_any_line_ends_and_spaces(old, new):
    assert imported(prose().replace(old, new)).training_text == imported(prose()).training_text


def test_a_header_is_known_by_its_capitals():
    verbs = "".join(
        f"{x},{x}ed\n" for x in ["walk", "talk", "jump", "play", "look", "work", "open", "ask"]
    )
    assert imported(f"Verb,Past\n{verbs}").example_count == imported(verbs).example_count == 8


def test_an_input_that_needs_two_columns_is_not_passed_over_in_silence():
    made = imported(
        "a,b,sum\n" + "".join(f"{n // 20},{n % 20},{n // 20 + n % 20}\n" for n in range(400))
    )
    assert 'The input is column "a", and the target "sum"' in " ".join(made.notes)
    assert "does not settle the target" in " ".join(made.notes)


def test_typed_punctuation_is_parted_from_a_word_that_the_table_has_without_it():
    made = imported("a fine film , really\tyes\nu.s. film\tno\ndull\tno", tokens="spaces")
    assert made.text(made.parse("U.S. film, really!")) == "u.s. film , really <?>"


def test_a_table_that_lacks_a_column_is_never_read_as_a_text_without_a_word():
    assert read_data(DataFile("data.csv", lines(",{0}", "id,text\n").encode())).question
    text = lines("{0}")
    assert "A table needs two filled columns" in imported(text, "data.CSV").notes[0]
    assert "A table" not in " ".join(imported(text, "data.txt").notes)
