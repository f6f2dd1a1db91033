import re
from collections import Counter
from contextlib import suppress
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.tasks.baselines import baselines
from explorer.tasks.data import held_out, training_batch
from explorer.tasks.kinds import sentence
from explorer.tasks.registry import task_of
from explorer.tasks.task import SOURCE, UNSCORED
from tests.strategies import SMALL_TASKS, TRAINED_TASKS, seeded, task

each_task = pytest.mark.parametrize("fields", SMALL_TASKS, ids=lambda fields: fields["kind"])


def lookup(words):
    values = dict(word.split("=") for word in words if "=" in word)
    return [values[word[:-1]] for word in words if word.endswith("?")]


def recall(words):
    end = 2 * len(words) // 3
    return [words[words.index(key) + 1] for key in words[end:]]


def questions(words):
    tokens = [re.split("[=?,]", word) for word in words]
    values = {key: value for key, value, *_ in tokens}
    return ["".join(values[key] for key in token[2:]) for token in tokens]


def induction(words):
    latest = [
        max((j for j in range(i) if words[j] == w), default=None) for i, w in enumerate(words)
    ]
    return [None if j is None else words[j + 1] for j in latest]


def add(words):
    a, b = "".join(words).strip("_").split("+")
    return list(str(int(a) + int(b)).zfill(len(a) + 1))


def who_did_it(words):
    time = "|".join(sentence.TIMES)
    found = re.fullmatch(
        rf"((?P<early>{time}) )?(the )?(?P<who>\w+) "
        r"((went|ran|walked) to the (?P<goal>\w+)|\w+s (the )?(?P<whom>\w+)( at the (?P<at>\w+))?)"
        rf"( (?P<late>{time}))? (?P<ask>\w+)\?",
        " ".join(words),
    ).groupdict()
    found |= {"where": found["goal"] or found["at"], "when": found["early"] or found["late"]}
    return [found[found["ask"]]]


def iso_date(words):
    text = re.sub(r"(?<=\d)(st|nd|rd|th)", "", "".join(words).replace("␣", " "))
    for form in ("%d %B %Y", "%b %d, %Y", "%d.%m.%Y", "%B %d %Y", "%d %b %Y", "%Y/%m/%d"):
        with suppress(ValueError):
            return [*datetime.strptime(text, form).strftime("%Y-%m-%d"), "<end>"]
    return None


def working(words):
    bits, _, after = "".join(words).partition("=")
    steps = [str(bits[: i + 1].count("1") % 2) for i in range(len(bits))]
    return steps if after else steps[-1:]


def latest(words):
    return [next(filter(str.isalpha, words[i::-1])) for i in range(len(words))]


SOLVERS = {
    "working": working,
    "latest": latest,
    "modular": lambda words, modulus: [str((int(words[0]) + int(words[1])) % modulus)],
    "dates": iso_date,
    "text": lambda words: words[1:] + ["↵"] * (words[0] == "↵"),
    "lookup": lookup,
    "recall": recall,
    "questions": questions,
    "reverse": lambda words: words[::-1],
    "sort": lambda words: sorted(words, key=int),
    "shift": lambda words: words[:-2],
    "first": lambda words: words[:1],
    "parity": lambda words: [str(words[: i + 1].count("1") % 2) for i in range(len(words))],
    "majority": lambda words: [Counter(words).most_common(1)[0][0]],
    "motif": lambda words: re.findall("[abc]+", "".join(words)),
    "induction": induction,
    "copy": lambda words: words[: words.index("|")],
    "add": add,
    "sentence": who_did_it,
    "rule": lambda w: [
        None,
        *(str((int(a) + int(b)) % 10) for a, b in zip(w, w[2:], strict=False)),
        None,
    ],
    "table": lambda words: words[::-1],
}


def answers(made, tokens):
    return [made.classes[t] if t != UNSCORED else None for t in made.solve(tokens[None])[0]]


def test_every_kind_of_task_has_a_small_form_and_a_plain_solver_here():
    assert {fields["kind"] for fields in SMALL_TASKS} == set(SOLVERS) == set(TRAINED_TASKS)


