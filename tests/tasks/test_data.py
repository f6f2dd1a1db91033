import numpy as np
import pytest

from explorer.spec.problems import BadInputError
from explorer.spec.run import tested_task as changed_for_testing
from explorer.tasks.data import held_out, training_batch
from explorer.tasks.hashing import fingerprints
from explorer.tasks.registry import task_of
from tests.strategies import SMALL_TASKS, task

TINY_TASKS = [
    {"kind": "parity", "length": 2},
    {"kind": "reverse", "length": 3, "symbols": 2},
    {"kind": "reverse", "length": 3, "symbols": 2, "examples": 500},
    {"kind": "lookup", "pairs": 1, "keys": 1, "symbols": 2},
    {"kind": "majority", "length": 6, "examples": 128},
    {"kind": "induction", "length": 4, "symbols": 2},
    {"kind": "motif", "length": 6, "symbols": 2},
    {"kind": "table", "contents": "input,target\nab,ba\ncd,dc\n"},
]


def texts(spec, batch):
    return [task_of(spec).text(batch.row(index)) for index in range(len(batch))]


def trained_on(spec, augmentations=()):
    batches = (
        training_batch(spec, seed, step, 200, augmentations) for seed in (0, 1) for step in (0, 9)
    )
    return {text for batch in batches for text in texts(spec, batch)}


@pytest.mark.parametrize("fields", SMALL_TASKS + TINY_TASKS, ids=lambda fields: fields["kind"])
def test_held_out_examples_differ_and_never_occur_in_training(fields):
    spec = task(**fields)
    unseen = texts(spec, held_out(spec))
    assert len(set(unseen)) == len(unseen) > 0
    assert trained_on(spec).isdisjoint(unseen)
    assert trained_on(spec, task_of(spec).augmentations).isdisjoint(unseen)


@pytest.mark.parametrize(
    ("fields", "change"),
    [
        ({"kind": "parity", "length": 5, "min_length": 2}, {"length": 4}),
        ({"kind": "motif", "length": 6, "symbols": 2}, {"region": "right"}),
        ({"kind": "lookup", "pairs": 2, "keys": 3, "symbols": 3}, {"symbols": 2}),
        (
            {"kind": "reverse", "length": 3, "symbols": 3},
            {"kind": "sort", "length": 3, "symbols": 2},
        ),
    ],
)
def test_a_test_set_never_occurs_in_training_either(fields, change):
    spec = task(**fields)
    unseen = texts(spec, held_out(spec, changed_for_testing(spec, change)))
    assert unseen
    assert trained_on(spec).isdisjoint(unseen)


def test_a_second_table_is_tested_whole_in_the_numbering_of_the_first():
    trained = task("table", contents="input,target\nab,ba\nbc,cb\ncd,dc\nda,ad\nbd,db\n")
    tested = task("table", contents="input,target\ndb,bd\ndc,cd\ncb,bc\nbdc,cdb\nbc,cb\n")
    batch = held_out(trained, tested)
    assert set(texts(trained, batch)) == {"d b", "d c", "c b", "b d c", "b c"} - trained_on(trained)
    for index in range(len(batch)):
        assert (
            batch.targets[index][batch.scored[index]].tolist() == batch.row(index)[::-1, 0].tolist()
        )


def test_a_test_set_with_unknown_tokens_is_refused():
    with pytest.raises(BadInputError, match="tokens that training does not"):
        held_out(task("reverse"), task("reverse", symbols=11))


def test_a_fifth_of_a_table_is_held_out_and_all_the_rest_is_trained_on():
    rows = "".join(f"{number},{number % 3}\n" for number in range(1000, 2200))
    spec = task("table", contents=f"input,target\n{rows}")
    assert len(held_out(spec)) == 240
    assert len(set(texts(spec, training_batch(spec.but(examples=5000), 0, 0, 2000)))) == 960


def test_the_split_is_the_same_on_every_machine_and_with_any_padding():
    tokens = np.array([[[3], [0], [7], [-1]]])
    assert fingerprints(tokens) == fingerprints(tokens[:, :3])
    assert fingerprints(tokens).tolist() == [16201650251458493406]


def test_batches_are_one_stream_that_depends_on_the_seed_alone():
    spec = task("sort")
    late = training_batch(spec, 1, 7, 300)  # it spans two blocks
    pieces = [training_batch(spec, 1, step, 100).tokens for step in (21, 22, 23)]
    np.testing.assert_array_equal(late.tokens, np.concatenate(pieces))
    assert (training_batch(spec, 2, 7, 300).tokens != late.tokens).any()


def test_fixed_examples_come_once_in_each_epoch_with_the_same_noisy_labels():
    spec = task("reverse", examples=48, label_noise=0.25)
    first, second = (training_batch(spec, 0, step, 48) for step in (0, 5))
    labels = [dict(zip(texts(spec, b), b.targets.tolist(), strict=True)) for b in (first, second)]
    assert len(labels[0]) == 48
    assert labels[0] == labels[1]
    assert list(labels[0]) != list(labels[1])
    assert (first.targets != first.tokens[:, ::-1, 0]).mean() == pytest.approx(0.25, abs=0.05)
    assert (held_out(spec).targets == held_out(spec).tokens[:, ::-1, 0]).all()


def test_a_range_of_lengths_has_them_all():
    batch = training_batch(task("parity", length=9, min_length=4), 0, 0, 200)
    assert {len(batch.row(index)) for index in range(200)} == set(range(4, 10))


@pytest.mark.parametrize(
    ("fields", "how"),
    [(fields, how) for fields in SMALL_TASKS for how in task_of(task(**fields)).augmentations],
)
def test_augmented_rows_are_rearranged_and_rightly_answered(fields, how):
    spec = task(**fields | {"label_noise": 0})
    made, plain = task_of(spec), training_batch(spec, 0, 3, 64)
    augmented = training_batch(spec, 0, 3, 64, (how,))
    assert (augmented.tokens != plain.tokens).any()
    for index in range(64):
        assert sorted(made.names(augmented.row(index))) == sorted(made.names(plain.row(index)))
        assert not made.input_problem(augmented.row(index))
    np.testing.assert_array_equal(augmented.targets, made.batch(augmented.tokens).targets)
    np.testing.assert_array_equal(training_batch(spec, 0, 3, 64).tokens, plain.tokens)
