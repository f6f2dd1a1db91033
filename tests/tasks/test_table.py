import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.files.disk import decode
from explorer.spec import fit, limits
from explorer.spec.problems import BadInputError
from explorer.tasks.data import held_out, training_batch
from explorer.tasks.data import tested_task_of as as_a_test
from explorer.tasks.registry import task_of
from tests.strategies import model, seeded, task

PLAIN = "input,target\n007,700\ncafé,éfac\n12,21\n"


def table(*rows):
    return "\n".join(["input,target", *rows])


def read(text, **settings):
    return task_of(task("table", contents=text, **settings))


def pairs(text, **settings):
    rows = read(text, **settings).examples.rows
    return [("|".join(row.input), "|".join(row.target)) for row in rows]


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("cp1252"),
        PLAIN.replace("é", "e\u0301").encode(),
        PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        PLAIN.encode("utf-16-le"),
        PLAIN.replace("\n", "\r").encode(),
        ("sep=;\n" + PLAIN.replace(",", ";")).encode(),
        ("My examples,\n,\n" + PLAIN.replace("\n", "\n,\n\n")).encode(),
        ' Target ,note,INPUT,\n"=""700""",x,"=""007""",\néfac,"a,\nb", café\n21,,"12",,\n'.encode(),
        (PLAIN + "input,target\n12,21").encode(),
    ],
)
def test_a_table_reads_the_same_however_a_spreadsheet_saved_it(data):
    expected = [("0|0|7", "7|0|0"), ("c|a|f|é", "é|f|a|c"), ("1|2", "2|1")]
    assert pairs(decode(data)) == pairs(decode(data), header=True) == expected


@pytest.mark.parametrize(
    ("rows", "per_row"),
    [
        (["the dog,D N", "dogs bark loudly,N V A"], False),
        (["011,0 1 0", "10,1 1"], False),
        (["the dog,yes", "dogs bark loudly,no"], True),
        (["0110,even", "0111,odd", "1111,even", "1000,odd"], True),
        (["12+34,46", "1+1,2", "50+50,100"], True),
        (
            ["buy now,is spam", "hi you,not spam", "buy it now,is spam", "see you at six,not spam"],
            True,
        ),
        (["a,x", "abc,y", "ab,x"], True),
    ],
)
def test_labels_are_told_from_sequences(rows, per_row):
    assert read(table(*rows)).pooled == per_row


_REVERSED = [f"{n},{str(n)[::-1]}" for n in range(101, 110)]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("120,21", "1 row whose target has not one token for each of the input's (line 11)"),
        ("120,", "1 row without an input or a target (line 11)"),
        ("1,2,21", 'more cells than columns, as an unquoted "," gives (line 11)'),
        ("1.23457E+11,321", "rounded to a form like 1.2E+11 (line 11)"),
        (f"{'1' * 1025},{'1' * 1025}", "1 row with more than 1,024 tokens (line 11)"),
        ("101,111", "1 input has more than one target, as on lines 2, 11"),
    ],
    ids=range(6),
)
def test_an_untidy_row_is_counted_and_named_and_the_rest_is_used(row, words):
    made = read(table(*_REVERSED, row))
    assert (made.example_count, made.examples.cuts.targets) == (9, "per_position")
    assert words in " ".join(made.notes)


def test_a_stray_quotation_mark_spoils_no_other_row():
    assert pairs(table("ab,x", '"cd,y', "ef,x", 'g"h,y')) == [
        ("a|b", "x"), ('"|c|d', "y"), ("e|f", "x"), ('g|"|h', "y"),
    ]  # fmt: skip


def test_clashing_rows_keep_their_commonest_target_or_are_dropped_in_any_order():
    rows = ["walk,verb", "walk,noun", "walk,verb", "bank,noun", "sing,verb"]
    for order in (rows, rows[::-1]):
        assert ("w|a|l|k", "verb") in pairs(table(*order), targets="per_row")
        assert len(pairs(table(*order), targets="per_row", clashes="drop")) == 2


def test_too_many_rows_are_thinned_over_the_whole_table(monkeypatch):
    monkeypatch.setattr(limits, "TABLE_ROWS", 100)
    made = read(table(*(f"{n},{'xyz'[n // 334]}" for n in range(1000))))
    assert (made.example_count, made.classes) == (100, ("x", "y", "z"))
    assert "Of 1,000 rows, 100 (the limit) are used" in " ".join(made.notes)


def test_past_the_vocabulary_the_rarest_words_are_one_token_also_when_typed():
    made = read(table(*(f"a b{n % 30} w{n},{n % 2}" for n in range(5000))))
    assert len(made.fields[0]) == limits.VOCABULARY
    assert made.names(made.parse("A b7 zebra")) == ["a", "b7", "<?>"]
    assert "rare or new tokens" in " ".join(made.notes)