@pytest.mark.parametrize(
    "fields",
    [
        *SMALL_TASKS,
        *({"kind": kind} for kind in TRAINED_TASKS if kind != "table"),
        {"kind": "sentence", "ask": "whom"},
    ],
    ids=lambda fields: fields["kind"],
)
def test_batches_agree_with_a_plain_solver(fields):
    spec = task(**fields | {"label_noise": 0})
    made = task_of(spec)
    for batch in (held_out(spec), training_batch(spec, 0, 0, 100)):
        for index in range(len(batch)):
            words = made.names(batch.row(index))
            doubled = spec.kind == "table" and made.sequence
            given = [spec.modulus] if spec.kind == "modular" else []
            expected = [*words * 2, "<end>"] if doubled else SOLVERS[spec.kind](words, *given)
            found = [made.classes[t] if t != UNSCORED else None for t in batch.targets[index]]
            assert found == expected + [None] * (len(found) - len(expected))
            first = len(words) if made.sequence else len(words) - made.answer_count(len(words))
            assert batch.at[index, : len(expected)].tolist() == [
                *range(first, first + len(expected))
            ]


@pytest.mark.parametrize("kind", ["induction", "copy", "working"])
def test_a_next_token_answer_is_the_next_token(kind):
    batch = held_out(task(kind))
    following = np.take_along_axis(batch.tokens[:, :, 0], batch.at[:, :-1] + 1, axis=1)
    assert (following == batch.targets[:, :-1])[batch.scored[:, :-1]].all()


@pytest.mark.parametrize("fields", SMALL_TASKS[:-5], ids=lambda fields: fields["kind"])
def test_needs_are_what_the_answers_depend_on(fields):
    """An unmarked token never changes an answer, and some swap of a source does."""
    made, batch = task_of(task(**fields)), held_out(task(**fields))
    sources = moved = 0
    for index in range(12):
        tokens = batch.row(index)
        needs, right = made.needs(tokens), made.solve(tokens[None])[0]
        assert needs.shape == (len(right), len(tokens))
        assert ((needs == SOURCE).any(axis=1) | (needs.any(axis=1) & (made.spec.kind == "add")))[
            right >= 0
        ].all()
        for position in range(len(tokens)):
            options = made.alternative_tokens(tokens, position)
            assert not (options == tokens[position]).all(axis=1).any()
            swapped = np.repeat(tokens[None], len(options) + 1, axis=0)
            swapped[1:, position] = options
            if made.spec.kind == "induction":  # a token that is in use would forge a later match
                swapped = swapped[~np.isin(swapped[:, position, 0], tokens)]
            changed = (made.solve(swapped) != right).any(axis=0) & (right >= 0)
            assert not (changed & (needs[:, position] == 0)).any(), made.text(tokens)
            sources += (needs[:, position] == SOURCE).sum()
            moved += (changed & (needs[:, position] == SOURCE)).sum()
    assert moved >= sources * (0.5 if made.spec.kind in ("majority", "sort") else 1)


@each_task
def test_an_examples_text_reads_back(fields):
    made, batch = task_of(task(**fields)), held_out(task(**fields))
    for index in range(min(20, len(batch))):
        text = made.text(batch.row(index))
        for typed in (text, text.upper() if made.writes else f"  {text.upper()}\n"):
            np.testing.assert_array_equal(made.parse(typed), batch.row(index))


@each_task
@seeded(40)
@given(data=st.data())
def test_any_typed_example_is_usable_or_refused_in_words(fields, data):
    made = task_of(task(**fields))
    words = made.names(held_out(made.spec).row(0))
    pieces = st.sampled_from([*words, *made.fields[0], "=", "?", ",", "|", "+"]) | st.text(
        max_size=2
    )
    start = data.draw(st.integers(0, len(words)))
    words[start : start + data.draw(st.integers(0, 20))] = data.draw(st.lists(pieces, max_size=5))
    try:
        tokens = made.parse(data.draw(st.sampled_from([" ", "", ", "])).join(words))
    except BadInputError as error:
        refusal = str(error)
    else:
        refusal = ""
        batch = made.one(tokens)
        assert made.needs(tokens).shape == (batch.targets.shape[1], len(tokens))
        assert batch.targets.size
        assert (tokens < [len(field) for field in made.fields]).all()
        for position in range(len(tokens)):
            assert made.alternative_tokens(tokens, position).shape[1:] == tokens.shape[1:]
    assert not refusal or refusal.endswith((".", "?"))


