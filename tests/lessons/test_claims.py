"""Verdicts from histories whose numbers the test chooses."""

import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from explorer.analysis.history import Ending, History
from explorer.analysis.questions import Head, HeadMeasures, MeasureHeads
from explorer.engine.messages import Unanswered
from explorer.lessons.claims import assess_lesson, figure_goals, setup_changed
from explorer.lessons.readings import ALL_DIGITS, Bounds, Reading, in_words
from explorer.spec import edits
from explorer.spec.training import Intervention
from tests.lessons.samples import claiming
from tests.strategies import seeded

NEAR, ALONE = {"model": "Near"}, {"model": "Alone"}
# The accuracy at each step, by model and seed.
RUNS = {
    ("Near", 0): {0: 0.2, 10: 0.7, 13: 1.0, 20: 1.0, 40: 1.0},
    ("Near", 1): {0: 0.3, 10: 0.5, 20: 0.6, 40: 0.8},
    ("Alone", 0): {0: 0.2, 10: 0.2, 20: 0.2, 40: 0.2},
    ("Alone", 1): {0: 0.3, 10: 0.3, 20: 0.3, 40: 0.4},
}


def history(spec):
    accuracies = RUNS.get((spec.model.name, spec.seed), {})
    return History(spec, {step: {"accuracy": value} for step, value in accuracies.items()})


def verdict(experiment, step=None, history=history):
    return assess_lesson(experiment, history, lambda _: None, step).verdicts[0]


def test_a_verdict_gives_the_figures_their_range_and_the_bound(lesson):
    found = verdict(lesson)
    assert (found.status, found.text) == ("holds", "Near gets 90%, and Alone 30%.")
    assert found.measured == "90% against 30%: 60 points (40 to 80 across 2 seeds)"
    assert found.needed == "at least 50 points"


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ({"at_least": 0.85}, "holds"),
        ({"at_least": 0.85, "across": "every_seed"}, "fails"),
        ({"at_least": 0.95}, "fails"),
        ({"at_most": 0.95}, "holds"),
        ({"at_most": 0.95, "across": "every_seed"}, "fails"),
        ({"at_least": 0.5, "at_most": 0.6}, "fails"),
        ({"over": "other", "at_least": 2.9, "at_most": 3.1}, "holds"),
        ({"over": "other", "at_least": 2.5, "across": "every_seed"}, "fails"),
        ({"minus": "other", "at_least": 0.5, "across": "every_seed"}, "fails"),
        ({"minus": "other", "at_least": 0.35, "across": "every_seed"}, "holds"),
    ],
)
def test_bounds_apply_to_the_mean_or_to_every_seed(lesson, claim, status):
    assert verdict(claiming(lesson, NEAR, ALONE, **claim)).status == status


def test_the_median_forgives_one_stuck_seed_and_still_shows_it(lesson):
    def one_stuck(spec):
        return History(spec, {40: {"accuracy": 0.1 if spec.seed == 1 else 1.0}})

    for across, status, shown in [("mean", "fails", "70%"), ("median", "holds", "100%")]:
        three = edits.with_training(claiming(lesson, NEAR, at_least=0.9, across=across), seeds=3)
        found = verdict(three, None, one_stuck)
        assert (found.status, found.text) == (status, f"It is {shown}.")
    assert found.measured == "100% (10% to 100% across 3 seeds)"


def test_a_figure_is_hidden_until_the_audience_has_seen_its_step(lesson):
    early = claiming(lesson, NEAR | {"step": 10})
    assert (verdict(early, 5).status, verdict(early, 5).text) == ("pending", "It is …")
    assert verdict(early, 10).text == "It is 60%."
    assert verdict(lesson, 39).status == "pending"
    assert verdict(claiming(lesson, NEAR | {"measure": "reach"}), 0).text == "It is 1."


def test_a_claim_waits_for_every_seed(lesson):
    assert verdict(edits.with_training(lesson, seeds=3)).status == "pending"


def test_only_figures_are_filled_in(lesson):
    text = "{near} {0} {near.__class__} {near!r} {} {unknown} {{alone}} {"
    filled = assess_lesson(lesson, history, lambda _: None).fill(text)
    assert filled == "90% {0} {near.__class__} {near!r} {} {unknown} {30%} {"


