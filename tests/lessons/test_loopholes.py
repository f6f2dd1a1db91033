"""What a student might try in place of solving a challenge."""

import pytest

from explorer.lessons.claims import figure_goals
from explorer.lessons.homework import experiment_to_grade, originals, student_copy
from explorer.lessons.trial import train_and_assess
from explorer.spec import edits
from explorer.spec.lesson import Claim, Figure
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from tests.lessons.samples import claiming, taught

ATTENTION, CROSS = {"kind": "attention"}, {"kind": "cross_attention", "heads": 1}
SOLVING = {"models.Near.layers.0.kernel": 2}


def graded(original, edit):
    whole = {key: value for key, value in edit.items() if "." not in key}
    paths = {key: value for key, value in edit.items() if "." in key}
    return experiment_to_grade(
        edits.apply(student_copy(original).but(**whole), paths), originals([original])
    )


@pytest.fixture
def verdicts(engine):
    def judge(original, edit):
        experiment = edits.with_training(graded(original, edit), seeds=1)
        return train_and_assess(engine, experiment, figure_goals(experiment))[0].verdicts

    return judge


@pytest.mark.parametrize(
    ("name", "model", "claim", "measured"),
    [
        ("reach", {"position": "learned", "layers": [], "decoder": [CROSS]}, 3, "15"),
        ("reach", {"layers": [{"kind": "gru"}], "decoder": [{"kind": "gru"}]}, 3, "15"),
        ("reach", {"layers": [{"kind": "conv", "dilation": 6, "padding": "circular"}]}, 3, "10"),
        ("reach", {"layers": [{"kind": "conv"}] * 2, "decoder": [{"kind": "rnn"}]}, 1, "3"),
        ("reach", {"layers": [{"kind": "ssm"}]}, 3, "15"),
        ("reach", {"layers": [{"kind": "linear_attention", "causal": True}]}, 3, "15"),
        ("longer", {"layers": [{"kind": "ssm"}]}, 2, "0"),
        ("rescue", {"layers": [ATTENTION] + [{"kind": "ssm"}] * 3}, 1, "1"),
        ("lookup", {"width": 16, "layers": [ATTENTION], "decoder": [{"kind": "lstm"}] * 2}, 1, ""),
        ("longer", {"layers": [{"kind": "conv", "kernel": 4, "causal": True}]}, 2, "0"),
        ("longer", {"layers": [{"kind": "conv"}], "decoder": [CROSS]}, 1, "2"),
        ("rescue", {"layers": [ATTENTION] + [ATTENTION | {"window": 0}] * 3}, 1, "1"),
        (
            "rescue",
            {
                "layers": [ATTENTION | {"heads": 1}] * 4,
                "changes": [{"step": 0, "layer": f"layers.{n}", "silence": 0} for n in (1, 2, 3)],
            },
            1,
            "1",
        ),
    ],
)
def test_no_way_round_a_shipped_challenges_rules(verdicts, name, model, claim, measured):
    original = originals()[f"challenge-{name}"]
    found = verdicts(original, {"models": [model], "training.steps": 1})[claim]
    assert (found.status, found.measured) == ("fails", measured or found.measured)


def test_a_ban_on_attention_counts_linear_attention(verdicts, challenge):
    ban = claiming(challenge, {"measure": "attention_layers"}, at_most=0)
    for kind, status in (("linear_attention", "fails"), ("ssm", "holds")):
        assert verdicts(ban, {"models.Near.layers": [{"kind": kind}]})[0].status == status


def test_more_examples_cannot_be_had_for_the_scarce_challenge():
    original = originals()["challenge-scarce"]
    cheat = {"task.examples": 0, "variants": [{"name": "More", "task": {"examples": 0}}]}
    assert {entrant.task.examples for entrant in entrants(graded(original, cheat))} == {64}


def test_a_read_out_that_pools_reaches_every_position(verdicts, challenge):
    pooled = challenge.but(task={"kind": "first", "length": 6}, tests=[], variants=[])
    near = claiming(pooled, {"measure": "reach"}, at_most=2)
    assert verdicts(near, SOLVING)[0].measured == "1"
    assert verdicts(near, SOLVING | {"models.Near.readout": "max"})[0].measured == "5"


