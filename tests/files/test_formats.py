"""The same examples in every format, saved in every way, give the very same prepared data."""

import io
import json
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.analysis.task_report import report_on
from explorer.files.experiments import save_experiment
from explorer.files.opening import load_experiment
from explorer.files.portable import portable
from explorer.files.sources import open_source
from explorer.session.importer import DataFile, offer_for
from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.spec.run import races
from explorer.tasks.data import tested_task_of as as_a_test
from explorer.tasks.registry import task_of
from tests.files.written import (
    NOUNS,
    REVIEWS,
    as_csv,
    as_jsonl,
    as_ods,
    as_xls,
    as_xlsx,
    clear_task,
    packed,
    reading,
    tagged_sentences,
    used,
    zipped,
)
from tests.strategies import seeded

TABLE = [("text", "label"), *REVIEWS]
RECORDS = [{"text": text, "label": label} for text, label in REVIEWS]
TEXTS, LABELS = map(list, zip(*REVIEWS, strict=True))
BY_LABEL = {label: [x for x, own in REVIEWS if own == label] for label in sorted(set(LABELS))}
MODEL = "\n[[models]]\nlayers = []\n"


def with_merged_labels():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in (TABLE[0], *sorted(REVIEWS, key=lambda row: row[1])):
        book.active.append(row)
    book.active.merge_cells("B2:B31")
    book.active.merge_cells("B32:B61")
    book.save(stream)
    return stream.getvalue()


def chat(key, role, content, roles):
    return [
        {key: [{role: r, content: x} for r, x in zip(roles, ("Be brief.", *row), strict=True)]}
        for row in REVIEWS
    ]


IN_JSON = {
    "lines": as_jsonl(RECORDS),
    "lines with commas": as_jsonl(RECORDS).replace("}\n", "},\n"),
    "indented one after another": "\n".join(json.dumps(x, indent=1) for x in RECORDS),
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=2, ensure_ascii=False),
    "array with a record on each line": "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]",
    "wrapped": json.dumps({"version": 2, "labels": ["good", "poor"], "data": RECORDS}),
    "nested": as_jsonl(
        {"id": n, "review": {"text": x}, "gold": {"label": y}} for n, (x, y) in enumerate(REVIEWS)
    ),
    "any order of fields": as_jsonl(
        dict(list(x.items())[:: (-1) ** n]) for n, x in enumerate(RECORDS)
    ),
    "pairs": json.dumps(REVIEWS),
    "columns": json.dumps({"text": TEXTS, "label": LABELS}),
    "numbered columns": json.dumps(
        {"text": dict(enumerate(TEXTS)), "label": dict(enumerate(LABELS))}
    ),
    "by row number": json.dumps(dict(enumerate(RECORDS))),
    "names and data": json.dumps({"columns": TABLE[0], "index": [0], "data": REVIEWS}),
    "mapping": json.dumps(dict(REVIEWS)),
    "in splits": json.dumps({"train": REVIEWS[:30], "test": REVIEWS[30:]}),
    "by label": json.dumps(BY_LABEL),
    "groups": json.dumps({"intents": [{"tag": y, "patterns": x} for y, x in BY_LABEL.items()]}),
    "groups with labels": as_jsonl({"text": TEXTS[n::6], "label": LABELS[n::6]} for n in range(6)),
    "instructions": as_jsonl({"instruction": x, "input": "", "output": y} for x, y in REVIEWS),
    "one instruction": as_jsonl(
        {"instruction": "Judge it.", "input": x, "output": y} for x, y in REVIEWS
    ),
    "chat": as_jsonl(chat("messages", "role", "content", ("system", "user", "assistant"))),
    "other chat": json.dumps(chat("conversations", "from", "value", ("system", "human", "gpt"))),
}
IN_BYTES = {
    "a.xlsx": as_xlsx(Data=TABLE),
    "offset.XLSX": as_xlsx(Data=[["Our survey"], [], *([None, *row] for row in TABLE)], Empty=[]),
    "notes.xlsx": as_xlsx(Notes=[["Collected", "in May"]], Data=TABLE, Old=TABLE, hidden=["Old"]),
    "titled.xlsx": as_xlsx(Data=[["Sent by", "the shop"], [], ["Remark", "Mood"], *REVIEWS]),
    "with remarks.xlsx": as_xlsx(
        Data=[
            ["a few", None, "remarks"],
            ["No", "Remark", "Mood"],
            *((n, *x) for n, x in enumerate(REVIEWS)),
        ]
    ),
    "all in column A.xlsx": as_xlsx(Data=[[line] for line in as_csv(TABLE).splitlines()]),
    "merged.xlsx": with_merged_labels(),
    "a.md": "".join(f"| {x} | {y} |\n" for x, y in (TABLE[0], ("---", ":---"), *REVIEWS)).encode(),
    "a.xls": as_xls(TABLE),
    "really text.xls": as_csv(TABLE, "\t").encode(),
    "a.ods": as_ods(TABLE),
    "a.csv.gz": packed(as_csv(TABLE)),
    "a.JSONL.GZ": packed(as_jsonl(RECORDS)),
    "a.xlsx.gz": packed(as_xlsx(Data=TABLE)),
    "unpacked by the browser.csv.gz": as_csv(TABLE).encode(),
    "labels first.txt": "".join(f"__label__{y} {x}\n" for x, y in REVIEWS).encode(),
}
SAVINGS = {
    "plain": str.encode,
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "blank ends": lambda text: f"\n\n{text.rstrip()}".replace("\n", " \n").encode(),
    "gzip": packed,
}
REVIEWED = clear_task("a.csv", as_csv(TABLE)).prepared


