"""What holds for any run holds on pictures, whatever patches the models cut."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from explorer.analysis import plan
from explorer.analysis.starts import shapes_of, snapshot_layout
from explorer.files.importing import DataFile, read_data
from explorer.session.other_data import built_in_texts, other_tasks
from explorer.session.tuning import Tuning, go_on
from explorer.spec.experiment import Experiment, read_experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.spec.templates import PICTURE_TEMPLATES, template
from explorer.spec.training import Training
from explorer.tasks.data import held_out, training_batch
from explorer.tasks.pictures.augmenting import mirrored, shifted
from explorer.tasks.registry import task_of
from explorer.training.run import Run, train_run
from tests.files.pictured import blobs, pixel_rows
from tests.files.written import as_csv
from tests.strategies import PICTURE_MODEL, seeded, task
from tests.training.test_tape import taped_steps

DRAWN = ["shapes", "twins"]
CNN = {"width": 8, "patch": 2, "readout": "max", "layers": [{"kind": "conv", "stride": 2}]}


@pytest.mark.parametrize("kind", DRAWN)
@pytest.mark.parametrize("augmentations", [(), ("shift", "mirror")])
def test_models_with_different_patches_get_the_same_pictures(kind, augmentations):
    seen = []
    for side in (0, 1, 4):
        spec = task(kind).with_patch(side)
        batches = held_out(spec), training_batch(spec, 3, 70, 16, augmentations)
        seen.append([(task_of(spec).pixels_of(x.tokens), x.targets) for x in batches])
    np.testing.assert_equal(seen[0], seen[1])
    np.testing.assert_equal(seen[0], seen[2])


@pytest.mark.parametrize("kind", DRAWN)
def test_a_shifted_picture_has_moved_and_its_labels_are_still_right(kind):
    spec = task(kind)
    plain, moved = (training_batch(spec, 0, 0, 24, how) for how in ((), ("shift",)))
    assert (plain.tokens != moved.tokens).any(axis=(1, 2)).mean() > 0.6
    assert np.array_equal(task_of(spec).solve(moved.tokens), moved.targets)


def test_a_thing_in_a_corner_is_shifted_to_every_place_and_loses_no_pixel():
    pixels = np.zeros((400, 8, 12, 1), np.uint8)
    pixels[:, :4, :4] = 7
    moved, _ = shifted(pixels, np.zeros((400, 1)), 0, np.random.default_rng(0))
    corners = {tuple(np.argwhere(each[:, :, 0])[0]) for each in moved}
    assert len(corners) == 5 * 9
    assert (moved.sum(axis=(1, 2, 3)) == 7 * 16).all()


def test_a_full_picture_is_shifted_only_a_little():
    pixels = np.full((200, 16, 16, 3), 9, np.uint8)
    moved, _ = shifted(pixels, np.zeros((200, 1)), 0, np.random.default_rng(0))
    assert set(moved.any(axis=(2, 3)).sum(axis=1)) == {14, 15, 16}


def test_mirroring_swaps_left_and_right_and_takes_each_cells_label_along():
    labels = np.tile(np.arange(9), (50, 1))
    pixels = labels.reshape(50, 3, 3, 1).astype(np.uint8)
    moved, relabelled = mirrored(pixels, labels, 3, np.random.default_rng(0))
    assert {tuple(row[:3]) for row in relabelled} == {(0, 1, 2), (2, 1, 0)}
    assert np.array_equal(moved.reshape(50, 9), relabelled)


@seeded(12)
@given(PICTURE_MODEL, st.sampled_from(DRAWN))
def test_a_tape_never_changes_a_bit(model, kind):
    model = model.but(patch=4 * model.patch)
    experiment = Experiment(task=task(kind), models=[model], training=Training(batch=3, seeds=1))
    assume(not plan.problems(experiment))
    taped_steps(entrants(experiment)[0].runs[0], steps=4)


@pytest.mark.parametrize("kind", DRAWN)
@pytest.mark.parametrize("name", PICTURE_TEMPLATES)
def test_every_template_fits_and_is_played_from_a_tape(name, kind):
    model = template(name, task_of(task(kind)).shape)
    experiment = Experiment(task=task(kind), models=[model], training=Training(batch=2))
    assert not plan.problems(experiment)
    assert taped_steps(entrants(experiment)[0].runs[0], steps=4) == 6


def test_a_run_that_resumes_from_a_checkpoint_gets_the_same_weights():
    data = {"task": {"kind": "shapes"}, "models": [CNN | {"augment_shift": True}]}
    spec = entrants(read_experiment(data))[0].runs[0]
    whole = Run(spec)
    for _ in range(15):
        whole.advance()
    resumed = Run(spec, whole.checkpoint())
    for _ in range(5):
        whole.advance()
        resumed.advance()
    assert np.array_equal(whole.weights, resumed.weights)


def tuned(base, other_task):
    data = {
        "task": {"kind": "shapes", "place": "top_left"},
        "variants": [{"name": "Other", "task": other_task}],
        "models": [
            base | {"name": "Base", "only_in": "Main"},
            {"name": "Tuned", "only_in": "Other", "start": {"model": "Base", "race": "Main"}},
        ],
    }
    return read_experiment(data | {"training": {"steps": 20, "seeds": 1}})


def test_a_start_brings_its_patch_and_its_old_pictures_go_on_being_measured():
    experiment = tuned(CNN, {"place": "bottom_right"})
    assert not plan.problems(experiment)
    base, later = (each.runs[0] for each in entrants(experiment))
    parents = train_run(base, 20)
    history = train_run(later, 0, parents=parents)
    assert np.array_equal(history.snapshots[0], parents.snapshots[20])
    assert history.measurements[0]["old_loss"] == parents.measurements[20]["loss"]


def test_a_convolution_can_go_on_with_larger_pictures_and_other_answers():
    experiment = tuned(CNN, {"kind": "twins"})
    assert not plan.problems(experiment)
    later = entrants(experiment)[1].runs[0]
    history = train_run(later, 5)
    assert history.ending is None
    assert "old_loss" not in history.measurements[5]
    assert snapshot_layout(later).shapes["readout.classify.weight"] == (2, 8)


def test_learned_positions_are_never_carried_to_a_picture_of_another_size():
    (problem,) = plan.problems(tuned(CNN | {"position": "learned"}, {"kind": "twins"}))
    assert "trained with 64 positions, and this task has 144" in problem.message


def own_pictures(height=8, width=8, channels=1, names="abc"):
    pixels, labels = blobs(45, height, width, channels)
    data = DataFile("a.csv", as_csv(pixel_rows(pixels, [names[x] for x in labels])).encode())
    return read_data(data, {"kind": "pictures", "shape": f"{height}x{width}x{channels}"}).task


def gone_on(first, model, second, trains="all"):
    experiment = Experiment(task=first, models=[model], training=Training(steps=2, seeds=1))
    return go_on(experiment, Tuning(entrants(experiment)[0], data=second, trains=trains))


def test_a_model_goes_on_with_the_patch_that_was_usual_for_its_start():
    experiment = gone_on(task("shapes"), CNN | {"patch": 0}, own_pictures(), "race")
    assert not plan.problems(experiment)
    runs = [each.runs[0] for each in entrants(experiment)]
    assert {shapes_of(run)["embedding.project.weight"] for run in runs} == {(8, 16)}
    assert train_run(runs[-1], 2, parents=train_run(runs[0], 2)).ending is None


def test_what_is_forgotten_is_measured_on_pictures_of_other_classes():
    base, later = entrants(gone_on(own_pictures(), CNN, own_pictures(names="xay")))
    parents = train_run(base.runs[0], 2)
    assert task_of(later.task).classes == ("a", "x", "y", "b", "c")
    assert "old_accuracy" in train_run(later.runs[0], 2, parents=parents).measurements[2]


@pytest.mark.parametrize(
    ("settings", "second", "fault"),
    [
        ({}, (12, 8, 1), ""),
        ({"position": "learned"}, (12, 8, 1), "places in 12 × 8 pixels, and this task has 8 × 12"),
        ({"layers": [{"kind": "dense"}]}, (12, 8, 1), "places in 12 × 8"),
        ({}, (8, 12, 3), "reads grey pictures, and this task has colour ones"),
        ({"layers": [{"kind": "mlp"}]}, None, "reads pictures, and this task has sequences"),
    ],
)
def test_a_start_says_which_inputs_do_not_fit_its_weights(settings, second, fault):
    data = own_pictures(*second) if second else task("lookup")
    problems = plan.problems(gone_on(own_pictures(8, 12), CNN | settings, data))
    assert [fault in problem.message for problem in problems] == [True] * bool(fault)


def test_pictures_and_sequences_are_offered_only_their_own_kind_to_go_on_with():
    def offered(kind):
        parent = entrants(Experiment(task=task(kind), models=[{"layers": [{"kind": "mlp"}]}]))[0]
        return {each.kind for each in (*built_in_texts(parent), *other_tasks(parent))}

    assert offered("shapes") == {"twins"}
    assert offered("lookup").isdisjoint(DRAWN)


@pytest.mark.parametrize(
    ("layer", "advice"),
    [({"kernel": 129}, "a kernel of 33 or less"), ({"dilation": 512}, "a dilation of 16 or less")],
)
def test_a_kernel_that_reaches_far_past_the_picture_is_refused(layer, advice):
    model = {"width": 4, "patch": 1, "layers": [{"kind": "conv", **layer}]}
    (problem,) = plan.problems(Experiment(task=task("shapes"), models=[model]))
    assert advice in problem.message


def test_no_file_gives_a_task_a_patch():
    with pytest.raises(BadInputError, match="cut_side"):
        read_experiment({"task": {"kind": "shapes", "cut_side": 3}, "models": [CNN]})