def test_training_longer_gains_nothing_and_renaming_costs_nothing(verdicts, challenge):
    brief = edits.apply(claiming(challenge, {"model": "Near"}, at_least=0.9), {"training.steps": 2})
    assert verdicts(brief, SOLVING | {"training.steps": 40})[0].status == "fails"
    assert verdicts(brief, SOLVING | {"models.Near.training.steps": 40})[0].status == "fails"
    named = claiming(challenge, {"model": "Near"}, at_least=0.9)
    assert verdicts(named, SOLVING | {"models.Near.name": "Mine"})[0].status == "holds"


def test_a_challenge_that_bounds_the_steps_itself_leaves_them_to_the_student(verdicts, challenge):
    figures = {"it": Figure(), "steps": Figure(measure="steps")}
    claims = [*challenge.lesson.claims, Claim(text="", figure="steps", at_most=40)]
    free = edits.apply(taught(challenge, figures=figures, claims=claims), {"training.steps": 2})
    assert [v.status for v in verdicts(free, SOLVING | {"training.steps": 40})] == ["holds"] * 2
    with pytest.raises(BadInputError, match="times the challenge's steps"):
        graded(free, {"training.steps": 1_000_000})


def test_one_model_cannot_earn_the_score_while_another_is_weighed(verdicts, challenge):
    figures = {"it": Figure(model="Near"), "size": Figure(measure="parameters")}
    claims = [*challenge.lesson.claims, Claim(text="", figure="size", at_most=100)]
    both = taught(challenge, figures=figures, claims=claims)
    solver = edits.apply(challenge, SOLVING).models[0]
    found = verdicts(both, {"models": [{"name": "Tiny", "width": 1, "layers": []}, solver]})
    assert [verdict.status for verdict in found] == ["fails", "holds"]


def test_the_model_to_beat_cannot_be_crippled(challenge):
    lead = claiming(challenge, {"model": "Near"}, {"model": "Alone"}, minus="other", at_least=0.1)
    cheat = {"models.Alone.width": 1, "training.steps": 0, "models.Near.training.steps": 40}
    given, used = (entrants(each)[1] for each in (lead, graded(lead, cheat)))
    assert (used.runs[0].key, used.steps) == (given.runs[0].key, given.steps)


@pytest.mark.parametrize(
    ("hidden", "edit"),
    [
        ("training", {"training.batch": 512, "models.Near.training": {"learning_rate": 1.0}}),
        ("training", {"models.Near.changes": [{"step": 0, "learning_rate": 1.0}]}),
        ("models", SOLVING),
    ],
)
def test_what_the_teacher_hid_cannot_be_edited_in_the_file(challenge, hidden, edit):
    fixed = taught(challenge, hide=[hidden])
    assert graded(fixed, edit) == graded(fixed, {})
    assert graded(challenge, edit) != graded(challenge, {})


def test_a_variants_setting_cannot_be_overridden(challenge):
    harsh = challenge.but(variants=[{"name": "Hot", "training": {"learning_rate": 1.0}}])
    for edit in (
        {"training": {"Learning-Rate": 0.01}},
        {"changes": [{"step": 0, "learning_rate": 0.01}]},
    ):
        with pytest.raises(BadInputError, match="own learning_rate"):
            graded(harsh, {f"models.Near.{key}": value for key, value in edit.items()})


@pytest.mark.parametrize("measure", ["accuracy", "loss", "whole", "train_loss", "test:Longer"])
def test_peeking_at_the_next_token_earns_no_score(verdicts, challenge, measure):
    writing = challenge.but(task={"kind": "induction", "length": 6}, variants=[])
    anything = edits.apply(claiming(writing, {"measure": measure}), {"training.steps": 1})
    assert verdicts(anything, {})[0].status == "holds"
    (peeking,) = verdicts(anything, {"models.Near.layers": [{"kind": "conv"}]})
    assert (peeking.status, "should predict" in peeking.measured) == ("fails", True)


def test_a_training_score_cannot_be_taken_from_one_lucky_batch(verdicts, challenge):
    fitting = claiming(challenge, {"measure": "train_accuracy"})
    assert verdicts(fitting, {})[0].status == "holds"
    assert (
        "lucky batch" in verdicts(fitting, {"training.steps": 36, "training.batch": 1})[0].measured
    )