@pytest.mark.parametrize("form", IN_JSON)
def test_json_of_any_shape_gives_the_data_of_the_csv_file(form):
    assert len(REVIEWED.inputs) == len(REVIEWS)
    for name in ("a.json", "a.txt"):
        for save in SAVINGS.values():
            assert clear_task(name, save(IN_JSON[form])).prepared.digest == REVIEWED.digest


@pytest.mark.parametrize("name", IN_BYTES)
def test_a_workbook_or_a_packed_file_does_too_also_in_an_experiment(name, tmp_path):
    (tmp_path / name).write_bytes(IN_BYTES[name])
    imported = open_source(tmp_path / name).experiment
    save_experiment(imported, tmp_path / "saved.toml")
    (tmp_path / "own.toml").write_text(f'task = {{ kind = "table", file = "{name}" }}{MODEL}')
    own = load_experiment(tmp_path / "own.toml")
    assert load_experiment(tmp_path / "saved.toml") == imported
    for experiment in (imported, own, portable(imported), portable(own)):
        assert task_of(experiment.task).prepared.digest == REVIEWED.digest


SENTENCES = list(tagged_sentences())
SIDES = [tuple(map(list, zip(*sentence, strict=True))) for sentence in SENTENCES]


def blocks(line, before="", after="\n"):
    return "".join(
        before.format(n) + "".join(line.format(*x, i=i) for i, x in enumerate(own, 1)) + after
        for n, own in enumerate(SENTENCES)
    )


TAGGED = {
    "tabs": blocks("{0}\t{1}\n"),
    "aligned": blocks("{0}\t\t{1}\n", after="\t\n\n"),
    "header": "word\ttag\n" + blocks("{0}\t{1}\n"),
    "spaces": "-DOCSTART- -X- O\n\n" + blocks("{0} I-NP {1}\n"),
    "numbered": blocks("{i}\t{0}\t{1}\n", "# sent_id = {0}\n"),
    "from a spreadsheet": "".join(as_csv([*own, ("", "")], ";") for own in SENTENCES),
    "treebank": blocks(
        "{i}\t{0}\t_\t{1}\t_\t\t0\tdep\t_\t_\n",
        "# newpar\n# text = a, b\n1-2\tzum" + "\t_" * 8 + "\n",
        "9.1\tgone" + "\t_" * 8 + "\n\n",
    ),
    "tag first": blocks("{1}\t{0}\n"),
    "with spare fields": blocks("{i}\t{0}\t{1}\t-\t-\n"),
    "printed lists": as_csv([("tokens", "tags"), *SIDES]),
    "slashes": blocks("{0}/{1} "),
    "lists": as_jsonl({"id": str(n), "tokens": x, "ner_tags": y} for n, (x, y) in enumerate(SIDES)),
    "list of pairs": json.dumps(SENTENCES),
    "list of records": as_jsonl(
        {"s": [{"word": x, "tag": y} for x, y in own]} for own in SENTENCES
    ),
}


