"""Which columns are taken, what is a table and what a text, and when the user is asked."""

import random
import uuid
from datetime import date, timedelta

import pytest

from explorer.files.opening import load_experiment
from explorer.tasks.registry import task_of
from tests.files.written import NOUNS, REVIEWS, as_csv, as_xlsx, clear_task, reading, used

DRAW = random.Random(2)
COUNT = len(REVIEWS)
TEXTS, LABELS = zip(*REVIEWS, strict=True)
BACKWARDS = [" ".join(text.split()[::-1]) for text in TEXTS]
DAYS = [str(date(2020, 1, 1) + timedelta(n)) for n in range(COUNT)]
DECIMALS = [f"{DRAW.uniform(0, 30):.2f}" for _ in range(COUNT)]
IDENTIFIERS = {
    "counted": range(COUNT),
    "with gaps": range(5, 5 + 7 * COUNT, 7),
    "shuffled": DRAW.sample(range(10**17, 10**18), COUNT),
    "rounded": [f"5.7{n % 3}E+17" for n in range(COUNT)],
    "hexadecimal": [f"{DRAW.getrandbits(32):08x}" for _ in range(COUNT)],
    "uuid": [uuid.UUID(int=DRAW.getrandbits(128)) for _ in range(COUNT)],
    "prefixed": [f"K{n:04}" for n in range(COUNT)],
    "in words": [f"Case {n}" for n in range(COUNT)],
    "in parts": [f"doc{n // 7}-s{n % 7}" for n in range(COUNT)],
    "mixed case": ["".join(DRAW.choices("abcXYZ", k=11)) for _ in range(COUNT)],
    "with dashes": [f"978-{DRAW.randrange(10**6)}-{n % 9}" for n in range(COUNT)],
    "times": [f"{day} 10:44:00" for day in DAYS],
    "address": [f"https://example.org/{x}" for x in range(COUNT)],
}


def table(**columns):
    return as_csv([columns, *zip(*columns.values(), strict=True)])


def clearly_used(text):
    found = reading("a.csv", text)
    assert (found.question, found.problem) == (None, "")
    return used(found)


def titles(found):
    return [answer.title for answer in found.question.answers]


@pytest.mark.parametrize("kind", IDENTIFIERS)
@pytest.mark.parametrize("name", ["Beleg", "text_id", "answerID", "Review No.", "name"])
def test_an_identifier_is_never_used_whatever_its_name_or_spelling(name, kind):
    own = {name: IDENTIFIERS[kind]}
    assert clearly_used(table(**own, Satz=TEXTS, Urteil=LABELS)) == ("Satz", "Urteil")
    assert clearly_used(table(phrase=TEXTS, **own, answer=BACKWARDS)) == ("phrase", "answer")
    alone = reading("a.csv", table(**own, text=TEXTS))
    assert "looks like bookkeeping" in alone.question.text
    assert titles(alone)[0] == "text as a text"


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (
            {"user_id": [n % 3 for n in range(COUNT)], "body": TEXTS, "mood": LABELS},
            ("body", "mood"),
        ),
        ({"text": TEXTS, "label_id": [n % 3 for n in range(COUNT)]}, ("text", "label_id")),
        ({"en": TEXTS, "id": BACKWARDS}, ("en", "id")),  # Indonesian
        ({"input": IDENTIFIERS["hexadecimal"], "target": LABELS}, ("input", "target")),
        (
            {"name": TEXTS, "toxic": LABELS, "smiles": [x.replace(" ", "") for x in TEXTS]},
            ("smiles", "toxic"),
        ),
        (
            {
                "Name": BACKWARDS,
                "Sequence": [x.replace(" ", "") for x in TEXTS],
                "fold": LABELS[::-1],
                "kind": LABELS,
            },
            ("Sequence", "kind"),
        ),
        (
            {"label_text": LABELS, "label": [int(x == "good") for x in LABELS], "text": TEXTS},
            ("text", "label"),
        ),
        (
            {
                "when": DAYS,
                "shop_sentiment": LABELS,
                "shop": ["ab"[n % 2] for n in range(COUNT)],
                "reviewText": TEXTS,
            },
            ("reviewText", "shop_sentiment"),
        ),
        ({"target_text": BACKWARDS, "source_text": TEXTS}, ("source_text", "target_text")),
    ],
    ids=range(9),
)
def test_names_and_contents_together_settle_the_columns(columns, expected):
    assert clearly_used(table(**columns)) == expected


@pytest.mark.parametrize(
    ("header", "targets"),
    [
        (
            [
                "Please tell us, in a few words, what you made of the thing you bought?",
                "How you felt",
            ],
            LABELS,
        ),
        (["the sentence just as it was shown to those who took part", "their answer"], BACKWARDS),
        (["0", "1"], LABELS),
    ],
    ids=range(3),
)
def test_a_long_header_is_a_header(header, targets):
    rows = list(zip(TEXTS, targets, strict=True))
    with_header, without = (clear_task("a.csv", as_csv(x)) for x in ([header, *rows], rows))
    assert with_header.example_count == without.example_count == COUNT