def test_steps_to_solve_counts_stops_and_is_a_bound_when_unsolved(lesson):
    solving = NEAR | {"measure": "steps_to_solve"}
    assert verdict(edits.with_training(claiming(lesson, solving), seeds=1)).text == "It is 20."
    unsolved = verdict(claiming(lesson, solving, at_most=1000))
    assert (unsolved.status, unsolved.text) == ("fails", "It is over 30.")
    assert unsolved.measured == "over 30 (20 to over 40 across 2 seeds)"
    assert verdict(claiming(lesson, solving, at_least=30)).status == "holds"
    assert verdict(claiming(lesson, solving, at_least=31)).status == "fails"


def test_a_claim_is_pending_until_every_figure_in_its_words_is_known(lesson):
    both = claiming(lesson, NEAR | {"step": 10}, NEAR, at_least=0.5)
    claim = both.lesson.claims[0].but(text="It is {it}, and later {other}.")
    both = both.but(lesson=both.lesson.but(claims=[claim]))
    assert [verdict(both, step).status for step in (10, 40)] == ["pending", "holds"]


def test_a_shortened_run_is_judged_where_it_ends(lesson):
    short = edits.with_training(claiming(lesson, NEAR | {"step": 20}), steps=10)
    assert verdict(short).text == "It is 60%."
    assert {step for _, step in figure_goals(short)} == {10}


@pytest.mark.parametrize(
    ("figure", "edit", "message"),
    [
        (NEAR, {"models.Near.name": "Close"}, 'no model named "Near"'),
        (
            NEAR | {"variant": "Further"},
            {"variants.Further.name": "Far"},
            'no variant named "Further"',
        ),
        (NEAR | {"test": "Longer"}, {"tests.Longer.name": "Nine"}, 'no test set "Longer"'),
        (NEAR | {"test": "Longer"}, {"models.Near.layers": [{"kind": "dense"}]}, "cannot run"),
        (NEAR | {"measure": "entropy"}, {}, "attention entropy"),
        (NEAR | {"measure": "acuracy"}, {}, 'Did you mean "accuracy"'),
        (NEAR | {"measure": "parameters", "layer": "layers.3"}, {}, 'no "layers.3"'),
        (NEAR, {"task.kind": "lookup"}, 'unknown key "distance"'),
        (NEAR | {"measure": "chance"}, {"task.distance": 6}, "nothing lies 6 back"),
    ],
)
def test_an_edit_that_removes_a_figure_gives_a_plain_message(lesson, figure, edit, message):
    edited = edits.apply(claiming(lesson, figure), edit)
    found = verdict(edited)
    assert found.status == "fails"
    assert message in found.measured
    assert "{" not in found.text
    assert {step for _, step in figure_goals(edited)} <= {40}


def test_a_diverged_seed_fails_the_claim_from_the_step_at_which_it_is_seen(lesson):
    def diverging(spec):
        found = history(spec)
        found.ending = Ending("diverged", 25, "") if spec.seed else None
        return found

    assert verdict(lesson, 20, diverging).status == "pending"
    found = verdict(lesson, 25, diverging)
    assert (found.status, found.measured) == ("fails", "Near diverged at step 25 (seed 1).")
    assert verdict(claiming(lesson, NEAR | {"step": 20}), None, diverging).status == "holds"


def test_heads_are_silenced_by_their_role_in_each_seed(lesson):
    silenced = claiming(lesson, NEAR | {"measure": "silenced", "role": "mirror"})
    answers = {}
    assert assess_lesson(silenced, history, answers.get, 20).probes == []
    for mirror, probe in enumerate(assess_lesson(silenced, history, answers.get).probes):
        roles = {("layers.0", i): Head(0, 0, "mirror" * (i == mirror), {}) for i in range(2)}
        answers[probe] = HeadMeasures(1.0, roles)
    probes = assess_lesson(silenced, history, answers.get).probes
    assert [probe.question for probe in probes] == [
        MeasureHeads(Intervention(silenced=(("layers.0", head),))) for head in (0, 1)
    ]
    answers |= {probes[0]: HeadMeasures(0.1, {}), probes[1]: HeadMeasures(0.3, {})}
    findings = assess_lesson(silenced, history, answers.get)
    assert (findings.probes, findings.verdicts[0].text) == ([], "It is 20%.")
    assert set(findings.consulted) == set(answers)
    answers[probes[1]] = Unanswered("Out of memory.")
    assert assess_lesson(silenced, history, answers.get).verdicts[0].measured == "Out of memory."