@pytest.mark.parametrize("form", TAGGED)
def test_tagged_sentences_in_any_format_are_a_sentence_to_a_row(form):
    plain = clear_task("a.csv", as_csv([" ".join(x), " ".join(y)] for x, y in SIDES)).prepared
    assert (plain.form, plain.inputs.shape[1]) == ("per_position", 6)
    for save in SAVINGS.values():
        assert clear_task("a.txt", save(TAGGED[form])).prepared.digest == plain.digest


def test_a_token_with_a_space_stays_one_token():
    words = [
        {"tokens": ["in", "New York", x, "."], "tags": [0, 1, n % 2, 0]}
        for n, x in enumerate(NOUNS)
    ]
    row = clear_task("a.jsonl", as_jsonl(words)).examples.rows[0]
    assert (row.input, row.target) == (("in", "New␣York", "mole", "."), tuple("0100"))


def test_a_table_with_blank_rows_is_no_treebank():
    rows = [f"{a}{b}\t{len(a) % 2}\n" + "\n" * (a == b) for a in NOUNS for b in NOUNS]
    assert clear_task("a.txt", "".join(rows)).example_count == 100
    sums = [f"{n % 9}+{n % 8}\t{n % 9 + n % 8}\n" + "\n" * (n % 7 == 0) for n in range(100)]
    assert clear_task("a.txt", "".join(sums)).example_count == 72


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.jsonl", as_jsonl(RECORDS) + '{"text": "cut sh', "1 row with broken JSON (line 61)"),
        ("a.txt", "# Our reviews\n" + as_jsonl(RECORDS), "1 row with broken JSON (line 1)"),
        ("a.json", json.dumps([*RECORDS, {"text": "x", "label": None}]), "a target (record 61)"),
        ("a.conll", TAGGED["tabs"] + "the\tDET\nend\n", "1 row in whose sentence a word has not 2"),
    ],
    ids=range(4),
)
def test_a_damaged_row_is_named_and_spoils_no_other(name, text, words):
    made = clear_task(name, text)
    assert words in " ".join(made.notes)
    assert made.example_count >= 39


def test_an_instruction_is_joined_with_its_input_and_a_chat_with_its_earlier_turns():
    asked = [
        {"instruction": f"Name a {x}", "input": "now" * (n % 2), "output": x}
        for n, x in enumerate(NOUNS)
    ]
    found = reading("a.json", json.dumps(asked))
    assert used(found) == (["instruction", "input"], "output")
    assert [x.input for x in found.columns.pairs[:2]] == ["Name a mole", "Name a wren | now"]
    turns = [
        [
            {"role": role, "content": [{"type": "text", "text": f"{x} {n}"}]}
            for n, role in enumerate(["user", "assistant"] * 2)
        ]
        for x in NOUNS
    ]
    assert reading("a.jsonl", as_jsonl(turns)).columns.pairs[0][1:] == (
        "mole 0 | mole 1 | mole 2",
        "mole 3",
    )


def test_of_several_right_answers_the_first_is_the_target():
    asked = [{"question": f"Who is {x}?", "answers": [{"text": x, "start": 7}] * 2} for x in NOUNS]
    article = {"title": "Beasts", "paragraphs": [{"qas": asked[:5]}, {"qas": asked[5:]}]}
    found = reading("a.json", json.dumps({"data": [article]}), target="answers.text")
    assert [pair[1:] for pair in found.columns.pairs] == [(f"Who is {x}?", x) for x in NOUNS]


def test_a_workbooks_numbers_and_dates_are_read_as_a_spreadsheet_shows_them():
    rows = [
        ["in", "out"],
        [7, 0.1 + 0.2],
        [datetime(2020, 1, 2), True],
        [5.7e17, "x"],
        ["007", 1e3],
    ]
    columns = reading("a.xlsx", as_xlsx(Data=rows), input="in", target="out", header=True).columns
    assert columns.pairs == [(2, "7", "0.3"), (3, "2020-01-02", "TRUE"), (5, "007", "1000")]
    assert "rounded to a form like 1.2E+11 (line 4)" in columns.notes[0]