_TRAIN = table(*(f"{a} {b},{a == 'stale'}" for a in ("warm", "stale") for b in ("buns", "pies")))
_TEST = table("buns warm,False", "pies stale,True", "warm scones,False")


def test_a_new_word_in_a_test_set_is_named_and_costs_no_row():
    trained, tested = (task("table", contents=text) for text in (_TRAIN, _TEST))
    assert len(held_out(trained, tested)) == 3
    assert '"scones"' in " ".join(as_a_test(trained, tested).notes)


def test_a_sequence_ends_with_its_end_and_only_a_decoder_may_take_it():
    spec = task("table", contents=table("cat,cats", "ox,oxen", "mouse,mice"), targets="sequence")
    made = task_of(spec)
    assert [made.classes[t] for t in made.one(made.parse("ox")).targets[0]] == [*"oxen", "<end>"]
    assert not made.one(made.parse("cox")).scored.any()
    assert "only a decoder can write" in fit.obstacles(model("gru"), made.shape, 8)[0].message
    assert not fit.obstacles(fit.adapted_to_task(model("gru"), made.shape), made.shape, 8)


_CODONS = [
    f"{a}{b},{name}"
    for a, name in zip(("GC", "GG", "CC", "AC"), ("Ala", "Gly", "Pro", "Thr"), strict=True)
    for b in "ACGT"
]
_WORDS = ["cat", "dog", "tree", "book", "lamp", "door"]


@pytest.mark.parametrize(
    "rows",
    [
        [f"{w},{w}s" for w in _WORDS],
        _CODONS,
        [f".{w},{w}." for w in _WORDS],
        ["a b,good", "b a,Good", "a a,bad"],
        ["👍🏽x,a", "x👍🏽x,bb", "xx,a", "x,bb"],
        [f"{w},yes sir" for w in _WORDS],
    ],
    ids=range(6),
)
def test_the_words_of_a_header_do_not_choose_how_its_rows_are_read(rows):
    one, other = (read("\n".join([header, *rows])) for header in ("input,target", "text,label"))
    assert one.prepared.digest == other.prepared.digest


def test_a_target_that_is_the_input_moved_by_one_gets_the_caution_of_a_next_token_task():
    shape = read(table(*(f".{w},{w}." for w in _WORDS))).shape
    assert "see the token that it should predict" in fit.cautions(model("attention"), shape)[0]
    assert not fit.cautions(model("gru"), shape)


def test_input_and_target_are_cut_independently():
    text = "input\ttarget\nmy old do\ty old dog\nour big\tur big.\n"
    found = pairs(text, tokens="characters", targets="per_position")
    assert found[1] == ("o|u|r|␣|b|i|g", "u|r|␣|b|i|g|.")


def test_settings_settle_what_is_ambiguous():
    text = table("a b,pos", "b a,neg")
    assert pairs(text, tokens="characters", targets="per_position")[0] == ("a|␣|b", "p|o|s")
    assert pairs(text, tokens="characters", targets="per_row")[0] == ("a|␣|b", "pos")
    made = task_of(task("table", contents=text, tokens="characters", targets="per_row"))
    assert made.text(made.parse("ab a")) == made.text(made.parse("a b ␣ a")) == "a b ␣ a"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ab\ncd\n", "no line has two cells"),
        (table(), "at least two"),
        (table("ab,ba"), "at least two"),
    ],
    ids=range(3),
)
def test_a_table_that_cannot_be_used_says_why(text, words):
    with pytest.raises(BadInputError, match=words):
        task_of(task("table", contents=text))


_CELL = st.text('ab0 "=\n\r\t;,\0é', max_size=4)


@seeded(300)
@given(
    st.sampled_from(
        ["input,target", '"input";"target"', "target\tinput", 'input,"target', 'x",input,target,"']
    ),
    st.lists(
        st.tuples(st.text("ab0", min_size=1, max_size=3) | _CELL, st.sampled_from("xy") | _CELL),
        max_size=6,
    ),
)
def test_any_text_is_a_task_that_can_be_trained_on_or_is_refused(header, rows):
    separator = next(mark for mark in ",;\t" if mark in header)
    spec = task("table", contents="\n".join([header, *map(separator.join, rows)]))
    try:
        made = task_of(spec)
    except BadInputError as error:
        refusal = str(error)
    else:
        refusal = ""
        assert held_out(spec).scored.any(axis=1).all()
        assert training_batch(spec, 0, 0, 4).scored.any(axis=1).all()
        assert made.explanation
    assert not refusal or refusal.startswith(("no line has", "the table needs", "too few"))