@pytest.mark.parametrize(
    ("kind", "typed", "expected"),
    [
        ("lookup", "c = 4, h=9 h?", ["9", "4"]),
        ("reverse", "123", ["3", "2", "1"]),
        ("add", "347 + 85 =", list("0432")),
        ("dates", "4th of May 2006", [*"2006-05-04", "<end>"]),
        ("dates", "Sep 30,  1999", [*"1999-09-30", "<end>"]),
        ("text", "Emma", [*"emma", "↵"]),
        ("copy", "4 9 1", list("491")),
        ("working", "1011", list("1101")),
        ("modular", "20 + 15", ["12"]),
        ("latest", "c49a1", list("cccaa")),
        ("sentence", "Dog bites man", ["dog"]),
        ("sentence", "man bites dog", ["man"]),
        ("sentence", "Today the dog went to the park. Where?", ["park"]),
        ("sentence", "the dog went to the park today where?", ["park"]),
    ],
)
def test_examples_can_be_typed_as_people_do(kind, typed, expected):
    made = task_of(task(kind))
    assert answers(made, made.parse(typed)) == expected


@pytest.mark.parametrize(
    ("kind", "typed", "complaint"),
    [
        ("lookup", "c=4 c=5", "two values"),
        ("lookup", "c=4 d?", '"d" is asked for but never given'),
        ("dates", "30 feb 2001", "Type a date"),
        ("majority", "0 1 0 1", "tie"),
        ("working", "1 _ 1", "only zeros and ones"),
        ("modular", "1 2 3", "two numbers"),
        ("latest", "4 a", "Begin with a letter"),
        ("sentence", "dgo bites man", 'Did you mean "dog"'),
        ("reverse", "1" * (limits.LENGTH + 1), "at most 1,024"),
        ("reverse", " ", "empty"),
    ],
)
def test_a_bad_example_is_explained(kind, typed, complaint):
    with pytest.raises(BadInputError, match=complaint):
        task_of(task(kind)).parse(typed)


def test_the_motif_stays_in_its_region():
    for region, within in (("left", range(12)), ("right", range(12, 24))):
        tokens = training_batch(task("motif", region=region), 0, 0, 300).tokens
        assert set(np.nonzero(tokens[:, :, 0] < 3)[1]) == set(within)


@pytest.mark.parametrize("share", [0.05, 0.5, 0.8])
def test_clock_sums_train_on_their_share_and_hold_out_both_orders_of_a_pair(share):
    made = task_of(task("modular", trained=share))
    held = made.is_held_out(made.every_input()).reshape(23, 23)
    assert (held == held.T).all()
    assert 1 - held.mean() == pytest.approx(share, abs=0.02)


def test_induction_has_no_fixed_period_to_exploit():
    assert baselines(task("induction")).best_guess < 0.35


def test_the_best_trivial_score_on_look_up_is_the_commonest_value():
    found = baselines(task("lookup"))
    assert (found.chance, found.strategy) == (0.1, "the input's commonest number")
    assert found.best_guess == pytest.approx(0.335, abs=0.02)


@each_task
def test_every_task_explains_itself_and_has_baselines(fields):
    found = baselines(task(**fields))
    assert task_of(task(**fields)).explanation.endswith(".")
    assert 0 < found.chance <= found.best_guess <= 1


def test_each_part_of_a_date_points_at_its_own_characters():
    made = task_of(task("dates"))
    tokens = made.parse("may 23rd 1987")
    pointed = ["".join(made.names(tokens[row == SOURCE])) for row in made.needs(tokens)]
    assert pointed == [*"1987", "", "may", "may", "", "23", "23", ""]