SUMS = [(a, b, a + b) for a in range(0, 60, 3) for b in range(0, 60, 2)]


def test_a_numeric_answer_with_many_values_is_written_digit_by_digit():
    for mark in ("+", " + "):
        made = clear_task("a.csv", as_csv((f"{a}{mark}{b}", c) for a, b, c in SUMS))
        assert made.classes == (*"0123456789", "<end>")
        assert made.prepared.cuts == ("characters", "characters")
    with_points = clear_task("a.csv", as_csv((f"{a} + {b}", float(c)) for a, b, c in SUMS))
    assert with_points.prepared.digest == made.prepared.digest
    with_gaps = as_csv([*((f"{a} + {b}", c) for a, b, c in SUMS), ("1 + 1", "NaN"), ("2", "#N/A")])
    assert clear_task("a.csv", with_gaps).prepared.digest == made.prepared.digest
    intents = [
        (f"{a} {b} {c}", 10 * i + j)
        for i, a in enumerate(NOUNS[:4])
        for j, b in enumerate(NOUNS)
        for c in "xyz"
    ]
    assert len(clear_task("a.csv", as_csv(intents)).classes) == 40  # numbers that name classes


@pytest.mark.parametrize(
    ("labels", "lengths", "form"),
    [
        (["good", "poor"], [4, 4], "per_row"),
        (["good", "bad"], [4, 3], "per_row"),
        (["is fine", "not fine"], [2, 2], "per_row"),
        (["D N V", "N V N"], [3, 3], "per_position"),
        (["det noun verb", "noun verb noun"], [3, 3], "per_position"),
    ],
)
def test_labels_that_are_as_long_as_their_inputs_by_chance_are_labels(labels, lengths, form):
    draw = random.Random(3)
    rows = [(" ".join(draw.sample(NOUNS, lengths[n % 2])), labels[n % 2]) for n in range(40)]
    assert clear_task("a.csv", as_csv(rows)).prepared.form == form


VERSE = [f"The {a} is awake, and it follows the {b}" for a in NOUNS for b in NOUNS[:4]]
SOUNDS = [(a + b, " ".join((a + b).upper())) for a in NOUNS for b in NOUNS]


@pytest.mark.parametrize(
    ("lines", "kind"),
    [
        ([f"{line};" for line in VERSE], "text"),
        ([line + "\n" * (n % 4 == 3) for n, line in enumerate(VERSE)], "text"),
        (
            [
                f"“Come,” said the {a}. “No,” said the {b}, and left.\n"
                for a in NOUNS
                for b in NOUNS
            ],
            "text",
        ),
        ([f"{a.title()} {b.title()}" for a in NOUNS for b in NOUNS], "text"),
        ([f"{a}_{b}" for a in NOUNS for b in NOUNS], "text"),
        ([f"> Did the {a} come?\nIt did not come\n" for a in NOUNS], "text"),
        ([f"{a}{b}, {b}{a}" for a in NOUNS for b in NOUNS], "table"),
        ([f"{a}+{b}_{c}" for a, b, c in SUMS], "table"),
        ([f"{f'{a}+{b}':7}_{c:<4}" for a, b, c in SUMS], "table"),
        ([f"{a}+{b}={c}" for a, b, c in SUMS], "table"),
        ([";;; A remark", *(f"{word.upper()}  {sounds}" for word, sounds in SOUNDS)], "table"),
        ([f"{word} {sounds}" for word, sounds in SOUNDS], "table"),
    ],
    ids=range(12),
)
def test_regular_commas_make_no_table_and_other_marks_do(lines, kind):
    made = clear_task("a.txt", "\n".join(lines))
    assert made.spec.kind == kind
    if kind == "table":
        assert made.example_count == sum(line[0] != ";" for line in lines)


PIXELS = [[DRAW.choice([0, 0, 9, 255]) for _ in range(64)] for _ in range(COUNT)]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.txt", as_csv(PIXELS, " "), "rows of pixels"),
        ("a.csv", table(day=DAYS, rain=DECIMALS), "series of measurements"),
        (
            "a.csv",
            table(
                month=[f"{1950 + n // 12}-{n % 12 + 1:02}" for n in range(COUNT)],
                seats=[100 + n + 9 * (n % 3) for n in range(COUNT)],
            ),
            "series",
        ),
        ("a.csv", as_csv(enumerate(x.replace(".", ",") for x in DECIMALS), ";"), "series"),
        ("a.txt", "\n".join(DECIMALS), "series of measurements"),
        ("a.csv", table(rain=DECIMALS), "series of measurements"),
        (
            "a.csv",
            table(petal=DECIMALS, sepal=DECIMALS[::-1], species=LABELS),
            "table of measurements",
        ),
    ],
    ids=range(7),
)
def test_what_cannot_be_learned_from_is_named_as_what_it_is(name, text, words):
    assert words in reading(name, text).question.text


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        (
            table(premise=TEXTS, hypothesis=BACKWARDS, label=LABELS),
            "premise + hypothesis → label",
            "premise → label",
        ),
        (as_csv([("a", "b", "sum"), *SUMS]), "a + b → sum", "a → sum"),
        (table(text=TEXTS, shop=LABELS[::-1], mood=LABELS), "text → mood", "text → shop"),
        (
            as_csv(zip(TEXTS, BACKWARDS, [f"by {x}" for x in TEXTS], strict=True)),
            "column 1 → column 2",
            "column 1 → column 3",
        ),
    ],
    ids=range(4),
)
def test_rival_columns_are_asked_about_and_each_answer_is_followed(text, first, second):
    found = reading("a.csv", text)
    assert titles(found)[:2] == [first, second]
    for answer in found.question.answers:
        chosen = reading("a.csv", text, **answer.settings)
        assert (chosen.question, chosen.problem) == (None, "")
        if chosen.columns:
            assert chosen.columns.pairs[0][1:] == answer.samples[0]