def test_costs_follow_the_formulas_at_sizes_that_could_not_be_trained(lesson):
    wide = NEAR | {"measure": "multiply_adds", "layer": "layers.0", "length": 5000, "width": 2000}
    assert verdict(claiming(lesson, wide)).text == "It is 40 billion."  # 2 N D²
    saving = {"measure": "full_map", "length": 5000, "width": 2000, "over": "other"}
    assert verdict(claiming(lesson, saving, wide)).text == "It is 2,500×."


@pytest.mark.parametrize(
    ("edit", "changed"),
    [
        ({"models.Near.colour": "red", "models.Near.visible": False}, False),
        ({"models.Near.name": "Close", "title": "Other"}, False),
        ({"training.steps": 50}, True),
        ({"training.seeds": 1}, True),
        ({"models.Alone.width": 16}, True),
        ({"task.kind": "lookup"}, True),
    ],
)
def test_the_setup_has_changed_only_if_the_runs_have(lesson, edit, changed):
    assert setup_changed(lesson, edits.apply(lesson, edit)) == changed


@pytest.mark.parametrize(
    ("value", "unit", "words"),
    [
        (0.996, "share", "99.6%"),
        (0.0004, "share", "0.04%"),
        (1e-8, "share", "0%"),
        (-0.012, "points", "−1 point"),
        (166.7, "times", "167×"),
        (2.345, "times", "2.3×"),
        (55_178, "count", "55,178"),
        (1e12, "count", "1 trillion"),
        (float("nan"), "times", "undefined"),
    ],
)
def test_values_in_words(value, unit, words):
    assert in_words(value, unit) == words


@pytest.mark.parametrize(
    ("value", "bound", "status", "shown", "needed"),
    [
        (0.9896, {"at_least": 0.99}, "fails", "98.9%", "at least 99%"),
        (0.9496, {"at_least": 0.95}, "fails", "94.96%", "at least 95%"),
        (0.9504, {"at_least": 0.95}, "holds", "95%", "at least 95%"),
        (0.9744, {"at_least": 0.974}, "holds", "97.4%", "at least 97.4%"),
        (0.5012, {"at_most": 0.5}, "fails", "50.1%", "at most 50%"),
        (0.99, {"at_least": 0.99}, "holds", "99%", "at least 99%"),
    ],
)
def test_a_verdict_has_the_digits_to_make_sense(lesson, value, bound, status, shown, needed):
    three = edits.with_training(claiming(lesson, NEAR, **bound), seeds=3)
    found = verdict(three, None, lambda spec: History(spec, {40: {"accuracy": value}}))
    assert (found.status, found.text, found.needed) == (status, f"It is {shown}.", needed)


@seeded(400)
@given(
    st.sampled_from(["share", "points", "count", "number", "times"]),
    st.sampled_from([0.0, 0.0004, 0.05, 0.5, 0.975, 0.99, 1.0, 2.5, 4999.0, 1.25e6]),
    st.sampled_from([0, 1e-9, 1e-5, 4e-4, 3e-3, 0.02]).flatmap(lambda x: st.sampled_from([x, -x])),
    st.sampled_from(["at_least", "at_most"]),
)
def test_the_figures_as_printed_give_the_verdict(unit, bound, offset, side):
    def read(words):
        number = float(re.match(r"[-\d.e+]+", words.replace(",", "").replace("−", "-"))[0])
        return number * (1e6 if "million" in words else 1)

    assume(unit not in ("share", "points") or bound < 1)
    value, bounds = abs(bound + offset * max(bound, 0.01)), Bounds(**{side: bound})
    printed = read(Reading.of([value], unit).words(bounds))
    limit = read(in_words(bound, unit, ALL_DIGITS))
    assert (printed >= limit if side == "at_least" else printed <= limit) == bounds.contain(value)