def genes(describe):
    sequences = [
        "".join("ACGT"[(n * i * i + n // 4 ** (i % 3)) % 4] for i in range(30 + n))
        for n in range(24)
    ]
    text = "".join(
        f">{describe(n)}\n{x[:20]}\n{x[20:].lower()}\n\n" for n, x in enumerate(sequences)
    )
    return sequences, text


@pytest.mark.parametrize(
    "form", ["g{0} kind={1}", "{1}", "g{0}|{1}|train", "g{0} {1}", "g{0} [kind={1}] [n={0}]"]
)
def test_fasta_is_a_sequence_to_a_row_with_the_label_that_its_descriptions_have(form):
    sequences, text = genes(lambda n: form.format(n, "ab"[n % 2]))
    pairs = reading("genes.txt", text).columns.pairs
    assert [pair[1:] for pair in pairs] == [(x, "ab"[n % 2]) for n, x in enumerate(sequences)]


def test_fasta_with_a_line_of_tags_under_each_sequence_has_a_tag_for_each_residue():
    text = "".join(
        f">p\n{x}\n{x.translate(str.maketrans('ACGT', 'HHEE'))}\n" for x in genes(str)[0]
    )
    made = clear_task("a.fasta", text)
    assert (made.prepared.form, made.classes) == ("per_position", ("E", "H"))


def test_fasta_without_labels_and_json_with_one_field_are_texts_of_their_sequences(tmp_path):
    sequences, text = genes(lambda n: f"gene{n} found in pond {n}")
    (tmp_path / "a.fa").write_text(text)
    (tmp_path / "a.toml").write_text(f'task = {{ kind = "text", file = "a.fa" }}{MODEL}')
    (tmp_path / "a.jsonl").write_text(as_jsonl({"text": x} for x in sequences))
    (tmp_path / "a.csv").write_text(as_csv([x] for x in ("sequence", *sequences)))
    for name in ("a.fa", "a.toml", "a.jsonl", "a.csv"):
        task = open_source(tmp_path / name).experiment.task
        assert (task.kind, task.by, task.contents.split()) == ("text", "lines", sequences)


def test_a_test_set_may_have_another_format_or_be_another_sheet(tmp_path):
    train, test = TABLE[:41], [TABLE[0], *TABLE[41:]]
    (tmp_path / "a.xlsx").write_bytes(as_xlsx(Train=train, Test=test))
    (tmp_path / "train.csv").write_text(as_csv(train, ";"))
    (tmp_path / "test.csv").write_text(as_csv(test))
    (tmp_path / "test.jsonl.gz").write_bytes(packed(as_jsonl(RECORDS[40:])))
    digests = set()
    for task, tested in (
        ('file = "a.xlsx", sheet = "train"', "sheet = 2"),
        ('file = "a.xlsx", sheet = "Train"', 'file = "test.csv"'),
        ('file = "train.csv", separator = ";"', 'file = "test.jsonl.gz"'),
        ('file = "train.csv", separator = ";"', 'file = "a.xlsx", sheet = "Test"'),
    ):
        text = f'task = {{ kind = "table", {task} }}\n'
        text += f'tests = [{{ name = "T", task = {{ {tested} }} }}]'
        (tmp_path / "a.toml").write_text(text + MODEL)
        loaded = load_experiment(tmp_path / "a.toml")
        save_experiment(loaded, tmp_path / "b.toml")
        for experiment in (loaded, portable(loaded), load_experiment(tmp_path / "b.toml")):
            race = races(experiment)[0]
            made = as_a_test(race.task, race.tests["T"])
            assert made.example_count == 20
            digests.add(made.prepared.digest)
    assert len(digests) == 1
    (tmp_path / "a.toml").write_text(f'task = {{ kind = "table", file = "a.xlsx" }}{MODEL}')
    with pytest.raises(BadInputError, match=r'the sheets "Train", "Test". Choose one'):
        load_experiment(tmp_path / "a.toml")


def test_a_copy_for_others_holds_no_unused_field_sheet_or_column(tmp_path):
    people = [{"a": x, "b": x[::-1], "label": y, "mail": "secret@example.org"} for x, y in REVIEWS]
    (tmp_path / "a.jsonl").write_text(as_jsonl(people))
    rows = [list(people[0]), *(x.values() for x in people)]
    (tmp_path / "a.xlsx").write_bytes(as_xlsx(Data=rows, Notes=[["secret", "x"]]))
    for name in ("a.jsonl", "a.xlsx"):
        for chosen in ({"input": ["b", "a"], "target": "label"}, {"kind": "text", "column": "a"}):
            experiment = open_source(tmp_path / name, chosen).experiment
            copy = portable(experiment)
            assert "secret" not in copy.task.contents
            assert task_of(copy.task).prepared.digest == task_of(experiment.task).prepared.digest
            assert report_on(copy).input == chosen.get("input", "a")


def test_source_code_is_running_text_and_is_never_run(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\ntask = {{}}\n"
    code += "".join(f"def {a}_{b}(x):\n    y = x, {len(a)}\n" for a in NOUNS for b in NOUNS)
    (tmp_path / "code.py").write_text(code, "utf-8")
    made = task_of(open_source(tmp_path / "code.py").experiment.task)
    assert (made.spec.by, "\n    y = x" in made.training_text) == ("stream", True)
    (tmp_path / "code.py").write_text(
        f"import explorer\n{code}@explorer.layer('a')\nclass A: ...", "utf-8"
    )
    with pytest.raises(BadInputError, match=r"this is a plug-in.*--plugin"):
        open_source(tmp_path / "code.py")
    assert not (tmp_path / "ran").exists()


def with_a_cell_at(place):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active[place] = "a", "b"
    book.save(stream)
    return stream.getvalue()


POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:" + "0" * 64 + "\nsize 9\n"


@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("a.csv", lambda: POINTER, "Git LFS pointer"),
        ("a.xlsx", lambda: POINTER.replace("\n", "\r\n"), "Git LFS pointer"),
        ("a.csv", lambda: "\n<!DOCTYPE html>\n<html>a,b", "web page"),
        ("a.zip", lambda: zipped(a="a,b"), "an archive"),
        ("a.parquet", lambda: b"PAR1\x15\x04", "binary format"),
        ("a.csv.gz", lambda: packed(as_csv(TABLE))[:-30], "damaged, or was cut short"),
        ("a.xlsx", lambda: as_xlsx(Data=TABLE)[:-300], "may be damaged"),
        ("a.xls", lambda: as_xls(TABLE)[:-300] + b"x", "damaged|a document"),
        ("a.xlsx", lambda: as_xlsx(Data=[]), "workbook is empty"),
        ("a.json", lambda: json.dumps(RECORDS, indent=1)[:-9], r"not valid JSON.*line 240"),
        ("a.txt", lambda: "\n".join(map(str, RECORDS)), "not valid JSON.*double quotes"),
        ("a.json", lambda: "[" * 100_000, "nested too deeply"),
        ("a.txt.gz", lambda: packed(b"a" * (limits.TEXT_BYTES + 1)), "12 MB, once it is unpacked"),
        ("a.csv.gz", lambda: packed(b"ab,c\n" * 10**6 + b"a"), "limit of 5 MB"),
        ("a.xlsx", lambda: zipped(a=b" " * (limits.WORKBOOK_BYTES + 1)), "limit of 25 MB"),
        ("a.xlsx", lambda: with_a_cell_at("Z1048576"), "5,000,000 cells"),
        ("a.xlsx", lambda: with_a_cell_at("XFD1048576"), "5,000,000 cells"),
        ("a.ods", lambda: as_ods([["a" * 1000, "b"]], repeats=10**6), "5,000,000 cells"),
        ("a.ods", lambda: as_ods([["a b " * 250]], repeats=5001), "limit of 5 MB"),
        ("a.jsonl", lambda: as_jsonl({str(n): n} for n in range(3000)), "5,000,000 cells"),
        ("a.json", lambda: json.dumps([{"a": "a" * 10**5, "b": ["a b"] * 999}]), "larger than 12"),
    ],
    ids=range(21),
)
def test_what_is_no_data_or_unpacks_too_far_is_named(name, make, words):
    with pytest.raises(BadInputError, match=words):
        task_of(reading(name, make()).task)


_KEYS = st.sampled_from(["text", "label", "role", "content", "data", "columns", "answers", "0", ""])
_VALUES = st.recursive(
    st.sampled_from([None, True, 1, 2.5, "", "a", "a b", "user", "assistant", "\ud83d"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=14,
)


@seeded(300)
@given(st.lists(_VALUES, min_size=1, max_size=4), st.sampled_from([as_jsonl, json.dumps]))
def test_any_json_gives_a_race_a_question_or_a_reason(values, write):
    data = DataFile("a.json", write(values).encode())
    first = offer_for(data, {})
    answers = first.reading.question.answers if first.reading.question else []
    for offer in [offer_for(data, answer.settings) for answer in answers] or [first]:
        assert bool(offer.race) != bool(offer.reading.problem or offer.reading.question)