def test_a_named_column_of_codes_beats_names_that_read_like_prose():
    smiles = [f"c1ccc{'N' * (n % 7)}c1{'O' * (n // 7)}" for n in range(COUNT)]
    assert clearly_used(table(name=TEXTS, smiles=smiles, active=LABELS)) == ("smiles", "active")


def test_two_spellings_of_the_same_classes_are_no_rivals():
    assert clearly_used(table(text=TEXTS, code=[x[0] for x in LABELS], mood=LABELS))[1] == "mood"


def test_a_minus_is_no_separator_where_there_is_an_equals_sign():
    found = reading("a.txt", "\n".join(f"{c} - {b} = {a}" for a, b, c in SUMS))
    assert found.columns.pairs[-1][1:] == ("115 - 58", "57")


def test_commas_that_may_be_either_are_asked_about():
    text = "\n".join(line.lower() for line in VERSE)
    assert titles(reading("a.txt", text)) == ["column 1 → column 2", "All of it as a text"]


def test_several_sheets_are_asked_about():
    data = as_xlsx(May=REVIEWS[:20], June=REVIEWS[20:], Notes=[["by", "us"]])
    found = reading("a.xlsx", data)
    assert titles(found) == ["May (20 filled rows)", "June (40 filled rows)"]
    assert clear_task("a.xlsx", data, **found.question.answers[1].settings).example_count == 40
    assert 'Did you mean "June"' in reading("a.xlsx", data, sheet="Jnue").problem


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (REVIEWS[:6], "only 6 examples"),
        ([row for row in REVIEWS if row[1] == "good"], 'every answer is "good"'),
        ([(x, y if n % 3 == 0 else "") for n, (x, y) in enumerate(REVIEWS)], "only 20 of the 60"),
        ([(x, y if n % 5 == 0 else "") for n, (x, y) in enumerate(REVIEWS)], "only 12 of the 60"),
        (REVIEWS * 3, "only 60 of the 180"),
    ],
    ids=range(5),
)
def test_a_poor_reading_stands_only_once_the_user_has_named_its_columns(rows, words):
    text = as_csv([("text", "label"), *rows])
    assert words in reading("a.csv", text).question.text
    notes = " ".join(clear_task("a.csv", text, input="text", target="label").notes)
    assert words in notes or "same target" in notes


def test_a_column_of_labels_alone_is_not_taken_for_a_text():
    assert "only 2 different lines" in reading("a.csv", table(label=LABELS)).question.text


def test_an_experiment_that_leaves_rival_columns_open_says_which_it_took(tmp_path):
    (tmp_path / "a.csv").write_text(table(text=TEXTS, shop=LABELS[::-1], mood=LABELS), "utf-8")
    (tmp_path / "a.toml").write_text(
        'task = { kind = "table", file = "a.csv" }\n[[models]]\nlayers = []'
    )
    note = task_of(load_experiment(tmp_path / "a.toml").task).notes[-1]
    assert 'the target "mood"' in note
    assert "Other columns would fit as well" in note


SPEECH = "".join(f"“I don’t see the {a}’s {b},” said ‘he’.\n" for a in NOUNS for b in NOUNS)


@pytest.mark.parametrize("tokens", ["characters", "words", "bpe"])
def test_typed_quotation_marks_find_those_of_the_text(tokens):
    typed, curly = "\"I don't see the mole's wren,\" said 'he'.", SPEECH.split("\n")[1]
    made = clear_task("a.txt", SPEECH, kind="text", tokens=tokens)
    assert made.prompt_of(made.prompt_tokens(typed)) == curly
    assert not made.unknown_in(typed)
    straight = SPEECH.translate(str.maketrans("“”‘’", "\"\"''"))
    made = clear_task("a.txt", straight, kind="text", tokens=tokens)
    assert made.prompt_of(made.prompt_tokens(curly)) == typed


@pytest.mark.parametrize("tokens", ["characters", "words", "spaces"])
def test_they_do_in_a_table_too(tokens):
    lines = SPEECH.split("\n")[:60]
    made = clear_task("a.csv", table(text=lines, label=LABELS), tokens=tokens)
    typed = "\"I don't see the mole's wren,\" said 'he'."
    assert made.names(made.parse(typed)) == list(made.examples.rows[1].input)
