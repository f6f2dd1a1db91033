import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.files.disk import decode
from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.tasks.data import held_out, training_batch
from explorer.tasks.kinds.table_reader import read_table
from explorer.tasks.registry import task_of
from tests.strategies import seeded, task

PLAIN = "input,target\n007,700\ncafé,éfac\n12,21\n"


def table(*rows):
    return "\n".join(["input,target", *rows])


def pairs(text, **settings):
    return [
        ("|".join(row.input), "|".join(row.target)) for row in read_table(text, **settings).rows
    ]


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
    assert pairs(decode(data)) == [("0|0|7", "7|0|0"), ("c|a|f|é", "é|f|a|c"), ("1|2", "2|1")]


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
    assert read_table(table(*rows)).per_row == per_row


_REVERSED = [f"{n},{str(n)[::-1]}" for n in range(101, 110)]


@pytest.mark.parametrize(
    ("rows", "line", "words"),
    [
        ([*_REVERSED, "120,21"], 11, "3 tokens but the target has 2"),
        (["ab,ba", "abc,ba"], 3, "3 tokens but the target has 2"),
        (["ab,ba", "abc,ba", "cde,d", "fgh,gf"], 3, "3 tokens but the target has 2"),
        (["a b,x y", "a b c,x", "b a,y x"], 3, "3 tokens but the target has 1"),
        (["a b c,x y", "b c d,y z", "c d e,z z"], 2, "per_row"),
        ([*(f"a {n},x" for n in range(9)), "b c,y z"], 11, "could be one answer"),
        ([f"{n},{'pos' if n % 2 else 'neg'}" for n in range(100, 120)], 2, "could be one answer"),
        (["0 1,10", "1 1,11", "0 0 1,100", "0 0,00"], 2, "a character for each token"),
        ([*_REVERSED, "1 2,2 1"], 11, "has a space, but most have none"),
        (["ab,ba", "", "cd,"], 4, "target is empty"),
        (["ab,ba", "c,d,dc"], 3, "more cells than columns"),
        (["ab,ba", "cd,dc", "ab,ab"], 4, "line 2 has the same input"),
        (["ab,ba", '"cd,dc', "ef,fe"], 3, "quotation marks"),
        (["ab,x", '"cd,y', 'ef",x'], 3, "joins this row to the next"),
        (["12,x", "1.23457E+11,y"], 3, "rounded"),
        (["ab,x", "a" * (limits.LENGTH + 1) + ",y"], 3, "the limit"),
    ],
)
def test_a_broken_or_ambiguous_row_is_named_by_its_line(rows, line, words):
    with pytest.raises(BadInputError, match=f"^line {line}: .*{words}"):
        read_table(table(*rows))


def test_settings_settle_what_is_ambiguous():
    text = table("a b,pos", "b a,neg")
    assert pairs(text, tokens="characters", targets="per_position")[0] == ("a|␣|b", "p|o|s")
    assert pairs(text, tokens="characters", targets="per_row")[0] == ("a|␣|b", "pos")
    made = task_of(task("table", contents=text, tokens="characters", targets="per_row"))
    assert made.text(made.parse("ab a")) == made.text(made.parse("a b ␣ a")) == "a b ␣ a"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b\n1,2", "no header"),
        (table(), "at least two"),
        (table("ab,ba"), "at least two"),
        ("input,target,input\n", "exactly one column"),
        (table(*["a,b"] * (limits.TABLE_ROWS + 1)), "at most 50,000 rows"),
        (table(*(f"w{n} a,x" for n in range(5000))), "different tokens; the limit"),
        (table("a" * 1000 + ",x", *(f"{n},y" for n in range(6000))), "Remove the longest rows"),
    ],
    ids=range(7),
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
    assert not refusal or refusal.startswith(("line ", "no header", "the table needs"))
